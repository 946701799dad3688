"""One chart of a report at a time, each with its own title and all of one size."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from seglab.errors import SeglabError, one_of
from seglab.runs.records import Run
from seglab.runs.simulating import Simulation, simulate_uncapped
from seglab.simulation.cards import Card
from seglab.views import CHARTS
from seglab.views.runs.charts import time_bars
from seglab.views.runs.labels import peak_text, settings_name
from seglab.views.runs.memory_charts import memory_chart, pool_chart
from seglab.views.runs.plan import padding_chart
from seglab.views.runs.time_charts import TimeBar, time_chart, timeline_chart
from seglab.wording import say


def chart_of_runs(
    runs: Sequence[Run], shown: int, card: Card | None, chart: str, lang: str
) -> Figure:
    """The time of all the runs, or another chart of the one with the number `shown`."""
    run = runs[shown - 1]
    match one_of("chart", chart, CHARTS):
        case "time":
            return time_chart(time_bars(dict(enumerate(runs, 1)), lang, shown), lang)
        case "memory":
            return memory_chart(run.shown_memory, run.settings, lang)
        case "padding":
            unit = run.rows.unit
            return padding_chart(run.settings.padding(run.rows), unit, run.settings, lang)
    if not (card and run.simulated):
        raise SeglabError("report.needs_simulation", chart=chart, number=shown)
    return chart_of_simulations([simulate_uncapped(run.rows, run.settings, card)], 1, chart, lang)


def chart_of_simulations(
    simulations: Sequence[Simulation], shown: int, chart: str, lang: str
) -> Figure:
    found = simulations[shown - 1]
    settings = found.settings
    match one_of("chart", chart, CHARTS):
        case "time":
            return time_chart(_time_bars(simulations, shown, lang), lang)
        case "memory":
            return memory_chart(found.memory, settings, lang)
        case "padding":
            return padding_chart(found.lengths, found.unit, settings, lang)
        case "pool":
            return pool_chart(found.pools, found.memory, settings, lang)
    if not found.estimate:
        raise SeglabError("report.no_timeline", why=found.memory.message)
    return timeline_chart(found.timeline, found.estimate, settings, lang)


def _time_bars(simulations: Sequence[Simulation], shown: int, lang: str) -> list[TimeBar]:
    """A bar of each one's time. It names its GPU if they have several."""
    cards = dict.fromkeys(each.card.name for each in simulations)
    time_name = say("clock.time_on", lang, card=" / ".join(cards))
    bars = []
    for number, each in enumerate(simulations, 1):
        names = [settings_name(each.settings).text(lang)]
        if len(cards) > 1:
            names.append(each.card.name)
        bar = TimeBar(" · ".join(names), each.settings.strategy.colour, time_name, number == shown)
        bars.append(bar._replace(estimate=each.estimate, outcome=peak_text(each.memory, lang)))
    return bars
