"""Sequences grouped into batches, and the padding that the grouping costs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Padding:
    """Batch `b` begins at `lengths[starts[b]]`, and is padded to its longest sequence.

    >>> Padding(np.array([4, 2, 3, 3]), np.array([0, 2])).share
    0.14285714285714285
    """

    lengths: Integers
    starts: Integers

    @cached_property
    def sizes(self) -> Integers:
        return np.diff(self.starts, append=len(self.lengths))

    @cached_property
    def longest(self) -> Integers:
        return np.maximum.reduceat(self.lengths, self.starts) if len(self.starts) else self.starts

    @property
    def cells(self) -> Integers:
        """Each batch's positions, real and padded."""
        return self.sizes * self.longest

    @property
    def share(self) -> float:
        """The share of all positions that is padding."""
        total = int(self.cells.sum())
        return (total - int(self.lengths.sum())) / total if total else 0.0
