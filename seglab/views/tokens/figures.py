"""Speeds as large numbers, a bar and a chart."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.tokens.records import OPERATIONS, Speed
from seglab.views import charts
from seglab.views.html import signed, tag, tile, tiles
from seglab.views.images import inline
from seglab.views.tokens.speeds import doubt_about, operation_name, rate
from seglab.views.units import ratio, seconds
from seglab.wording import say

_LABELS_WIDTH, _GAP, _BAR_HEIGHT = 70, 24, 26


def speed_tiles(speed: Speed, lang: str) -> Markup:
    batch = "encode_batch"
    millions = rate(speed.tokens_per_second(batch) / 1e6)
    agreement = (
        ("token_views.equal", "good") if speed.batch_agrees else ("token_views.unequal", "bad")
    )
    return tiles(
        tile(
            batch,
            f"{rate(speed.mb_per_second(batch))} MB/s",
            say("token_views.millions", lang, count=millions),
        ),
        tile(
            say("token_views.batch_tile", lang),
            ratio(speed.batch_speedup()),
            say("token_views.on_cores", lang, cores=speed.cores),
            doubt_about(speed.fresh["encode"], speed.fresh[batch], lang),
        ),
        tile(
            say("token_views.repeated_tile", lang),
            ratio(speed.seconds(batch) / speed.seconds(batch, repeated=True)),
            say("token_views.against_fresh", lang),
            doubt_about(speed.fresh[batch], speed.repeated[batch], lang),
        ),
        tile(
            say("token_views.ids_tile", lang),
            signed(say(agreement[0], lang), agreement[1]),
            say("token_views.texts", lang, texts=speed.texts),
        ),
    )


def wait_bar(speed: Speed, lang: str) -> Markup | None:
    if (wait := speed.wait) is None:
        return None
    tokenizing = say("token_views.tokenizing", lang, time=seconds(wait.tokenizer_seconds, lang))
    model = say(
        "token_views.model", lang, device=wait.device, time=seconds(wait.model_seconds, lang)
    )
    return tag(
        "div",
        tag("div", tag("span", tokenizing), " ", tag("span", model), cls="sl-wait-labels"),
        tag("div", tag("div", style=f"width:{wait.share:.2%}"), cls="sl-wait-bar"),
    )


def versions_chart(speeds: Sequence[Speed], lang: str) -> Markup | None:
    return inline(_versions_figure(speeds, lang)) if speeds else None


@charts.styled()
def _versions_figure(speeds: Sequence[Speed], lang: str) -> Figure:
    top, bottom, width = 46, 38, charts.FULL_WIDTH / len(OPERATIONS)
    figure, first = charts.new_chart(
        say("token_views.chart", lang),
        width=charts.FULL_WIDTH,
        height=top + bottom + _BAR_HEIGHT * len(speeds),
    )
    first.remove()
    for position, operation in enumerate(OPERATIONS):
        start, end = position * width + _LABELS_WIDTH, (position + 1) * width - _GAP
        axes = charts.add_axes(figure, start, end, top=top, bottom=bottom)
        rates = [speed.mb_per_second(operation) for speed in speeds]
        bars = axes.barh(range(len(speeds)), rates, height=0.68, color=charts.BLUE)
        axes.bar_label(bars, list(map(rate, rates)), padding=4, weight="bold")
        axes.set_yticks(range(len(speeds)), [speed.version for speed in speeds])
        axes.set(xlim=(0, max(rates) * 1.2), ylim=(len(speeds) - 0.4, -0.6), xlabel="MB/s")
        axes.set_title(operation_name(operation, speeds, lang), size=charts.FONT_SIZE, loc="left")
    return figure
