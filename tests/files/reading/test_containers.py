"""Compressed files, folders and CoNLL-U."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile

import pandas as pd
import pytest
from tables import written

from seglab import SeglabWarning, load
from seglab.files.reading import open_table

pytestmark = pytest.mark.filterwarnings("error::seglab.SeglabWarning")

ROWS = [["id", "text"], ["007", "湯很香, 推"]]
TABLE = {"id": ["007"], "text": ["湯很香, 推"]}
FILES = {
    "a.csv": written("csv", a=ROWS),
    "a.xlsx": written("xlsx", a=ROWS),
    "a.jsonl": '{"id": "007", "text": "湯很香, 推"}\n'.encode(),
}


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("end", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_the_file_inside(save, refusal, name, end, module):
    packed = module.compress(FILES[name])
    assert load(save(packed, f"{name}.{end}")).to_dict("list") == TABLE
    refusal("cannot_unpack", save(packed[:-9], f"{name}.{end}"))


@pytest.mark.parametrize("name", FILES)
def test_a_zip_of_one_table_as_a_mac_makes_it(save, name):
    extras = {"資料/": "", f"__MACOSX/資料/._{name}": "x", "資料/.DS_Store": "x"}
    assert (
        load(save(zipped({**extras, f"資料/{name}": FILES[name]}), "a.zip")).to_dict("list")
        == TABLE
    )


def test_a_zip_of_several_is_refused(save, refusal):
    refusal("not_a_workbook", save(zipped(FILES), "a.zip"))


def test_a_folder_gives_a_row_for_each_text_file(tmp_path):
    (tmp_path / "二").mkdir()
    (tmp_path / "二" / "b.TXT").write_text("第一行\r\n第二行\r\n", "utf-16", newline="")
    (tmp_path / "a.txt").write_text("")
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    expected = {"file": ["a.txt", "二/b.TXT"], "text": ["", "第一行\n第二行"]}
    assert load(tmp_path).to_dict("list") == expected
    (tmp_path / "c.md").write_text("說明", "utf-8-sig")
    with pytest.warns(SeglabWarning, match=r'not c\.md\. sheet="\*\.txt"'):
        assert len(load(tmp_path)) == 2
    assert len(load(tmp_path, sheet="*.txt")) == 2
    assert list(load(tmp_path, sheet="*.md").text) == ["說明"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8(tmp_path):
    (tmp_path / os.fsdecode("中.txt".encode("big5"))).write_text("tea")
    assert load(tmp_path).to_dict("list") == {"file": ["\ufffd\ufffd.txt"], "text": ["tea"]}


def test_a_zip_as_pandas_writes_it(tmp_path):
    df = pd.DataFrame({"作者": ["小美"], "摘要": ["湯很香"]})
    df.to_csv(tmp_path / "a.zip", index=False, encoding="utf-8-sig")
    assert load(tmp_path / "a.zip").equals(df)


def word(number, form, misc="_"):
    return f"{number}\t{form}" + "\t_" * 7 + f"\t{misc}\n"


@pytest.mark.parametrize(("name", "line_end"), [("a.conllu", "\r"), ("a.txt", "\r\n")])
def test_conllu_gives_its_sentences(save, refusal, name, line_end):
    first = "# sent_id = s1\n# text = 天氣好\n" + word(1, "天氣") + word(2, "好")
    second = word(1, "喝", "SpaceAfter=No") + word(2, "green") + word(3, "tea")
    assert load(save(f"{first}\n{second}".replace("\n", line_end), name)).to_dict("list") == {
        "id": ["s1", "2"],
        "text": ["天氣好", "喝green tea"],
        "tokens": [["天氣", "好"], ["喝", "green", "tea"]],
    }
    assert refusal("bad_conllu", save(f"{first}\n只有文字\n", name))["number"] == 2


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zip_with_two_members_of_one_name_is_refused(save, refusal):
    with zipfile.ZipFile(path := save(zipped({"a.csv": "好"}), "a.zip"), "a") as archive:
        archive.writestr("a.csv", "壞")
    refusal("not_a_workbook", path)


def test_a_members_name_in_an_unknown_encoding_gives_way_to_the_zips(save):
    packed = zipped({"abcd.csv": FILES["a.csv"]}).replace(b"abcd", "評論".encode("cp950"))
    assert open_table(save(packed, "mine.zip")).name == "mine.csv"
    assert open_table(save(zipped({"評論.csv": FILES["a.csv"]}), "mine.zip")).name == "評論.csv"


@pytest.mark.parametrize(
    "text",
    [
        "# text = 到New  York\n1\t到" + "\t_" * 8 + "\n2\tNew  York" + "\t_" * 8,
        "# global.columns = ID UPOS FORM MISC\n1\tVERB\t到\t_\n2\tPROPN\tNew  York\t_\n",
        "# global.columns = FORM UPOS\r\n到\tVERB\r\nNew  York\tPROPN\r\n",
    ],
)
def test_conllu_keeps_spaces_in_a_word_and_follows_named_columns(save, text):
    assert load(save(text, "a.txt")).tokens.tolist() == [["到", "New  York"]]


def rewritten(content, changes):
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        parts = {name: package.read(name).decode() for name in package.namelist()}
    for old, new in changes.items():
        assert any(old in text for text in parts.values())
        parts = {name: text.replace(old, new) for name, text in parts.items()}
    return zipped(parts)


STRICT = {
    "schemas.openxmlformats.org/spreadsheetml/2006": "purl.oclc.org/ooxml/spreadsheetml",
    "schemas.openxmlformats.org/officeDocument/2006": "purl.oclc.org/ooxml/officeDocument",
}


def test_strict_open_xml_is_read(save):
    assert load(save(rewritten(FILES["a.xlsx"], STRICT), "a.xlsx")).to_dict("list") == TABLE


def test_a_far_cell_is_refused_before_the_sheet_is_laid_out(save, refusal):
    gap = '<table:table-row table:number-rows-repeated="1048573"><table:table-cell/>'
    gap += "</table:table-row>"
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    far = f'<table:table-row><table:table-cell table:number-columns-repeated="89"/>{cell}'
    ods, end = written("ods", a=ROWS), "</table:table>"
    assert load(save(rewritten(ods, {end: gap + end}), "a.ods")).to_dict("list") == TABLE
    for name, content in {
        "a.ods": rewritten(ods, {end: f"{gap}{far}</table:table-row>{end}"}),
        "a.xlsx": rewritten(FILES["a.xlsx"], STRICT | {'r="B2"': 'r="CL1048576"'}),
    }.items():
        found = refusal("far_cell", save(content, name))
        assert (found["row"], found["column"]) == (1_048_576, 90)
