"""Simulated GPU memory, for a page and for a terminal. Every figure says that it is simulated."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.experiment.records import Run
from seglab.experiment.simulation import Card, Simulation, simulate_rows
from seglab.sizes import format_size
from seglab.views.formatting import text_table
from seglab.views.html import muted, note, stack
from seglab.views.images import chart_row
from seglab.views.runs.labels import settings_name
from seglab.views.runs.memory_charts import memory_chart, pool_chart, simulated_chart
from seglab.wording import say


def simulation_of(run: Run, card: Card | None) -> Simulation | None:
    """A CUDA run is simulated on its own card, and any other on `card` if there is one."""
    if run.memory.kind == "cuda":
        card = Card.of(run.machine.name, run.memory.total)
    return simulate_rows(run.rows, run.settings, card) if card else None


def memory_charts(
    run: Run, card: Card | None, lang: str, *, named: bool = False
) -> dict[str, Figure]:
    """A run's memory charts by file name. On CUDA the measurement leads, and otherwise the card."""
    charts = {"memory": memory_chart(run, lang, named=named)}
    if not (simulation := simulation_of(run, card)):
        return charts
    simulated = {"memory-simulated": simulated_chart(simulation, lang)}
    return charts | simulated if run.memory.kind == "cuda" else simulated | charts


def simulated_pool_chart(simulation: Simulation, lang: str) -> Figure:
    title = say("simulation.pool", lang, card=simulation.card.name)
    return pool_chart(simulation.pools, simulation.settings, title, lang)


def simulation_charts(simulation: Simulation, lang: str) -> list[Figure]:
    return [simulated_chart(simulation, lang), simulated_pool_chart(simulation, lang)]


def simulation_view(simulation: Simulation, lang: str) -> Markup:
    return stack(
        chart_row(simulation_charts(simulation, lang)),
        note(simulation.message.text(lang), None if simulation.fits else "bad"),
        muted(say("simulation.why", lang)),
    )


def simulations_text(simulations: Sequence[Simulation], lang: str) -> str:
    head = [
        say("simulation.on_card", lang, card=simulations[0].card.name),
        *(
            say("batching.peak_of", lang, figure=say(f"batching.{name}_gpu", lang))
            for name in ("reserved", "allocated")
        ),
        "",
    ]
    rows = [
        [
            settings_name(each.settings).text(lang),
            *map(format_size, (each.peak_reserved, each.peak_allocated)),
            "" if each.fits else say("batching.failed_out_of_memory", lang),
        ]
        for each in simulations
    ]
    return text_table(head, rows, numeric=(1, 2))
