import numpy as np
import pandas as pd
import pytest

from seglab import SeglabError
from seglab.text.columns import cells_of, guess_column, text_column, texts_of

REVIEW = "這家店的牛肉麵很好吃"


def test_the_chinese_column_beats_a_longer_latin_one():
    df = pd.DataFrame({"id": [1], "slug": ["beef-noodle-shop-near-the-station"], "評論": [REVIEW]})
    assert guess_column(df) == 2
    assert text_column(df, None).name == "評論"


def test_whole_texts_beat_their_own_sentences():
    df = pd.DataFrame({"chunk": [[REVIEW]], "text": [REVIEW], "meta": [{"a": REVIEW}]})
    assert text_column(df, None).name == "text"


def test_a_lone_column_is_the_text_even_if_empty():
    assert text_column(pd.DataFrame({"a": [None]}), None).name == "a"


@pytest.mark.parametrize("name", [0, ("a", "b"), ""])
def test_any_label_names_a_column(name):
    assert text_column(pd.DataFrame({"other": [REVIEW], name: ["甲"]}), name).tolist() == ["甲"]


@pytest.mark.parametrize(
    ("df", "column", "advice"),
    [
        (pd.DataFrame({"a": [REVIEW], "b": [REVIEW]}), None, "Name it: one of 'a', 'b'"),
        (pd.DataFrame({"a": [REVIEW]}), "text", "no column 'text'.*'a'"),
        (pd.DataFrame([[REVIEW, REVIEW]], columns=["a", "a"]), "a", "Rename"),
        (pd.DataFrame(), None, "no columns"),
        ("reviews.csv", None, "seglab.load"),
    ],
)
def test_a_doubtful_column_is_asked_about(df, column, advice):
    with pytest.raises(SeglabError, match=advice):
        text_column(df, column)


@pytest.mark.parametrize(
    ("cell", "texts"),
    [
        (pd.NaT, []),
        (np.float32("nan"), []),
        (np.int64(7), ["7"]),
        (2024.0, ["2024"]),
        (3.5, ["3.5"]),
        ("2.0", ["2.0"]),
        ("nan", ["nan"]),
        ("甲".encode(), ["甲"]),
        (np.array(["甲", "乙"]), ["甲", "乙"]),
        (["甲", [None, 2]], ["甲", "2"]),
    ],
)
def test_a_cell_as_text(cell, texts):
    assert texts_of(cell) == texts


@pytest.mark.parametrize(
    ("cell", "advice"), [({"a": "甲"}, "dict"), ({"甲"}, "set"), ("甲".encode("big5"), "decode")]
)
def test_a_cell_that_is_not_text_is_refused(cell, advice):
    with pytest.raises(SeglabError, match=advice):
        texts_of(cell)


@pytest.mark.parametrize("table", [pd.DataFrame({"text": ["甲"]}), {"text": ["甲"]}])
def test_a_table_is_not_mistaken_for_its_column_names(table):
    with pytest.raises(SeglabError, match="one column"):
        cells_of(table)
