"""Estimated speed and simulated memory against batch size."""

from matplotlib.figure import Figure

from seglab.runs.settings import Settings
from seglab.runs.strategies import BASELINE
from seglab.sizes import MIB
from seglab.tuning import SimulatedTuning
from seglab.views.charts import styled
from seglab.views.tuning.axes import (
    COLOURS,
    curves,
    levels,
    memory_axis,
    size_chart,
    speed_axis,
    way_legend,
)
from seglab.wording import say


@styled()
def simulated_tuning_charts(tuning: SimulatedTuning, lang: str) -> dict[str, Figure]:
    return {"tuning-speed": _speed(tuning, lang), "tuning-memory": _memory(tuning, lang)}


def _speed(tuning: SimulatedTuning, lang: str) -> Figure:
    """It leaves out the engine, which has no batch size and would flatten the bend."""
    title = say("tune.estimated_speed", lang, card=tuning.card.name)
    key = say("tune.estimated_speed_key", lang)
    figure, axes = size_chart(title, key, tuning.trials, tuning.chosen, lang)
    fitting = [trial for trial in tuning.trials if not trial.is_ruled_out]
    banded = [trial for trial in fitting if trial.way == tuning.chosen.way]
    sizes, colour = [trial.typical_size for trial in banded], COLOURS[tuning.chosen.way]
    fastest, slowest = (
        [tuning.characters / trial.estimate.range[end] for trial in banded] for end in (0, 1)
    )
    speed_axis(axes, max(fastest), lang)
    axes.fill_between(sizes, slowest, fastest, color=colour, alpha=0.16, linewidth=0)
    points = (
        (trial, tuning.characters / trial.estimate.seconds, tuning.outcome(trial))
        for trial in fitting
    )
    curves(axes, points, linestyle="--")
    way_legend(figure, tuning.trials, lang)
    name = Settings.of(BASELINE, tuning.model).title.text(lang)
    look = {"color": BASELINE.colour, "linestyle": "--"}
    levels(axes, [(tuning.characters / tuning.cut.seconds, name, look)])
    return figure


def _memory(tuning: SimulatedTuning, lang: str) -> Figure:
    title = say("tune.simulated_memory", lang, card=tuning.card.name)
    key = say("tune.simulated_memory_key", lang)
    figure, axes = size_chart(title, key, tuning.trials, tuning.chosen, lang)
    points = [(each, each.peak / MIB, tuning.outcome(each)) for each in tuning.trials]
    curves(axes, points)
    way_legend(figure, tuning.trials, lang)
    room = tuning.card.limit(tuning.memory_limit)
    limit_key = "tune.limit" if room == tuning.memory_limit else "tune.whole_gpu"
    memory_axis(axes, max(peak for _, peak, _ in points), "cuda", room, lang, limit_key)
    return figure
