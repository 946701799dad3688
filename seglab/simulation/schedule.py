"""What a model asks of a GPU and of its host, in order. `clock` turns that into time.

Every amount is a number, or an array with one number for each shape of batch.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seglab.text.batches import Integers, Padding

Floats = NDArray[np.float64]
Amounts = float | Floats
KernelKind = Literal["matmul", "batched_matmul", "attention", "convolution", "other"]


class Kernels(NamedTuple):
    """Launches of one kernel. `bytes_moved` and `flops` are those of them all."""

    launches: Amounts
    bytes_moved: Amounts = 0
    flops: Amounts = 0
    kind: KernelKind = "other"
    dtype: str = "float32"

    def times(self, repeats: Amounts) -> "Kernels":
        count, moved, flops = (
            repeats * each for each in (self.launches, self.bytes_moved, self.flops)
        )
        return Kernels(count, moved, flops, self.kind, self.dtype)


class Stage(NamedTuple):
    """The host does its own work, launches kernels without waiting, and then reads values.

    The kernels are taken to be evenly mixed, as those of a loop are.

    Attributes:
        waits: Each lasts until the GPU has caught up.
        host_seconds: Such as tokenizing, on the usual host.
    """

    kernels: Sequence[Kernels] = ()
    waits: Amounts = 0
    host_seconds: Amounts = 0


class Schedule(NamedTuple):
    """Batches that go through the same stages.

    Attributes:
        unpadded: The stages that the same texts would need if none were padded.
        repeats: For each shape, how many batches have it.
    """

    stages: Sequence[Stage]
    unpadded: Sequence[Stage]
    repeats: Integers


class Shapes(NamedTuple):
    """The distinct shapes among some batches.

    >>> found = Shapes.of(Padding(np.array([4, 2, 4, 4, 7]), np.array([0, 2, 4])))
    >>> [each.tolist() for each in found]
    [[1, 2], [7, 4], [7.0, 3.5], [1, 2]]
    """

    sizes: Integers
    longest: Integers
    mean_length: Floats  # of the sentences in the batches of that shape
    repeats: Integers

    @classmethod
    def of(cls, padding: Padding, chosen: NDArray[np.bool_] | slice = slice(None)) -> "Shapes":
        """The shapes of the `chosen` batches, which are all of them by default."""
        base = int(padding.longest.max()) + 1
        codes = (padding.sizes * base + padding.longest)[chosen]
        distinct, shape, repeats = np.unique(codes, return_inverse=True, return_counts=True)
        sizes, longest = np.divmod(distinct, base)
        lengths = np.bincount(shape, np.add.reduceat(padding.lengths, padding.starts)[chosen])
        return cls(sizes, longest, lengths / (repeats * sizes), repeats)


def matmul(
    count: Amounts, rows: Amounts, inputs: int, outputs: int, dtype: str = "float32"
) -> Kernels:
    """`count` linear layers, which have `rows` rows each."""
    numbers = rows * (inputs + outputs) + inputs * outputs
    moved = count * numbers * np.dtype(dtype).itemsize
    return Kernels(count, moved, count * 2 * rows * inputs * outputs, "matmul", dtype)
