"""How the engine sizes its batches on a GPU. It needs no torch, so a simulation can use it too."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

# The host's Viterbi takes time for each token, and the GPU's for each position. On a T4 they are
# level at about this many tokens a position, as `benchmarks/engine_estimates.py` shows.
MOST_DECODED_ON_HOST = 28
# Past this many positions of padding, the launches of one more batch cost less.
_MOST_PADDING = 512

# Upper bounds, in bytes. The encoder's allows for attention without a fused kernel.
_ENCODER_PER_TOKEN = 40_000
_DECODER_PER_TOKEN = 4_000
_DECODER_PER_SENTENCE = 66_000

_DRAFT_TOKENS, _DRAFT_STEP = 4096, 16


def capacity(memory_limit: int, resident: int) -> int:
    """The bytes that the decoder may use for one batch. The encoder may use as many again."""
    return max(memory_limit - resident, memory_limit // 8) // 2


def cost(characters: int) -> int:
    """The decoder's bytes for one sentence, which count against the `capacity`."""
    return (characters + 2) * _DECODER_PER_TOKEN + _DECODER_PER_SENTENCE


def decodes_on_host(tokens: Sequence[int]) -> bool:
    """Whether the host's Viterbi takes sentences of these lengths, which come longest first."""
    return sum(tokens) <= MOST_DECODED_ON_HOST * tokens[0]


class EncoderBatch(NamedTuple):
    """Sentences that are encoded together. They lie end to end, padded, in `tokens` positions."""

    sentences: slice
    groups: list[tuple[int, int]]  # (number of sentences, padded length)
    tokens: int


def encoder_batches(tokens: Sequence[int], capacity: int, draft: bool) -> Iterator[EncoderBatch]:
    """Groups sentences into batches. `tokens` has their lengths, longest first.

    A shape chooses the kernels and so the rounding. So that a draft's words do not depend on their
    neighbours, its batches are all one size, and a sentence's padding follows from its own length.
    """
    first = 0
    while first < len(tokens):
        if draft:
            some = tokens[first : first + _DRAFT_TOKENS // _DRAFT_STEP]
            padded = [-(-each // _DRAFT_STEP) * _DRAFT_STEP for each in some]
            count, size = bisect_right(list(accumulate(padded)), _DRAFT_TOKENS), _DRAFT_TOKENS
            groups = [(rows, length) for length, rows in Counter(padded[:count]).items()]
        else:
            length = tokens[first]
            some = tokens[first : first + max(1, capacity // _ENCODER_PER_TOKEN // length)]
            count = bisect_right(list(accumulate(length - each for each in some)), _MOST_PADDING)
            groups, size = [(count, length)], count * length
        yield EncoderBatch(slice(first, first + count), groups, size)
        first += count
