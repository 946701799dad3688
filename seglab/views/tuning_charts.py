"""Speed and memory against batch size, for a sweep that may still be running."""

from matplotlib.figure import Figure

from seglab.runs.strategies import CHUNKED
from seglab.sizes import MIB
from seglab.tuning import Sweep, Trial
from seglab.views.charts import GREY, styled
from seglab.views.tuning_axes import curve, levels, memory_axis, size_chart, speed_axis
from seglab.wording import Message, say


@styled()
def tuning_charts(sweep: Sweep, chosen: Trial | None, lang: str) -> dict[str, Figure]:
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
    sizes = [trial.batch_size for trial in timed]
    slowest, fastest = ([pick(trial.speeds) for trial in timed] for pick in (min, max))
    axes.vlines(sizes, slowest, fastest, color=CHUNKED.colour, linewidth=7, alpha=0.35)
    curve(axes, ((trial.batch_size, trial.speed, sweep.outcome(trial)) for trial in timed))
    lines = []
    for trial in references:
        look = {"color": trial.settings.strategy.colour, "linestyle": "--"}
        lines.append((trial.speed, trial.settings.title.text(lang), look))
    levels(axes, lines)
    return figure


def _memory(sweep: Sweep, chosen: Trial | None, lang: str) -> Figure:
    title, key = say("tune.memory", lang), say("tune.memory_key", lang, how=how_known(sweep))
    figure, axes = size_chart(title, key, sweep.trials, chosen, lang)
    points = [
        (trial.batch_size, trial.peak / MIB, sweep.outcome(trial))
        for trial in sweep.trials
        if trial.peak
    ]
    forecasts = [(trial.forecast or 0) / MIB for trial in sweep.trials]
    top = max([*(peak for _, peak, _ in points), *forecasts], default=0) or 10
    sizes = [trial.batch_size for trial in sweep.trials]
    axes.plot(sizes, forecasts, color=GREY, linestyle=":", linewidth=1.5)
    curve(axes, points)
    memory_axis(axes, top, sweep.kind, sweep.memory_limit, lang)
    return figure
