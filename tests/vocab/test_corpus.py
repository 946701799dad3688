"""What the page computes is what the public classes give."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seglab import Segmenter
from seglab.progress import finish
from seglab.vocab import BucketIterator, Dataset, Field
from seglab.vocab.buckets import plain_and_bucketed
from seglab.vocab.corpus import SAMPLE_PAIR, Corpus, parallel_words

ROWS = st.lists(st.lists(st.sampled_from("甲乙丙丁戊己abcd"), min_size=1, max_size=6), min_size=3)


@settings(derandomize=True, deadline=None)
@given(ROWS, st.integers(1, 4), st.none() | st.integers(0, 10))
def test_figures_and_batches_are_those_of_a_field(rows, min_freq, max_size):
    field = Field(init_token="<sos>", eos_token="<eos>", batch_first=True)
    dataset = Dataset.from_dataframe(pd.DataFrame({"text": rows}), {"text": field})
    training, held_out = dataset.split(0.8)
    field.build_vocab(training, min_freq=min_freq, max_size=max_size)
    corpus = Corpus.of(rows, 0.2)
    assert corpus.vocab(min_freq=min_freq, max_size=max_size) == field.vocab

    coverage = corpus.coverage
    for counted, part in ((coverage.training, training), (coverage.held_out, held_out)):
        known = [word in field.vocab for row in part.text for word in row]
        assert counted.share(coverage.kept_by(field.vocab)) == sum(known) / len(known)

    for order, bucketed in zip(plain_and_bucketed(corpus.lengths, 2), (False, True), strict=True):
        batches = BucketIterator(training, 2, shuffle=False, sort_within_batch=bucketed)
        for number, batch in enumerate(batches):
            shown = field.process([corpus.training[at] for at in order[number]])
            assert sorted(shown.tolist()) == sorted(batch.text.tolist())


def test_special_tokens_in_the_text_are_not_words():
    corpus = Corpus.of([["<unk>", "<unk>", "a", "<eos>"]], 0.2)
    assert corpus.vocab(min_freq=1, max_size=None).itos[4:] == ["a"]
    assert (corpus.coverage.training.total, corpus.coverage.held_out) == (1, None)


def test_rows_with_no_words_are_explained(refusal):
    refusal("no_words", Corpus.of, [[], []], 0.2)


def test_the_sample_pair_has_its_chinese_segmented():
    zh, en = (side.corpus(0.2) for side in finish(parallel_words(SAMPLE_PAIR, Segmenter)))
    assert (len(zh.training), len(zh.held_out)) == (len(en.training), len(en.held_out)) == (64, 16)
    assert (zh.training[0], en.training[0]) == (
        ["我", "喜歡", "喝", "茶", "。"],
        ["I", "like", "tea", "."],
    )


@pytest.mark.parametrize(
    "text", ["我 喜歡 牛肉麵 。", "We went from 台北車站 to the sea by train ."]
)
def test_text_with_spaces_between_its_words_is_split_there(pair, text):
    path = pair(text, "one")
    words, _ = finish(parallel_words([path + ".zh", path + ".en"], Segmenter))
    assert words.rows == [text.split()]
