"""What a strategy will do to the data, shown before the model runs."""

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.experiment.forecast import WEIGHTS, fit_on_card, tensor_bytes
from seglab.experiment.plan import plan_batches
from seglab.experiment.records import Run
from seglab.experiment.settings import Settings
from seglab.sizes import format_size
from seglab.text.padding import Padding
from seglab.views.charts import HALF_WIDTH, STRATEGY_COLOURS
from seglab.views.html import join, muted, signed, tag
from seglab.views.images import inline_either
from seglab.views.padding_map import padding_map
from seglab.wording import say

_FIT_TONES = {"fits": "good", "tight": "warn", "overflows": "bad"}


def plan_chart(padding: Padding, settings: Settings, lang: str, width: int = 940) -> Figure:
    if settings.strategy == "fast":
        title = say("batching.map_fast", lang)
    else:
        title = say("batching.map_title", lang, batches=len(padding.starts), share=padding.share)
    colour, unit = STRATEGY_COLOURS[settings.strategy], say("batching.characters", lang)
    return padding_map(padding, lang, title=title, unit=unit, colour=colour, width=width, height=88)


def plan_view(padding: Padding, settings: Settings, lang: str) -> Markup:
    return inline_either(
        plan_chart(padding, settings, lang), plan_chart(padding, settings, lang, HALF_WIDTH)
    )


def forecast_peak(padding: Padding, kind: str) -> int:
    """To set beside the allocated peak, which on a GPU includes the weights."""
    return int(tensor_bytes(padding).max(initial=0)) + (0 if kind == "cpu" else WEIGHTS)


def forecast_of(run: Run) -> int | None:
    if run.strategy == "fast":
        return None
    return forecast_peak(plan_batches(run.rows, run.settings).padding, run.memory.kind)


def forecast_line(
    padding: Padding, settings: Settings, kind: str, card: str, lang: str, *, copies: int = 1
) -> Markup:
    repeated = tag("b", say("batching.repeated", lang, copies=copies)) if copies > 1 else None
    if settings.strategy == "fast":
        return muted(repeated, say("batching.forecast_fast", lang))
    peak, limit = forecast_peak(padding, kind), settings.memory_limit
    fit = fit_on_card(forecast_peak(padding, "cpu"), card)
    parts = [
        join([say("batching.forecast", lang), tag("b", format_size(peak))], " "),
        signed(say(f"batching.card_{fit}", lang, card=card), _FIT_TONES[fit]),
    ]
    if limit:
        key, tone = ("over_cap", "bad") if peak > limit else ("under_cap", "good")
        parts.append(signed(say(f"batching.{key}", lang, limit=format_size(limit)), tone))
    return muted(repeated, *parts)
