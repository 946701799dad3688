import numpy as np
import pandas as pd
import pytest

import seglab
from seglab.text.batches import Padding
from seglab.text.rows import Rows

ROWS = Rows.of(pd.Series([["甲", "乙乙"], None, "丙" * 201, " "], index=[7, 7, 1, 0]))


def test_sentences_know_their_rows():
    assert ROWS.row_of_sentence == [0, 0, 2, 2]
    assert (len(ROWS), ROWS.empty_rows, ROWS.characters) == (4, 2, 204)
    assert ROWS.by_row("abcd") == ["ab", "", "cd", ""]


def test_rows_are_taken_by_position():
    taken = ROWS.take([1, 0])
    assert (taken.sentences, taken.bounds) == (("甲", "乙乙"), (0, 0, 2))
    assert taken.index.tolist() == [7, 7]


def test_a_sample_is_fixed_and_within_both_bounds():
    rows = Rows.of(seglab.sample()["text"])
    assert rows.sample() == list(range(100))
    assert rows.sample(rows=5) == rows.sample(rows=5) != list(range(5))
    assert 3000 < rows.take(rows.sample(characters=5000)).characters <= 5000


def test_a_sample_has_text_however_small_its_bound():
    rows = Rows.of(pd.Series([None] * 50 + ["今天天氣很好"]))
    assert 50 in rows.sample(characters=1)


def test_no_rows():
    rows = Rows.of(pd.Series([], dtype=object))
    assert (rows.sample(), rows.by_row([]), rows.characters) == ([], [], 0)


def test_each_batch_is_padded_to_its_own_longest():
    padding = Padding(np.array([4, 1, 1, 2, 2]), np.array([0, 3]))
    assert padding.cells.tolist() == [12, 4]
    assert padding.share == 6 / 16
    assert Padding(np.array([], int), np.array([], int)).share == 0


@pytest.mark.parametrize("name", ["encyclopaedia", "reviews"])
def test_a_built_in_sample_is_100_distinct_texts(name):
    texts = seglab.sample(name)["text"]
    assert len(texts) == texts.nunique() == 100


def test_an_unknown_sample_names_the_choices():
    with pytest.raises(seglab.SeglabError, match="encyclopaedia, reviews"):
        seglab.sample("news")
