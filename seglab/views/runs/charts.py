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
    fitted,
    legend,
    new_chart,
    styled,
    swatch,
    text_width,
)
from seglab.views.formatting import seconds
from seglab.views.runs.labels import (
    memory_name,
    model_label,
    origins,
    peak_text,
    settings_name,
    strategy_label,
    time_name,
)
from seglab.views.runs.time_charts import (
    BAR,
    TimeBar,
    draw_times,
    label_bar,
    label_margin,
    slot_height,
)
from seglab.wording import say

_WIDEST_LABEL = 250  # pixels
_RESERVED_ALPHA = 0.3


@styled()
def comparison_chart(runs: Mapping[int, Run], lang: str, shown: int | None = None) -> Figure:
    """A bar of time and a bar of memory for each run. The keys are the runs' numbers."""
    bars = time_bars(runs, lang, shown)
    left = label_margin(bars)
    middle = round(left + (HALF_WIDTH - left) * (0.56 if any(e.estimate for e in bars) else 0.48))
    figure, time_axes = new_chart(
        say("batching.comparison_chart", lang),
        height=max(charts.HEIGHT, 72 + slot_height(bars, 19) * len(runs)),
        left=left,
        right=HALF_WIDTH - middle,
    )
    memory_axes = charts.add_axes(figure, middle + 14, HALF_WIDTH - 6, top=32, bottom=40)
    draw_times(time_axes, bars, lang)
    largest = 1.0
    for slot, run in enumerate(runs.values()):
        largest = max(largest, _draw_memory(run, slot, memory_axes, lang))

    listed, traces = list(runs.values()), [run.shown_memory for run in runs.values()]
    names = [memory_name(name, lang, *traces) for name in FIGURES]
    origin, *others = origins(listed, lang)
    across = say("simulation.mixed_axis" if others else "simulation.peak_axis", lang, origin=origin)
    room = max(1.45, 1 / (1 - 58 / (HALF_WIDTH - 20 - middle)))  # for each bar's figure
    memory_axes.set(xlim=(0, largest * room), xlabel=across, ylim=time_axes.get_ylim(), yticks=[])
    memory_axes.locator_params(axis="x", nbins=3)
    legend(figure, list(zip(names, (swatch(GREY, _RESERVED_ALPHA), swatch(GREY)), strict=True)))
    return figure


def time_bars(runs: Mapping[int, Run], lang: str, shown: int | None = None) -> list[TimeBar]:
    """Each run's time on the device in view."""
    bars = []
    for (number, run), label in zip(runs.items(), _labels(runs, lang), strict=True):
        bar = TimeBar(label, run.settings.strategy.colour, time_name(run, lang), number == shown)
        if run.simulated:
            bar = bar._replace(estimate=run.estimate, outcome=peak_text(run.simulated, lang))
        elif run.failure:
            bar = bar._replace(outcome="✕ " + run.failure.outcome.text(lang))
        else:
            bar = bar._replace(times=run.times)
        bars.append(bar)
    return bars


def _labels(runs: Mapping[int, Run], lang: str) -> list[str]:
    """Each bar's label, with whatever would make the bars unfair to compare."""
    mixed_texts = len({run.rows.sentences for run in runs.values()}) > 1
    mixed_origins = len(origins(list(runs.values()), lang)) > 1
    mixed_ages = len({run.recorded for run in runs.values()}) > 1
    labels = []
    for number, run in runs.items():
        asides = []
        # Without the mark, a wrong run's short bar would pass for the best.
        lead = f"✕ {number}. " if run.has_wrong_outputs else f"{number}. "
        if model := model_label(run.settings, 14):
            asides.append(model.text(lang))
        elif mixed_texts:
            asides.append(say("batching.size", lang, characters=run.rows.characters))
        if run.failure and run.simulated:  # whose bars do not show it
            asides.append(f"✕ {run.memory.device.place}")
        # What comes first is cut short to make room, since two bars must not read the same.
        room = min(200, round(_WIDEST_LABEL - text_width(" · ".join([lead, *asides]))))
        parts = [lead + fitted(strategy_label(run.settings).text(lang), room), *asides]
        if mixed_origins:
            parts.append(run.shown_memory.origin.text(lang))
        if run.recorded and mixed_ages:
            parts.append(say("batching.recorded_short", lang))
        label, change = fitted(" · ".join(parts), _WIDEST_LABEL), run.model.key.change
        labels.append(f"{label}\n{change.text(lang)}" if change else label)
    return labels


def _draw_memory(run: Run, slot: int, axes: Axes, lang: str) -> float:
    """Draws a run's reserved and allocated peaks, and returns the bar's length."""
    reserved, allocated = (size / MIB for size in run.shown_memory.peaks or NOTHING)
    colour, end = run.settings.strategy.colour, max(reserved, allocated)
    axes.barh(slot, reserved, BAR, color=colour, alpha=_RESERVED_ALPHA)
    axes.barh(slot, allocated, BAR, color=colour)
    label_bar(axes, end, slot, peak_text(run.shown_memory, lang, "reserved"))
    return end


@styled()
def stages_chart(times: StageTimes, lang: str, width: int = charts.FULL_WIDTH) -> Figure:
    title = say("batching.stages_chart", lang, rows=times.rows, characters=times.characters)
    figure, axes = new_chart(title, width=width, height=266, left=124, top=48)
    batching, fast = settings_name(times.settings).text(lang), say("run.fast", lang)
    sides = (
        ("monpa", f"monpa: {batching}", times.settings.strategy, times.monpa),
        (fast, fast, FAST, times.fast),
    )
    marks = []
    for shift, (side, name, strategy, by_stage) in zip((-0.2, 0.2), sides, strict=True):
        values, colour = [by_stage[stage] for stage in STAGES], strategy.colour
        total = sum(values) or 1
        bars = axes.barh([at + shift for at in range(len(STAGES))], values, 0.37, color=colour)
        labels = [f"{side} {seconds(value, lang)} · {value / total:.0%}" for value in values]
        axes.bar_label(bars, labels, padding=5)
        marks.append((f"{name} · {seconds(total, lang)}", swatch(colour)))
    axes.set_yticks(range(len(STAGES)), [say(f"stages.{stage}", lang) for stage in STAGES])
    longest = max(*times.monpa.values(), *times.fast.values())
    axes.set(ylim=(len(STAGES) - 0.5, -0.5), xlim=(0, longest * (width - 138) / (width - 280)))
    axes.set_xlabel(say("batching.seconds_axis", lang))
    legend(figure, marks, top=32)
    return figure
