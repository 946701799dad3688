import pytest
from awkward_text import seeded, short_texts, texts_of_length
from hypothesis import given
from monpa.utils import short_sentence

import seglab
from seglab.text.characters import content, visible
from seglab.text.sentences import split_at_punctuation, split_sentences

any_length = short_texts | texts_of_length(195, 205) | texts_of_length(300, 900)


@seeded(300)
@given(any_length)
def test_sentences_fit_the_model_and_keep_the_text(text):
    sentences = split_sentences(text)
    assert all(0 < len(visible(sentence)) <= 200 for sentence in sentences)
    assert content("".join(sentences)) == content(text)


@seeded(100)
@given(any_length)
def test_a_sentence_is_never_split_again(text):
    assert all(split_sentences(sentence) == [sentence] for sentence in split_sentences(text))


def test_prose_splits_as_in_monpa():
    for text in seglab.sample()["text"]:
        theirs = short_sentence(text)
        if content("".join(theirs)) == content(text):
            assert split_sentences(text) == [piece for piece in theirs if piece]


@pytest.mark.parametrize(
    ("better", "worse"),
    [("。", "！"), ("！", "？"), ("？", "，"), ("，", "\n"), ("\n", "、"), ("、", ";"), (";", " ")],
)
def test_the_better_break_wins_even_if_it_comes_earlier(better, worse):
    text = "甲" * 50 + better + "乙" * 100 + worse + "丙" * 90
    assert split_sentences(text)[0] == ("甲" * 50 + better).strip()


@pytest.mark.parametrize("mark", ["\n", "\r\n", " ", "\u3000", ",", ". ", "!", "/"])
def test_without_chinese_punctuation_no_word_is_broken(mark):
    sentences = split_sentences(f"今天天氣很好{mark}" * 70)
    assert len(sentences) > 1
    assert sum(sentence.count("今天天氣很好") for sentence in sentences) == 70


def test_a_number_is_not_a_break():
    text = "甲" * 100 + " " + "乙" * 90 + "3.14和1,000" + "丙" * 50
    assert split_sentences(text)[0] == "甲" * 100


@pytest.mark.parametrize(
    ("length", "lengths"), [(199, [199]), (200, [200]), (201, [200, 1]), (401, [200, 200, 1])]
)
def test_a_hard_cut_drops_nothing(length, lengths):
    assert [len(sentence) for sentence in split_sentences("好" * length)] == lengths


def test_a_break_just_out_of_reach_is_not_taken():
    assert split_sentences("甲" * 99 + "，" + "乙" * 100 + "。丙")[0] == "甲" * 99 + "，"


def test_invisible_characters_do_not_split_what_monpa_reads_whole():
    text = "好\u200b" * 200
    assert split_sentences(text) == [text]


@pytest.mark.parametrize("text", ["", " ", "\n\t\u3000", " " * 999, "\u200b", "\0" * 999])
def test_blank_text_has_no_sentences(text):
    assert split_sentences(text) == []


def test_monpas_markers_are_ordinary_text():
    first = "甲<CHUNK>乙END" + "丙" * 150 + " 丁"
    assert split_at_punctuation(f"{first}\n{'戊' * 99}") == [first, "戊" * 99]


def test_a_book_in_one_cell_does_not_recurse():
    assert len(split_sentences("今天天氣很好。" * 40_000)) == 1429
