import re

import pytest
from tokenizers import Tokenizer, models

import seglab
from seglab import tokens

SENTENCE = "今天天氣很好"


def test_words_are_monpas_and_lie_where_they_are_in_the_text(bpe):
    text = " 今天\u200b天氣 很好，see you\n明天見。"
    found = [text[start:end] for start, end in tokens.align(bpe, text).words]
    words = [word.strip() for word in seglab.Segmenter().cut(text) if word.strip()]
    assert [each.replace("\u200b", "") for each in found] == words


def test_segmenting_first_stops_merges_across_words():
    plain, on_words = (
        tokens.align(tokens.train([SENTENCE], on_words=flag), SENTENCE) for flag in (False, True)
    )
    assert ([token.label for token in plain.crossing], plain.whole_words) == ([SENTENCE], 0)
    assert [token.label for token in on_words.tokens] == ["今天", "天氣", "很", "好"]
    assert (on_words.crossing, on_words.whole_words) == ((), 4)


def test_an_english_bpe_spends_three_tokens_on_a_chinese_character(bpe):
    found = tokens.coverage(bpe, [SENTENCE, None, SENTENCE])
    assert (found.characters, found.tokens_per_character) == (12, 3)
    assert (found.unknown_share, found.byte_share, found.whole_word_share) == (0, 1, 0)


def test_the_share_unknown(hub):
    found = tokens.coverage(hub("google-bert/bert-base-chinese"), ["我愛吃𩸙"])
    assert (found.tokens_per_character, found.unknown_share) == (1, pytest.approx(0.25))


def test_an_empty_sentence(bpe):
    found = tokens.align(bpe, "")
    assert (found.words, found.tokens) == ((), ())


def test_characters_lost_to_one_fused_unknown_token_are_counted():
    library = Tokenizer(models.Unigram([("<unk>", 0), ("o", -1), ("k", -1)], unk_id=0))
    found = tokens.coverage(library, ["ok今天天氣很好啊呀"])
    assert (round(found.unknown_share, 2), found.lost_share) == (0.33, 0.8)
    assert re.search(r"(?s)\ntokenizer .* 80\.0%.*\ntokenizer_2 ", repr(seglab.report([found] * 2)))


@pytest.mark.parametrize(
    "texts", [["標題", SENTENCE * 20], [f"a{n}" for n in range(30)] + [SENTENCE] * 30]
)
def test_word_shares_come_from_a_fair_sample(texts, monkeypatch):
    monkeypatch.setattr("seglab.tokens.words._SEGMENTED_CHARACTERS", 60)
    found = tokens.coverage(tokens.train([SENTENCE], on_words=True), texts)
    assert 50 < found.segmented_characters <= 60 and found.whole_word_share > 0.5


def test_a_wrong_kind_of_argument_names_tokens_load(bpe):
    for call in (
        lambda: tokens.stages("gpt2", "好"),
        lambda: tokens.speed(bpe, ["好"], model="google-bert/bert-base-chinese"),
    ):
        with pytest.raises(seglab.SeglabError, match=r"tokens\.load"):
            call()


def test_a_dictionary_is_gentle_by_default():
    text, options = "颱風造成大量損失", {"userdict": ["成大"], "device": "cpu"}
    gentle, forced = (
        [text[slice(*span)] for span in tokens.align(tokens.load(), text, **options, **mode).words]
        for mode in ({}, {"match": "forced"})
    )
    assert "造成" in gentle and "成大" in forced
