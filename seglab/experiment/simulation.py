"""A strategy's batches replayed through a model of CUDA's allocator, with no GPU and no torch."""

import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import inf
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from seglab.engine import gpu_batches
from seglab.errors import SeglabError
from seglab.experiment.allocations import (
    DRAFT_WEIGHTS,
    ENGINE_WEIGHTS,
    MONPA_WEIGHTS,
    engine_batch,
    monpa_batch,
)
from seglab.experiment.allocator import Allocator, Block, CardIsFull, Pool, Pools, Use
from seglab.experiment.forecast import tensor_bytes
from seglab.experiment.records import Reading
from seglab.experiment.settings import Settings, defaults_for, require_text
from seglab.experiment.strategies import engine_limit
from seglab.sizes import GIB, MIB, format_size, parse_memory_limit
from seglab.text.batches import Padding, filled
from seglab.text.columns import text_column
from seglab.text.rows import Rows
from seglab.wording import Message

# cuBLAS takes one of these at its first product and never frees it. cuBLASLt adds its own.
WORKSPACE, LARGE_WORKSPACE, LT_WORKSPACE = 8_519_680, 32 * MIB, MIB
_HAS_LARGE_WORKSPACE = re.compile(r"\b(G?[HB][12]00|RTX 50\d\d|Blackwell)\b")  # Hopper and later
_CONTEXT = 512 * MIB  # an allowance for what CUDA itself takes from a card
_MOST_SHAPES = 420  # of batch. Past this, only the largest of each group is replayed
_GROUPS = 300


class Card(NamedTuple):
    name: str
    usable: int  # the bytes that torch can reserve
    workspace: tuple[int, ...] = (WORKSPACE, LT_WORKSPACE)

    @classmethod
    def of(cls, name: str, total: float) -> "Card":
        """From the name and the memory that a card reports."""
        workspace = LARGE_WORKSPACE if _HAS_LARGE_WORKSPACE.search(name) else WORKSPACE
        usable = total - _CONTEXT if total > 2 * _CONTEXT else total
        return cls(name, int(usable), (workspace, LT_WORKSPACE))


DEFAULT_CARD = "T4"
CARDS = {
    name: Card.of(name, size * GIB)
    for name, size in {"T4": 14.56, "L4": 22, "A100": 39, "H100": 79}.items()
}


def find_card(card: str | int | Card) -> Card:
    """A card by its name, or one on which torch can use so much memory."""
    if isinstance(card, Card):
        return card
    if (name := str(card).strip().upper()) in CARDS:
        return CARDS[name]
    try:
        size = parse_memory_limit(card)
    except SeglabError:
        raise SeglabError("simulation.no_such_card", card=card, choices=", ".join(CARDS)) from None
    return Card(f"{format_size(size).replace('.00', '')} GPU", size)


class SimulatedBatch(NamedTuple):
    position: int
    sentences: int
    peak: Reading
    after: Reading


@dataclass(frozen=True, eq=False)
class Simulation:
    """A fresh process with only one strategy's model loaded. Sizes are in bytes."""

    settings: Settings
    card: Card
    padding: Padding = field(repr=False)  # of the batches that were planned
    before: Reading
    batches: tuple[SimulatedBatch, ...]  # all of them, unless summarised; a failed one is last
    needed: int | None  # if it does not fit, what the failed batch would reserve on a larger card
    _replay: "Callable[[Allocator], object]" = field(repr=False)

    @property
    def fits(self) -> bool:
        return self.needed is None

    @property
    def limit(self) -> int:
        """The most that it may reserve: the card's usable memory, or a lower cap."""
        return _limit(self.settings, self.card)

    @property
    def peak_reserved(self) -> int:
        return max([self.before.reserved, *(batch.peak.reserved for batch in self.batches)])

    @property
    def peak_allocated(self) -> int:
        return max([self.before.allocated, *(batch.peak.allocated for batch in self.batches)])

    @property
    def is_summarised(self) -> bool:
        return bool(self.batches) and self.batches[-1].position >= len(self.batches)

    @cached_property
    def pools(self) -> Pools:
        """Replays the run to picture it. After a failure, the peak is as far as it got."""
        allocator = _PicturingAllocator(self.limit, self.peak_allocated)
        self._replay(allocator)
        after = allocator.pool()
        allocator.empty_cache()
        return Pools(allocator.at_peak, after, allocator.pool())

    @property
    def message(self) -> Message:
        card = self.card.name
        if self.needed is None:
            sizes = format_size(self.peak_reserved), format_size(self.peak_allocated)
            return Message("simulation.fits", card=card, reserved=sizes[0], allocated=sizes[1])
        sizes = format_size(self.needed), format_size(self.limit)
        if not self.batches:
            return Message("simulation.no_room", card=card, needed=sizes[0], limit=sizes[1])
        position, sentences, *_ = self.batches[-1]
        return Message(
            "simulation.out_of_memory",
            card=card,
            batch=position + 1,
            sentences=sentences,
            needed=sizes[0],
            limit=sizes[1],
        )

    def __repr__(self) -> str:
        return f"<Simulation of {self.settings.strategy}: {self.message}>"


def simulate(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    strategy: str = "chunked",
    batch_size: int | None = None,
    sort: bool = False,
    memory_limit: int | str | None = None,
    card: str | int = DEFAULT_CARD,
) -> Simulation:
    """The GPU memory that a run would take. It needs no GPU, and does not run the model.

    >>> simulate(pd.DataFrame({"text": ["好" * 200] * 3000}), strategy="all_at_once").fits
    False

    Args:
        batch_size: Sentences a batch for "chunked". By default 100, as on CUDA.
        memory_limit: A cap, as `run` takes it.
        card: "T4", "L4", "A100", "H100", or the memory that torch can use, such as "8 GiB".
    """
    size = defaults_for("cuda").batch_size if batch_size is None else batch_size
    settings, found = Settings.of(strategy, size, sort, memory_limit), find_card(card)
    rows = Rows.of(text_column(df, column))
    require_text(rows)
    return simulate_batches(settings.padding(rows), settings, found)


@lru_cache(maxsize=32)  # a page draws the same few again and again
def simulate_rows(rows: Rows, settings: Settings, card: Card) -> Simulation:
    return simulate_batches(settings.padding(rows), settings, card)


def simulate_batches(padding: Padding, settings: Settings, card: Card) -> Simulation:
    if not settings.definition.uses_engine:
        return _simulate(_Work(MONPA_WEIGHTS, padding), settings, card)
    resident, draft = Allocator(), settings.definition.is_draft
    _load(resident, weights := DRAFT_WEIGHTS if draft else ENGINE_WEIGHTS, card)
    capacity = gpu_batches.capacity(engine_limit(settings.memory_limit), resident.reserved)
    while True:
        batches = _engine_batches(padding, capacity)
        found = _simulate(_Work(weights, batches, capacity, draft), settings, card)
        if found.fits or not found.batches or found.batches[-1].sentences == 1:
            return found
        capacity //= 2  # as the engine does when it runs out


def never_emptied(rows: Rows, contenders: list[Settings], card: Card) -> list[Reading | None]:
    """The memory after each of several monpa runs in one process. None where one does not fit."""
    allocator = Allocator(card.usable)
    try:
        _load(allocator, MONPA_WEIGHTS, card)
    except CardIsFull:
        return [None] * len(contenders)
    readings = []
    for settings in contenders:
        *_, (_, fitted) = _replay(allocator, _Work(MONPA_WEIGHTS, settings.padding(rows)))
        readings.append(_reading(allocator) if fitted else None)
    return readings


class _Work(NamedTuple):
    weights: tuple[int, ...]
    padding: Padding
    capacity: int | None = None  # the engine's, and None for monpa
    draft: bool = False

    def shape(self, position: int) -> tuple[Any, ...]:
        """All that a batch's allocations depend on."""
        padding = self.padding
        if self.capacity is None:
            return int(padding.sizes[position]), int(padding.longest[position]) + 2
        lengths = padding.lengths[padding.starts[position] :][: padding.sizes[position]]
        return tuple(sorted((lengths + 2).tolist(), reverse=True)), self.capacity, self.draft

    def run(self, allocator: Allocator, position: int) -> None:
        batch: Callable[..., None] = monpa_batch if self.capacity is None else engine_batch
        batch(allocator, *self.shape(position))


def _simulate(work: _Work, settings: Settings, card: Card) -> Simulation:
    def replay(allocator: Allocator) -> tuple[Reading, list[SimulatedBatch], bool]:
        try:
            _load(allocator, work.weights, card)
        except CardIsFull:
            return _reading(allocator), [], False
        before, outcomes = _reading(allocator), list(_replay(allocator, work))
        return before, [batch for batch, _ in outcomes], all(fitted for _, fitted in outcomes)

    before, batches, fits = replay(Allocator(_limit(settings, card)))
    needed = None
    if not fits:
        _load(unlimited := Allocator(), work.weights, card)
        if batches:
            work.run(unlimited, batches[-1].position)
        needed = unlimited.reserved
    return Simulation(settings, card, work.padding, before, tuple(batches), needed, replay)


def _replay(allocator: Allocator, work: _Work) -> Iterator[tuple[SimulatedBatch, bool]]:
    """Each batch, and whether it fitted. One that did not is the last."""
    count = len(work.padding.starts)
    shapes = {position: work.shape(position) for position in range(count)}
    if len(set(shapes.values())) > _MOST_SHAPES:
        sizes, groups = tensor_bytes(work.padding), np.array_split(np.arange(count), _GROUPS)
        shapes = {at: shapes[at] for at in (int(each[sizes[each].argmax()]) for each in groups)}
    # A batch frees all that it takes, so until a segment is opened, its shape decides its peak.
    known: dict[tuple[Any, ...], tuple[Reading, Reading]] = {}
    for position, shape in shapes.items():
        readings, fitted = known.get(shape), True
        if readings is None:
            allocator.reset_peaks()
            opened = allocator.segments_opened
            try:
                work.run(allocator, position)
            except CardIsFull:
                allocator.free_tensors()
                fitted = False
            peak = Reading(allocator.peak_reserved, allocator.peak_allocated)
            readings = known[shape] = peak, _reading(allocator)
            if allocator.segments_opened != opened:
                known.clear()
        yield SimulatedBatch(position, int(work.padding.sizes[position]), *readings), fitted
        if not fitted:
            return


def _engine_batches(padding: Padding, capacity: int) -> Padding:
    batches = filled(map(gpu_batches.cost, padding.lengths.tolist()), capacity)
    return Padding(padding.lengths, np.array([each.start for each in batches], dtype=np.int64))


def _load(allocator: Allocator, weights: tuple[int, ...], card: Card) -> None:
    for size in weights:
        allocator.allocate(size, "weights")
    for size in card.workspace:
        allocator.allocate(size, "workspace")


def _limit(settings: Settings, card: Card) -> int:
    return int(min(card.usable, settings.memory_limit or inf))


def _reading(allocator: Allocator) -> Reading:
    return Reading(allocator.reserved, allocator.allocated)


class _PicturingAllocator(Allocator):
    """Keeps a picture of the first moment at which `peak` bytes are allocated."""

    def __init__(self, limit: float, peak: int) -> None:
        super().__init__(limit)
        self._peak = peak
        self.at_peak: Pool = ()

    def allocate(self, size: int, use: Use = "tensor") -> Block:
        block = super().allocate(size, use)
        if self.allocated == self._peak and not self.at_peak:
            self.at_peak = self.pool()
        return block
