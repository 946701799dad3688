import random

import monpa
import numpy as np
import pytest
import torch
from awkward_text import seeded, short_texts, texts_of_length
from hypothesis import given
from hypothesis import strategies as st

import seglab
from seglab.engine import ties
from seglab.engine.viterbi import PrunedViterbi, Transitions, Viterbi
from seglab.engine.weights import monpa_emissions
from seglab.text.characters import content, visible
from seglab.text.sentences import split_sentences


def assert_as_monpa(segmenter, texts):
    for text, pairs, words in zip(
        texts, segmenter.pseg_batch(texts), segmenter.cut_batch(texts), strict=True
    ):
        assert [word for word, _ in pairs] == words
        assert content("".join(words)) == content(text)
        for sentence in split_sentences(text):
            ours = []
            while sum(len(word) for word, _ in ours) < len(visible(sentence)):
                ours.append(pairs.pop(0))
            theirs = monpa.pseg(sentence)
            assert ours[: len(theirs)] == theirs  # all of it, unless monpa dropped the rest
        assert pairs == []


def test_prose_and_reviews(segmenter, sentences, monpa_pairs, monpa_words):
    assert segmenter.pseg_batch(sentences) == monpa_pairs
    assert segmenter.cut_batch(sentences) == monpa_words


@seeded(30)
@given(st.lists(short_texts, max_size=5))
def test_mixed_scripts_emoji_spaces_and_control_characters(segmenter, texts):
    assert_as_monpa(segmenter, texts)


@seeded(12)
@given(texts_of_length(196, 206))
def test_lengths_around_the_models_limit(segmenter, text):
    assert_as_monpa(segmenter, [text])


@pytest.mark.parametrize("length", [199, 200, 201])
def test_prose_at_the_limit(segmenter, length):
    assert_as_monpa(segmenter, ["".join(seglab.sample()["text"])[:length]])


def test_words_do_not_depend_on_their_neighbours(segmenter, sentences, monpa_pairs):
    assert [segmenter.pseg(sentence) for sentence in sentences] == monpa_pairs
    order = random.Random(0).choices(range(len(sentences)), k=30)
    assert segmenter.pseg_batch(sentences[at] for at in order) == [monpa_pairs[at] for at in order]


def test_the_viterbi_is_monpas_even_in_exact_ties(tagger):
    transitions, lengths = Transitions.of(tagger.encoder.weights), [40, 17, 17, 3]
    for_a_gpu = Viterbi(transitions, tagger.device).prepare(lengths)
    for_a_draft = PrunedViterbi(transitions, draft=True)
    scores = torch.randn(sum(lengths), 222, generator=torch.Generator().manual_seed(0))
    # Scores this large round the transitions away, which leaves many paths exactly level.
    for emissions in (scores, scores / 30, scores.round(), scores.round() * 2 + 2.0**17):
        theirs = [
            tagger.network.crf_layer.decode(each[None])[0] for each in emissions.split(lengths)
        ]
        pruned, dense = tagger.host_viterbi(emissions, lengths), for_a_gpu(emissions)
        assert [path.tolist() for path in pruned.path.split(lengths)] == theirs
        assert all(map(torch.equal, for_a_draft(emissions, lengths), dense))
        assert torch.equal(pruned.scores, dense.scores)


def test_the_gpus_viterbi_differs_from_monpas_only_in_what_it_calls_a_near_tie(tagger):
    transitions, lengths = Transitions.of(tagger.encoder.weights), [60] * 100
    scores = torch.randn(sum(lengths), 222, generator=torch.Generator().manual_seed(0))
    # With no transition scores to speak of, paths differ by less than a sum's rounding.
    level = transitions._make(
        (part / 1e4).where(part > -1000, part) if part.is_floating_point() else part
        for part in transitions
    )
    emissions = (scores.round() - scores.amax().round()) * 3
    ours = Viterbi(level, tagger.device).prepare(lengths)(emissions)
    theirs = PrunedViterbi(level)(emissions, lengths)
    differs = (ours.path != theirs.path).view(100, 60).any(dim=1)
    assert differs.any()
    assert all(len(ties.near_ties(gaps.numpy())) for gaps in ours.gaps.view(100, 60)[differs])


def test_a_near_tie_is_settled_as_monpa_would(segmenter, tagger, sentences, monkeypatch):
    """The encoder is made to round so badly that paths flip, with margins to match."""
    encoder, noise = tagger.encoder, 0.3
    exact, shake = encoder.classifier, np.random.default_rng(0)

    def sloppy(hidden):
        scores = exact(hidden)
        return scores + torch.from_numpy(shake.uniform(-noise, noise, scores.shape)).float()

    short = [sentence[at : at + 12] for sentence in sentences for at in range(0, len(sentence), 24)]
    pairs, words = segmenter.pseg_batch(short), segmenter.cut_batch(short)
    monkeypatch.setattr(encoder, "classifier", sloppy)
    assert segmenter.pseg_batch(short) != pairs
    monkeypatch.setattr(ties, "MARGINS", np.full(256, 8 * noise))
    assert segmenter.pseg_batch(short) == pairs
    assert segmenter.cut_batch(short) == words


@pytest.mark.parametrize(
    ("rival", "words_in_doubt"),
    [(["B-N-VC", "E-N-VC"], False), (["S-N-Na", "S-N-Na"], True)],
    ids=["another tag", "another boundary"],
)
def test_only_a_rival_boundary_puts_the_words_in_doubt(tagger, rival, words_in_doubt):
    tag = monpa._out_tokenizer.vocab
    paths = [
        [tag[name] for name in ("[CLS]", *middle, "S-N-DE", "[SEP]")]
        for middle in (["B-N-Na", "E-N-Na"], rival)
    ]
    into = tagger.host_viterbi.into
    best, second = (sum(into[path[1:], path[:-1]]) for path in paths)
    emissions = torch.full((5, 222), -20.0)
    for path in paths:
        emissions[range(5), path] = 0
    emissions[1, paths[1][1]] = float(best - second) - 1e-5

    def in_doubt(pos):
        return tagger._sure_paths(tagger.host_viterbi(emissions, [5]), [5], pos)[0] is None

    assert in_doubt(pos=True)
    assert in_doubt(pos=False) == words_in_doubt


def test_the_encoder_rounds_well_within_the_margin(tagger, sentences):
    ids = [tagger.alphabet.ids(visible(sentence)) for sentence in sentences]
    with torch.inference_mode():
        theirs = torch.cat([monpa_emissions(tagger.network, torch.from_numpy(i)) for i in ids])
        assert (tagger.encoder(ids) - theirs).abs().max() < ties.MARGINS[0]


def test_a_special_tag_starts_a_word_instead_of_ending_the_sentence(tagger):
    names = ["[CLS]", "B-N-Na", "E-N-Na", "[SP]", "E-N-Neu", "[SP]", "[SEP]"]
    path = np.array([monpa._out_tokenizer.vocab[name] for name in names])
    assert tagger.alphabet.words("原因之一！", path) == (
        ["原因", "之一", "！"],
        ["Na", "Neu", "UNK"],
    )
