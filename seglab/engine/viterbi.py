"""The best tag path for many sentences at once on a GPU, with fixed shapes and no read-back."""

from collections.abc import Sequence

import torch
from torch import Tensor

from seglab.engine.lattice import Lattice, Transitions, by_position


class Viterbi:
    def __init__(self, transitions: Transitions, device: torch.device) -> None:
        self.table = Transitions(*(part.to(device) for part in transitions))

    def __call__(self, emissions: Tensor, lengths: Sequence[int]) -> Lattice:
        """`emissions` is [tokens, tags], sentence after sentence."""
        numbers, widths = by_position(lengths)
        order = torch.from_numpy(numbers).to(emissions.device)
        emissions = emissions.index_select(0, order)
        scores = self._forward(emissions, widths)
        path, leads = self._backward(scores, emissions, widths)
        by_sentence = order.argsort()
        return Lattice(path[by_sentence], leads[by_sentence], scores.index_select(0, by_sentence))

    def _forward(self, emissions: Tensor, widths: list[int]) -> Tensor:
        scores = emissions.clone()
        previous, *steps = scores.split(widths)
        previous += self.table.start
        endings = len(self.table.into_starting)
        for step, width in zip(steps, widths[1:], strict=True):
            sources = previous[:width].index_select(1, self.table.sources)
            starting = (sources[:, :endings, None] + self.table.into_starting).amax(dim=1)
            inner = (
                sources[:, endings:].unflatten(1, self.table.into_inner.shape)
                + self.table.into_inner
            ).amax(dim=1)
            step += torch.cat([starting, inner], dim=1).index_select(1, self.table.tag_order)
            previous = step
        return scores

    def _backward(
        self, scores: Tensor, emissions: Tensor, widths: list[int]
    ) -> tuple[Tensor, Tensor]:
        """Works out each choice again, which is cheaper than storing one for every tag."""
        arrivals = scores.clone()  # becomes the score of each tag, given the path after it
        tags = torch.full((widths[0],), len(self.table.into) - 1, device=scores.device)
        emitted = scores.new_zeros(widths[0], 1)
        steps = zip(arrivals.split(widths), emissions.split(widths), widths, strict=True)
        chosen = []
        for step, step_emissions, width in reversed(list(steps)):
            following, gain = tags[:width], emitted[:width]
            # The emission cannot change the order, but its rounding can make a tie.
            best = step.add_(self.table.into.index_select(0, following)).add_(gain).argmax(dim=1)
            following.copy_(best)
            torch.gather(step_emissions, 1, best[:, None], out=gain)
            chosen.append(best)
        path = torch.cat(chosen[::-1])
        best_scores = arrivals.amax(dim=1)
        return path, best_scores - arrivals.scatter_(1, path[:, None], -torch.inf).amax(dim=1)
