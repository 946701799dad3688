"""How the engine sizes its batches on a GPU. It needs no torch, so a simulation can use it too."""

from collections.abc import Iterator, Sequence

# The GPU's Viterbi launches some 14 kernels a position, however few the sentences. Up to this many
# sentences, the host's is expected to be quicker.
MOST_DECODED_ON_HOST = 16

# Upper bounds, in bytes. The encoder's allows for attention without a fused kernel.
_ENCODER_PER_TOKEN = 40_000
_DECODER_PER_TOKEN = 4_000
_DECODER_PER_SENTENCE = 66_000


def capacity(memory_limit: int, resident: int) -> int:
    """The decoder's bytes for one batch. The encoder works in as many again."""
    return max(memory_limit - resident, memory_limit // 8) // 2


def cost(characters: int) -> int:
    """A sentence's share of the capacity."""
    return (characters + 2) * _DECODER_PER_TOKEN + _DECODER_PER_SENTENCE


def encoder_batches(tokens: Sequence[int], capacity: int) -> Iterator[slice]:
    """The sentences that are padded and encoded together. They come longest first."""
    first = 0
    while first < len(tokens):
        count = max(1, capacity // _ENCODER_PER_TOKEN // tokens[first])
        yield slice(first, first + count)
        first += count
