"""The values that people bring, through `run` and through `Segmenter`."""

import io

import numpy as np
import pandas as pd
import pytest
from awkward_text import seeded, short_texts, texts_of_length
from hypothesis import given
from hypothesis import strategies as st

import seglab
from seglab.runs.strategies import strategy_choices
from seglab.text.characters import content

FINE = "今天天氣很好"
FINE_WORDS = ["今天", "天氣", "很", "好"]


def words_by(way, cells, **options):
    if way == "Segmenter":
        return seglab.Segmenter(device="cpu", **options).cut_batch(cells)
    df = pd.DataFrame({"text": pd.Series(cells, dtype=object)})
    return seglab.run(df, strategy=way, device="cpu", check_rows=0, **options).words.tolist()


every_way = pytest.mark.parametrize("way", ["Segmenter", *strategy_choices()])
engine_ways = pytest.mark.parametrize("way", ["Segmenter", "fast"])


@every_way
def test_empty_cells_keep_their_place(way):
    cells = [np.nan, None, FINE, pd.NA, "", "  \u3000", []]
    assert words_by(way, cells) == [[], [], FINE_WORDS, [], [], [], []]


@every_way
def test_a_list_is_already_split(way):
    assert words_by(way, [["今", "天"], [FINE, None]]) == [["今", "天"], FINE_WORDS]


@every_way
def test_every_character_comes_back_in_its_own_row(way):
    markup = ["甲<CHUNK>乙", "<img src=x onerror=alert(1)>", "$a_b$", "=1+1"]
    found = words_by(way, [2024, FINE * 50, "甲\n乙", "丙", *markup])
    assert ["".join(words) for words in found] == ["2024", FINE * 50, "甲 乙", "丙", *markup]


@engine_ways
@pytest.mark.parametrize("mark", ["\n", " ", ","])
def test_long_text_is_not_broken_inside_a_word(way, mark):
    [words] = words_by(way, [f"我們都喜歡吃巧克力{mark}" * 20 + "巧克力"])
    assert sum(word.count("巧克力") for word in words) == 21


@engine_ways
@seeded(15)
@given(st.lists(short_texts | texts_of_length(190, 420), max_size=3))
def test_the_joined_words_are_the_rows_text(way, texts):
    found = words_by(way, [*texts, FINE])
    assert [content("".join(words)) for words in found] == [*map(content, texts), FINE]


@engine_ways
def test_a_dictionary_holds_in_batches_and_repeats_nothing(way, userdict):
    invited, laughing = words_by(
        way, ["總統今天受邀參加比賽。", "他說哈哈哈哈哈真好笑"], userdict=userdict
    )
    assert "受邀" in invited
    assert "".join(laughing) == "他說哈哈哈哈哈真好笑"


@engine_ways
def test_a_dictionary_in_big5(way):
    userdict = io.BytesIO(" 受邀\t100\r\niPhone 15 100 Nb\r\n天氣很好\r\n".encode("big5"))
    words = ["受邀", "iPhone 15", "天氣很好"]
    assert words_by(way, ["".join(words)], userdict=userdict) == [words]


@pytest.mark.parametrize("kind", [list, tuple, pd.Series, np.array, iter])
def test_any_collection_of_texts(kind):
    segmenter = seglab.Segmenter(device="cpu")
    assert segmenter.cut_batch(kind([FINE, "好"])) == [FINE_WORDS, ["好"]]
    assert segmenter.cut_batch(kind([])) == segmenter.pseg_batch(kind([])) == []


def test_one_text_where_a_list_is_expected():
    assert words_by("Segmenter", FINE) == [FINE_WORDS]


@pytest.mark.parametrize("dtype", ["string", "category", "Int64", "float64"])
def test_typed_columns_with_a_gap(dtype):
    df = pd.DataFrame({"text": pd.Series([2024, None], dtype=object).astype(dtype)})
    run = seglab.run(df, strategy="fast", device="cpu")
    assert ["".join(words) for words in run.words] == ["2024", ""]
    assert run.rows.empty_rows == 1


@pytest.mark.parametrize(
    "index",
    [[5, 5, 5], [2, 0, 1], pd.MultiIndex.from_tuples([("b", 1), ("a", 1), ("b", 1)])],
    ids=["duplicated", "unsorted", "multi-level"],
)
def test_rows_are_aligned_by_position(index):
    df = pd.DataFrame({"text": [FINE, None, "好"]}, index=index)
    untouched = df.copy()
    run = seglab.run(df, sort=True, device="cpu")
    assert run.words.tolist() == [FINE_WORDS, [], ["好"]]
    assert run.words.index.equals(df.index)
    assert run.sentences["row"].tolist() == [df.index[0], df.index[2]]
    pd.testing.assert_frame_equal(df, untouched)


def test_the_row_where_cut_loses_text(wiki):
    df = wiki.iloc[[644]]
    run = seglab.run(df, "text", strategy="fast", device="cpu")
    assert content("".join(run.words[644])) == content(df["text"][644])
    assert words_by("Segmenter", df["text"]) == run.words.tolist()
    [lost] = run.check.differences
    assert (lost.row, lost.verdict, lost.cause) == (644, "cut_lost", "dropped")
    assert run.check.passed
    assert "cut lost text in 1 row" in repr(run)
    assert "both lost text in 1 row" in repr(seglab.run(df, "text", device="cpu"))


@pytest.mark.slow
@engine_ways
def test_a_book_in_one_cell(way):
    [words] = words_by(way, [f"{FINE}。" * 40_000])
    assert "".join(words) == f"{FINE}。" * 40_000
