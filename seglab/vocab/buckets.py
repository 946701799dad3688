"""Which examples share a batch or a split. Only positions move here, never words."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from seglab.text.padding import Integers

_BATCHES_A_POOL = 100


@dataclass(frozen=True, eq=False)
class Order:
    """Batch `b` is the examples at `positions[starts[b] : starts[b + 1]]`."""

    positions: Integers
    starts: Integers

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, batch: int) -> Integers:
        end = self.starts[batch + 1] if batch + 1 < len(self) else None
        return self.positions[self.starts[batch] : end]


def lengths_of(rows: Sequence[Sized]) -> Integers:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def ranks_of(keys: Sequence[Any]) -> Integers:
    """Sort keys of any kind as integers, so that every epoch sorts in NumPy.

    >>> ranks_of(["b", "a", "b"]).tolist()
    [1, 0, 1]
    """
    ranks = np.empty(len(keys), np.int64)
    by_key = sorted(range(len(keys)), key=keys.__getitem__)
    for rank, (_, equal) in enumerate(groupby(by_key, keys.__getitem__)):
        ranks[list(equal)] = rank
    return ranks


def in_turn(positions: Integers, batch_size: int) -> Order:
    return Order(positions, np.arange(0, len(positions), batch_size))


def in_pools(positions: Integers, ranks: Integers, batch_size: int) -> Order:
    """Sorted within pools: neighbours are alike in length, yet differ from epoch to epoch."""
    pools = np.arange(len(positions)) // (_BATCHES_A_POOL * batch_size)
    return in_turn(positions[np.lexsort((ranks[positions], pools))], batch_size)


def for_training(ranks: Integers, batch_size: int, seed: int, epoch: int) -> Order:
    """Shuffle, bucket, then shuffle the batches, so that an epoch does not run short to long."""
    random = np.random.default_rng([seed, epoch])
    order = in_pools(random.permutation(len(ranks)), ranks, batch_size)
    turns = random.permutation(len(order))[np.arange(len(ranks)) // batch_size]
    sizes = np.bincount(turns)
    return Order(order.positions[np.argsort(turns, kind="stable")], sizes.cumsum() - sizes)


def plain_and_bucketed(lengths: Integers, batch_size: int) -> tuple[Order, Order]:
    """The same examples as they come, and sorted by length within pools."""
    positions = np.arange(len(lengths))
    return in_turn(positions, batch_size), in_pools(positions, lengths, batch_size)


def random_split(count: int, share: float, seed: int) -> tuple[list[int], list[int]]:
    """A random `share` of the positions, and the rest, each in rising order."""
    order, cut = np.random.default_rng(seed).permutation(count).tolist(), round(share * count)
    return sorted(order[:cut]), sorted(order[cut:])
