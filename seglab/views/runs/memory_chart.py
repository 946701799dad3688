"""Reserved and allocated memory over the time of one run."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from seglab.experiment.records import Failure, MemoryTrace, Run
from seglab.sizes import MIB, format_size
from seglab.views.charts import (
    HALF_WIDTH,
    INK,
    STRATEGY_COLOURS,
    add_axes,
    legend,
    new_chart,
    styled,
)
from seglab.views.runs.labels import memory_name, memory_place
from seglab.wording import Message, say

_MOST_PEAKS = 150  # past this, batches are drawn in groups, each at its highest
_MOST_MARKED = 40
_ALARM = "#e5484d"


def trace_points(memory: MemoryTrace) -> NDArray[np.float64]:
    """Rows of (seconds, reserved, allocated): before, then at each batch's peak and after it.

    No probe tells when within a batch the peak came, so it is drawn half way through.
    """
    points = [(0.0, *memory.before)]
    size = -(-len(memory.batches) // _MOST_PEAKS) or 1
    for first in range(0, len(memory.batches), size):
        group = memory.batches[first : first + size]
        start, length = points[-1][0], sum(batch.seconds for batch in group)
        reserved, allocated = map(max, zip(*(batch.peak for batch in group), strict=True))
        points += [(start + length / 2, reserved, allocated), (start + length, *group[-1].after)]
    return np.array(points, dtype=np.float64)


@styled()
def memory_chart(run: Run, lang: str, *, named: bool = False) -> Figure:
    """`named` puts the strategy in the title, for a chart that stands among other runs."""
    kind, colour = run.memory.kind, STRATEGY_COLOURS[run.strategy]
    key = "batching.memory_chart_of" if named else "batching.memory_chart"
    title = say(key, lang, place=memory_place(kind), name=Message(f"run.{run.strategy}"))
    # Python and torch would dwarf the tensors, so a CPU's two figures get a scale each.
    apart = kind == "cpu"
    figure, axes = new_chart(title, top=94 if apart else 32)
    upper = add_axes(figure, 58, HALF_WIDTH - 14, top=32, bottom=138) if apart else axes

    times, reserved, allocated = (trace_points(run.memory) / [1, MIB, MIB]).T
    few = len(times) <= 2 * _MOST_MARKED
    marks: dict[str, Any] = {"marker": "o" if few else "", "markersize": 3.5, "clip_on": False}
    dashed: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 1.3}
    solid: dict[str, Any] = {"color": colour, "linewidth": 1.8 if few else 1}
    upper.plot(times, reserved, **dashed, **marks)
    axes.plot(times, allocated, **solid, **marks)
    axes.fill_between(times, allocated, color=colour, alpha=0.22, linewidth=0)
    names = (memory_name(name, kind, lang) for name in ("reserved", "allocated"))
    legend(figure, list(zip(names, (dashed, solid), strict=True)))

    end = float(times[-1])
    width = end * (1.25 if run.failure else 1) or 1
    top = max(allocated.max(), 1 if apart else reserved.max(), 1)
    if run.failure:
        top = max(top, _mark_failure(axes, run.failure, end or width / 10, width, lang))
    if (limit := run.settings.memory_limit) and limit / MIB < 8 * top:
        top = max(top, limit / MIB)
        key = "batching.cap_line" if kind == "cuda" else "batching.cap_line_lab"
        axes.axhline(limit / MIB, color=_ALARM, linewidth=1.2)
        _annotate(axes, say(key, lang, limit=format_size(limit)), (width, limit / MIB), (0, -13))
    if apart:
        _scale(upper, width, reserved.max(), ticks=2)
        upper.tick_params(bottom=False, labelbottom=False)
    _scale(axes, width, top, ticks=3 if apart else 5)
    axes.set_xlabel(say("batching.seconds_axis", lang))
    if not end:  # stopped before its first batch
        axes.set_xticks([0])
    return figure


def _scale(axes: Axes, seconds: float, mib: float, *, ticks: int) -> None:
    axes.set(xlim=(0, seconds), ylim=(0, mib * 1.14), ylabel="MiB")
    axes.yaxis.set_label_coords(-0.1, 0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.locator_params(axis="y", nbins=ticks)
    axes.grid(axis="y")


def _mark_failure(axes: Axes, failure: Failure, when: float, width: float, lang: str) -> float:
    """At the height that the batch needed, which is a forecast: it never got there."""
    needed = failure.needed / MIB
    axes.vlines(when, 0, needed, color=_ALARM, linestyle=":", linewidth=1.5)
    axes.plot(when, needed, "X", color=_ALARM, markersize=11, clip_on=False)
    size = format_size(failure.needed)
    label = say("batching.failure_mark", lang, batch=failure.batch + 1, size=size)
    _annotate(axes, label, (when, needed), (10 if when < width / 2 else -10, 3))
    return needed


def _annotate(axes: Axes, text: str, at: tuple[float, float], offset: tuple[int, int]) -> None:
    side = "left" if offset[0] > 0 else "right"
    axes.annotate(text, at, offset, textcoords="offset points", ha=side, size=11, color=_ALARM)
