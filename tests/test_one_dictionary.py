"""One text and one dictionary give the same words, wherever they are used."""

import json
import re
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from headless import HeadlessPanel

import seglab
from seglab import dropin, tokens
from seglab.cli import main
from seglab.views.words import entries
from seglab.vocab import Field

TEXT = "颱風造成大量損失"
DF = pd.DataFrame({"text": [TEXT]})
WORDS = {"forced": ["颱風", "造", "成大", "量", "損失"], "gentle": ["颱風", "造成", "大量", "損失"]}
# Model-written. Were the entry cut out first, the rows would break into other sentences.
CAMPUS = (
    "校園裡的榕樹又高又大，假日常有家長帶小孩來野餐。圖書館開到晚上十點，期末考前一位難求。"
    "側門外的小吃街從早熱鬧到晚，牛肉湯和鍋燒意麵都不貴。宿舍雖然舊了一點，冷氣和熱水倒是很穩定。"
    "社團博覽會那天，操場擠滿了新生，學長姐忙著發傳單。腳踏車是最方便的交通工具，只是停車位總是不夠。"
    "教授上課喜歡點人回答問題，所以大家都不敢坐第一排。畢業典禮當天下起大雷雨，學士服全都濕透了。"
    "系辦的助理很熱心，加退選有問題都可以去問她。體育館剛整修完，羽球場要提早一週預約。"
)
LONG_ROWS = [
    f"我哥哥去年考上了成大電機系，全家都很高興。{CAMPUS}弟弟說他以後也想讀成大。",
    f"去年夏天的颱風造成大量損失，學校停課三天。{CAMPUS}",
]
each_mode = pytest.mark.parametrize(("match", "words"), WORDS.items())


@pytest.fixture(autouse=True)
def files(in_tmp):
    Path("d.txt").write_text("成大 100 Nc\n", encoding="utf-8")
    Path("in.txt").write_text(TEXT, encoding="utf-8")
    Path("gold.txt").write_text(" ".join(WORDS["gentle"]), encoding="utf-8")


@pytest.fixture
def open_panel():
    labs = []

    def open_panel(df):
        labs.append(seglab.Lab(df, device="cpu", userdict="d.txt"))
        return HeadlessPanel(labs[-1])

    yield open_panel
    for lab in labs:
        lab.close()


@pytest.fixture
def panel(open_panel):
    return open_panel(DF)


def words_in(path):
    return [json.loads(line)["words"] for line in path.read_text("utf-8").splitlines()]


def exported(panel, button):
    panel.set("format", "JSON Lines")
    panel.click(button)
    [path] = Path("seglab-files").glob("*.jsonl")
    row = json.loads(path.read_text("utf-8"))
    path.unlink()
    return row


@each_mode
def test_every_function(match, words):
    options = {"userdict": "d.txt", "match": match, "device": "cpu"}
    segmenter, bpe = seglab.Segmenter(**options), tokens.load()
    assert segmenter.cut(TEXT) == [word for word, _ in segmenter.pseg(TEXT)] == words
    assert Field(tokenize=segmenter).preprocess(TEXT) == words
    for pos in False, True:
        assert seglab.segment(DF, pos=pos, **options).words[0] == words
        assert seglab.counts(DF, pos=pos, **options).word.tolist() == words
    assert [TEXT[slice(*span)] for span in tokens.align(bpe, TEXT, **options).words] == words
    trained = tokens.train([TEXT], on_words=True, **options)
    assert tokens.coverage(trained, [TEXT], **options).whole_word_share == 1
    scores = seglab.score([words], "monpa", **options)
    assert scores.f1.tolist() == [1] and f"dictionary d.txt, {match}" in repr(scores.round(2))


def test_gentle_is_the_default(panel, capsys):
    words = WORDS["gentle"]
    assert seglab.Segmenter(userdict="d.txt").cut(TEXT) == words
    assert seglab.segment(DF, userdict="d.txt").words[0] == words
    assert seglab.counts(DF, userdict="d.txt").word.tolist() == words
    assert seglab.score([words], "monpa", userdict="d.txt").f1.tolist() == [1]
    assert main(["cut", "in.txt", "--userdict", "d.txt"]) == 0
    assert capsys.readouterr().out.split() == words
    panel.click("Result", "Export words")
    assert exported(panel, "Segment all 1 row to a file")["words"] == words


def test_scores_with_different_dictionaries_have_different_labels():
    scores = (seglab.score("gold.txt", "monpa", userdict=[word]) for word in ("成大", "颱風"))
    assert len({repr(each).splitlines()[0] for each in scores}) == 2


@pytest.mark.parametrize("match", WORDS)
def test_long_rows_get_the_same_words_everywhere(match, open_panel):
    df = pd.DataFrame({"text": LONG_ROWS})
    df.to_csv("long.csv", index=False)
    without = seglab.segment(df).words.tolist()
    words = seglab.segment(df, userdict="d.txt", match=match).words.tolist()
    assert min(map(len, LONG_ROWS)) > 200
    assert (words[0].count("成大"), words[1].count("成大")) == (2, int(match == "forced"))

    command = "cut", "long.csv", "-o", "long.jsonl", "--userdict", "d.txt", "--match", match
    assert main(command) == 0
    assert words_in(Path("long.jsonl")) == words

    panel = open_panel(df)
    panel.click("Words", "Dictionary", match)
    panel.set("word", "成大")
    with patch("seglab.views.words.entries._lines", wraps=entries._lines) as drawn:
        panel.click("Find it")
    on_the_tab = ["/".join(row) for row in without]
    for _, place, _ in (call.args for call in drawn.call_args_list):
        before, after = "/".join(place.without), "/".join(place.with_entry)
        on_the_tab[place.row] = on_the_tab[place.row].replace(before, after)
    assert on_the_tab == ["/".join(row) for row in words]

    panel.click("Batching", "fast", "Run", "Result", "Export words")
    panel.set("format", "JSON Lines")
    panel.click("Segment all 2 rows to a file", "Export the shown run")
    every_row, of_the_run = (Path(f"seglab-files/df-words{n}.jsonl") for n in ("", "-2"))
    assert words_in(every_row) == words
    assert (words_in(of_the_run) == words) == (match == "forced")


def test_monpas_own_interfaces_are_forced(monkeypatch):
    monkeypatch.setitem(dropin._settings, "userdict", None)
    dropin.load_userdict("d.txt")
    assert dropin.cut(TEXT) == dropin.utils.cut_mp([TEXT])[0] == WORDS["forced"]
    with pytest.warns(seglab.SeglabWarning, match="ignores the dictionary"):
        runs = seglab.compare(DF, strategies=["cut", "fast", "chunked"], userdict="d.txt")
    assert [run.words[0] for run in runs] == [WORDS["forced"], WORDS["forced"], WORDS["gentle"]]


@each_mode
def test_every_command(match, words, capsys):
    def printed(*command):
        assert main([*command, "--userdict", "d.txt", "--match", match]) == 0
        return capsys.readouterr().out

    assert printed("cut", "in.txt").split() == words
    assert printed("cut", "in.txt", "--counts").split()[2::2] == words
    assert " ".join(words) in printed("tokens", "align", TEXT)
    score = "score", "gold.txt", "--segmenter", "monpa"
    found = json.loads(printed(*score, "--json"))["monpa"]
    assert (found["f1"] == 1) == (match == "gentle")
    assert (found["gold"], found["userdict"], found["match"]) == ("gold.txt", "d.txt", match)
    label = f"the gold words in gold.txt · dictionary d.txt, {match}"
    assert label in printed(*score, "--plot", "a.svg") and label in Path("a.svg").read_text("utf-8")


@each_mode
def test_every_page(panel, match, words):
    panel.click("fast", "Run", "Words", "Dictionary", match)
    panel.set("type here", TEXT)
    assert re.search(" [A-Za-z]+ ".join(words), panel.text)  # each with its tag
    panel.click("Tokenizer", "Beside monpa")
    panel.set("type here", TEXT)
    assert [word for word in panel.text.split() if word in TEXT] == words  # between their tokens
    panel.click("Vocabulary")
    if match == "gentle":  # so the run's words are not taken
        panel.click("Build vocabulary")
    assert " ".join(words) in panel.text
    panel.click("Batching", "Result", "Export words")
    assert f"dictionary d.txt, {match}" in panel.text
    for panel["parts of speech"].value in False, True:
        assert exported(panel, "Segment all 1 row to a file")["words"] == words
        assert exported(panel, "Export the shown run")["words"] == WORDS["forced"]


def test_a_run_that_ignores_it_says_so_first_and_keeps_its_words(panel):
    assert "which ignores the dictionary" in panel.text
    assert "ignores the dictionary" not in panel.click("fast")
    panel.click("chunked", "Run", "Result", "Export words")
    assert "its strategy ignored the dictionary d.txt" in panel.text
    for label in "parts of speech", "clean":
        panel.set(label, True)
        row = exported(panel, "Export the shown run")
        assert row["words"] == WORDS["gentle"] and row["pos"][0] == "Na"


def test_counts_are_of_clean_words_and_rows_have_monpas_own(open_panel, capsys):
    text, clean = (
        "好吃😍😍 再來 https://a.example/x",
        {"好吃", "😍", "再", "來", "https://a.example/x"},
    )
    df, own = pd.DataFrame({"text": [text]}), seglab.Segmenter().cut(text)
    raw = {word.strip() for word in own} - {""}
    assert seglab.segment(df).words[0] == own and raw != clean
    assert set(seglab.counts(df).word) == clean
    assert set(seglab.counts(df, clean=False).word) == raw

    def printed(*flags):
        assert main(["cut", "in.txt", "--to", "jsonl", *flags]) == 0
        return list(map(json.loads, capsys.readouterr().out.splitlines()))

    Path("in.txt").write_text(text, encoding="utf-8")
    assert printed()[0]["words"] == own
    for flag in "--counts", "--no-punctuation":
        assert {row["word"] for row in printed(flag)} == clean
    assert {row["word"] for row in printed("--counts", "--no-clean")} == raw

    panel = open_panel(df)
    panel.click("fast", "Run", "Result", "Export words", "Word counts")
    panel.set("format", "JSON Lines")
    panel.click("Segment all 1 row to a file", "Export the shown run")
    files = [*Path("seglab-files").glob("df-counts*")]
    assert [set(seglab.load(path).word) for path in files] == [clean, clean]
    panel.click("Rows with words")
    assert not panel["clean"].value


def test_the_tokenizers_functions_are_gentle_by_default():
    spans = tokens.align(tokens.load(), TEXT, userdict="d.txt").words
    assert [TEXT[slice(*span)] for span in spans] == WORDS["gentle"]


@each_mode
def test_the_code_for_every_row_follows_the_mode(panel, match, words):
    panel.click("Words", "Dictionary", match, "Batching", "fast", "Run", "Code", "every row")
    exec(panel.code, variables := {"df": DF})
    assert variables["segmented"].words[0] == words


def test_a_run_has_forced_tags_and_warns_of_a_hidden_word(panel):
    panel.click("fast", "Run", "Result")
    panel.set("part-of-speech tags", True)
    assert "成大 Nc" in panel.text
    with pytest.warns(seglab.SeglabWarning, match="can never match"):
        seglab.run(DF, strategy="fast", userdict={"大學": 900, "大學城": 1})
