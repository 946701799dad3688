import json
import sys

import pandas as pd
import pytest
from folders import SHARED

import seglab
from seglab.cli import main
from seglab.engine.monpa_adapter import copy_model
from seglab.wording import entries
from seglab.words.gold import read_gold
from seglab.words.records import Score

GOLD = [["我們", "在", "野生", "動物園", "玩", "，", '"', "好", '"'], ["New", "York", "很", "大"]]
LINES = "".join(" ".join(words) + "\n" for words in GOLD)
CONLLU = "".join(
    "".join(f"{at}\t{word}" + "\t_" * 8 + "\n" for at, word in enumerate(words, 1)) + "\n"
    for words in GOLD
)
TABLE = pd.DataFrame({"text": ["".join(words) for words in GOLD], "labelled": GOLD})


def test_a_case_worked_out_here():
    # Right: 我們, 玩 and 很. Found: 6 + 2 words, the blank aside. Gold: 5 + 3.
    found = {"我們在野生動物園玩": "我們| |在野|生動|物|園|玩", "很大嗎": "很|大嗎"}
    gold = ["我們 在 野生 動物園 玩", "", "很 大 嗎"]
    scores = seglab.score(gold, {"mine": lambda text: found[text].split("|"), "each": list})
    assert list(scores) == ["precision", "recall", "f1", "characters_per_second"]
    assert scores.loc["mine"].tolist()[:3] == [3 / 8, 3 / 8, 3 / 8]
    # By character: 在, 玩, 很, 大 and 嗎 are right, of 12.
    assert scores.loc["each"].tolist()[:3] == [5 / 12, 5 / 8, 0.5]


def test_a_disagreement_is_the_shortest_stretch_with_its_first_context():
    score = Score()
    for row in "ab":
        score.add(row, ["山", "闊葉林", "裡"], ["山", "闊", "葉林", "裡"])
    [(split, count)] = score.disagreements.items()
    assert (split, count) == ((("闊葉林",), ("闊", "葉林")), 2)
    assert score.examples[split] == ("a", "山", "裡")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gold.txt", LINES),
        ("as_training.utf8", "\ufeff" + LINES.replace(" ", "\u3000").replace("\n", "  \r\n\r\n")),
        ("tabs", LINES.replace(" ", "\t")),
        ("gold.conllu", CONLLU),
        ("pandas.csv", TABLE.to_csv(index=False)),
        (
            "spaces.csv",
            pd.DataFrame({"id": [1, 2], "gold": LINES.splitlines()}).to_csv(index=False),
        ),
        ("gold.jsonl", TABLE.to_json(orient="records", lines=True)),
    ],
    ids=lambda value: value[:16],
)
def test_gold_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_gold(tmp_path / name)[:2] == (TABLE.text.tolist(), GOLD)


@pytest.mark.parametrize("gold", [GOLD, TABLE, TABLE.labelled, LINES.splitlines()], ids=type)
def test_gold_in_memory(gold):
    assert read_gold(gold).words == GOLD


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet", "txt"])
def test_seglabs_own_output_is_gold_for_agreement_with_monpa(reviews_csv, extension):
    out = reviews_csv.with_name(f"out.{extension}")
    assert main(["cut", str(reviews_csv), "-o", str(out), "--clean"]) == 0
    assert seglab.score(out, {"monpa": seglab.Segmenter(clean=True)}).f1["monpa"] > 0.7


@pytest.mark.parametrize(
    ("gold", "segmenters", "message"),
    [
        (["今天天氣很好", "謝謝"], None, "not split"),
        ([], None, "not split"),
        (["今天/Nd 好/VH"], None, "carry tags or separators, as in “今天/Nd”"),
        (CONLLU.splitlines(), None, "use CoNLL-U"),
        (TABLE.assign(other=GOLD), None, "labelled, other"),
        (GOLD, {"lower": lambda text: [text.lower()]}, "row 2: “NewYork很大” became “newyork很大”"),
        (GOLD, {"spaced": " ".join}, "a list of strings"),
        (GOLD, {"pairs": lambda text: [(text, "Na")]}, "a list of strings"),
        (GOLD, {"broken": lambda text: 1 / 0}, "'broken' failed on “我們.*ZeroDivisionError"),
        (GOLD, ["ckip"], "'ckip' is not a segmenter"),
        (GOLD, {}, "not a segmenter"),
        (GOLD, [lambda text: [text], lambda text: [text]], "same name"),
    ],
)
def test_refusals(gold, segmenters, message):
    with pytest.raises(seglab.SeglabError, match=message):
        seglab.score(gold, segmenters)


def test_a_missing_peer_is_left_out_and_the_command_says_how_to_get_it(in_tmp, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jieba", None)
    (in_tmp / "gold.txt").write_text(LINES, encoding="utf-8")
    assert "jieba" not in seglab.score("gold.txt").index
    assert main(["score", "gold.txt"]) == 0
    assert "pip install jieba" in capsys.readouterr().out
    assert main(["score", "gold.txt", "--segmenter", "jieba"]) == 2


def test_the_command_gives_the_functions_figures(in_tmp, capsys):
    (in_tmp / "gold.txt").write_text("小明 白天 在 家\n", encoding="utf-8")
    (in_tmp / "d.txt").write_text("小明 1 PER\n白天 1 Nd\n", encoding="utf-8")
    assert main(["score", "gold.txt", "--differences", "3", "--plot", "a.svg"]) == 0
    out, err = capsys.readouterr()
    assert "小明/白天  小/明白/天" in out and "jieba" in (in_tmp / "a.svg").read_text("utf-8")
    assert err.count("non-commercial") == 1 == err.count("\n")
    assert main(["score", "gold.txt", "--json", "--userdict", "d.txt", "--match", "gentle"]) == 0
    expected = seglab.score("gold.txt", userdict="d.txt", match="gentle")
    assert json.loads(capsys.readouterr().out)["monpa"]["f1"] == expected.f1["monpa"] == 1


def test_a_report_draws_scores_and_keeps_a_name_as_text():
    page = seglab.report(seglab.score(GOLD, {"<b>$x$": list}))._repr_html_()
    assert page.count("&lt;b&gt;$x$") == 2 and "<b>$x$" not in page


def test_every_tag_of_the_model_is_explained():
    tags = {name.rpartition("-")[2] for name in copy_model().tag_names if "-" in name}
    assert len(tags) > 60 and tags <= set(entries("tags"))


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the corpora")
@pytest.mark.parametrize(
    ("name", "monpa", "jieba"), [("gsd_dev.conllu", 79.3, 73.7), ("pud_words.txt", 87.8, 77.6)]
)
def test_the_public_gold_sets(name, monpa, jieba):
    f1 = 100 * seglab.score(SHARED / "corpora" / name).f1
    assert [f1["monpa"], f1["jieba"]] == pytest.approx([monpa, jieba], abs=0.06)
    assert abs(f1.get("draft", monpa) - monpa) <= 0.3
