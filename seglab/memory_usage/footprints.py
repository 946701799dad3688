"""What each model does to a GPU's memory: when it loads, and on the batches that it is given."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol

import numpy as np

from seglab.engine import gpu_batches
from seglab.memory_usage import allocations
from seglab.memory_usage.allocator import Allocator, Use
from seglab.sizes import engine_limit
from seglab.text.batches import Padding

# attempt(batch, *shape) replays batch(allocator, *shape), and says whether it fitted.
Attempt = Callable[..., bool]


class Footprint(Hashable, Protocol):
    @property
    def weights(self) -> tuple[int, ...]: ...

    @property
    def chooses_batches(self) -> bool:
        """Whether it splits what it is given, to keep within memory."""

    def load(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        """Its first call, which decides where its weights and cuBLAS's workspace lie."""

    def replay(
        self, padding: Padding, cap: int | None, resident: int, attempt: Attempt
    ) -> Iterator[tuple[int, bool]]:
        """The size of each batch that it runs, and whether that fitted."""


class _Monpa:
    weights, chooses_batches = allocations.MONPA_WEIGHTS, False

    def load(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        keep = _keeping(pool, self.weights, "weights"), _keeping(pool, workspace, "workspace")
        allocations.monpa_batch(pool, 1, 3, *keep)  # a warm-up begins with one character

    def replay(
        self, padding: Padding, cap: int | None, resident: int, attempt: Attempt
    ) -> Iterator[tuple[int, bool]]:
        for size, longest in zip(padding.sizes.tolist(), padding.longest.tolist(), strict=True):
            yield size, attempt(allocations.monpa_batch, size, longest + 2)


@dataclass(frozen=True)
class _Engine:
    weights: tuple[int, ...]
    draft: bool
    chooses_batches = True

    def load(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        _keeping(pool, self.weights, "weights")()
        keep = _keeping(pool, workspace, "workspace")
        pool.free(allocations.engine_encoder(pool, [2], 0, self.draft, keep))

    def replay(
        self, padding: Padding, cap: int | None, resident: int, attempt: Attempt
    ) -> Iterator[tuple[int, bool]]:
        """As `segment_in_batches` does, it halves a batch that runs out, down to one sentence."""
        for given in np.split(padding.lengths, padding.starts[1:]):
            first, capacity = 0, gpu_batches.capacity(engine_limit(cap), resident)
            costs = list(accumulate(map(gpu_batches.cost, given.tolist()), initial=0))
            while first < len(given):
                end = bisect_left(costs, costs[first] + capacity, first + 1, len(given))
                tokens = tuple((np.sort(given[first:end])[::-1] + 2).tolist())
                fitted = attempt(allocations.engine_batch, tokens, capacity, self.draft)
                if fitted or len(tokens) == 1:
                    yield len(tokens), fitted
                    first = end
                else:
                    capacity = min(capacity, costs[end] - costs[first]) // 2


MONPA: Footprint = _Monpa()
ENGINE: Footprint = _Engine(allocations.ENGINE_WEIGHTS, draft=False)
DRAFT: Footprint = _Engine(allocations.DRAFT_WEIGHTS, draft=True)


def _keeping(pool: Allocator, sizes: tuple[int, ...], use: Use) -> Callable[[], object]:
    return lambda: [pool.allocate(size, use) for size in sizes]
