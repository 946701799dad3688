"""What a strategy will do to the data, shown before the model runs."""

from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.runs.settings import Settings
from seglab.simulation.estimate import Estimate
from seglab.simulation.memory_trace import MemoryTrace
from seglab.sizes import format_size
from seglab.text.batches import Padding
from seglab.text.rows import Rows
from seglab.views.charts import HALF_WIDTH, HEIGHT, MOST_COLUMNS, fitted, padding_map
from seglab.views.html import join, muted, signed, tag
from seglab.views.images import inline_either
from seglab.views.runs.labels import memory_name, need_text, settings_name
from seglab.wording import say

# Of the limit, allocated. Reserved says less, since a full cache is emptied and the run goes on.
_TIGHT = 0.75


def plan_chart(rows: Rows, settings: Settings, lang: str, width: int = 940) -> Figure:
    """A low map, for under the controls."""
    return _map(settings.padding(rows), rows.unit, settings, lang, width=width, height=88)


def padding_chart(padding: Padding, unit: str, settings: Settings, lang: str) -> Figure:
    """The map as a chart of its own, with a heading that names the strategy."""
    heading = say(
        "batching.padding_chart", lang, name=fitted(settings_name(settings).text(lang), 300)
    )
    return _map(padding, unit, settings, lang, width=HALF_WIDTH, height=HEIGHT, heading=heading)


def _map(padding: Padding, unit: str, settings: Settings, lang: str, **layout: Any) -> Figure:
    if settings.model.chooses_batches:
        title = say("batching.map_fast", lang)
    else:
        title = say("batching.map_title", lang, batches=len(padding.starts), share=padding.share)
    count, colour = len(padding.lengths), settings.strategy.colour
    key = "panel.map_axis" if count <= MOST_COLUMNS else "panel.map_axis_averaged"
    across = say(settings.model.wording(key), lang, count=count)
    up = say(f"batching.length_axis_{unit}", lang)
    return padding_map(padding, lang, title=title, unit=up, axis=across, colour=colour, **layout)


def plan_view(rows: Rows, settings: Settings, lang: str) -> Markup:
    return inline_either(*(plan_chart(rows, settings, lang, each) for each in (940, HALF_WIDTH)))


def forecast_line(
    shown: MemoryTrace,
    real: MemoryTrace,
    lang: str,
    *,
    estimate: Estimate | None = None,
    copies: int = 1,
) -> Markup:
    """Whether the settings fit, and any `estimate` of their time.

    The `real` device is always named if it has a cap or would fail.
    """
    parts = []
    if copies > 1:
        parts.append(tag("b", say("batching.repeated", lang, copies=copies)))
    parts.append(_forecast(shown, "bad" if shown is real else "warn", lang))
    if estimate:
        parts.append(_time(estimate, lang))
    lines = [muted(*parts)]
    if shown is not real and (real.cap or not real.fits):
        lines.append(muted(_forecast(real, "bad", lang)))
    return join(lines)


def _time(estimate: Estimate, lang: str) -> Markup:
    parts = [
        tag("b", estimate.about.text(lang)),
        say("clock.bracketed", lang, range=estimate.between),
    ]
    if estimate.speed_of:
        parts.append(say("clock.at_speed_of", lang, card=estimate.speed_of))
    if not estimate.counts_host_work:
        parts.append(say("clock.without_host", lang))
    return join(parts)


def _forecast(memory: MemoryTrace, failing_tone: str, lang: str) -> Markup:
    figure = memory_name(memory.device.capped_figure, lang, memory)
    size, limit = need_text(memory, lang), format_size(memory.cap or 0)
    if memory.fails_by_margin:
        verdict = signed(say("model.in_doubt", lang), "warn")
    elif memory.failure:
        key = "over_cap" if memory.failure.room == memory.cap else "would_not_fit"
        verdict = signed(say(f"simulation.{key}", lang), failing_tone)
    elif memory.device.has_pool and memory.peak_allocated > _TIGHT * memory.limit:
        key = "tight_cap" if memory.cap else "card_tight"
        verdict = signed(say(f"simulation.{key}", lang, limit=limit), "warn")
    else:
        key = "within_cap" if memory.cap else "card_fits"
        verdict = signed(say(f"simulation.{key}", lang, limit=limit), "good")
    if memory.peaks and memory.fits:
        name = say("batching.peak_of", lang, figure=figure)
        size = join([name, tag("b", format_size(memory.demand))], " ")
    return join([say("simulation.lead", lang, origin=memory.origin), size, verdict], " ")
