import io
import json
import zipfile
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seglab.files.reading import load, open_table

RECORDS = [
    {"id": 2**60 + 1, "text": "NA", "liked": True, "stars": None, "parts": ["甲", "乙"]},
    {"id": None, "text": None, "liked": None, "stars": 4.5, "parts": None},
    {"id": 3, "text": "007😀", "liked": False, "stars": 1.0, "parts": []},
]
SIMPLE = pd.DataFrame({"id": ["01", "02"], "text": ["好吃", "難吃"]})


def records(table):
    cells = table.astype(object).where(table.notna(), None)
    return cells.to_dict("records")


def parquet(table):
    file = io.BytesIO()
    pq.write_table(table, file, row_group_size=2)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def xlsx(book, edit=lambda xml: xml):
    """The workbook's bytes, with an edit for what Excel writes and openpyxl cannot."""
    saved, edited = io.BytesIO(), io.BytesIO()
    book.save(saved)
    with zipfile.ZipFile(saved) as before, zipfile.ZipFile(edited, "w") as after:
        for name in before.namelist():
            after.writestr(name, edit(before.read(name).decode()))
    return edited.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2).encode(),
        "\n\n".join(map(json.dumps, RECORDS)).encode(),
        parquet(pa.Table.from_pylist(RECORDS)),
    ],
    ids=["json", "jsonl", "parquet"],
)
def test_values_and_types_survive_in_every_chunk(content):
    table = open_table(io.BytesIO(content))
    whole = table.read()
    assert records(whole) == RECORDS
    assert type(whole["parts"][0]) is list
    assert whole.dtypes[["id", "liked", "stars"]].tolist() == ["Int64", "boolean", "float64"]
    for position, chunk in enumerate(table.chunks(1)):
        pd.testing.assert_frame_equal(chunk, whole[position : position + 1])


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(save, orient):
    frame = SIMPLE.set_axis(["a", "b"]) if orient == "index" else SIMPLE
    table = load(save(frame.to_json(orient=orient), "a.json"))
    assert records(table[["id", "text"]]) == records(SIMPLE)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '["好吃", "難吃"]'),
        ("a.json", '{"text": ["好吃", "難吃"]}'),
        ("a.json", '{"total": 2, "items": [{"text": "好吃"}, {"text": "難吃"}]}'),
        ("a.json", '{"text": "好吃"}\n{"text": "難吃"}'),
        ("a.jsonl", '[\n{"text": "好吃"},\n{"text": "難吃"}\n]'),
        ("a.jsonl", '"好吃"\n"難吃"\n'),
    ],
)
def test_other_shapes_of_json(save, name, content):
    assert load(save(content, name)).to_dict("list") == {"text": ["好吃", "難吃"]}


def test_a_late_key_and_mixed_values_are_kept(save):
    table = open_table(save('{"n": 1}\n{"n": 2.5}\n{"n": "x", "big": 99999999999999999999}', "a"))
    assert next(table.chunks(1)).columns.tolist() == ["n", "big"]
    assert list(map(repr, table.read()["n"])) == ["1", "2.5", "'x'"]
    assert table.read()["big"][2] == 99999999999999999999


def test_broken_json_is_reported_with_its_line(save, refusal):
    assert refusal("bad_json", save('{"a": 1}\n\n{"a": \n', "a.jsonl"))["line"] == 3
    assert refusal("bad_json", save('[\n{"a": 1},\n{a: 2}\n]', "a.json"))["line"] == 3
    assert refusal("repeated_key", save('{"a": 1}\n{"a": 1, "a": 2}', "a.jsonl"))["line"] == 2
    halved = '{"a": "\\\\ud83d"}\n{"a": "\\ud83d"}'
    assert refusal("half_a_character", save(halved, "a.jsonl"))["line"] == 2
    refusal("several_tables", save('{"train": [{"a": 1}], "test": [{"a": 2}]}', "a.json"))
    refusal("empty", save("[]", "a.json"))


def test_parquet_categories_times_and_unsigned_integers(save):
    row = {"kind": "甲", "at": datetime(2024, 3, 1, tzinfo=UTC), "hash": 2**64 - 1}
    kinds = [pa.dictionary(pa.int8(), pa.string()), pa.timestamp("ms", "UTC"), pa.uint64()]
    rows = [row, dict.fromkeys(row)]
    content = parquet(pa.Table.from_pylist(rows, pa.schema(zip(row, kinds, strict=True))))
    assert records(load(save(content, "a.parquet"))) == rows


def test_a_sheet_keeps_its_values(save):
    day = datetime(2024, 3, 1)
    book = workbook(
        留言=[
            ["三月份問卷"],
            [],
            [None, "單號", "看法", "分數", "時間"],
            [None, 7, "NA", 5, day],
            [],
            [None, 8, 2024, None, None, "沒有欄名"],
        ]
    )
    for cell in ("B4", "B6"):
        book["留言"][cell].number_format = "000"
    table = open_table(save(xlsx(book), "a.xlsx"))
    assert records(table.read()) == [
        {"單號": "007", "看法": "NA", "分數": 5, "時間": day, "column_6": None},
        {"單號": "008", "看法": 2024, "分數": None, "時間": None, "column_6": "沒有欄名"},
    ]
    assert {str(chunk["分數"].dtype) for chunk in table.chunks(1)} == {"Int64"}
    assert "header in row 3" in map(str, table.detected)


def test_formulas_line_breaks_and_an_understated_size(save):
    def as_excel_would(xml):
        for empty in ("<v />", "<v/>", "<v></v>"):
            xml = xml.replace(f"<f>2+2</f>{empty}", "<f>2+2</f><v>4</v>")
        return xml.replace('ref="A1:A4"', 'ref="A1"')

    book = workbook(a=[["text"], ["甲_x000D_\n乙"], ["=1+1"], ["=2+2"]])
    assert load(save(xlsx(book, as_excel_would), "a"))["text"].tolist() == ["甲\r\n乙", "=1+1", 4]


def test_choosing_a_sheet(save, refusal):
    book = workbook(
        空=[], 封面=[["報告"], ["三月匯出"]], 隱藏=[["text"], ["甲"]], 三月=[["text"], ["乙"]]
    )
    book["隱藏"].sheet_state = "hidden"
    path = save(xlsx(book), "a.xlsx")
    table = open_table(path)
    assert (table.sheets, table.sheet) == (["空", "封面", "隱藏", "三月"], "三月")
    for sheet in ("隱藏", 3, "3"):
        assert load(path, sheet=sheet)["text"].tolist() == ["甲"]
    refusal("no_such_sheet", path, sheet=0)
    refusal("empty_sheet", path, sheet="空")


def test_damaged_files_are_refused(save, refusal):
    book = workbook(a=[["text"], ["甲"]])
    refusal("cannot_unpack", save(xlsx(book)[:-40], "a.xlsx"))
    refusal("damaged", save(xlsx(book, lambda xml: xml.replace("</sheetData>", "")), "a.xlsx"))
    refusal("damaged", save(parquet(pa.table({"a": [1]}))[:-9], "a.parquet"))
    refusal("wrong_format", save(xlsx(book), "a.xlsx"), format="csv")


def test_a_date_past_9999_names_its_column(save, refusal):
    table = pa.table({"text": ["甲"], "day": pa.array([3_000_000], pa.date32())})
    assert refusal("out_of_range", save(parquet(table), "a.parquet"))["column"] == "day"


@pytest.mark.parametrize(
    "cell", ["好" * 1000, ["好" * 1000], {"a": "好" * 1000}], ids=["text", "list", "struct"]
)
def test_a_text_stored_once_counts_for_every_row(save, refusal, monkeypatch, cell):
    pq.write_table(pa.table({"text": [cell] * 1000}), path := save(b"", "a.parquet"))
    monkeypatch.setattr("seglab.files.limits.MAX_TABLE_BYTES", 2 * 2**20)
    monkeypatch.setattr("seglab.files.reading.parquet._values", None)  # no row is made
    refusal("table_too_large", path)


def test_formatting_far_to_the_right_adds_nothing(save):
    book = workbook(a=[["text"], ["甲"]])
    book["a"]["XFD2"].number_format = "0.0"
    assert load(save(xlsx(book), "a.xlsx")).to_dict("list") == {"text": ["甲"]}


@pytest.mark.parametrize("orient", ["index", "split", "records"])
def test_a_series_saved_as_json_has_a_row_for_each_text(save, orient):
    series = pd.Series(["好吃", "難吃", None], [7, 3, 9], name="review")
    assert load(save(series.to_json(orient=orient), "a.json")).text.fillna("").tolist() == [
        "好吃",
        "難吃",
        "",
    ]
