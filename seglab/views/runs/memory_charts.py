"""Reserved and allocated memory: through a run, and block by block."""

from itertools import groupby
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from seglab.runs.settings import Settings
from seglab.simulation.allocator import Pool, Pools, Use, bytes_in
from seglab.simulation.memory_trace import FIGURES, MemoryTrace
from seglab.sizes import MIB, format_size
from seglab.views.charts import (
    GREY,
    HALF_WIDTH,
    INK,
    add_axes,
    fitted,
    legend,
    new_chart,
    styled,
    swatch,
)
from seglab.views.runs.labels import memory_name, settings_name
from seglab.wording import say

_MOST_PEAKS = 150  # past this, batches are drawn in groups, each at its highest
_MOST_MARKED = 40
_IN_GIB_FROM = 4096  # MiB
_LIMIT_IN_VIEW = 8  # times the curve's top; a higher limit would flatten the curve
_ALARM = "#e5484d"
_CAUTION = "#c27c00"
_WORKSPACE, _USERS = "#e6b800", "#a0622d"

Points = NDArray[np.float64]  # rows of (x, reserved, allocated)


def trace_points(memory: MemoryTrace) -> Points:
    """The memory before a run, then at each batch's peak and after it.

    Measured batches go by seconds, and others by number. No probe tells when within a batch the
    peak came, so it is drawn half way through.
    """
    batches, start, ends = memory.batches, 0.5, [at + 1.5 for at in memory.positions]
    if memory.is_measured:
        start, ends = 0, np.cumsum([batch.seconds for batch in batches]).tolist()
    points: list[tuple[float, ...]] = [(start, *memory.before)]
    size = max(1, ceil(len(batches) / _MOST_PEAKS))
    for first in range(0, len(batches), size):
        group = batches[first : first + size]
        end = ends[first + len(group) - 1]
        reserved, allocated = map(max, zip(*(batch.peak for batch in group), strict=True))
        points += [((points[-1][0] + end) / 2, reserved, allocated), (end, *group[-1].after)]
    return np.array(points, dtype=np.float64)


@styled()
def memory_chart(memory: MemoryTrace, settings: Settings, lang: str) -> Figure:
    name = fitted(settings_name(settings).text(lang), 200)
    title = say("batching.memory_chart", lang, origin=memory.origin, name=name)
    # Python and torch would dwarf the tensors, so a process and its tensors get a scale each.
    apart, failure = not memory.device.has_pool, memory.failure
    figure, axes = new_chart(title, top=96 if apart else 44)
    upper = add_axes(figure, 58, HALF_WIDTH - 14, top=44, bottom=120) if apart else axes
    points = trace_points(memory) / [1, MIB, MIB]
    start, end = float(points[0, 0]), float(points[-1, 0])
    if failure and memory.batches and not memory.is_measured:
        points = points[:-1]  # it never reaches the end of that batch
    looks = _draw_curves(upper, axes, points, settings)
    names = [memory_name(each, lang, memory) for each in FIGURES]
    if memory.peaks:
        names = [f"{a} {format_size(b)}" for a, b in zip(names, memory.peaks, strict=True)]
    legend(figure, list(zip(names, looks, strict=True)), top=30)

    across, reserved, allocated = points.T
    length = (end - start) * 1.25 if failure else end - start  # with room for its mark
    right = start + (length or 1)
    top = max(allocated.max(), 1 if apart else reserved.max(), 1)
    colour = _ALARM if memory.is_measured else _CAUTION
    if failure:
        at, height = max(across[-1], start + (right - start) / 10), failure.needed or failure.room
        key = "batching.failure_mark" if failure.needed else "batching.failure_mark_more"
        label = say(key, lang, batch=failure.batch + 1, size=format_size(height))
        axes.vlines(at, 0, height / MIB, color=colour, linestyle=":", linewidth=1.5)
        axes.plot(at, height / MIB, "X" if memory.is_measured else "^", color=colour, ms=11)
        offset = 10 if at < (start + right) / 2 else -10, 3
        _annotate(axes, label, (at, height / MIB), offset, colour)
        top = max(top, height / MIB)
    if (limit := memory.limit / MIB) < _LIMIT_IN_VIEW * top:
        key = "batching.cap_line" if memory.cap else "batching.total_line"
        label = say(key, lang, limit=format_size(memory.limit), place=memory.device.place)
        axes.axhline(limit, color=colour, linewidth=1.2)
        is_crowded = not (failure or apart) and reserved[-1] > 0.8 * limit
        _annotate(axes, label, (right, limit), (0, 3 if is_crowded else -13), colour)
        top = max(top, limit)
    if apart:
        _scale(upper, (start, right), reserved.max(), ticks=2)
        upper.tick_params(bottom=False, labelbottom=False)
    _scale(axes, (start, right), top, ticks=3 if apart else 4)
    axis = "batching.seconds_axis"
    if not memory.is_measured:
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        is_grouped = memory.chosen or len(memory.batches) > _MOST_PEAKS
        axis = "simulation.axis_grouped" if is_grouped else "simulation.axis"
    elif not end:  # stopped before its first batch
        axes.set_xticks([0])
    axes.set_xlabel(say(axis, lang))
    return figure


@styled()
def pool_chart(pools: Pools, memory: MemoryTrace, settings: Settings, lang: str) -> Figure:
    """The segments end to end at several moments, and the last once more on a scale of its own."""
    title = say("simulation.pool", lang, origin=memory.origin)
    figure, axes = new_chart(title, left=4, right=4, top=40, bottom=2)
    looks: dict[Use, tuple[str, float]] = {
        "weights": (INK, 0.8),
        "workspace": (_WORKSPACE, 1),
        "tensor": (settings.strategy.colour, 1),
        "free": (GREY, 0.22),
    }
    if bytes_in(pools.after, "user"):
        looks["user"] = _USERS, 1
    by_name, failure = _moments(pools, memory), memory.failure
    widest = max(map(bytes_in, by_name.values())) or 1
    moments = [(name, pool, widest) for name, pool in by_name.items()]
    moments.append(("enlarged", pools.emptied, bytes_in(pools.emptied) or 1))
    for row, (name, pool, scale) in enumerate(moments):
        _draw_pool(axes, pool, scale, row, looks)
        label = say(f"simulation.pool_{name}", lang, batch=failure.batch + 1 if failure else 0)
        axes.text(0, row + 0.34, label)
        if name == "enlarged":
            key = "simulation.pool_held"
            uses: tuple[Use, ...] = "weights", "workspace"
            sizes = {str(use): format_size(bytes_in(pool, use)) for use in uses}
        else:
            key, reserved, free = "simulation.pool_sizes", bytes_in(pool), bytes_in(pool, "free")
            sizes = {"reserved": format_size(reserved), "allocated": format_size(reserved - free)}
        if name == "needed" and failure:
            key, sizes["room"] = "simulation.pool_over", format_size(failure.room)
            axes.vlines(failure.room / scale, row + 0.38, row + 0.96, color=_ALARM, linewidth=2)
        axes.text(1, row + 0.34, say(key, lang, **sizes), ha="right")
    axes.set(xlim=(0, 1), ylim=(len(moments), 0))
    axes.set_axis_off()
    marks = [(say(f"simulation.use_{use}", lang), swatch(*look)) for use, look in looks.items()]
    legend(figure, marks, top=30)
    return figure


def _draw_pool(
    axes: Axes, pool: Pool, scale: int, row: int, looks: dict[Use, tuple[str, float]]
) -> None:
    """Its segments end to end, in a row that is `scale` bytes wide."""
    spans: dict[Use, list[tuple[float, float]]] = {use: [] for use in looks}
    outlines, start = [], 0.0
    for segment in pool:
        outlines.append((start, bytes_in((segment,)) / scale))
        for use, blocks in groupby(segment, key=lambda block: block[1]):
            spans[use].append((start, sum(size for size, _ in blocks) / scale))
            start += spans[use][-1][1]
    bar = row + 0.44, 0.46
    for use, (colour, alpha) in looks.items():
        axes.broken_barh(spans[use], bar, color=colour, alpha=alpha, linewidth=0)
    axes.broken_barh(outlines, bar, facecolor="none", edgecolor=INK, lw=0.6, clip_on=False)


def _moments(pools: Pools, memory: MemoryTrace) -> dict[str, Pool]:
    """The pools to draw, each by the end of its wording key."""
    moments = {}
    if pools.needed:
        moments["needed"] = pools.needed
    if memory.failure and not memory.peaks:  # no table has its peaks
        if not pools.needed:
            moments["ran_out"] = pools.peak
    else:
        moments["allocated"] = pools.peak
        if bytes_in(pools.most_reserved) > max(bytes_in(pools.peak), bytes_in(pools.after)):
            moments["reserved"] = pools.most_reserved  # before the cache was emptied for room
    if not pools.needed:
        moments["after"] = pools.after
    return moments | {"emptied": pools.emptied}


def simulation_charts(
    memory: MemoryTrace, pools: Pools, settings: Settings, lang: str
) -> dict[str, Figure]:
    return {
        "memory-simulated": memory_chart(memory, settings, lang),
        "pool-simulated": pool_chart(pools, memory, settings, lang),
    }


def _draw_curves(
    upper: Axes, lower: Axes, points: Points, settings: Settings
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Draws reserved on `upper` and allocated on `lower`, and returns the look of each."""
    across, reserved, allocated = points.T
    colour, few = settings.strategy.colour, len(points) <= 2 * _MOST_MARKED
    marks: dict[str, Any] = {"marker": "o" if few else "", "markersize": 3.5, "clip_on": False}
    dashed: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 1.3}
    solid: dict[str, Any] = {"color": colour, "linewidth": 1.8 if few else 1}
    upper.plot(across, reserved, **dashed, **marks)
    lower.plot(across, allocated, **solid, **marks)
    lower.fill_between(across, allocated, color=colour, alpha=0.22, linewidth=0)
    return dashed, solid


def _scale(axes: Axes, across: tuple[float, float], mib: float, *, ticks: int) -> None:
    top = mib * 1.14
    unit, name = (1024, "GiB") if mib >= _IN_GIB_FROM else (1, "MiB")
    marks = MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]).tick_values(0, top / unit)
    axes.set_yticks([each * unit for each in marks], [f"{each:,g}" for each in marks])
    axes.set(xlim=across, ylim=(0, top), ylabel=name)
    axes.yaxis.set_label_coords(-0.105, 0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="y")


def _annotate(
    axes: Axes, text: str, at: tuple[float, float], offset: tuple[int, int], colour: str
) -> None:
    side = "left" if offset[0] > 0 else "right"
    axes.annotate(text, at, offset, textcoords="offset points", ha=side, color=colour)
