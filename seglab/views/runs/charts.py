"""Runs side by side, and one run's time by stage."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seglab.runs.records import Run
from seglab.runs.stages import STAGES, StageTimes
from seglab.runs.strategies import FAST
from seglab.simulation.memory_trace import FIGURES, NOTHING
from seglab.sizes import MIB
from seglab.views import charts
from seglab.views.charts import (
    GREY,
    HALF_WIDTH,
    INK,
    fitted,
    legend,
    new_chart,
    styled,
    swatch,
    text_width,
)
from seglab.views.formatting import seconds
from seglab.views.runs.labels import (
    batching_name,
    memory_name,
    model_label,
    origins,
    peak_text,
    settings_name,
    time_name,
)
from seglab.wording import say

_FEWEST_SLOTS = 3  # so that a single run is a bar and not a wall
_WIDEST_LABEL = 250  # pixels
_BAR = 0.62
_RESERVED_ALPHA = 0.3


@styled()
def comparison_chart(runs: Mapping[int, Run], lang: str, shown: int | None = None) -> Figure:
    """A bar of time and a bar of memory for each run. The keys are the runs' numbers."""
    labels = _labels(runs, lang)
    left = round(max(map(text_width, labels))) + 10
    middle = (left + HALF_WIDTH) // 2 - 8
    figure, time_axes = new_chart(
        say("batching.comparison_chart", lang),
        height=max(charts.HEIGHT, 72 + 19 * len(runs)),
        left=left,
        right=HALF_WIDTH - middle,
    )
    memory_axes = charts.add_axes(figure, middle + 14, HALF_WIDTH - 6, top=32, bottom=40)
    largest = 1.0
    for slot, run in enumerate(runs.values()):
        _draw_time(run, slot, time_axes, lang)
        largest = max(largest, _draw_memory(run, slot, memory_axes, lang))

    listed, traces = list(runs.values()), [run.shown_memory for run in runs.values()]
    names = [memory_name(name, lang, *traces) for name in FIGURES]
    origin, *others = origins(listed, lang)
    across = (
        say("simulation.time_axis", lang, time=time_name(listed, lang)),
        say("simulation.mixed_axis" if others else "simulation.peak_axis", lang, origin=origin),
    )
    longest = max((max(run.times) for run in runs.values() if not run.failure), default=1)
    room = max(1.45, 1 / (1 - 58 / (middle - left)))  # for the figure at the end of a bar
    time_axes.set(xlim=(0, longest * room), xlabel=across[0])
    memory_axes.set(xlim=(0, largest * room), xlabel=across[1])
    spare = max(0, _FEWEST_SLOTS - len(runs)) / 2
    for axes in (time_axes, memory_axes):
        axes.set(ylim=(len(runs) - 0.4 + spare, -0.6 - spare), yticks=[])
        axes.locator_params(axis="x", nbins=3)
    time_axes.set_yticks(range(len(runs)), labels)
    for number, label in zip(runs, time_axes.get_yticklabels(), strict=True):
        label.set_fontweight("bold" if number == shown else "normal")
    legend(figure, list(zip(names, (swatch(GREY, _RESERVED_ALPHA), swatch(GREY)), strict=True)))
    return figure


def _labels(runs: Mapping[int, Run], lang: str) -> list[str]:
    """Each bar's label, with whatever would make the bars unfair to compare."""
    mixed_texts = len({run.rows.sentences for run in runs.values()}) > 1
    mixed_origins = len(origins(list(runs.values()), lang)) > 1
    mixed_ages = len({run.recorded for run in runs.values()}) > 1
    labels = []
    for number, run in runs.items():
        asides = []
        if model := model_label(run.settings, 14):
            asides.append(model.text(lang))
        elif mixed_texts:
            asides.append(say("batching.size", lang, characters=run.rows.characters))
        # What comes first is cut short to make room, since two bars must not read the same.
        room = min(200, round(_WIDEST_LABEL - text_width(" · ".join([f"{number}. ", *asides]))))
        parts = [f"{number}. {fitted(batching_name(run.settings).text(lang), room)}", *asides]
        if mixed_origins:
            parts.append(run.shown_memory.origin.text(lang))
        if run.recorded and mixed_ages:
            parts.append(say("batching.recorded_short", lang))
        labels.append(fitted(" · ".join(parts), _WIDEST_LABEL))
    return labels


def _draw_time(run: Run, slot: int, axes: Axes, lang: str) -> None:
    if run.failure:
        _label_bar(axes, 0, slot, "✕ " + run.failure.outcome.text(lang))
        return
    axes.barh(slot, run.seconds, _BAR, color=run.settings.strategy.colour)
    if len(run.times) > 1:
        axes.hlines(slot, min(run.times), max(run.times), color=INK, linewidth=1.3)
    _label_bar(axes, max(run.times), slot, seconds(run.seconds, lang))


def _draw_memory(run: Run, slot: int, axes: Axes, lang: str) -> float:
    """Draws a run's reserved and allocated peaks, and returns the bar's length."""
    reserved, allocated = (size / MIB for size in run.shown_memory.peaks or NOTHING)
    colour, end = run.settings.strategy.colour, max(reserved, allocated)
    axes.barh(slot, reserved, _BAR, color=colour, alpha=_RESERVED_ALPHA)
    axes.barh(slot, allocated, _BAR, color=colour)
    _label_bar(axes, end, slot, peak_text(run.shown_memory, lang, "reserved"))
    return end


def _label_bar(axes: Axes, end: float, slot: int, text: str) -> None:
    axes.annotate(text, (end, slot), (4, 0), textcoords="offset points", va="center")


@styled()
def stages_chart(times: StageTimes, lang: str, width: int = charts.FULL_WIDTH) -> Figure:
    title = say("batching.stages_chart", lang, rows=times.rows, characters=times.characters)
    figure, axes = new_chart(title, width=width, height=266, left=124, top=48)
    sides = (
        (
            f"monpa: {settings_name(times.settings).text(lang)}",
            times.settings.strategy,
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
        axes.bar_label(bars, labels, padding=5)
        marks.append((f"{name} · {seconds(total, lang)}", swatch(colour)))
    axes.set_yticks(range(len(STAGES)), [say(f"stages.{stage}", lang) for stage in STAGES])
    longest = max(*times.monpa.values(), *times.fast.values())
    axes.set(ylim=(len(STAGES) - 0.5, -0.5), xlim=(0, longest * (width - 138) / (width - 280)))
    axes.set_xlabel(say("batching.seconds_axis", lang))
    legend(figure, marks, top=32)
    return figure
