import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from seglab import tokens
from seglab.tokens.pipeline import groups_of

AWKWARD = [
    "",
    "  ",
    "Café ＧＰＵs never ﬁnish İstanbul!",
    "臺灣的𩸙魚 🍜，㈱\u3000全形\n第二行\u200b",
    "a [SEP] b <|endoftext|>",
]
TRUNCATION = {"direction": "Right", "max_length": 5, "strategy": "LongestFirst", "stride": 0}


def assert_same_as_library(seen, library, text):
    normalized = library.normalizer.normalize_str(text) if library.normalizer else text
    bare, full = library.encode(text, add_special_tokens=False), library.encode(text)
    assert seen.normalized == normalized == "".join(each.token for each in seen.characters)
    assert [each.token for each in seen.pre_tokens] == [
        piece for piece, _ in library.pre_tokenizer.pre_tokenize_str(normalized)
    ]
    assert [(each.token, each.id, each.span) for each in seen.tokens] == list(
        zip(bare.tokens, bare.ids, bare.offsets, strict=True)
    )
    assert ([each.token for each in seen.processed], seen.ids) == (full.tokens, full.ids)
    assert seen.decoded == library.decode(full.ids)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text(max_size=30) | st.sampled_from(AWKWARD))
def test_each_stage_of_the_bpe_is_the_librarys(bpe, text):
    seen = tokens.stages(bpe, text)
    assert_same_as_library(seen, tokenizers.Tokenizer.from_str(bpe.spec), text)
    assert seen.round_trip == ("added" if "[SEP]" in text else "equal")


@pytest.mark.parametrize("name", ["google-bert/bert-base-chinese", "openai-community/gpt2"])
def test_each_stage_of_a_published_tokenizer_is_the_librarys(hub, name):
    tokenizer = hub(name)
    library = tokenizers.Tokenizer.from_pretrained(name)
    for text in AWKWARD:
        assert_same_as_library(tokens.stages(tokenizer, text), library, text)


def test_wordpiece_says_why_the_round_trip_fails(hub):
    bert = hub("google-bert/bert-base-chinese")
    assert tokens.stages(bert, "天氣").round_trip == "spacing"
    assert tokens.stages(bert, "天氣𩸙").round_trip == "unknown"


def test_truncation_shows_only_in_the_last_stage(edited):
    seen = tokens.stages(edited(truncation=TRUNCATION), "今天天氣")
    assert (len(seen.tokens), len(seen.processed), seen.round_trip) == (12, 5, "cut")


def test_pieces_point_at_the_original_text_when_normalising_changes_its_length(bpe):
    seen = tokens.stages(bpe, "㈱ Ｏk")
    assert [(each.token, each.span) for each in seen.characters[:3]] == [
        (each, (0, 1)) for each in "(株)"
    ]
    assert (seen.pre_tokens[-1].label, seen.pre_tokens[-1].span) == (" ok", (1, 4))


def test_bytes_gather_under_their_character(bpe):
    [first, second] = groups_of(tokens.stages(bpe, "台灣").tokens)
    assert [token.label for token in first.tokens] == ["‹E5›", "‹8F›", "‹B0›"]
    assert (first.span, second.span) == ((0, 1), (1, 2))


def test_missing_values_and_half_a_surrogate_pair_are_not_errors(bpe):
    assert tokens.stages(bpe, None).ids == [0, 1]
    assert tokens.stages(bpe, "a\ud83d").decoded == "a\ufffd"


def test_a_normalisers_mark_for_a_space_is_no_difference():
    library = tokenizers.Tokenizer(tokenizers.models.BPE({"▁": 0, "a": 1}, []))
    steps, ways = tokenizers.normalizers, tokenizers.decoders
    library.normalizer = steps.Sequence(
        [steps.Lowercase(), steps.Prepend("▁"), steps.Replace(" ", "▁")]
    )
    library.decoder = ways.Sequence([ways.Replace("▁", " "), ways.Fuse(), ways.Strip(" ", 1)])
    assert [tokens.stages(library, text).round_trip for text in ("a a", "A a")] == [
        "equal",
        "spacing",
    ]
