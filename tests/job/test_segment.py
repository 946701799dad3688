import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest
from folders import SHARED
from hypothesis import given, settings
from hypothesis import strategies as st

import seglab
from seglab.job.cells import CellSegmenter
from seglab.job.frames import forecast_seconds
from seglab.progress import finish
from seglab.text.characters import content
from seglab.text.cleaning import split_for_cleaning
from seglab.vocab import Dataset, Field

WIKI = SHARED / "corpora" / "wiki_paragraphs.csv"


def words_of(*cells, **options):
    df = pd.DataFrame({"text": pd.Series(cells, dtype=object)})
    return seglab.segment(df, "text", **options)["words"].tolist()


def dictionary(tmp_path, lines, encoding="utf-8"):
    (tmp_path / "words.txt").write_text(lines, encoding=encoding)
    return tmp_path / "words.txt"


def test_a_copy_with_the_engines_words_and_tags():
    df = seglab.sample("reviews").head(10)
    result = seglab.segment(df, pos=True)
    pairs = [list(zip(*row, strict=True)) for row in result[["words", "pos"]].to_numpy()]
    assert pairs == seglab.Segmenter().pseg_batch(df["text"])
    pd.testing.assert_frame_equal(result[["topic", "text"]], df)
    assert list(df.columns) == ["topic", "text"]


def test_cells_that_are_not_plain_text():
    assert words_of(np.nan, None, pd.NA, "", "  ") == [[]] * 5
    assert words_of(2024, ["今天", "下雨"], "丙") == [["2024"], ["今天", "下雨"], ["丙"]]
    assert words_of() == []


@pytest.mark.parametrize("text", ["今天天氣很好" * 50, "甲<CHUNK>乙", "甲\n乙", "今天很好 " * 60])
def test_nothing_is_lost(text):
    [words] = words_of(text)
    assert content("".join(words)) == content(text)


def test_a_cell_that_spans_batches_stays_in_its_row():
    cells = [("甲",), ("今天天氣很好。" * 450,), (), ("乙",)]
    segmenter = CellSegmenter(device="cpu", memory_limit=2**23)
    batches = list(segmenter.batches(cells))
    assert len(batches) > 3
    finished = [(cell, cut) for batch in batches for cell, cut in batch.finished.items()]
    assert [(cell, "".join(cut.words)) for cell, cut in finished] == [
        (c, "".join(c)) for c in cells
    ]


@pytest.mark.skipif(not WIKI.exists(), reason="the shared corpus is not here")
def test_the_row_that_cut_drops_text_from():
    df = seglab.load(WIKI).iloc[[644]]
    [words] = seglab.segment(df)["words"]
    assert content("".join(words)) in [content(str(cell)) for cell in df.iloc[0]]


@pytest.mark.parametrize(
    "index", [pd.Index([5, 5, 1]), pd.MultiIndex.from_tuples([("b", 1), ("a", 1), ("b", 1)])]
)
def test_rows_are_aligned_by_position(index):
    result = seglab.segment(pd.DataFrame({"text": ["甲", "乙", "丙"]}, index))
    assert result["words"].tolist() == [["甲"], ["乙"], ["丙"]]
    assert result.index.equals(index)


def test_a_repeated_text_is_segmented_once_and_shares_no_list(engine_input):
    first, _, again = words_of("甲", "乙", "甲")
    assert engine_input == [("甲",), ("乙",)]
    assert first == again and first is not again


def test_an_existing_words_column_is_kept():
    df = pd.DataFrame({"text": ["甲"], "words": [12]})
    with pytest.warns(UserWarning, match="words_2, pos_2"):
        result = seglab.segment(df, "text", pos=True)
    assert (result["words"][0], result["words_2"][0]) == (12, ["甲"])


def test_a_user_dictionary(tmp_path):
    userdict = dictionary(tmp_path, "受邀 100 V\n哈哈 100 V", "big5")
    invited, laughed = words_of("總統今天受邀參加比賽。", "他說哈哈哈哈哈真好笑", userdict=userdict)
    assert "受邀" in invited
    assert "".join(laughed).count("哈") == 5


def test_a_list_is_refused_with_the_remedy():
    with pytest.raises(seglab.SeglabError, match="wrap texts"):
        seglab.segment(["甲"])


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("好吃😡😡 再來", ["好吃", "😡", "😡", "再來"]),
        ("讚👍🏻👨‍👩‍👧‍👦🇹🇼🇯🇵❤️1️⃣‼️", ["讚", "👍🏻", "👨‍👩‍👧‍👦", "🇹🇼", "🇯🇵", "❤️", "1️⃣", "‼️"]),
        ("去 New York\u3000玩\nOK， go", ["去", "New York", "玩", "OK，", "go"]),
        ("①→2024©#1", ["①→2024©#1"]),
    ],
)
def test_where_cleaning_splits(text, pieces):
    assert [piece for piece, _ in split_for_cleaning(text)] == pieces


def test_cleaning_is_off_by_default_and_leaves_no_blank_on_a_word():
    df = seglab.sample("reviews").head(20)
    raw, clean = seglab.segment(df), seglab.segment(df, clean=True, pos=True)
    assert " " in set(raw["words"].explode())
    tags = dict(zip(clean["words"].explode(), clean["pos"].explode(), strict=True))
    assert all(word and word == word.strip() for word in tags)
    assert tags["😍"] == tags["👨‍👩‍👧‍👦"] == "EMOJI"


def test_cleaning_keeps_dictionary_words_whole(tmp_path):
    userdict = dictionary(tmp_path, "台北 101 100 LOC\n愛❤️ 100 V")
    assert words_of("愛❤️ 台北 101", clean=True, userdict=userdict) == [["愛❤️", "台北 101"]]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.lists(
        st.text("天氣好ab1。! \n\u3000\u200d\ufe0f😡🏻🇹", max_size=20) | st.text(), max_size=4
    ),
    st.booleans(),
)
def test_the_joined_words_are_the_text(texts, clean):
    joined = ["".join(words) for words in words_of(*texts, clean=clean)]
    assert list(map(content, joined)) == list(map(content, texts))


def test_the_forecast_scales_a_sample_to_the_distinct_texts():
    cells = [(f"今天天氣很好{number:04}",) for number in range(1000)] * 3
    ticks = iter([0, 2])
    assert (
        finish(forecast_seconds(cells, CellSegmenter(), lambda: next(ticks))) == 2 * 10_000 / 2_000
    )


@pytest.mark.parametrize("make", [polars.DataFrame, pa.table], ids=["polars", "Arrow"])
def test_a_polars_or_arrow_table_is_taken_wherever_a_dataframe_is(make):
    table = make({"n": [2**60 + 1, None], "text": ["謝謝你", None]})
    words = [["謝謝", "你"], []]
    assert list(seglab.segment(table).words) == list(seglab.run(table).words) == words
    assert seglab.Segmenter().cut_batch(table["text"]) == words
    assert seglab.simulate(table).fits and seglab.segment(table).n[0] == 2**60 + 1
    assert Field(stop_words=table).stop_words == {"謝謝你"}
    assert Dataset.from_dataframe(table, {"text": Field(tokenize="monpa")}).text[0] == words[0]


def test_clean_keeps_a_latin_word_whole_around_a_dictionary_word():
    df = pd.DataFrame({"text": ["他用GMAIL問AI"]})
    words = seglab.segment(df, clean=True, userdict={"AI": "TERM"}, pos=True)
    assert "GMAIL" in words.words[0] and words.pos[0][-1] == "TERM"


def test_a_column_named_na_is_carried_along():
    df = pd.DataFrame([["1", "謝謝你"]], columns=pd.Index([pd.NA, "text"], dtype=object))
    assert list(seglab.segment(df, "text").iloc[0]) == ["1", "謝謝你", ["謝謝", "你"]]
    assert list(seglab.segment(df).iloc[:, -1]) == [["謝謝", "你"]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"stop_words": ["很", " 的 "]}, ["台北", "天氣", "好", "。"]),
        (
            {"stop_words": pd.DataFrame({"text": ["很"]}), "punctuation": False},
            ["台北", "的", "天氣", "好"],
        ),
        ({"tags": "N*"}, ["天氣"]),
        ({"tags": ["loc", "VH"]}, ["台北", "好"]),
    ],
)
def test_filters_apply_to_rows(options, words):
    df = pd.DataFrame({"text": ["台北的天氣很好。"]})
    assert seglab.segment(df, **options).to_dict("list") == {"text": [df.text[0]], "words": [words]}
    assert len(seglab.segment(df, pos=True, **options).pos[0]) == len(words)


def test_one_string_of_stop_words_is_refused():
    with pytest.raises(seglab.SeglabError, match=r"seglab\.load\(path\)"):
        seglab.segment(pd.DataFrame({"text": ["好"]}), stop_words="stop.txt")


def test_counts_has_each_word_its_count_and_its_rows():
    df = pd.DataFrame({"text": ["日本 很好，很好", None, "他們 很喜歡蔡英文"], "words": 0})
    found = seglab.counts(df, "text", punctuation=False)
    assert found.columns.tolist() == ["word", "count", "rows"] and " " not in found.word.tolist()
    assert found.values.tolist()[:2] == [["很", 3, 2], ["好", 2, 1]]
    nouns = seglab.counts(df, "text", tags="Na Nb Nc PER LOC ORG NER", pos=True)
    assert nouns.values.tolist() == [["日本", "LOC", 1, 1], ["蔡英文", "PER", 1, 1]]
    with pytest.warns(seglab.SeglabWarning, match="left no words"):
        assert seglab.counts(df, "text", tags="noun").empty
