"""The best tag path for many sentences at once: dense on a GPU, pruned on a CPU.

Sentences come longest first and are laid out by position, so step t works on a prefix of them
and nothing is padded. The pruned decoder's sums are monpa's, in its order: equal emissions give an
equal path. The dense one, and a draft, leave out a sum that decides only ties within its rounding.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seglab.engine.alphabet import Ids
from seglab.engine.ties import Floats
from seglab.engine.weights import Weights

_FORBIDDEN = -1000.0  # allowed transitions are near 0, the others at -10,000
_FEW_PREDECESSORS = 3

_ROUNDING = 0.01  # more than float32 loses on a difference of two transitions


class Lattice(NamedTuple):
    """One row per token, in the order of the emissions."""

    path: Tensor  # [tokens]
    gaps: Tensor  # [tokens]: how far the best path that differs here, and not later, is behind
    scores: Tensor  # [tokens, tags]: the best path up to here that ends in each tag


Decode = Callable[[Tensor], Lattice]  # takes emissions [tokens, tags], sentence after sentence


class Transitions(NamedTuple):
    """The CRF's transition scores, in two parts.

    A tag inside a word follows 2 or 3 others. One that starts a word follows any that ends one.
    Treating the two apart skips two thirds of the dense table.
    """

    start: Tensor  # [tags]
    sources: Tensor  # the ending tags, then [3, inner] predecessors, flattened
    into_starting: Tensor  # [ending, starting]
    into_inner: Tensor  # [3, inner]
    targets: Tensor  # the starting tags, then the inner ones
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
            targets=torch.cat([starting, inner]),
            into=torch.cat([table.T, weights.end[None]]),
        )

    @classmethod
    def mirrored(cls, weights: Weights) -> "Transitions":
        """The transitions for decoding a sentence from its end to its start."""
        allowed = weights.transitions > _FORBIDDEN
        # [SP] alone may come before the inside of any word. That is rare, and defeats the pruning.
        odd = allowed.all(dim=1, keepdim=True) & (allowed.sum(dim=0) <= _FEW_PREDECESSORS)
        table = weights.transitions.masked_fill(odd, weights.transitions.min()).T
        return cls.of(replace(weights, start=weights.end, transitions=table, end=weights.start))


def by_position(lengths: Sequence[int]) -> tuple[Ids, list[int]]:
    """The tokens' indices ordered by position, and how many sentences reach each position."""
    present = np.arange(lengths[0])[:, None] < np.asarray(lengths)  # [position, sentence]
    position, sentence = np.nonzero(present)
    return np.cumsum([0, *lengths])[sentence] + position, present.sum(axis=1).tolist()


class Viterbi:
    """The dense decoder, for a GPU. It launches 10 kernels a position, and waits for none."""

    def __init__(self, transitions: Transitions, device: torch.device) -> None:
        self.table = Transitions(*(part.to(device) for part in transitions))

    def prepare(self, lengths: Sequence[int]) -> Decode:
        """Copies the layout to the GPU, which waits for all that is queued there."""
        order, widths = by_position(lengths)
        return partial(self._decode, torch.from_numpy(order).to(self.table.start.device), widths)

    def _decode(self, order: Tensor, widths: list[int], emissions: Tensor) -> Lattice:
        scores = self._forward(emissions.index_select(0, order), widths)
        found = *self._backward(scores, widths), scores
        return Lattice(*(torch.empty_like(part).index_copy_(0, order, part) for part in found))

    def _forward(self, scores: Tensor, widths: list[int]) -> Tensor:
        """Turns emissions into scores, in place."""
        table, endings = self.table, len(self.table.into_starting)
        previous, *steps = scores.split(widths)
        previous += table.start
        for step, width in zip(steps, widths[1:], strict=True):
            sources = previous[:width].index_select(1, table.sources)
            starting = (sources[:, :endings, None] + table.into_starting).amax(dim=1)
            before_inner = sources[:, endings:].unflatten(1, table.into_inner.shape)
            inner = (before_inner + table.into_inner).amax(dim=1)
            previous = step.index_add_(1, table.targets, torch.cat([starting, inner], dim=1))
        return scores

    def _backward(self, scores: Tensor, widths: list[int]) -> tuple[Tensor, Tensor]:
        """Backtracks by recomputing each choice, which is cheaper than storing back-pointers."""
        arrivals = scores.clone()  # becomes the score of each tag, given the path after it
        tags = torch.full((widths[0],), len(self.table.into) - 1, device=scores.device)
        for step, width in zip(arrivals.split(widths)[::-1], widths[::-1], strict=True):
            following = tags[:width]
            torch.argmax(step.add_(self.table.into.index_select(0, following)), 1, out=following)
        path, best = arrivals.argmax(dim=1), arrivals.amax(dim=1)
        return path, best - arrivals.scatter_(1, path[:, None], -torch.inf).amax(dim=1)


class PrunedViterbi:
    """The decoder for a CPU. It finds the same paths, but skips transitions that cannot win.

    In numpy, whose calls cost a fraction of torch's: a step is a dozen of them on small arrays.
    """

    def __init__(self, transitions: Transitions, draft: bool = False) -> None:
        self.draft = draft
        self.start, self.sources, self.into_starting, self.into_inner, targets, self.into = (
            part.numpy() for part in transitions
        )
        self.tag_order = targets.argsort()
        # [leader, rival]: the most that a rival ending can gain on the leader in one transition.
        self.reach = (self.into_starting - self.into_starting[:, None]).max(axis=2) + _ROUNDING

    def __call__(self, emissions: Tensor, lengths: Sequence[int]) -> Lattice:
        """`emissions` is [tokens, tags], sentence after sentence."""
        order, widths = by_position(lengths)
        steps = [slice(*edges) for edges in pairwise(accumulate(widths, initial=0))]
        emitted = emissions.numpy()[order]
        scores = self._forward(emitted, steps)
        found = *self._backward(scores, emitted, steps), scores
        by_sentence = order.argsort()
        return Lattice(*(torch.from_numpy(part[by_sentence]) for part in found))

    def _forward(self, emissions: Floats, steps: list[slice]) -> Floats:
        scores = emissions.copy()
        scores[steps[0]] += self.start
        endings = len(self.into_starting)
        for previous, step in pairwise(scores[each] for each in steps):
            sources = previous[: len(step)].take(self.sources, axis=1)
            inner = sources[:, endings:].reshape(-1, *self.into_inner.shape) + self.into_inner
            arrivals = self._into_starting(sources[:, :endings]), inner.max(axis=1)
            step += np.concatenate(arrivals, axis=1).take(self.tag_order, axis=1)
        return scores

    def _into_starting(self, endings: Floats) -> Floats:
        """The best score on arrival at each tag that starts a word.

        Transitions are tiny beside emissions, so usually only the best ending tag can win.
        """
        sentences, leaders = np.arange(len(endings)), endings.argmax(axis=1)
        leading = endings[sentences, leaders][:, None]
        best: Floats = leading + self.into_starting[leaders]
        close = endings + self.reach[leaders] >= leading
        close[sentences, leaders] = False
        owners, rivals = np.divmod(np.flatnonzero(close), close.shape[1])
        challenges = endings[owners, rivals, None] + self.into_starting[rivals]
        for owner, challenge in zip(owners.tolist(), challenges, strict=True):
            np.maximum(best[owner], challenge, out=best[owner])
        return best

    def _backward(
        self, scores: Floats, emissions: Floats, steps: list[slice]
    ) -> tuple[Ids, Floats]:
        """Backtracks by recomputing each choice, which is cheaper than storing back-pointers."""
        arrivals = scores.copy()  # becomes the score of each tag, given the path after it
        path, tokens = np.empty(len(scores), np.int64), np.arange(len(scores))
        tags = np.full(steps[0].stop, len(self.into) - 1)
        gains = np.zeros((len(tags), 1), np.float32)
        for step in reversed(steps):
            here, width = arrivals[step], step.stop - step.start
            here += self.into[tags[:width]]
            here += gains[:width]  # cannot change the order, but its rounding can make a tie
            path[step] = tags[:width] = here.argmax(axis=1)
            if not self.draft:
                gains[:width, 0] = emissions[tokens[step], path[step]]
        best = arrivals[tokens, path]
        arrivals[tokens, path] = -np.inf
        return path, best - arrivals.max(axis=1)
