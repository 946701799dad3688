"""A simulated GPU once a model is loaded."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from seglab.simulation.allocator import Allocator, CardIsFull, Pool
from seglab.simulation.cards import Card


class Loaded(NamedTuple):
    pool: Pool
    resident: int  # what loading added, as the engine counts it
    needed: int  # 0 if it fitted


@lru_cache(maxsize=16)
def after_loading(load: Callable[[Allocator, tuple[int, ...]], None], card: Card) -> Loaded:
    """The GPU after a warm-up, which no run's cap applies to."""
    pool = Allocator(card.limit(None), card.pool, card.falling)
    reserved, allocated = pool.reserved, pool.allocated
    try:
        load(pool, card.workspace)
    except CardIsFull:
        unlimited = Allocator(pool=card.pool)
        load(unlimited, card.workspace)
        return Loaded(card.pool, 0, unlimited.reserved)
    resident = max(pool.reserved - reserved, pool.allocated - allocated)
    pool.empty_cache()
    return Loaded(pool.pool(), resident, 0)
