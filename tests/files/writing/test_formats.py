import csv
import io
import json
import re
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seglab
from seglab.files.writing import Output, format_of, save, workbook

AWKWARD_WORDS = [" New York", " ", '"', ",", "\\", "␣", "\\␣", "a/b", "=1+1", "😡", "\u2028"]
FORMULAS = ["=1+1", "+cmd|'/c calc'!A0", "-2+3", "@SUM(A1)", "\t=1+1", "＝1+1"]


def saved(path, **columns):
    rows = len(next(iter(columns.values())))
    notes = save(
        pd.DataFrame({**columns, "words": columns.get("words", [[]] * rows)}), output(path)
    )
    return [note.key for note in notes]


def output(path):
    return Output(path, format_of(path))


def objects(*values):
    return pd.Series(values, dtype=object)


def sheet_column(path):
    return [row[0] for row in openpyxl.load_workbook(path).active.rows]


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_words_and_other_columns_come_back(tmp_path, extension):
    path = tmp_path / f"out.{extension.upper()}"
    texts = ['甲,"乙"\r\n丙\t丁\r', " 前後 "]
    assert saved(path, id=["007", "NA"], text=texts, words=[AWKWARD_WORDS, []]) == []
    back = seglab.load(path)
    words = [json.loads(cell) if isinstance(cell, str) else cell for cell in back["words"]]
    assert words == [AWKWARD_WORDS, []]
    assert (list(back["id"]), list(back["text"])) == (["007", "NA"], texts)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('ab甲 ␣\\/,"\t', min_size=1), max_size=5))
def test_any_words_survive_csv_and_plain_text(words):
    def written(format):
        stream = io.BytesIO()
        save(pd.DataFrame({"words": [words]}), Output(stream, format))
        return stream.getvalue().decode()

    [_, [cell]] = csv.reader(io.StringIO(written("csv"), newline=""))
    assert json.loads(cell) == words
    line = written("text").removesuffix("\n")
    unescaped = [
        re.sub(r"\\(.)|␣", lambda m: m[1] or " ", word) for word in line.split(" ") if word
    ]
    assert unescaped == words


def test_a_csv_file_tells_excel_that_it_is_utf8_and_a_stream_does_not(tmp_path):
    saved(tmp_path / "out.csv", text=["甲"])
    stream = io.BytesIO()
    save(pd.DataFrame({"text": ["甲"], "words": [[]]}), Output(stream, "csv"))
    assert (tmp_path / "out.csv").read_bytes() == b"\xef\xbb\xbf" + stream.getvalue()


def test_csv_guards_formulas_and_leaves_numbers(tmp_path):
    harmless = ["-5", "+886912345678", "-1.5e3", "-3%", "-", "1+1"]
    notes = saved(tmp_path / "out.csv", **{"=name": FORMULAS + harmless})
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == [f"'{text}" for text in ["=name", *FORMULAS]] + harmless
    assert notes == ["writing.guarded"]


def test_xlsx_keeps_formulas_as_text(tmp_path):
    saved(tmp_path / "out.xlsx", **{"=name": [*FORMULAS, "#N/A"]})
    cells = sheet_column(tmp_path / "out.xlsx")
    assert [cell.value for cell in cells] == ["=name", *FORMULAS, "#N/A"]
    assert {cell.data_type for cell in cells} == {"s"}


def test_xlsx_writes_as_text_what_excel_would_change(tmp_path):
    noon = datetime(2025, 3, 1, 12)
    kept = [7, 1.5, True, noon, None]
    changed = {
        1234567890123456789: "1234567890123456789",
        noon.replace(tzinfo=UTC): "2025-03-01T12:00:00+00:00",
        date(1895, 4, 17): "1895-04-17",
        float("inf"): "inf",
        "甲\x07\uffff_x0041_": "甲_x0007__xFFFF__x005F_x0041_",
    }
    saved(tmp_path / "out.xlsx", value=objects(*kept, *changed))
    cells = sheet_column(tmp_path / "out.xlsx")[1:]
    assert [cell.value for cell in cells] == [*kept, *changed.values()]


def test_xlsx_holds_no_clock_time(tmp_path):
    saved(tmp_path / "out.xlsx", text=["甲"])
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert {part.date_time[0] for part in archive.infolist()} == {1980}
        assert set(re.findall(rb">(\d{4})-", archive.read("docProps/core.xml"))) == {b"1980"}


@pytest.mark.parametrize(
    "columns", [{"text": ["", "😡" * 16_384]}, {"text": ["", ""], "words": [[], ["甲"] * 7000]}]
)
def test_a_cell_too_long_for_xlsx_is_an_error(tmp_path, columns):
    with pytest.raises(seglab.SeglabError, match=f"Row 2 of “{list(columns)[-1]}”"):
        saved(tmp_path / "out.xlsx", **columns)
    assert not list(tmp_path.iterdir())


def test_the_longest_cell_fits_and_too_many_rows_do_not(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 1)
    saved(tmp_path / "out.xlsx", text=["甲" * 32_767])
    assert len(sheet_column(tmp_path / "out.xlsx")[1].value) == 32_767
    with pytest.raises(seglab.SeglabError, match="holds at most"):
        saved(tmp_path / "out.xlsx", text=["甲", "乙"])


def test_json_lines_is_strict_json(tmp_path):
    values = [np.nan, pd.NA, pd.NaT, np.int64(3), [np.inf], date(2025, 3, 1), Decimal("1.10"), b"a"]
    saved(tmp_path / "out.jsonl", value=objects(*values))
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    read = [json.loads(line, parse_constant=pytest.fail)["value"] for line in lines]
    assert read == [None, None, None, 3, ["inf"], "2025-03-01", "1.10", "YQ=="]


def test_repeated_column_names_lose_nothing():
    stream = io.BytesIO()
    save(pd.DataFrame([[1, 2, 3, []]], columns=["a", "a", 0, "words"]), Output(stream, "jsonl"))
    assert json.loads(stream.getvalue()) == {"a": 1, "a_2": 2, "0": 3, "words": []}


def test_parquet_keeps_types(tmp_path):
    columns = {
        "id": pd.array([2**62 + 1, None], "Int64"),
        "when": pd.to_datetime(["2025-03-01", None], utc=True),
        "kind": pd.Categorical(["甲", "乙"]),
        "price": objects(Decimal("1.10"), None),
    }
    assert saved(tmp_path / "out.parquet", **columns) == []
    table = pq.read_table(tmp_path / "out.parquet")
    assert table.schema.field("words").type == pa.list_(pa.string())
    first = [2**62 + 1, datetime(2025, 3, 1, tzinfo=UTC), "甲", Decimal("1.10"), []]
    assert list(table.to_pylist()[0].values()) == first


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([None, [], ["甲"]], [None, [], ["甲"]]),
        ([1, 2.5], [1, 2.5]),
        ([1, "甲", None], ["1", "甲", None]),
        ([2**70, 1], [str(2**70), "1"]),
        ([{"a": 1}, {"b": 2}], ['{"a": 1}', '{"b": 2}']),
        ([{}], ["{}"]),
    ],
)
def test_parquet_finds_one_type_across_chunks(values, expected):
    stream = io.BytesIO()
    writer = Output(stream, "parquet").writer(1)
    chunks = [pd.DataFrame({"value": objects(value), "words": [[]]}) for value in values]
    for chunk in chunks:
        writer.survey(chunk)
    with writer.writing(stream) as write:
        for chunk in chunks:
            write(chunk)
    assert pq.read_table(pa.BufferReader(stream.getvalue()))["value"].to_pylist() == expected
    assert bool(writer.notes()) == (values != expected)


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
def test_half_a_character_is_named(tmp_path, extension):
    with pytest.raises(seglab.SeglabError, match="D83D"):
        saved(tmp_path / f"out.{extension}", text=objects("\ud83d"))
    assert not list(tmp_path.iterdir())


def test_text_that_looks_like_an_xlsx_escape_comes_back(tmp_path):
    texts = ["a_x0041_b", "_x000D_", "a\rb\x01"]
    path = tmp_path / "out.xlsx"
    saved(path, text=texts)
    assert list(seglab.load(path)["text"]) == texts
