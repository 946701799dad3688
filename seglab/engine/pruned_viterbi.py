"""The same paths on a CPU, where it pays to skip the transitions that cannot win.

In numpy, whose calls cost a fraction of torch's: a step is a dozen of them on small arrays.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor

from seglab.engine.alphabet import Ids
from seglab.engine.lattice import Lattice, Transitions, by_position
from seglab.engine.ties import Floats

_ROUNDING = 0.01  # more than float32 loses on a difference of two transitions


class PrunedViterbi:
    def __init__(self, transitions: Transitions) -> None:
        self.start, self.sources, self.into_starting, self.into_inner, self.tag_order, self.into = (
            part.numpy() for part in transitions
        )
        # [leader, rival]: the most that a rival ending can gain on the leader in one transition.
        self.reach = (self.into_starting - self.into_starting[:, None]).max(axis=2) + _ROUNDING

    def __call__(self, emissions: Tensor, lengths: Sequence[int]) -> Lattice:
        """`emissions` is [tokens, tags], sentence after sentence."""
        order, widths = by_position(lengths)
        steps = [slice(*edges) for edges in pairwise(accumulate(widths, initial=0))]
        emitted = emissions.numpy()[order]
        scores = self._forward(emitted, steps)
        found = *self._backward(scores, emitted, steps), scores
        return Lattice(*(torch.from_numpy(part[order.argsort()]) for part in found))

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
        """Transitions are tiny beside emissions, so mostly one ending is in the running."""
        sentences, leaders = np.arange(len(endings)), endings.argmax(axis=1)
        leading = endings[sentences, leaders][:, None]
        best: Floats = leading + self.into_starting[leaders]
        close = endings + self.reach[leaders] >= leading
        close[sentences, leaders] = False
        for sentence, rival in zip(*close.nonzero(), strict=True):
            row = best[sentence]
            np.maximum(row, endings[sentence, rival] + self.into_starting[rival], out=row)
        return best

    def _backward(
        self, scores: Floats, emissions: Floats, steps: list[slice]
    ) -> tuple[Ids, Floats]:
        """Works out each choice again, which is cheaper than storing one for every tag."""
        arrivals = scores.copy()  # becomes the score of each tag, given the path after it
        path, tokens = np.empty(len(scores), np.int64), np.arange(len(scores))
        tags = np.full(steps[0].stop, len(self.into) - 1)
        gains = np.zeros((len(tags), 1), np.float32)
        for step in reversed(steps):
            here, width = arrivals[step], step.stop - step.start
            here += self.into[tags[:width]]
            here += gains[:width]  # cannot change the order, but its rounding can make a tie
            path[step] = tags[:width] = here.argmax(axis=1)
            gains[:width, 0] = emissions[tokens[step], path[step]]
        best = arrivals[tokens, path]
        arrivals[tokens, path] = -np.inf
        return path, best - arrivals.max(axis=1)
