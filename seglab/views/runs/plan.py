"""What a strategy will do to the data, shown before the model runs."""

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.experiment.settings import Settings
from seglab.experiment.simulation import Simulation
from seglab.sizes import format_size
from seglab.text.batches import Padding
from seglab.views.charts import HALF_WIDTH, padding_map
from seglab.views.html import join, muted, signed, tag
from seglab.views.images import inline_either
from seglab.views.runs.labels import memory_place
from seglab.wording import say

# Of the limit, allocated. Reserved says less, since a full cache is emptied and the run goes on.
_TIGHT = 0.75


def plan_chart(padding: Padding, settings: Settings, lang: str, width: int = 940) -> Figure:
    if settings.definition.uses_engine:
        title = say("batching.map_fast", lang)
    else:
        title = say("batching.map_title", lang, batches=len(padding.starts), share=padding.share)
    colour, unit = settings.definition.colour, say("batching.characters", lang)
    return padding_map(padding, lang, title=title, unit=unit, colour=colour, width=width, height=88)


def plan_view(padding: Padding, settings: Settings, lang: str) -> Markup:
    return inline_either(
        plan_chart(padding, settings, lang), plan_chart(padding, settings, lang, HALF_WIDTH)
    )


def forecast_line(simulation: Simulation, kind: str, lang: str, *, copies: int = 1) -> Markup:
    """Whether the settings fit the simulated card and, off CUDA, what they need on this device."""
    settings, card = simulation.settings, simulation.card
    key = "simulation.reserves" if simulation.fits else "simulation.would_reserve"
    size = format_size(simulation.needed or simulation.peak_reserved)
    parts = [
        tag("b", say("batching.repeated", lang, copies=copies)) if copies > 1 else None,
        join([say(key, lang, card=card.name), tag("b", size)], " "),
        _verdict(simulation, kind, lang),
    ]
    if kind != "cuda" and (forecast := settings.definition.forecast):
        peak, limit = int(forecast(simulation.padding).max(initial=0)), settings.memory_limit
        words = say("batching.forecast", lang, place=memory_place(kind))
        parts.append(join([words, tag("b", format_size(peak))], " "))
        parts.append(_against_cap(peak <= limit, limit, lang) if limit else None)
    return muted(*parts)


def _verdict(simulation: Simulation, kind: str, lang: str) -> Markup:
    if kind == "cuda" and simulation.limit < simulation.card.usable:
        return _against_cap(simulation.fits, simulation.limit, lang)
    if not simulation.fits:
        batch = simulation.batches[-1].position + 1 if simulation.batches else 1
        return signed(say("simulation.card_overflows", lang, batch=batch), "bad")
    if simulation.peak_allocated > _TIGHT * simulation.limit:
        return signed(say("simulation.card_tight", lang), "warn")
    return signed(say("simulation.card_fits", lang), "good")


def _against_cap(is_under: bool, limit: int, lang: str) -> Markup:
    key, tone = ("under_cap", "good") if is_under else ("over_cap", "bad")
    return signed(say(f"batching.{key}", lang, limit=format_size(limit)), tone)
