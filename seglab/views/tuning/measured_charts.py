"""Speed and memory against batch size, for a sweep that may still be running."""

from matplotlib.figure import Figure

from seglab.sizes import MIB
from seglab.tuning import Sweep, Trial, Tuning
from seglab.views.charts import GREY, styled
from seglab.views.tuning.axes import (
    COLOURS,
    curves,
    levels,
    memory_axis,
    size_chart,
    speed_axis,
    way_legend,
)
from seglab.wording import Message, say


def tuning_charts(tuning: Tuning, lang: str) -> dict[str, Figure]:
    return sweep_charts(tuning.sweep, None if tuning.changes_results else tuning.chosen, lang)


@styled()
def sweep_charts(sweep: Sweep, chosen: Trial | None, lang: str) -> dict[str, Figure]:
    """Speed and memory apart, so that a narrow page can stack them."""
    return {
        "tuning-speed": _speed(sweep, chosen, lang),
        "tuning-memory": _memory(sweep, chosen, lang),
    }


def how_known(sweep: Sweep) -> Message:
    """Where the sizes' peaks come from."""
    return Message(f"tune.by_{sweep.peaks_are}")


def _speed(sweep: Sweep, chosen: Trial | None, lang: str) -> Figure:
    title, key = say("tune.speed", lang), say("tune.speed_key", lang)
    figure, axes = size_chart(title, key, sweep.trials, chosen, lang)
    timed = [trial for trial in sweep.trials if trial.speeds]
    references = [trial for trial in sweep.references if trial.speeds]
    highs = [max(trial.speeds) for trial in timed] + [trial.speed for trial in references]
    speed_axis(axes, max(highs, default=1000), lang)
    sizes, colours = [trial.typical_size for trial in timed], [COLOURS[e.way] for e in timed]
    slowest, fastest = ([pick(trial.speeds) for trial in timed] for pick in (min, max))
    axes.vlines(sizes, slowest, fastest, colors=colours, linewidth=5, alpha=0.3)
    curves(axes, ((trial, trial.speed, sweep.outcome(trial)) for trial in timed))
    lines = []
    for trial in references:
        look = {"color": trial.settings.strategy.colour, "linestyle": "--"}
        lines.append((trial.speed, trial.settings.title.text(lang), look))
    levels(axes, lines)
    way_legend(figure, sweep.trials, lang)
    return figure


def _memory(sweep: Sweep, chosen: Trial | None, lang: str) -> Figure:
    title, key = say("tune.memory", lang), say("tune.memory_key", lang, how=how_known(sweep))
    figure, axes = size_chart(title, key, sweep.trials, chosen, lang)
    points = [
        (trial, trial.peak / MIB, sweep.outcome(trial)) for trial in sweep.trials if trial.peak
    ]
    worst = {each.batch_size: each.forecast or 0 for each in sweep.trials if each.way != "budget"}
    sizes = sorted(worst)
    forecasts = [worst[size] / MIB for size in sizes]
    top = max([*(peak for _, peak, _ in points), *forecasts], default=0) or 10
    axes.plot(sizes, forecasts, color=GREY, linestyle=":", linewidth=1.5)
    curves(axes, points)
    memory_axis(axes, top, sweep.kind, sweep.memory_limit, lang)
    way_legend(figure, sweep.trials, lang)
    return figure
