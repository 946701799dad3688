"""Which examples share a batch or a split, worked out on their positions alone."""

from collections.abc import Sequence, Sized
from itertools import groupby
from typing import Any

import numpy as np

from seglab.text.batches import Integers, Plan

_BATCHES_A_POOL = 100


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


def in_turn(positions: Integers, batch_size: int) -> Plan:
    return Plan(positions, np.arange(0, len(positions), batch_size))


def in_pools(positions: Integers, ranks: Integers, batch_size: int) -> Plan:
    """Batches sorted within pools of 100, so they are alike in length yet vary by epoch."""
    pools = np.arange(len(positions)) // (_BATCHES_A_POOL * batch_size)
    return in_turn(positions[np.lexsort((ranks[positions], pools))], batch_size)


def for_training(ranks: Integers, batch_size: int, seed: int, epoch: int) -> Plan:
    """Shuffle, bucket, then shuffle the batches, so that an epoch does not run short to long."""
    random = np.random.default_rng([seed, epoch])
    plan = in_pools(random.permutation(len(ranks)), ranks, batch_size)
    turns = random.permutation(len(plan))[np.arange(len(ranks)) // batch_size]
    sizes = np.bincount(turns)
    return Plan.of_sizes(plan.order[np.argsort(turns, kind="stable")], sizes)


def plain_and_bucketed(lengths: Integers, batch_size: int) -> tuple[Plan, Plan]:
    """The same examples as they come, and sorted by length within pools."""
    positions = np.arange(len(lengths))
    return in_turn(positions, batch_size), in_pools(positions, lengths, batch_size)


def random_split(count: int, share: float, seed: int) -> tuple[list[int], list[int]]:
    """A random `share` of the positions, and the rest, each in rising order."""
    order, cut = np.random.default_rng(seed).permutation(count).tolist(), round(share * count)
    return sorted(order[:cut]), sorted(order[cut:])
