"""How the engine sizes its batches on a GPU. It needs no torch, so a simulation can use it too."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The GPU's Viterbi launches some 14 kernels a position, however few the sentences. Up to this many
# sentences, the host's is expected to be quicker.
MOST_DECODED_ON_HOST = 16

# Upper bounds, in bytes. The encoder's allows for attention without a fused kernel.
_ENCODER_PER_TOKEN = 40_000
_DECODER_PER_TOKEN = 4_000
_DECODER_PER_SENTENCE = 66_000

_DRAFT_TOKENS, _DRAFT_STEP = 4096, 16


def capacity(memory_limit: int, resident: int) -> int:
    """The decoder's bytes for one batch. The encoder works in as many again."""
    return max(memory_limit - resident, memory_limit // 8) // 2


def cost(characters: int) -> int:
    """A sentence's share of the capacity."""
    return (characters + 2) * _DECODER_PER_TOKEN + _DECODER_PER_SENTENCE


class EncoderBatch(NamedTuple):
    """Sentences that are encoded together, and the shape that they are padded to."""

    sentences: slice
    rows: int
    length: int


def encoder_batches(tokens: Sequence[int], capacity: int, draft: bool) -> Iterator[EncoderBatch]:
    """The batches for sentences of so many tokens, longest first.

    The shape chooses the kernels and so the rounding. In a draft it follows from each sentence's
    own length, so that its words do not depend on its neighbours.
    """
    first = 0
    while first < len(tokens):
        if draft:
            length = -(-tokens[first] // _DRAFT_STEP) * _DRAFT_STEP
            rows = _DRAFT_TOKENS // length
            count = sum(each > length - _DRAFT_STEP for each in tokens[first : first + rows])
        else:
            length = tokens[first]
            rows = count = min(
                max(1, capacity // _ENCODER_PER_TOKEN // length), len(tokens) - first
            )
        yield EncoderBatch(slice(first, first + count), rows, length)
        first += count
