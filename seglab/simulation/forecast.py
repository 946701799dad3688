"""Will it fit? `forecast` is the one answer, for the panel, a run's guard, Tune and `simulate`."""

from dataclasses import replace
from itertools import repeat
from math import inf
from typing import Any

import numpy as np

from seglab.simulation.allocator import Allocator, Block, CardIsFull, Pool, Pools, Use
from seglab.simulation.cards import Card, Host, Room
from seglab.simulation.footprints import NO_MARGIN, CannotSimulate, Margin, Workload
from seglab.simulation.loading import after_loading
from seglab.simulation.memory_trace import NOTHING, Failure, MemoryTrace, Reading, TracedBatch
from seglab.text.batches import Padding

_SURELY_FITS = 0.5  # of the limit. Above it, addresses or the batches left out could decide
_FEW_BATCHES = 4
_AMPLE = 16  # times the allocated peak: a limit that no fragmentation comes near


def forecast(work: Workload, room: Room) -> MemoryTrace:
    """The memory that the work would take, with a `failure` if it would not fit."""
    if isinstance(room, Host):
        return _by_formula(work, room)
    trace = _by_replay(work, room)[0]
    if trace.fits or work.footprint.margin == NO_MARGIN:
        return trace
    return replace(trace, fails_by_margin=_by_replay(work, room, margin=NO_MARGIN)[0].fits)


def fits(work: Workload, card: Card) -> bool:
    """The verdict of `forecast`, which comes quickly for most batches that are too large."""
    footprint, loaded = work.footprint, after_loading(work.footprint.load, card)
    limit = footprint.margin.within(card.limit(work.cap))

    def runs_through(part: Workload, pool: Allocator) -> bool:
        replay = footprint.replay(part, card, loaded.resident, _Attempts(pool))
        return all(fitted for _, fitted in replay)

    if len(work.padding.starts) <= _FEW_BATCHES:
        may_fit = runs_through(work, Allocator(limit, loaded.pool))
    else:  # only what is allocated does not depend on the gaps that earlier batches left
        unlimited = Allocator(pool=loaded.pool)
        runs_through(work.only([int(work.padding.cells.argmax())]), unlimited)
        may_fit = unlimited.peak_allocated <= limit
    return may_fit and _by_replay(work, card)[0].fits


def forecast_if_known(work: Workload, room: Room) -> MemoryTrace:
    """Like `forecast`, but a model with no profile gets an empty trace with no failure."""
    try:
        return forecast(work, room)
    except CannotSimulate:
        return MemoryTrace("cpu", 0, NOTHING, (), method="forecast")


def picture(work: Workload, card: Card, trace: MemoryTrace) -> Pools:
    """The pools behind the figures of a `forecast`."""
    peaks = Reading(trace.peak_reserved, trace.peak_allocated)
    pool = _by_replay(work, card, peaks)[1]
    assert isinstance(pool, _RecordingAllocator)
    after = pool.pool()
    pool.empty_cache()
    return Pools(pool.most_allocated, after, pool.pool(), pool.most_reserved, pool.needed)


def _by_formula(work: Workload, host: Host) -> MemoryTrace:
    """The forecast on a CPU, with only the largest batch. The engine always fits."""
    trace = MemoryTrace(host.kind, host.total, NOTHING, (), work.cap, method="forecast")
    if work.footprint.chooses_batches:
        return trace
    footprint, padding = work.footprint, work.padding
    tensors, passing = footprint.tensor_bytes(padding, host), footprint.process_bytes(padding, host)
    kept = np.cumsum(footprint.kept_bytes(padding) + footprint.result_bytes(padding))
    process = passing + kept
    sizes, over = work.padding.sizes.tolist(), np.flatnonzero(tensors > (work.cap or inf))
    reached, failure = int(over[0]) if len(over) else len(sizes), None
    if reached and process[at := int(process[:reached].argmax())] > host.available:
        failure = Failure("refused", at, sizes[at], int(process[at]), host.available)
        if kept[at] > passing[at]:  # so smaller batches are not the remedy
            failure = replace(failure, kept=int(kept[at]))
    elif work.cap and len(over):
        failure = Failure("over_limit", reached, sizes[reached], int(tensors[reached]), work.cap)
    at = int(tensors.argmax())
    peak = Reading(int(process.max()), int(tensors[at]))
    batches = _traced(work.only([at]), [sizes[at]], [peak], [NOTHING])
    return replace(trace, batches=batches, failure=failure, chosen=(at,))


def _by_replay(
    work: Workload, card: Card, picture_at: Reading | None = None, margin: Margin | None = None
) -> tuple[MemoryTrace, Allocator]:
    """The forecast on a GPU, from replaying the batches through the allocator.

    Many shapes of batch are summarised. Near the limit, all must fit in either order of addresses.
    """
    footprint, shapes = work.footprint, set[tuple[Any, ...]]()
    margin = margin or footprint.margin

    def note(*shape: Any) -> bool:
        shapes.add(shape)
        return True

    def is_final(trace: MemoryTrace) -> bool:
        """Whether the verdict holds whatever the addresses and the batches left out."""
        # A profile's margin is wider than what those can change.
        has_room = footprint.chooses_batches or trace.demand < _SURELY_FITS * trace.limit
        return footprint.margin != NO_MARGIN or (trace.fits and has_room)

    resident = after_loading(footprint.load, card).resident
    sizes = [size for size, _ in footprint.replay(work, card, resident, note)]
    if len(shapes) > footprint.most_shapes:
        planned = Padding.of_sizes(work.padding.lengths, sizes)
        needs = footprint.tensor_bytes(planned, card) + footprint.kept_bytes(planned).cumsum()
        groups = np.array_split(np.arange(len(sizes)), footprint.groups)
        largest = [int(each[needs[each].argmax()]) for each in groups]
        summary = work._replace(padding=planned).standing_for_all(largest)
        trace, allocator = _replay(summary, card, picture_at, margin)
        if is_final(trace):
            firsts = np.cumsum([0, *(batch.sentences for batch in trace.batches[:-1])])
            within = np.searchsorted(summary.padding.starts, firsts, side="right") - 1
            chosen = tuple(largest[at] for at in within)
            failure = trace.failure and replace(trace.failure, batch=chosen[trace.failure.batch])
            return replace(trace, chosen=chosen, failure=failure), allocator
    rising = _replay(work, card, picture_at, margin)
    trace = rising[0]
    if is_final(trace) or not trace.fits or trace.peak_allocated * _AMPLE < trace.limit:
        return rising
    falling = _replay(work, card._replace(falling=True), picture_at, margin)
    return rising if falling[0].fits else falling


def _replay(
    work: Workload, card: Card, picture_at: Reading | None, margin: Margin
) -> tuple[MemoryTrace, Allocator]:
    limit, loaded = card.limit(work.cap), after_loading(work.footprint.load, card)
    start = margin.within(limit), loaded.pool, card.falling
    pool = _RecordingAllocator(picture_at, *start) if picture_at else Allocator(*start)
    before, cap = Reading(pool.reserved, pool.allocated), limit if limit < card.usable else None
    trace = MemoryTrace("cuda", card.usable, before, (), cap, method="simulated", card=card.name)
    if loaded.needed:
        return replace(trace, failure=card.out_of_memory(None, 0, 0, loaded.needed)), pool

    attempts, failure = _Attempts(pool), None
    sizes, peaks, afters = list[int](), list[Reading](), list[Reading]()
    for size, fitted in work.footprint.replay(work, card, loaded.resident, attempts):
        sizes.append(size)
        peaks.append(attempts.peak)
        afters.append(attempts.after)
        attempts.peak = NOTHING
        if not fitted:
            unlimited = Allocator(pool=loaded.pool)
            attempts.repeat_failed(unlimited)
            failure = work.out_of_memory(card, len(sizes) - 1, size, unlimited.reserved)
            if failure.needed and isinstance(pool, _RecordingAllocator):
                its_peaks = Reading(unlimited.reserved, unlimited.peak_allocated)
                again = _RecordingAllocator(its_peaks, inf, loaded.pool, falling=False)
                attempts.repeat_failed(again)
                later = again.pool()[len(again.most_allocated) :]  # segments, which are free again
                pool.needed = again.most_allocated + later
            break
    return replace(trace, batches=_traced(work, sizes, peaks, afters), failure=failure), pool


class _Attempts:
    """Replays batches, and keeps their highest `peak` until that is reset."""

    def __init__(self, pool: Allocator) -> None:
        self._pool, self.peak, self.after = pool, NOTHING, NOTHING
        self._failed: tuple[Any, ...] = ()
        # A batch frees all that it takes, so until the segments change, its shape decides its peak.
        self._known: dict[tuple[Any, ...], Reading] = {}

    def __call__(self, *call: Any) -> bool:
        peak, fitted = self._known.get(call), True
        if peak is None:
            batch, *shape = call
            pool, opened = self._pool, self._pool.segments_opened
            pool.reset_peaks()
            try:
                batch(pool, *shape)
            except CardIsFull:
                pool.free_tensors()
                pool.empty_cache()
                self._failed, fitted = call, False
            peak = self._known[call] = Reading(pool.peak_reserved, pool.peak_allocated)
            self.after = Reading(pool.reserved, pool.allocated)
            if pool.segments_opened != opened or not fitted:
                self._known.clear()
        self.peak = peak if self.peak is NOTHING else Reading(*map(max, self.peak, peak))
        return fitted

    def repeat_failed(self, pool: Allocator) -> None:
        """Replays the batch that ran out, in a pool that has room for it."""
        batch, *shape = self._failed
        batch(pool, *shape)


def _traced(
    work: Workload, sizes: list[int], peaks: list[Reading], afters: list[Reading]
) -> tuple[TracedBatch, ...]:
    """The work's first sentences, in batches of these sizes."""
    padding = Padding.of_sizes(work.padding.lengths[: sum(sizes)], sizes)
    is_longest = np.flatnonzero(padding.lengths == np.repeat(padding.longest, sizes))
    longest = is_longest[np.searchsorted(is_longest, padding.starts)]
    rows = longest if work.rows is None else work.rows[longest]
    lengths = padding.longest.tolist()
    return tuple(map(TracedBatch, sizes, lengths, rows.tolist(), repeat(0), peaks, afters))


class _RecordingAllocator(Allocator):
    """Keeps a picture of the first moment at which each of the `peaks` is reached."""

    def __init__(self, peaks: Reading, limit: float, pool: Pool, falling: bool) -> None:
        super().__init__(limit, pool, falling)
        self._peaks = peaks
        self.most_allocated: Pool = ()
        self.most_reserved: Pool = ()
        self.needed: Pool = ()

    def allocate(self, size: int, use: Use = "tensor") -> Block:
        block = super().allocate(size, use)
        if self.allocated == self._peaks.allocated and not self.most_allocated:
            self.most_allocated = self.pool()
        if self.reserved == self._peaks.reserved and not self.most_reserved:
            self.most_reserved = self.pool()
        return block
