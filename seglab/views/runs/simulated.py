"""A simulation with no run: its memory by batch, and its pool."""

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.memory_usage.allocator import Pools
from seglab.memory_usage.trace import MemoryTrace
from seglab.runs.settings import Settings
from seglab.views.html import muted, note, stack
from seglab.views.images import chart_row
from seglab.views.runs.memory_charts import memory_chart, pool_chart
from seglab.wording import say


def simulation_charts(
    memory: MemoryTrace, pools: Pools, settings: Settings, lang: str
) -> list[Figure]:
    return [memory_chart(memory, settings, lang), pool_chart(pools, memory, settings, lang)]


def simulation_view(memory: MemoryTrace, pools: Pools, settings: Settings, lang: str) -> Markup:
    return stack(
        chart_row(simulation_charts(memory, pools, settings, lang)),
        note(memory.message.text(lang), None if memory.fits else "warn"),
        muted(say("simulation.why", lang)),
    )
