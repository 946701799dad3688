import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seglab.files.reading import load, open_table

CLEAN = {"單號": ["007", "008"], "看法": ["湯很燙, 小心", "NA"]}
BODY = '單號,看法\n007,"湯很燙, 小心"\n008,NA\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("A.CSV", BODY),
        ("a.txt", BODY),
        ("no extension", BODY),
        ("a.csv", BODY.rstrip()),
        ("a.csv", BODY.replace("\n", "\r")),
        ("a.csv", BODY.replace("\n", "\r\r\n")),
        ("a.csv", BODY.replace("\n", ",,\n")),
        ("a.csv", "sep=,\n" + BODY),
        ("a.csv", "三月份問卷\n" + BODY),
        ("a.csv", "\n三月份問卷,\n,\n" + BODY + ",\n\n"),
        ("a.csv", ',單號,看法\n,007,"湯很燙, 小心"\n,008,NA\n'),
        ("a.csv", "單號;看法\n007;湯很燙, 小心\n008;NA\n"),
        ("a.csv", "單號|看法\n007|湯很燙, 小心\n008|NA\n"),
        ("a.tsv", "單號\t看法\n007\t湯很燙, 小心\n008\tNA\n"),
        ("a.txt", "單號\t看法\n007\t湯很燙, 小心\n008\tNA\n"),
    ],
)
def test_each_layout_gives_the_clean_table(save, name, content):
    assert load(save(content, name)).to_dict("list") == CLEAN


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("1,好吃\n2,難吃\n", ["column_1", "column_2"], [["1", "好吃"], ["2", "難吃"]]),
        (
            "1,\n2,難吃\n3,還好\n",
            ["column_1", "column_2"],
            [["1", ""], ["2", "難吃"], ["3", "還好"]],
        ),
        ("正,好吃\n正,很香\n", ["column_1", "column_2"], [["正", "好吃"], ["正", "很香"]]),
        (
            "1;4,5;香\n2;3,5;淡\n",
            ["column_1", "column_2", "column_3"],
            [["1", "4,5", "香"], ["2", "3,5", "淡"]],
        ),
        ("湯很好喝。\n麵太軟。\n", ["text"], [["湯很好喝。"], ["麵太軟。"]]),
        ("text\n好吃,推薦\n難吃,不推\n", ["text"], [["好吃,推薦"], ["難吃,不推"]]),
        (
            '看法\n好吃,推,再來\n普通\n"貴, 慢"\n',
            ["看法"],
            [["好吃,推,再來"], ["普通"], ["貴, 慢"]],
        ),
        ('text\n甲\n""\n\n乙\n', ["text"], [["甲"], [""], ["乙"]]),
        ("三月份問卷\n\n內容\n好吃\n", ["內容"], [["好吃"]]),
        ("看法\n\n沒有意見\n好吃\n", ["看法"], [["沒有意見"], ["好吃"]]),
        ("匯出者,小美\n\n編號,內容\n1,好\n", ["編號", "內容"], [["1", "好"]]),
        ("店家;看法\n甲;香,推\n乙;淡,貴\n", ["店家", "看法"], [["甲", "香,推"], ["乙", "淡,貴"]]),
        (",看法\n0,好吃\n1,難吃\n", ["column_1", "看法"], [["0", "好吃"], ["1", "難吃"]]),
        (
            "時間,請寫下想法，謝謝。\n2024/3/1,好\n",
            ["時間", "請寫下想法，謝謝。"],
            [["2024/3/1", "好"]],
        ),
        ("text,text,text_2\na,b,c\n", ["text", "text_3", "text_2"], [["a", "b", "c"]]),
        ("id,text\n1\n2,好\n", ["id", "text"], [["1", ""], ["2", "好"]]),
        ('id,text\n1,"好吃"他說\n', ["id", "text"], [["1", '"好吃"他說']]),
        ('id\ttext\n1\t"好\n2\t說"讚\n', ["id", "text"], [["1", '"好'], ["2", '說"讚']]),
        ("id,text\n", ["id", "text"], []),
        ("今天天氣很好\n明天下雨\n", ["text"], [["今天天氣很好"], ["明天下雨"]]),
        ("review\n售價1,000\n花了2,500\n", ["review"], [["售價1,000"], ["花了2,500"]]),
        ("# 匯出\n# 三月\n內容\n好吃\n", ["內容"], [["好吃"]]),
        ("Report, May\n\na,b,c,d\n1,好,香,甜\n", list("abcd"), [["1", "好", "香", "甜"]]),
    ],
)
def test_awkward_tables_lose_nothing(save, content, columns, rows):
    table = load(save(content))
    assert (table.columns.tolist(), table.to_numpy().tolist()) == (columns, rows)


@pytest.mark.parametrize(
    "lines",
    [
        ["好吃,推薦", "難吃,不推"],
        ['"沒關的引號', "NA", " 前後空白 "],
        ["\t縮排的段落", "\t又一段"],
        ["[公告] 明天停水", "{重要}"],
        ["分頁\x0c與\u2028不是換行"],
    ],
)
def test_plain_text_is_one_row_a_line(save, lines):
    assert load(save("\r\n\r\n".join(lines), "a.txt")).to_dict("list") == {"text": lines}


def test_a_file_with_no_extension_is_a_table_if_it_starts_with_a_header(save, refusal):
    assert load(save('內容\n"貴, 慢"\n', "stdin")).to_dict("list") == {"內容": ["貴, 慢"]}
    refusal("unclosed_quote", save('id,text\n1,"好\n2,香\n', "stdin"))


def test_detected_says_what_was_done(save):
    table = open_table(
        save(
            "顧客留言\n\n編號;內容;內容\n1;許先生說這家的功夫麵好吃，蓋飯太鹹\n;\n",
            encoding="cp950",
        )
    )
    table.read()
    table.read(0)
    assert [str(message) for message in table.detected] == [
        "CSV",
        "Big5",
        "separated by semicolons",
        "header on line 3",
        "1 title row skipped",
        "column 3 named “內容_2”",
        "2 blank rows skipped",
        "1 short row filled out with empty cells",
    ]


def test_options_override_detection(save):
    path = save("\n1,2\n3,4\n5,6\n")
    assert load(path).shape == (3, 2)
    assert load(path, header=True).columns.tolist() == ["1", "2"]
    assert load(path, header=3).to_dict("list") == {"3": ["5"], "4": ["6"]}
    assert load(path, separator="", header=False)["text"].tolist() == ["1,2", "3,4", "5,6"]
    assert load(path, format="text")["text"].tolist() == ["1,2", "3,4", "5,6"]
    assert load(save("a^b\nc^d\n", "a.txt"), separator="^").to_dict("list") == {
        "a": ["c"],
        "b": ["d"],
    }


def test_an_ambiguous_file_names_options_that_settle_it(save, refusal):
    path = save("看法\n好吃,推薦\n難吃,不推\n")
    assert refusal("ambiguous_columns", path)["line"] == 2
    assert load(path, separator="").shape == (2, 1)
    assert load(path, header=2).shape == (1, 2)


@pytest.mark.parametrize(
    ("entry", "content", "line"),
    [
        ("unclosed_quote", 'id,text\n1,"甲\n乙"\n2,"丙\n3,丁\n', 4),
        ("unclosed_quote", 'id,text\n1,"甲\n2,"乙"\n', 2),
        ("too_many_fields", "id,text\n" + "1,好\n" * 900 + "2,好,香\n", 902),
        ("too_many_fields", "單號,看法\n1,好,香\n2,貴,慢\n3,淡,冷\n", 2),
    ],
    ids=["to the end", "to the next quote", "late", "every row"],
)
def test_a_broken_row_is_reported_with_its_line(save, refusal, entry, content, line):
    assert refusal(entry, save(content))["line"] == line


def test_a_long_cell_leaves_the_csv_module_as_it_was(save):
    limit = csv.field_size_limit()
    text = "今天天氣很好。" * 40_000
    for chunk in open_table(save(f'id,text\n1,"{text}"\n')).chunks(1):
        assert chunk["text"].tolist() == [text]
        assert csv.field_size_limit() == limit


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    texts=st.lists(st.text('許功蓋的好，。NA0 ,;|"\t\r\n\\', max_size=12), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp950", "gb18030"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_comes_back(texts, separator, encoding, quoting):
    rows = [[f"{number:03}", text] for number, text in enumerate(texts)]
    written = io.StringIO()
    csv.writer(written, delimiter=separator, quoting=quoting).writerows([["編號", "內容"], *rows])
    named = None if encoding.startswith("utf") else encoding  # too little Chinese to detect
    data = io.BytesIO(written.getvalue().encode(encoding))
    has_rows_in_a_cell = any(re.search("[\r\n]", text) and "\t" in text for text in texts)
    table = open_table(
        data, format="csv", encoding=named, quotes="csv" if has_rows_in_a_cell else None
    )
    assert (table.columns, table.read().to_numpy().tolist()) == (["編號", "內容"], rows)
