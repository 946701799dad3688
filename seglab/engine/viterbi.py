"""The best tag path for many sentences at once, on any device, with no read-back.

Sentences come longest first and are laid out by position, so step t works on a prefix of them
and nothing is padded. The sums are monpa's, in its order: equal emissions give an equal path.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seglab.engine.weights import Weights

_FORBIDDEN = -1000.0  # allowed transitions are near 0, the others at -10,000
_FEW_PREDECESSORS = 3


class Lattice(NamedTuple):
    """One row per token, in the order of the emissions."""

    path: Tensor  # [tokens]
    leads: Tensor  # [tokens]: how far the best path that differs here, and not later, is behind
    scores: Tensor  # [tokens, tags]: the best path up to here that ends in each tag


class Viterbi:
    def __init__(self, weights: Weights, device: torch.device) -> None:
        transitions = weights.transitions
        allowed = transitions > _FORBIDDEN
        # A tag inside a word follows 2 or 3 others. One that starts a word follows any that
        # ends one. Treating the two apart skips two thirds of the dense table.
        is_inner = allowed.sum(dim=0) <= _FEW_PREDECESSORS
        inner, starting = is_inner.nonzero()[:, 0], (~is_inner).nonzero()[:, 0]
        ending = allowed[:, starting].any(dim=1).nonzero()[:, 0]
        into_inner, inner_sources = transitions[:, inner].topk(_FEW_PREDECESSORS, dim=0)

        self.sources = torch.cat([ending, inner_sources.flatten()]).to(device)
        self.into_starting = transitions[ending][:, starting].to(device)  # [ending, starting]
        self.into_inner = into_inner.contiguous().to(device)  # [3, inner]
        self.tag_order = torch.cat([starting, inner]).argsort().to(device)
        self.start = weights.start.to(device)
        # The end of the sentence is one more tag to arrive at.
        self.into = torch.cat([transitions.T, weights.end[None]]).to(device)  # [to, from]
        self.end_tag = len(transitions)

    def __call__(self, emissions: Tensor, lengths: Sequence[int]) -> Lattice:
        """`emissions` is [tokens, tags], sentence after sentence."""
        present = np.arange(lengths[0])[:, None] < np.asarray(lengths)  # [position, sentence]
        position, sentence = np.nonzero(present)
        by_position = torch.from_numpy(np.cumsum([0, *lengths])[sentence] + position)
        by_position = by_position.to(emissions.device)
        widths = present.sum(axis=1).tolist()

        emissions = emissions.index_select(0, by_position)
        scores = self._forward(emissions, widths)
        path, leads = self._backward(scores, emissions, widths)
        by_sentence = by_position.argsort()
        return Lattice(path[by_sentence], leads[by_sentence], scores.index_select(0, by_sentence))

    def _forward(self, emissions: Tensor, widths: list[int]) -> Tensor:
        scores = emissions.clone()
        previous, *steps = scores.split(widths)
        previous += self.start
        endings = len(self.into_starting)
        for step, width in zip(steps, widths[1:], strict=True):
            sources = previous[:width].index_select(1, self.sources)
            starting = (sources[:, :endings, None] + self.into_starting).amax(dim=1)
            inner = (
                sources[:, endings:].unflatten(1, self.into_inner.shape) + self.into_inner
            ).amax(dim=1)
            step += torch.cat([starting, inner], dim=1).index_select(1, self.tag_order)
            previous = step
        return scores

    def _backward(
        self, scores: Tensor, emissions: Tensor, widths: list[int]
    ) -> tuple[Tensor, Tensor]:
        """Works out each choice again, which is cheaper than storing one for every tag."""
        arrivals = scores.clone()  # becomes the score of each tag, given the path after it
        tags = torch.full((widths[0],), self.end_tag, device=scores.device)
        emitted = scores.new_zeros(widths[0], 1)
        steps = zip(arrivals.split(widths), emissions.split(widths), widths, strict=True)
        chosen = []
        for step, step_emissions, width in reversed(list(steps)):
            following, gain = tags[:width], emitted[:width]
            # The emission cannot change the order, but its rounding can make a tie.
            best = step.add_(self.into.index_select(0, following)).add_(gain).argmax(dim=1)
            following.copy_(best)
            torch.gather(step_emissions, 1, best[:, None], out=gain)
            chosen.append(best)
        path = torch.cat(chosen[::-1])
        best_scores = arrivals.amax(dim=1)
        return path, best_scores - arrivals.scatter_(1, path[:, None], -torch.inf).amax(dim=1)
