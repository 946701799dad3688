"""Keeping a run of a user's model within the RAM, where running out would kill the kernel.

A profile knows only torch's tensors, and some models have none. So before a run, batches grow
towards its largest and are measured. During it, the memory that does not come back is followed.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from seglab.probes.device_probes import Probe, Watched
from seglab.progress import Progress, Steps
from seglab.simulation.cards import Host
from seglab.simulation.cpu_formula import ALLOCATOR_SLACK
from seglab.simulation.footprints import CannotSimulate, Footprint
from seglab.simulation.memory_trace import Failure, Reading
from seglab.sizes import MIB
from seglab.text.batches import Padding
from seglab.text.rows import Rows
from seglab.wording import Message

Measure = Callable[[Sequence[str]], int]  # runs a batch, and gives the bytes that it needed

_LEAST = MIB  # a measurement's error
_NOISE = 8 * MIB  # below it, growth says nothing
_STEEPEST = 4  # the power of its positions that a batch's memory is taken to grow with
_EVIDENCE = 1 / 16  # of the room: a need that is large enough to forecast a refusal from
_KEPT_EVIDENCE = 1 / 8
_RESERVE = 0.03  # of the RAM, which the system needs to stay alive


class _Batch(NamedTuple):
    size: int
    length: int

    @property
    def cells(self) -> int:
        return self.size * self.length


class RamGuard:
    """For one model on one column. It remembers what it has measured."""

    def __init__(self, footprint: Footprint, rows: Rows, inner_batch_size: int | None) -> None:
        self._footprint, self._inner_batch_size = footprint, inner_batch_size or 0
        self._text_of_length = dict(zip(rows.model_lengths.tolist(), rows.sentences, strict=True))
        self._measured: dict[_Batch, float] = {}  # the bytes beyond what the profile foresees

    def rehearsing(
        self, padding: Padding, texts: Sequence[str], host: Host, measure: Measure
    ) -> Steps[tuple[Failure | None, int]]:
        """A refusal if one of these batches would not fit, and the most that one will need."""
        most = _LEAST
        for number in _largest_batches(padding):
            start, size = int(padding.starts[number]), int(padding.sizes[number])
            longest_first = start + np.argsort(-padding.lengths[start : start + size])
            its_texts = [texts[at] for at in longest_first]
            target = _Batch(size, int(padding.longest[number]))
            needed = yield from self._growing(target, its_texts, host, measure)
            if needed > host.available:
                return Failure("refused", number, size, needed, host.available), needed
            most = max(most, needed)
        return None, most

    def _growing(
        self, target: _Batch, texts: list[str], host: Host, measure: Measure
    ) -> Steps[int]:
        """What the target needs. Measuring stops once that clearly fits, or clearly does not."""
        foreseen = self._foreseen(target, host)
        known = list[tuple[int, float]]()  # positions and bytes
        for batch in self._ladder(target):
            if known:
                needed = foreseen + _extrapolated(known, target.cells)
                growth = target.cells / known[-1][0]
                # What it would need if memory grew by one more power of its positions.
                at_worst = foreseen + max(needed - foreseen, _LEAST * growth) * growth
                step = self._foreseen(batch, host) + _extrapolated(known, batch.cells)
                is_hopeless = batch.size > 2 * self._inner_batch_size and _is_hopeless(
                    known, target.cells, host.available - foreseen
                )
                is_settled = at_worst <= host.available or step > host.available
                if is_settled or is_hopeless or batch == target:
                    return round(needed)
            if batch not in self._measured:
                yield Progress(Message("model.rehearsing", size=batch.size))
                is_own = batch.length == target.length
                taken = measure(
                    texts[: batch.size] if is_own else [self._text_of_length[batch.length]]
                )
                self._measured[batch] = max(0, taken - self._foreseen(batch, host))
            known.append((batch.cells, self._measured[batch]))
        return round(foreseen + known[-1][1])

    def _ladder(self, target: _Batch) -> list[_Batch]:
        """Single texts of about twice the length each time, and then batches of twice the size."""
        lengths, ladder = sorted(self._text_of_length), list[_Batch]()
        at = 0
        while lengths[at] < target.length:
            ladder.append(_Batch(1, lengths[at]))
            at = max(at + 1, bisect_right(lengths, 2 * lengths[at]) - 1)
        sizes = sorted({max(1, target.size >> shift) for shift in range(target.size.bit_length())})
        return ladder + [_Batch(size, target.length) for size in sizes]

    def _foreseen(self, batch: _Batch, host: Host) -> int:
        padding = Padding(np.full(batch.size, batch.length), np.array([0]))
        try:
            return int(self._footprint.process_bytes(padding, host)[0])
        except CannotSimulate:
            return 0


def bytes_needed(before: Reading, watched: Watched) -> int:
    """What one batch needed. A process's size alone misses memory that its heap had to spare."""
    tensors = watched.peak.allocated - before.allocated
    return max(watched.peak.reserved - before.reserved, round(ALLOCATOR_SLACK * tensors))


class KeptMemory:
    """Follows what a run does not give back: its results, and whatever the function stores."""

    def __init__(self, probe: Probe, before: Reading, batch_needs: int) -> None:
        self._probe, self._before, self._batch_needs = probe, before.reserved, batch_needs
        self._room = probe.available()

    def failure(self, share_done: float, batch: int, sentences: int) -> Failure | None:
        """A refusal to go on, if the rest would not fit."""
        if not self._shortfall(self._probe.resident(), share_done):
            return None
        # What the heap only holds on to is not kept.
        if not (kept := self._shortfall(self._probe.start_afresh().reserved, share_done)):
            return None
        return Failure("refused", batch, sentences, kept + self._batch_needs, self._room, kept=kept)

    def _shortfall(self, resident: int, share_done: float) -> int:
        """All that the run would keep, if that is too much. Otherwise 0."""
        kept = max(1, resident - self._before)
        whole = kept / share_done if kept > _KEPT_EVIDENCE * self._room else kept
        needed = whole - kept + self._batch_needs
        return round(whole) if needed > self._probe.available() else 0


def is_ram_short(probe: Probe) -> bool:
    return not probe.card and probe.available() < _RESERVE * probe.total


def _largest_batches(padding: Padding) -> list[int]:
    """The batches that no other matches in both size and length, the most positions first."""
    found, longest = [], 0
    for number in np.lexsort((-padding.longest, -padding.sizes)).tolist():
        if padding.longest[number] > longest:
            found.append(number)
            longest = padding.longest[number]
    return sorted(found, key=lambda number: -padding.cells[number])


def _extrapolated(known: list[tuple[int, float]], cells: int) -> float:
    """The bytes for so many positions: in proportion, or more if they have been growing faster."""
    last_cells, last = known[-1]
    if last < _LEAST:
        return last
    in_proportion = last * cells / last_cells
    if len(known) < 2 or last < _NOISE:
        return in_proportion
    cells_before, before = known[-2]
    before += _LEAST
    power = min(_STEEPEST, log(last / before) / log(last_cells / cells_before))
    rising = (last / last_cells - before / cells_before) / (last_cells - cells_before)
    with_a_square = in_proportion + rising * (cells - last_cells) * cells
    return float(max(in_proportion, with_a_square, last * (cells / last_cells) ** power))


def _is_hopeless(known: list[tuple[int, float]], cells: int, room: int) -> bool:
    """Whether even a straight line through two large measurements passes the room."""
    if len(known) < 2 or known[-1][1] < _EVIDENCE * room:
        return False
    (cells_before, before), (last_cells, last) = known[-2:]
    return last + (last - before) * (cells - last_cells) / (last_cells - cells_before) > room
