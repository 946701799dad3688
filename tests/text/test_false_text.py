"""A column of garbled text or of saved lists is refused everywhere, and its remedy works."""

import json
import re
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pytest
from headless import HeadlessPanel

import seglab
from seglab import SeglabError
from seglab.cli import main
from seglab.text.columns import text_column
from seglab.vocab import Dataset, Field

TEXTS = ["今天天氣很好", "這家店的牛肉麵很好吃，下次再來", "讚", "謝謝你"]
SPOILERS = {
    "latin-1": lambda text: text.encode().decode("latin-1"),
    # Windows leaves the five bytes that its code page lacks as they are.
    "windows": lambda text: "".join(
        bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode()
    ),
    "python list": lambda text: repr([text]),
    "json list": lambda text: json.dumps([text]),
}
CAUSE = "column 'text' (is UTF-8 that was read as Latin-1|holds lists that were saved as text)"


def table(spoil):
    """Most of it is spoilt. The links have more letters than the text."""
    texts = [*map(spoil, TEXTS), "這一列沒有問題", None, ""]
    return pd.DataFrame({"link": "https://example.org/reviews", "text": texts})


@pytest.mark.parametrize("kind", SPOILERS)
def test_the_remedy_gives_the_clean_tables_words(kind):
    df = table(SPOILERS[kind])
    with pytest.raises(SeglabError, match=CAUSE) as refusal:
        seglab.segment(df, "text")
    remedy = re.search(r"import (\w+); .*", str(refusal.value))
    pytest.importorskip(remedy[1])
    exec(remedy[0], {"df": df})
    assert seglab.segment(df, "text").words.equals(seglab.segment(table(str), "text").words)


@pytest.mark.usefixtures("in_tmp")
@pytest.mark.parametrize("kind", ["latin-1", "python list"])
def test_nothing_segments_it(kind, engine_input, capsys):
    df = table(SPOILERS[kind])
    for call in seglab.segment, seglab.counts, seglab.suggest, seglab.run, seglab.Lab:
        with pytest.raises(SeglabError, match=CAUSE):
            call(df)
    with pytest.raises(SeglabError, match=CAUSE):
        seglab.segment(dd.from_pandas(df, npartitions=1), "text").compute()
    with pytest.raises(SeglabError, match=CAUSE):
        Dataset.from_dataframe(df, {"text": Field(tokenize="monpa")})
    df.to_csv("in.csv", index=False)
    assert main(["cut", "in.csv", "-o", "out.csv"]) == 2
    assert re.search(CAUSE, capsys.readouterr().err)
    assert [path.name for path in Path().iterdir()] == ["in.csv"] and not engine_input


def test_the_panel_keeps_its_column():
    df = pd.DataFrame({"clean": TEXTS, "text": [*map(SPOILERS["latin-1"], TEXTS)]})
    panel = HeadlessPanel(seglab.Lab(df, "clean", device="cpu"))
    panel.set("column", "text")
    assert re.search(CAUSE, panel.text) and panel["column"].value == "clean"
    panel.lab.close()


@pytest.mark.usefixtures("in_tmp")
def test_a_file_is_judged_as_a_whole_and_not_by_its_first_rows(capsys):
    texts = [SPOILERS["latin-1"](TEXTS[0])] * 600 + [TEXTS[0]] * 2000
    pd.DataFrame({"text": texts}).to_csv("in.csv", index=False)
    assert main(["cut", "in.csv", "-o", "out.csv"]) == 0
    assert "Some of the column 'text' is UTF-8" in capsys.readouterr().err


def test_a_fields_own_function_may_read_saved_lists():
    df = pd.DataFrame({"words": ['["今天", "好"]']})
    dataset = Dataset.from_dataframe(df, {"words": Field(tokenize=json.loads)})
    assert dataset.words == [["今天", "好"]]


@pytest.mark.parametrize(
    ("cell", "mended"),
    [
        ("['早安', '你好'] ", ["早安", "你好"]),
        ('[null, "早安", null, 3]', ["早安", "3"]),
        ("['早安', nan, None]", ["早安"]),
        ("['早安' '你好'\n '再見']", ["早安", "你好", "再見"]),
        (json.dumps(['他說"好"😀']), ['他說"好"😀']),
        (repr(["it's\n好"]), ["it's\n好"]),
        ("[]", []),
        *((plain, plain) for plain in ("好吃[讚]", "[1]", '["好"]他說["真的"]', None)),
    ],
)
def test_the_remedy_for_lists_takes_any_cell(cell, mended):
    df = pd.DataFrame({"text": ["['好']", "['好']", cell]}, dtype=object)
    with pytest.raises(SeglabError, match=CAUSE) as refusal:
        text_column(df, "text")
    exec(re.search("import seglab.*", str(refusal.value))[0], {"df": df})
    assert text_column(df, "text").tolist() == [["好"], ["好"], mended]


@pytest.mark.parametrize("errors", ["replace", "ignore"])
def test_no_repair_is_offered_for_text_that_has_lost_bytes(errors):
    df = pd.DataFrame({"text": [text.encode().decode("cp1252", errors) for text in TEXTS]})
    with pytest.raises(SeglabError, match="cannot be repaired"):
        text_column(df, "text")
