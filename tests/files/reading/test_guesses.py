"""Whatever reading leaves out or guesses, it says so, and the option that it names settles it."""

import io
import json
import random
import warnings
from collections import Counter

import pandas as pd
import pytest
from tables import GRIDS, written

from seglab import SeglabError, SeglabWarning, load
from seglab.files.reading import open_table

pytestmark = pytest.mark.filterwarnings("error::seglab.SeglabWarning")

ARTICLE = {"title": "巷口麵店", "content": "湯很香", "messages": [{"push": "想吃"}, {"push": "推"}]}
STRAY = 'id,text\n1,"好吃\n2,普通\n3,螢幕 27"\n4,很好\n'
CHAT = "與小美的對話\n\n2024/03/05（二）\n" + "".join(f"上午09:1{n}\t小美\t早\n" for n in range(5))


def rows_of(df):
    return [list(df.columns), *df.astype(object).to_numpy().tolist()]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            "kind,note\npost,湯很香\npost,麵好吃\n\ncomment,同意\npost,推\n",
            [
                ["kind", "note"],
                ["post", "湯很香"],
                ["post", "麵好吃"],
                ["comment", "同意"],
                ["post", "推"],
            ],
        ),
        ("a.csv", "Q1,Q2\n5,很好\n3,普通\n", [["Q1", "Q2"], ["5", "很好"], ["3", "普通"]]),
        (
            "a.csv",
            "A01,很好\nA02,普通\n",
            [["column_1", "column_2"], ["A01", "很好"], ["A02", "普通"]],
        ),
        ("a.tsv", 'id\ttext\n1\t"甲\n\t乙"\n', [["id", "text"], ["1", "甲\n\t乙"]]),
        (
            "a.json",
            '{"text": {"r1": "好", "r2": "壞"}, "n": {"r1": 1, "r2": 2}}',
            [["text", "n"], ["好", 1], ["壞", 2]],
        ),
        (
            "a.json",
            '{"看法": {"r1": "好", "r2": "壞"}, "分": {"r1": 1, "r2": 2}}',
            [["看法", "分"], ["好", 1], ["壞", 2]],
        ),
        ("a.json", '{"status": "ok", "items": [{"text": "好"}]}', [["text"], ["好"]]),
    ],
)
def test_a_plain_case_is_read_right_with_no_warning(save, name, content, expected):
    assert rows_of(load(save(content, name))) == expected


@pytest.mark.parametrize(
    "content",
    [
        "問題,答案\n貓可愛嗎,超可愛\n",
        "category,description\nfood,hot soup\n",
        "Q1,Q2\n很好,普通\n",
        ",看法\n0,好吃\n",
        'id,text\n1,"Dear team\nThanks, Bob"\n',
    ],
)
def test_a_clean_file_gives_no_warning(save, content):
    assert len(load(save(content, encoding="utf-8-sig"))) == 1


@pytest.mark.parametrize(
    "content",
    [
        "text,2021,2022\n好吃,1,2\n",
        "時間戳記,喜歡哪裡，為什麼？,想改什麼，為什麼？\n2024/3/1,很好，有趣。,沒有，謝謝。\n",
        "內容,服務,價格\n好吃,服務,價格\n普通,,價格\n",
    ],
)
def test_figures_sentences_and_ticks_in_a_header_do_not_outvote_it(save, content):
    with pytest.warns(SeglabWarning):
        assert ",".join(load(save(content, encoding="utf-8-sig"))) == content.partition("\n")[0]


def test_one_long_line_of_json_is_judged_on_whole_characters(save, monkeypatch):
    path = save(json.dumps(["今天天氣很好"] * 60, ensure_ascii=False, separators=",:"), "a.json")
    for size in (600, 601, 602):
        monkeypatch.setattr("seglab.files.lines._SAMPLE_BYTES", size)
        assert len(load(path)) == 60


def test_a_chat_log_keeps_its_first_message(save):
    assert list(load(save(CHAT, "a.txt"))["column_3"]).count("早") == 5


@pytest.mark.parametrize(
    ("name", "content", "rows", "settled"),
    [
        ("a.txt", "貓可愛嗎\t超可愛\n天氣如何\t很熱\n", 1, {"header=False": 2, "header=1": 1}),
        ("a.txt", "台\tB-LOC\n北\tI-LOC\n\n我\tO\n", 2, {"header=False": 3, "header=1": 2}),
        (
            "a.csv",
            "系級,有建議嗎？請說明，謝謝。\n資工,很好\n",
            2,
            {"header=1": 1, "header=False": 2},
        ),
        ("a.csv", "三月問卷\nid,text\n1,好\n", 1, {"header=2": 1, "header=False": 3}),
        ("a.tsv", STRAY.replace(",", "\t"), 4, {'quotes="literal"': 4, 'quotes="csv"': 2}),
        ("a.csv", STRAY, 2, {'quotes="literal"': 4, 'quotes="csv"': 2}),
        ("a.csv", STRAY.replace("通\n", "通\n\n"), 2, {'quotes="literal"': 4}),
        ("a.txt", "Amy\t早安\n小明\t早\n小華\t吃飽了嗎\n", 2, {"header=False": 3}),
        ("a.csv", "NA,還不錯\n4,等很久，不推。\n5,普通\n", 2, {"header=False": 3}),
        ("a.csv", "王小明,好吃\n" + "李小美,湯很香，會再來。\n" * 3, 3, {"header=False": 4}),
        ("a.json", '{"甲": {"a": "x", "b": "y"}}', 1, {'sheet="index"': 1, 'sheet="columns"': 2}),
        ("a.json", json.dumps(ARTICLE), 2, {'sheet="."': 1, 'sheet="messages"': 2}),
    ],
)
def test_a_guess_names_the_options_that_settle_it(save, name, content, rows, settled):
    path = save(content, name)
    with pytest.warns(SeglabWarning) as caught:
        assert len(load(path)) == rows
    [told] = caught
    assert told.filename == __file__
    for option, expected in settled.items():
        assert option in str(told.message) and option in told.message.message.text("zh-TW")
        assert len(load(path, **eval(f"dict({option})"))) == expected


@pytest.mark.parametrize("format", ["xlsx", "xls", "ods"])
def test_another_sheet_is_told_of_and_an_empty_one_is_not(save, format):
    rows = [["id", "text", "stars"], ["007", "好吃", 5], ["008", "NA", 4.5]]
    assert rows_of(load(save(written(format, 一月=rows, 空=[]), "a"))) == rows
    path = save(written(format, 一月=rows, 二月=rows[:2]), "a")
    with pytest.warns(SeglabWarning, match="not 二月. sheet="):
        assert len(load(path)) == 2
    assert len(load(path, sheet="二月")) == 1


def test_a_bad_byte_is_replaced_on_request_and_its_lines_are_named(save, refusal):
    line = "今天天氣很好\n".encode("cp950")
    path = save(line + b"a\xff\n" + line + b"\xff", "a.txt")
    assert refusal("bad_byte", path, encoding="big5")["line"] == 2
    with pytest.warns(SeglabWarning, match="on line 2, 4"):
        assert load(path, encoding="big5", errors="replace").text[1] == "a\ufffd"


def random_table(pick):
    """Its header and its rows. Every cell that is not a label is found only once."""
    kinds = {
        "number": lambda n: str(1000 + n),
        "code": lambda n: f"A{n:03}",
        "date": lambda n: f"2024/{n // 28 % 12 + 1}/{n % 28 + 1}",
        "label": lambda n: pick.choice(["正面", "負面", "中立"]),
        "phrase": lambda n: "".join(pick.choices("湯麵香甜貴慢冷熱", k=pick.randint(2, 9))),
        "prose": lambda n: "".join(pick.choices("湯麵香甜貴慢冷熱", k=pick.randint(3, 30))) + "。",
        "english": lambda n: " ".join(pick.choices(["tea", "good", "not, so", "hot"], k=3)),
    }
    columns = pick.choices(list(kinds.values()), k=pick.randint(1, 5))
    names = ["id", "text", "內容", "看法", "店家", "Q1", "score", "請寫下想法，謝謝。"]
    rows = [
        [kind(n * 7 + at) for at, kind in enumerate(columns)] for n in range(pick.randint(1, 12))
    ]
    return pick.sample(names, len(columns)), rows


@pytest.mark.parametrize("format", [*GRIDS, "json", "jsonl", "parquet"])
def test_no_data_cell_is_lost_without_a_word(format):
    pick, silent = random.Random(format), 0
    for _ in range(120 if format in GRIDS[:3] else 40):
        header, rows = random_table(pick)
        if format in GRIDS:
            titles = pick.choice([[], [], [["三月問卷"]], [["報告"], []], [["匯出者", "小美"], []]])
            file = io.BytesIO(written(format, 表=titles + [header] * pick.randint(0, 1) + rows))
        else:
            df, file = pd.DataFrame(rows, columns=header), io.BytesIO()
            if format == "parquet":
                df.to_parquet(file)
            else:
                orient = pick.choice(["records", "columns", "index", "split", "table"])
                df.to_json(
                    file, orient="records" if format == "jsonl" else orient, lines=format == "jsonl"
                )
        file.name = f"a.{format}"
        with warnings.catch_warnings(action="error", category=SeglabWarning):
            try:
                loaded = load(file)
            except (SeglabWarning, SeglabError):
                continue
        silent += 1
        text = "\n".join(map(str, loaded.to_numpy().ravel()))
        for cell, count in Counter(cell for row in rows for cell in row).items():
            assert text.count(cell) >= count, (rows, loaded)
    assert silent >= 10, "a reader that always warned would pass too"


NAMES = ["StartDate", "EndDate", "ResponseId", "Q1"]
QUESTIONS = ["開始日期", "結束日期", "回覆 ID", "對這門課，\n你有什麼建議？"]
IMPORT_IDS = [json.dumps({"ImportId": name, "timeZone": "Asia/Taipei"}) for name in NAMES]
ANSWERS = [
    ["2025-05-06 09:00:00", "2025-05-06 09:03:00", "R_1x", "希望多一點實作"],
    ["2025-05-07 13:10:00", "2025-05-07 13:12:00", "R_2y", "教室的冷氣太強了"],
]


@pytest.mark.parametrize("header", [None, True, 1])
@pytest.mark.parametrize("under", [[QUESTIONS, IMPORT_IDS], [QUESTIONS], [IMPORT_IDS], []])
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_a_qualtrics_export_gives_only_its_answers(tmp_path, name, under, header):
    table, path = pd.DataFrame([*under, *ANSWERS], columns=NAMES), tmp_path / name
    if name == "a.xlsx":
        table.to_excel(path, index=False)
    elif name == "a.tsv":
        table.to_csv(path, index=False, sep="\t", encoding="utf-16")
    else:
        table.to_csv(path, index=False)
    assert rows_of(load(path, header=header)) == [NAMES, *ANSWERS]
    detected = " ".join(map(str, open_table(path, header=header).detected))
    assert (f"{len(under)} more row" in detected) == bool(under)
    assert len(load(path, header=False)) == len(table) + 1


def test_a_qualtrics_exports_questions_can_name_its_columns(tmp_path):
    table = pd.DataFrame([QUESTIONS, IMPORT_IDS, *ANSWERS], columns=NAMES)
    table.to_csv(tmp_path / "a.csv", index=False)
    assert rows_of(load(tmp_path / "a.csv", header=2)) == [QUESTIONS, *ANSWERS]


@pytest.mark.parametrize(
    "rows",
    [
        *([[gap, gap, "R_abc", "沒有日期的回答"], *ANSWERS] for gap in ("NA", "未填")),
        [["未填", "未填", "匿名", "沒有日期的回答"], *ANSWERS],
        [*ANSWERS, QUESTIONS, IMPORT_IDS],
        [*ANSWERS, *ANSWERS, QUESTIONS, IMPORT_IDS, *ANSWERS],
        [ANSWERS[0], IMPORT_IDS, ANSWERS[1]],
    ],
)
def test_no_answer_is_taken_for_a_qualtrics_header(tmp_path, rows, recwarn):
    pd.DataFrame(rows, columns=NAMES).to_csv(tmp_path / "a.csv", index=False)
    assert load(tmp_path / "a.csv")["Q1"].tolist() == [row[-1] for row in rows]
