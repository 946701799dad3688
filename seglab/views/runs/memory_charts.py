"""Reserved and allocated memory: measured over time, simulated by batch, and block by block."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from seglab.experiment.allocator import Pool, Pools, Use
from seglab.experiment.records import MemoryTrace, Reading, Run
from seglab.experiment.settings import Settings
from seglab.experiment.simulation import Simulation
from seglab.sizes import MIB, format_size
from seglab.views.charts import GREY, HALF_WIDTH, INK, add_axes, legend, new_chart, styled, swatch
from seglab.views.runs.labels import memory_name, memory_place, settings_name
from seglab.wording import say

_MOST_PEAKS = 150  # past this, batches are drawn in groups, each at its highest
_MOST_MARKED = 40
_IN_GIB_FROM = 4096  # MiB
_LIMIT_IN_VIEW = 8  # times the curve's top; a higher limit would flatten the curve
_ALARM = "#e5484d"
_WORKSPACE = "#e6b800"

Points = NDArray[np.float64]  # rows of (x, reserved, allocated)


def trace_points(memory: MemoryTrace) -> Points:
    """The memory before a run, then at each batch's peak and after it, by seconds.

    No probe tells when within a batch the peak came, so it is drawn half way through.
    """
    ends = np.cumsum([batch.seconds for batch in memory.batches])
    return _points(0, memory.before, ends.tolist(), memory.batches)


@styled()
def memory_chart(run: Run, lang: str, *, named: bool = False) -> Figure:
    """`named` puts the strategy in the title, for a chart that stands among other runs."""
    kind = run.memory.kind
    key = "batching.memory_chart_of" if named else "batching.memory_chart"
    title = say(key, lang, place=memory_place(kind), name=run.settings.title)
    # Python and torch would dwarf the tensors, so a CPU's two figures get a scale each.
    apart = kind == "cpu"
    figure, axes = new_chart(title, top=94 if apart else 32)
    upper = add_axes(figure, 58, HALF_WIDTH - 14, top=32, bottom=138) if apart else axes
    points = trace_points(run.memory) / [1, MIB, MIB]
    looks = _draw_curves(upper, axes, points, run.settings)
    names = (memory_name(name, kind, lang) for name in ("reserved", "allocated"))
    legend(figure, list(zip(names, looks, strict=True)))

    times, reserved, allocated = points.T
    end = float(times[-1])
    width = end * (1.25 if run.failure else 1) or 1
    top = max(allocated.max(), 1 if apart else reserved.max(), 1)
    if failure := run.failure:
        size, batch = format_size(failure.needed), failure.batch + 1
        label = say("batching.failure_mark", lang, batch=batch, size=size)
        top = max(top, _mark_failure(axes, end or width / 10, failure.needed, label, width))
    if limit := run.settings.memory_limit:
        key = "batching.cap_line" if kind == "cuda" else "batching.cap_line_lab"
        top = _mark_limit(axes, limit, say(key, lang, limit=format_size(limit)), width, top)
    if apart:
        _scale(upper, (0, width), reserved.max(), ticks=2)
        upper.tick_params(bottom=False, labelbottom=False)
    _scale(axes, (0, width), top, ticks=3 if apart else 5)
    axes.set_xlabel(say("batching.seconds_axis", lang))
    if not end:  # stopped before its first batch
        axes.set_xticks([0])
    return figure


@styled()
def simulated_chart(simulation: Simulation, lang: str) -> Figure:
    """Like `memory_chart`, by batch: a GPU's time is never simulated."""
    settings, batches, card = simulation.settings, simulation.batches, simulation.card
    title = say("simulation.chart", lang, card=card.name, name=settings_name(settings))
    figure, axes = new_chart(title, top=44)
    ends = [batch.position + 1.5 for batch in batches]
    points = _points(0.5, simulation.before, ends, batches) / [1, MIB, MIB]
    if batches and not simulation.fits:
        points = points[:-1]  # it never reaches the end of that batch
    looks = _draw_curves(axes, axes, points, settings)
    names = (
        say(f"simulation.{name}", lang, size=format_size(peak))
        for name, peak in (
            ("reserved", simulation.peak_reserved),
            ("allocated", simulation.peak_allocated),
        )
    )
    legend(figure, list(zip(names, looks, strict=True)), top=30)

    right, top = len(simulation.padding.starts) + 0.5, points[:, 1].max(initial=1)
    right = max(right, 1.5)
    if simulation.needed is not None:
        number = batches[-1].position + 1 if batches else 1
        size = format_size(simulation.needed)
        label = say("simulation.failure_mark", lang, batch=number, size=size)
        top = max(top, _mark_failure(axes, number, simulation.needed, label, right + 0.5))
    key = "batching.cap_line" if simulation.limit < card.usable else "simulation.usable_line"
    label = say(key, lang, limit=format_size(simulation.limit))
    _scale(axes, (0.5, right), _mark_limit(axes, simulation.limit, label, right, top), ticks=4)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    is_grouped = simulation.is_summarised or len(batches) > _MOST_PEAKS
    axes.set_xlabel(say("simulation.axis_grouped" if is_grouped else "simulation.axis", lang))
    return figure


@styled()
def pool_chart(pools: Pools, settings: Settings, title: str, lang: str) -> Figure:
    """The segments end to end at three moments, and the last once more on a scale of its own."""
    figure, axes = new_chart(title, left=4, right=4, top=40, bottom=2)
    looks: dict[Use, tuple[str, float]] = {
        "weights": (INK, 0.8),
        "workspace": (_WORKSPACE, 1),
        "tensor": (settings.definition.colour, 1),
        "free": (GREY, 0.22),
    }
    widest = max(_total(pool) for pool in pools) or 1
    moments = [*((name, pool, widest) for name, pool in pools._asdict().items())]
    moments.append(("enlarged", pools.emptied, _total(pools.emptied) or 1))
    for row, (name, pool, scale) in enumerate(moments):
        spans: dict[Use, list[tuple[float, float]]] = {use: [] for use in looks}
        outlines, start = [], 0.0
        for segment in pool:
            outlines.append((start, _total((segment,)) / scale))
            for use, blocks in groupby(segment, key=lambda block: block[1]):
                spans[use].append((start, sum(size for size, _ in blocks) / scale))
                start += spans[use][-1][1]
        bar = row + 0.44, 0.46
        for use, (colour, alpha) in looks.items():
            axes.broken_barh(spans[use], bar, color=colour, alpha=alpha, linewidth=0)
        axes.broken_barh(outlines, bar, facecolor="none", edgecolor=INK, lw=0.6, clip_on=False)
        axes.text(0, row + 0.34, say(f"simulation.pool_{name}", lang), size=11)
        reserved, free = _total(pool), _total(pool, "free")
        sizes = {"reserved": format_size(reserved), "allocated": format_size(reserved - free)}
        if name == "enlarged":
            sizes = {use: format_size(_total(pool, use)) for use in ("weights", "workspace")}
        key = "simulation.pool_held" if name == "enlarged" else "simulation.pool_sizes"
        axes.text(1, row + 0.34, say(key, lang, **sizes), size=11, ha="right")
    axes.set(xlim=(0, 1), ylim=(len(moments), 0))
    axes.set_axis_off()
    marks = [(say(f"simulation.use_{use}", lang), swatch(*look)) for use, look in looks.items()]
    legend(figure, marks, top=30)
    return figure


def _total(pool: Pool, only: str | None = None) -> int:
    return sum(size for segment in pool for size, use in segment if only in (None, use))


def _points(start: float, before: Reading, ends: Sequence[float], batches: Sequence[Any]) -> Points:
    """Each batch has a `peak` and an `after`, and finishes at its entry in `ends`."""
    points: list[tuple[float, ...]] = [(start, *before)]
    size = -(-len(batches) // _MOST_PEAKS) or 1
    for first in range(0, len(batches), size):
        group = batches[first : first + size]
        end = ends[first + len(group) - 1]
        reserved, allocated = map(max, zip(*(batch.peak for batch in group), strict=True))
        points += [((points[-1][0] + end) / 2, reserved, allocated), (end, *group[-1].after)]
    return np.array(points, dtype=np.float64)


def _draw_curves(
    upper: Axes, lower: Axes, points: Points, settings: Settings
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Draws reserved on `upper` and allocated on `lower`, and returns the look of each."""
    across, reserved, allocated = points.T
    colour, few = settings.definition.colour, len(points) <= 2 * _MOST_MARKED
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


def _mark_failure(axes: Axes, at: float, needed: int, label: str, width: float) -> float:
    """Marks a failed batch at the height that it would have needed, and returns that in MiB."""
    height = needed / MIB
    axes.vlines(at, 0, height, color=_ALARM, linestyle=":", linewidth=1.5)
    axes.plot(at, height, "X", color=_ALARM, markersize=11, clip_on=False)
    _annotate(axes, label, (at, height), (10 if at < width / 2 else -10, 3))
    return height


def _mark_limit(axes: Axes, limit: int, label: str, right: float, top: float) -> float:
    """Draws a limit that is near enough to the curves' `top`, and returns the new top."""
    if limit / MIB >= _LIMIT_IN_VIEW * top:
        return top
    axes.axhline(limit / MIB, color=_ALARM, linewidth=1.2)
    _annotate(axes, label, (right, limit / MIB), (0, -13))
    return max(top, limit / MIB)


def _annotate(axes: Axes, text: str, at: tuple[float, float], offset: tuple[int, int]) -> None:
    side = "left" if offset[0] > 0 else "right"
    axes.annotate(text, at, offset, textcoords="offset points", ha=side, size=11, color=_ALARM)
