"""Time and peak memory, run by run."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seglab.experiment.records import Run
from seglab.sizes import MIB
from seglab.views.charts import (
    GREY,
    HALF_WIDTH,
    INK,
    STRATEGY_COLOURS,
    add_axes,
    legend,
    new_chart,
    styled,
    swatch,
    text_width,
)
from seglab.views.runs.labels import memory_name, memory_place, settings_name
from seglab.wording import say

_FEWEST_SLOTS = 3  # so that a single run is a bar and not a wall
_BAR = 0.62
_RESERVED_ALPHA = 0.3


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
    """Whatever would make the bars unfair to compare is named beside them."""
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
    colour = STRATEGY_COLOURS[run.strategy]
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
