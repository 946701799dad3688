import gzip
import io
import re
import tracemalloc
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from seglab import files
from seglab.files import limits
from seglab.files.reading import load, open_table
from seglab.wording import LANGUAGES, entries

TABLE = "id,text\n" + "".join(f"{number:03},第{number}句\n" for number in range(7))


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def zipped(name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, TABLE)
    return file.getvalue()


@pytest.mark.parametrize("kind", [io.BytesIO, Pipe])
def test_chunks_of_a_file_object_can_be_read_side_by_side(kind):
    file = kind(TABLE.encode())
    table = open_table(file, format="csv")
    pairs = list(zip(table.chunks(3), table.chunks(3), strict=True))
    assert [list(one.index) for one, _ in pairs] == [[0, 1, 2], [3, 4, 5], [6]]
    pd.testing.assert_frame_equal(pd.concat(other for _, other in pairs), table.read())
    assert table.read(2)["id"].tolist() == ["000", "001"]
    assert not file.closed


def test_a_table_of_no_rows_gives_one_empty_chunk(save):
    assert [chunk.shape for chunk in open_table(save("id,text\n")).chunks(5)] == [(0, 2)]


def test_paths_and_open_files(save, tmp_path, monkeypatch):
    path = save(TABLE)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    assert len(load("~/data.csv")) == 7
    with path.open("rb") as file:
        assert open_table(file).name == "data.csv"


@pytest.mark.parametrize("line", ["1,{}\n", '{{"text": "{}"}}\n'], ids=["csv", "jsonl"])
def test_chunks_do_not_hold_the_file(save, line):
    path = save(line.format("words" * 200) * 4000, "data")
    table = open_table(path)
    tracemalloc.start()
    rows = sum(len(chunk) for chunk in table.chunks(200))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 4000
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize(
    ("entry", "content"),
    [
        ("empty", b""),
        ("empty", b"\xef\xbb\xbf\r\n \n"),
        ("old_office", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
        ("pdf", b"%PDF-1.7\n"),
        ("cannot_unpack", b"\x1f\x8b\x08\x00"),
        ("archive", b"Rar!\x1a\x07"),
        ("subtitles", "1\n00:00:01,000 --> 00:00:02,000\n早安\n".encode()),
        ("not_a_workbook", zipped("word/document.xml")),
        ("markup", b"<html><table>"),
        ("not_text", b"\x89PNG\r\n\x1a\n" + bytes(range(256))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_table_is_named(save, refusal, entry, content):
    refusal(entry, save(content, "a.xls"))


def test_what_is_not_a_file_is_named(tmp_path, refusal):
    refusal("missing", tmp_path / "a.csv")
    refusal("missing", "~no such user.csv")
    refusal("no_text_files", tmp_path)
    refusal("not_a_source", io.StringIO(TABLE))


@pytest.mark.parametrize(
    ("entry", "options"),
    [
        ("common.not_one_of", {"format": "docx"}),
        ("common.not_one_of", {"errors": "ignore"}),
        ("bad_separator", {"separator": "::"}),
        ("bad_header", {"header": 0}),
        ("no_such_header", {"header": 99}),
    ],
)
def test_a_bad_option_is_explained(save, refusal, entry, options):
    refusal(entry, save(TABLE), **options)


@pytest.mark.parametrize(
    ("entry", "limit", "content"),
    [
        ("cell_too_long", "MAX_CELL_CHARACTERS", b"a" * 11),
        ("line_too_long", "MAX_LINE_CHARACTERS", b"a" * 11),
        ("upload_too_large", "MAX_UPLOAD_BYTES", b"a" * 11),
        ("table_too_large", "MAX_TABLE_BYTES", b"a" * 11),
        ("table_too_large", "MAX_TABLE_BYTES", b"a\n" * 4),
        ("json_too_large", "MAX_JSON_BYTES", b'[{"text": "a"}]'),
        ("too_many_columns", "MAX_COLUMNS", b"id" + b",a" * 10),
        ("too_many_columns", "MAX_COLUMNS", b"".join(b'{"%d": 1}\n' % n for n in range(11))),
        ("too_deep", "MAX_NESTING", b'{"a":' * 11 + b"1" + b"}" * 11),
        ("table_too_large", "MAX_TABLE_BYTES", gzip.compress(b"a" * 11)),
        ("json_too_large", "MAX_JSON_BYTES", gzip.compress(b'[{"text": "a"}]')),
        ("xlsx_too_large", "MAX_UNPACKED_XLSX_BYTES", zipped("xl/workbook.xml")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(monkeypatch, refusal, entry, limit, content):
    monkeypatch.setattr(limits, limit, 10)
    refusal(entry, io.BytesIO(content))


def test_too_many_columns_are_never_taken_for_one(save, refusal):
    names = ",".join(f"name{number}" for number in range(30_000))
    refusal("too_many_columns", save(f"{names}\n{'1,' * 29_999}1\n"))


def test_a_file_past_the_size_limits_still_streams(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 10)
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 10)
    with save(TABLE).open("rb") as file:
        assert sum(map(len, open_table(file).chunks(2))) == 7


def test_every_entry_is_used_and_has_both_languages():
    code = "".join(p.read_text(encoding="utf-8") for p in Path(files.__file__).parent.rglob("*.py"))
    assert set(re.findall(r'"reading\.(\w+)"', code)) == set(entries("reading"))
    assert all(set(entry) == set(LANGUAGES) for entry in entries("reading").values())
