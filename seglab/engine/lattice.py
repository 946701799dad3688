"""What both Viterbi decoders share: the transitions, the layout of a batch, and the result.

Sentences come longest first and are laid out by position, so step t works on a prefix of them
and nothing is padded. The sums are monpa's, in its order: equal emissions give an equal path.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seglab.engine.alphabet import Ids
from seglab.engine.weights import Weights

_FORBIDDEN = -1000.0  # allowed transitions are near 0, the others at -10,000
_FEW_PREDECESSORS = 3


class Lattice(NamedTuple):
    """One row per token, in the order of the emissions."""

    path: Tensor  # [tokens]
    leads: Tensor  # [tokens]: how far the best path that differs here, and not later, is behind
    scores: Tensor  # [tokens, tags]: the best path up to here that ends in each tag


class Transitions(NamedTuple):
    """A tag inside a word follows 2 or 3 others. One that starts a word follows any that ends one.

    Treating the two apart skips two thirds of the dense table.
    """

    start: Tensor  # [tags]
    sources: Tensor  # the ending tags, then [3, inner] predecessors, flattened
    into_starting: Tensor  # [ending, starting]
    into_inner: Tensor  # [3, inner]
    tag_order: Tensor  # from (starting, inner) back to monpa's order
    into: Tensor  # [to, from]; the end of the sentence is one more tag to arrive at

    @classmethod
    def of(cls, weights: Weights) -> "Transitions":
        table = weights.transitions
        allowed = table > _FORBIDDEN
        is_inner = allowed.sum(dim=0) <= _FEW_PREDECESSORS
        inner, starting = is_inner.nonzero()[:, 0], (~is_inner).nonzero()[:, 0]
        ending = allowed[:, starting].any(dim=1).nonzero()[:, 0]
        into_inner, inner_sources = table[:, inner].topk(_FEW_PREDECESSORS, dim=0)
        return cls(
            start=weights.start,
            sources=torch.cat([ending, inner_sources.flatten()]),
            into_starting=table[ending][:, starting],
            into_inner=into_inner.contiguous(),
            tag_order=torch.cat([starting, inner]).argsort(),
            into=torch.cat([table.T, weights.end[None]]),
        )


def by_position(lengths: Sequence[int]) -> tuple[Ids, list[int]]:
    """The tokens' numbers, position after position, and how many sentences reach each position."""
    present = np.arange(lengths[0])[:, None] < np.asarray(lengths)  # [position, sentence]
    position, sentence = np.nonzero(present)
    return np.cumsum([0, *lengths])[sentence] + position, present.sum(axis=1).tolist()
