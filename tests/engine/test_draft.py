import pickle
import random

import pytest
import torch
from awkward_text import seeded, short_texts
from hypothesis import given

from seglab import SeglabWarning, Segmenter
from seglab.engine import gpu_batches, kernels, packed_encoder
from seglab.engine.tagger import tagger_for
from seglab.text.characters import content, content_spans, visible

CPU = torch.device("cpu")
pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning", "error::FutureWarning")
needs_int8 = pytest.mark.skipif(not kernels.has_fast_int8(), reason="needs AVX2")


@pytest.fixture(scope="module")
def draft():
    return Segmenter(device="cpu", draft=True)


def agreement(ours, theirs):
    pairs = zip(map(content_spans, ours), map(content_spans, theirs), strict=True)
    return sum(len({*one} & {*other}) for one, other in pairs) / sum(map(len, theirs))


@needs_int8
def test_most_words_are_monpas_but_not_all(draft, sentences, monpa_words):
    assert draft.cut_batch(sentences) != monpa_words
    assert agreement(draft.cut_batch(sentences), monpa_words) > 0.96


@needs_int8
@pytest.mark.parametrize("count", [1, 2, 3])
def test_scores_are_the_same_bits_whatever_the_neighbours_and_threads(sentences, threads, count):
    tagger = tagger_for(CPU, draft=True)
    ids = [tagger.alphabet.ids(visible(each)) for each in sentences]
    with torch.inference_mode():
        alone = [tagger._encode([each], 0) for each in ids]
        threads(count)
        order = random.Random(count).sample(range(len(ids)), len(ids))
        together = tagger._encode([ids[at] for at in order], 0)
    assert torch.equal(together, torch.cat([alone[at] for at in order]))


def test_a_sentence_that_needs_the_careful_softmax_changes_no_other(monkeypatch):
    qkv = torch.randn(10, 912, generator=torch.Generator().manual_seed(0))
    qkv[:, 600:].unflatten(1, (12, 26))[..., 25] = 1
    calm = packed_encoder._Attention([6, 4])(qkv)
    qkv[6:, :600] *= 30
    mixed = packed_encoder._Attention([6, 4])(qkv)
    assert torch.equal(mixed[:6], calm[:6]) and mixed.isfinite().all()


@seeded(25)
@given(short_texts)
def test_no_text_is_lost(draft, text):
    assert content("".join(draft.cut(text))) == content(text)


def test_a_pickle_keeps_the_mode(draft, sentences):
    assert pickle.loads(pickle.dumps(draft)).cut_batch(sentences) == draft.cut_batch(sentences)


def test_without_fast_int8_it_says_so_and_is_exact(sentences, monpa_words, monkeypatch):
    monkeypatch.setattr("seglab.engine.tagger.has_fast_int8", lambda: False)
    with pytest.warns(SeglabWarning, match="uses the exact engine"):
        assert Segmenter(device="cpu", draft=True).cut_batch(sentences) == monpa_words


def test_on_a_gpu_a_sentences_shape_follows_from_its_own_length():
    lengths = sorted(random.Random(0).choices(range(3, 203), k=3000), reverse=True)
    batches = list(gpu_batches.encoder_batches(lengths, 0, draft=True))
    assert [length for batch in batches for length in lengths[batch.sentences]] == lengths
    for batch in batches:
        widths = [length for rows, length in batch.groups for _ in range(rows)]
        assert sum(widths) <= batch.tokens
        assert batch is batches[-1] or sum(widths) > 0.95 * batch.tokens
        for length, width in set(zip(lengths[batch.sentences], widths, strict=True)):
            [alone] = gpu_batches.encoder_batches([length], 0, draft=True)
            assert length <= width and alone[1:] == ([(1, width)], batch.tokens)


def test_on_a_gpu_it_is_close_to_monpa_alone_or_together(gpu, sentences, monpa_words, monkeypatch):
    monkeypatch.setattr(gpu_batches, "MOST_DECODED_ON_HOST", 1)
    segmenter = Segmenter(draft=True)
    together = segmenter.cut_batch(sentences)  # by the GPU's Viterbi, and alone by the host's
    assert agreement(together, monpa_words) > 0.96
    assert [segmenter.cut(each) for each in sentences[4:9]] == together[4:9]
