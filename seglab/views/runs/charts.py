"""Charts of runs: memory over time, runs side by side, and time by stage."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from seglab.experiment.records import Failure, MemoryTrace, Run
from seglab.experiment.stages import STAGES, StageTimes
from seglab.experiment.strategies import FAST
from seglab.sizes import MIB, format_size
from seglab.views.charts import (
    FULL_WIDTH,
    GREY,
    HALF_WIDTH,
    INK,
    add_axes,
    legend,
    new_chart,
    styled,
    swatch,
    text_width,
)
from seglab.views.formatting import seconds
from seglab.views.runs.labels import memory_name, memory_place, settings_name
from seglab.wording import say

_MOST_PEAKS = 150  # past this, batches are drawn in groups, each at its highest
_MOST_MARKED = 40
_ALARM = "#e5484d"

_FEWEST_SLOTS = 3  # so that a single run is a bar and not a wall
_BAR = 0.62
_RESERVED_ALPHA = 0.3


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
    kind, colour = run.memory.kind, run.settings.definition.colour
    key = "batching.memory_chart_of" if named else "batching.memory_chart"
    title = say(key, lang, place=memory_place(kind), name=run.settings.title)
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
    """Marks a failed batch at the height that it was forecast to need, and returns that."""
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


@styled()
def comparison_chart(runs: Mapping[int, Run], lang: str, shown: int | None = None) -> Figure:
    """`runs` is by run number."""
    labels = _labels(runs, lang)
    left = round(max(map(text_width, labels))) + 10
    middle = (left + HALF_WIDTH) // 2 - 14
    figure, time_axes = new_chart(
        say("batching.comparison_chart", lang),
        height=max(220, 72 + 20 * len(runs)),
        left=left,
        right=HALF_WIDTH - middle,
    )
    memory_axes = add_axes(figure, middle + 14, HALF_WIDTH - 6, top=32, bottom=40)
    for slot, run in enumerate(runs.values()):
        _draw_run(run, slot, time_axes, memory_axes, lang)

    finished = [run for run in runs.values() if not run.failure]
    longest = max((max(run.times) for run in finished), default=1)
    largest = max((_widest_memory(run) for run in runs.values()), default=MIB) / MIB
    time_axes.set(xlim=(0, longest * 1.32), xlabel=say("batching.seconds_axis", lang))
    kinds = {run.memory.kind for run in runs.values()}
    place = " / ".join(sorted(set(map(memory_place, kinds))))
    memory_axes.set(xlim=(0, largest * 1.7), xlabel=say("batching.peak_axis", lang, place=place))
    spare = max(0, _FEWEST_SLOTS - len(runs)) / 2
    for axes in (time_axes, memory_axes):
        axes.set(ylim=(len(runs) - 0.4 + spare, -0.6 - spare), yticks=[])
        axes.locator_params(axis="x", nbins=3)
    time_axes.set_yticks(range(len(runs)), labels)
    for number, label in zip(runs, time_axes.get_yticklabels(), strict=True):
        label.set_fontweight("bold" if number == shown else "normal")

    kind = "cpu" if kinds == {"cpu"} else "cuda"
    marks = ("allocated", swatch(GREY)), ("reserved", swatch(GREY, _RESERVED_ALPHA))
    legend(figure, [(memory_name(name, kind, lang), mark) for name, mark in marks])
    return figure


def _labels(runs: Mapping[int, Run], lang: str) -> list[str]:
    """Each bar's label, with whatever would make the bars unfair to compare."""
    mixed_texts = len({run.rows.sentences for run in runs.values()}) > 1
    mixed_devices = len({run.memory.kind for run in runs.values()}) > 1
    labels = []
    for number, run in runs.items():
        parts = [f"{number}. {settings_name(run.settings).text(lang)}"]
        parts += [say("batching.size", lang, characters=run.rows.characters)] * mixed_texts
        parts += [memory_place(run.memory.kind)] * mixed_devices
        parts += [say("batching.recorded_short", lang)] * run.recorded
        labels.append(" · ".join(parts))
    return labels


def _draw_run(run: Run, slot: int, time_axes: Axes, memory_axes: Axes, lang: str) -> None:
    colour = run.settings.definition.colour
    if run.failure:
        _label_bar(time_axes, 0, slot, "✕ " + say(f"batching.failed_{run.failure.kind}", lang))
    else:
        time_axes.barh(slot, run.seconds, _BAR, color=colour)
        if len(run.times) > 1:
            time_axes.hlines(slot, min(run.times), max(run.times), color=INK, linewidth=1.3)
        digits = 2 if run.seconds < 10 else 1
        _label_bar(time_axes, max(run.times), slot, f"{run.seconds:,.{digits}f}")
    if run.memory.batches:
        reserved, allocated = run.memory.peak_reserved / MIB, run.memory.peak_allocated / MIB
        memory_axes.barh(slot, reserved, _BAR, color=colour, alpha=_RESERVED_ALPHA)
        memory_axes.barh(slot, allocated, _BAR, color=colour)
        end = _widest_memory(run) / MIB
        _label_bar(memory_axes, end, slot, f"{allocated:,.0f} / {reserved:,.0f}")


def _widest_memory(run: Run) -> int:
    return max(run.memory.peak_reserved, run.memory.peak_allocated, MIB)


def _label_bar(axes: Axes, end: float, slot: int, text: str) -> None:
    axes.annotate(text, (end, slot), (4, 0), textcoords="offset points", va="center", size=11)


@styled()
def stages_chart(times: StageTimes, lang: str, width: int = FULL_WIDTH) -> Figure:
    title = say("batching.stages_chart", lang, rows=times.rows, characters=times.characters)
    figure, axes = new_chart(title, width=width, height=266, left=124, top=48)
    sides = (
        (
            f"monpa: {settings_name(times.settings).text(lang)}",
            times.settings.definition,
            times.monpa,
        ),
        (say("run.fast", lang), FAST, times.fast),
    )
    marks = []
    for shift, (name, strategy, by_stage) in zip((-0.2, 0.2), sides, strict=True):
        values, colour = [by_stage[stage] for stage in STAGES], strategy.colour
        total = sum(values) or 1
        bars = axes.barh([at + shift for at in range(len(STAGES))], values, 0.37, color=colour)
        side = name.partition(":")[0]
        labels = [f"{side} {seconds(value, lang)} · {value / total:.0%}" for value in values]
        axes.bar_label(bars, labels, padding=5, size=11)
        marks.append((f"{name} · {seconds(total, lang)}", swatch(colour)))
    axes.set_yticks(range(len(STAGES)), [say(f"stages.{stage}", lang) for stage in STAGES])
    longest = max(*times.monpa.values(), *times.fast.values())
    axes.set(ylim=(len(STAGES) - 0.5, -0.5), xlim=(0, longest * (width - 138) / (width - 280)))
    axes.set_xlabel(say("batching.seconds_axis", lang))
    legend(figure, marks, top=32)
    return figure
