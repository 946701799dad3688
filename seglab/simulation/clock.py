"""How long a run would take on a GPU. docs/simulation.md has the rules.

The host launches kernels and runs ahead. The GPU takes the longer of a kernel's arithmetic and its
bytes. To read a value, the host waits until the GPU has caught up, as it does after each batch.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from seglab.simulation import speeds
from seglab.simulation.cards import Card
from seglab.simulation.estimate import Activity, Estimate, Limit, Span, Timeline
from seglab.simulation.footprints import Workload
from seglab.simulation.schedule import Amounts, Floats, Schedule, Stage
from seglab.simulation.speeds import KERNEL_SECONDS, Rates

_TIMELINE_BATCHES = 3
# Arrays here have a row for each host, and a column for each shape of batch.
_HOSTS = speeds.FAST_HOST, speeds.USUAL_HOST, speeds.SLOW_HOST
_USUAL = 1
_LAUNCH = np.array([[host.launch] for host in _HOSTS])
_WAIT = np.array([[host.wait] for host in _HOSTS])
_OWN_WORK = np.array([[host.own_work] for host in _HOSTS])
_DOUBT_POWER = np.array([[-1.0], [0.0], [1.0]])  # the fast host gets the fastest plausible GPU


@dataclass
class _Load:
    """One stage's kernels, added up."""

    launches: Amounts
    seconds: Floats  # on the GPU
    arithmetic: Amounts  # the part of the usual `seconds` that arithmetic decides
    memory: Amounts
    unmeasured: list[str]


class _Moments(NamedTuple):
    """When each part of a stage happens, in seconds from the start of its batch."""

    start: Floats
    launching: Floats
    launched: Floats
    end: Floats  # on the host, after any waits
    gpu_start: Floats
    gpu_end: Floats


def estimate(work: Workload, card: Card) -> Estimate:
    """The time of all the work's batches. It raises `CannotSimulate` if there is no profile."""
    rates = speeds.rates_for(card)
    seconds, totals, unmeasured = np.zeros(len(_HOSTS)), Counter[str](), set[str]()
    for schedule in work.footprint.schedules(work, card):
        loads = [_load(stage, rates) for stage in schedule.stages]
        moments = list(_moments(schedule, loads))
        seconds += _ends(moments) @ schedule.repeats
        for name, amounts in _amounts(schedule, loads, moments, rates):
            totals[name] += float(np.sum(amounts * schedule.repeats))  # type: ignore[assignment]
        unmeasured.update(name for load in loads for name in load.unmeasured)
    fast, usual, slow = seconds.tolist()
    limits: tuple[Limit, ...] = "launches", "waits", "host", "arithmetic", "memory"
    return Estimate(
        card=card.name,
        speed_of=None if speeds.known_rates(card) else rates.name,
        seconds=usual,
        low=speeds.RANGE[0] * fast,
        high=speeds.RANGE[1] * slow,
        parts={limit: totals[limit] for limit in limits},
        gpu_seconds=totals["gpu"],
        padding_seconds=max(0, totals["gpu"] - totals["unpadded"]),
        launches=round(totals["launch_count"]),
        waits=round(totals["wait_count"]),
        can_grow=len(work.padding.starts) > 1 and not work.footprint.chooses_batches,
        unmeasured=tuple(sorted(unmeasured)),
        counts_host_work=work.footprint.counts_host_work,
    )


def timeline(work: Workload, card: Card) -> Timeline:
    """The first few batches, on the usual host."""
    rates, spans, ends = speeds.rates_for(card), list[Span](), [0.0]
    for schedule, at in islice(_batches(work, card), _TIMELINE_BATCHES):
        loads = [_load(stage, rates) for stage in schedule.stages]
        moments = list(_moments(schedule, loads))
        for load, each in zip(loads, moments, strict=True):
            times = _Moments(*(ends[-1] + moment[_USUAL, at] for moment in each))
            busy = np.broadcast_to(load.seconds, each.start.shape)[_USUAL, at]
            spans += _spans(times, float(busy))
        end = ends[-1] + float(_ends(moments)[_USUAL, at])
        if end > times.end:  # for the GPU to finish the batch
            spans.append(Span("waiting", float(times.end), end))
        ends.append(end)
    return Timeline(tuple(spans), tuple(ends[1:]))


def _batches(work: Workload, card: Card) -> Iterator[tuple[Schedule, int]]:
    """Each batch in order, as a schedule and its column there."""
    for batch in range(len(work.padding.starts)):
        for schedule in work.footprint.schedules(work.only([batch]), card):
            yield from ((schedule, at) for at in range(len(schedule.repeats)))


def _spans(times: _Moments, gpu_seconds: float) -> Iterator[Span]:
    edges: dict[Activity, tuple[Floats, Floats]] = {
        "own_work": (times.start, times.launching),
        "launching": (times.launching, times.launched),
        "waiting": (times.launched, times.end),
    }
    for activity, (start, end) in edges.items():
        if end > start:
            yield Span(activity, float(start), float(end))
    if gpu_seconds:
        start, end = times.gpu_start, times.gpu_end
        yield Span("working", float(start), float(end), gpu_seconds / float(end - start))


def _load(stage: Stage, rates: Rates) -> _Load:
    load = _Load(0, np.zeros((len(_HOSTS), 1)), 0, 0, [])
    for kernels in stage.kernels:
        cost = rates.cost(kernels)
        longer = np.maximum(cost.arithmetic, cost.memory)
        by_arithmetic = np.where(cost.arithmetic > cost.memory, longer, 0)
        load.launches = load.launches + kernels.launches
        load.seconds = load.seconds + longer * cost.doubt**_DOUBT_POWER
        load.arithmetic = load.arithmetic + by_arithmetic
        load.memory = load.memory + longer - by_arithmetic
        if cost.unmeasured and np.any(kernels.launches):
            load.unmeasured.append(cost.unmeasured)
    load.seconds = load.seconds + KERNEL_SECONDS * load.launches
    return load


def _moments(schedule: Schedule, loads: Sequence[_Load]) -> Iterator[_Moments]:
    host = gpu = np.zeros((len(_HOSTS), len(schedule.repeats)))
    for stage, load in zip(schedule.stages, loads, strict=True):
        launching = host + _OWN_WORK * stage.host_seconds
        launched = launching + _LAUNCH * load.launches
        has_kernels = np.greater(load.launches, 0)
        gpu_start = np.where(has_kernels, np.maximum(gpu, launching + _LAUNCH), gpu)
        last_kernel = launched + load.seconds / np.maximum(load.launches, 1)
        gpu = np.where(has_kernels, np.maximum(gpu_start + load.seconds, last_kernel), gpu)
        after_waits = np.maximum(launched, gpu) + _WAIT * stage.waits
        end = np.where(np.greater(stage.waits, 0), after_waits, launched)
        yield _Moments(host, launching, launched, end, gpu_start, gpu)
        host = end


def _ends(moments: Sequence[_Moments]) -> Floats:
    return np.maximum(moments[-1].end, moments[-1].gpu_end)


_Total = Limit | Literal["gpu", "unpadded", "launch_count", "wait_count"]


def _amounts(
    schedule: Schedule, loads: Sequence[_Load], moments: Sequence[_Moments], rates: Rates
) -> Iterator[tuple[_Total, Amounts]]:
    """Figures to add up, for each shape of batch on the usual host.

    The limits add up to a batch's time. The GPU's idle time goes to what the host was then doing.
    """
    rest, gpu_end = _ends(moments)[_USUAL], 0.0
    for stage, load, each in zip(schedule.stages, loads, moments, strict=True):
        idle_from = np.maximum(each.start[_USUAL], gpu_end)
        parts: dict[Limit, Amounts] = {
            "host": np.maximum(0, each.launching[_USUAL] - idle_from),
            "waits": speeds.USUAL_HOST.wait * stage.waits,
            "arithmetic": load.arithmetic,
            "memory": load.memory,
        }
        yield from parts.items()
        rest, gpu_end = rest - sum(parts.values()), each.gpu_end[_USUAL]
        yield "gpu", load.seconds[_USUAL]
        yield "launch_count", load.launches
        yield "wait_count", stage.waits
    yield "launches", rest
    for stage in schedule.unpadded:
        yield "unpadded", _load(stage, rates).seconds[_USUAL]
