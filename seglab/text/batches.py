"""Which sequences go in which batch, and the padding that this costs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Padding:
    """Padded batches. Batch `b` begins at `lengths[starts[b]]`.

    >>> Padding(np.array([4, 2, 3, 3]), np.array([0, 2])).share
    0.14285714285714285
    """

    lengths: Integers
    starts: Integers
    padded_to: Integers | None = None  # by batch, for a model that pads further than the longest

    @classmethod
    def of_sizes(cls, lengths: Integers, sizes: Sequence[int] | Integers) -> "Padding":
        return cls(lengths, np.cumsum(sizes) - sizes)

    @cached_property
    def sizes(self) -> Integers:
        return np.diff(self.starts, append=len(self.lengths))

    @cached_property
    def longest(self) -> Integers:
        return np.maximum.reduceat(self.lengths, self.starts) if len(self.starts) else self.starts

    @property
    def widths(self) -> Integers:
        return self.longest if self.padded_to is None else np.maximum(self.longest, self.padded_to)

    @cached_property
    def shortest(self) -> Integers:
        return np.minimum.reduceat(self.lengths, self.starts)

    @property
    def cells(self) -> Integers:
        """Each batch's positions, real and padded."""
        return self.sizes * self.widths

    @property
    def padded(self) -> Integers:
        """Each batch's positions of padding."""
        return self.cells - np.add.reduceat(self.lengths, self.starts)

    @property
    def share(self) -> float:
        """The share of all positions that is padding."""
        total = int(self.cells.sum())
        return (total - int(self.lengths.sum())) / total if total else 0.0


@dataclass(frozen=True, eq=False)
class Plan:
    """Which sequences share a batch: batch `b` has those at `order[starts[b] : starts[b + 1]]`."""

    order: Integers
    starts: Integers

    @classmethod
    def of(cls, batches: Sequence[Sequence[int]]) -> "Plan":
        return cls.of_sizes(np.fromiter(chain(*batches), np.int64), [len(e) for e in batches])

    @classmethod
    def of_sizes(cls, order: Integers, sizes: Sequence[int] | Integers) -> "Plan":
        return cls(order, np.cumsum(sizes) - sizes)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, batch: int) -> Integers:
        end = self.starts[batch + 1] if batch + 1 < len(self) else None
        return self.order[self.starts[batch] : end]

    def __iter__(self) -> Iterator[Integers]:
        return (self[batch] for batch in range(len(self)))

    def padding(self, lengths: Integers) -> Padding:
        """The padding of these batches, given each sequence's length in its original order."""
        return Padding(lengths[self.order], self.starts)


def starts_within(lengths: Integers, max_tokens: int, batch_size: int | None = None) -> Integers:
    """Where each batch begins, if one is closed before its size × its longest passes the budget.

    >>> starts_within(np.array([2, 3, 9, 1, 1]), 6).tolist()
    [0, 2, 3]
    """
    starts, size, longest = [], 0, 0
    for at, length in enumerate(lengths.tolist()):
        size, longest = size + 1, max(longest, length)
        if not at or size * longest > max_tokens or size > (batch_size or size):
            starts.append(at)
            size, longest = 1, length
    return np.array(starts, np.int64)


def filled(costs: Iterable[int], capacity: int) -> list[slice]:
    """Slices of consecutive items. Each ends with the first item that fills the capacity.

    >>> [(each.start, each.stop) for each in filled([2, 2, 5, 1], 3)]
    [(0, 2), (2, 3), (3, 4)]
    """
    starts, left, count = [], 0, 0
    for count, cost in enumerate(costs, 1):
        if left <= 0:
            starts.append(count - 1)
            left = capacity
        left -= cost
    return [slice(*edges) for edges in pairwise([*starts, count])]
