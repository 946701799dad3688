"""What a strategy will do to the data, shown before the model runs."""

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.experiment.forecast import WEIGHTS, fit_on_card
from seglab.experiment.settings import Settings
from seglab.sizes import format_size
from seglab.text.batches import Padding
from seglab.views.charts import HALF_WIDTH, padding_map
from seglab.views.html import join, muted, signed, tag
from seglab.views.images import inline_either
from seglab.wording import say

_FIT_TONES = {"fits": "good", "tight": "warn", "overflows": "bad"}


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


def forecast_peak(padding: Padding, settings: Settings, kind: str) -> int | None:
    """The allocated peak, which on a GPU includes the weights. None for the engine."""
    if not (forecast := settings.definition.forecast):
        return None
    return int(forecast(padding).max(initial=0)) + (0 if kind == "cpu" else WEIGHTS)


def forecast_line(
    padding: Padding, settings: Settings, kind: str, card: str, lang: str, *, copies: int = 1
) -> Markup:
    repeated = tag("b", say("batching.repeated", lang, copies=copies)) if copies > 1 else None
    peak, limit = forecast_peak(padding, settings, kind), settings.memory_limit
    if peak is None:
        return muted(repeated, say("batching.forecast_fast", lang))
    fit = fit_on_card(forecast_peak(padding, settings, "cpu") or 0, card)
    parts = [
        join([say("batching.forecast", lang), tag("b", format_size(peak))], " "),
        signed(say(f"batching.card_{fit}", lang, card=card), _FIT_TONES[fit]),
    ]
    if limit:
        key, tone = ("over_cap", "bad") if peak > limit else ("under_cap", "good")
        parts.append(signed(say(f"batching.{key}", lang, limit=format_size(limit)), tone))
    return muted(repeated, *parts)
