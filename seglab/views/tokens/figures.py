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


def versions_charts(speeds: Sequence[Speed], lang: str) -> Markup | None:
    if not speeds:
        return None
    heading = tag("div", say("token_views.chart", lang), cls="sl-heading")
    drawn = (inline(versions_chart(operation, speeds, lang)) for operation in OPERATIONS)
    return tag("div", heading, tag("div", *drawn, cls="sl-version-charts"))


@charts.styled()
def versions_chart(operation: str, speeds: Sequence[Speed], lang: str) -> Figure:
    figure, axes = charts.new_chart(
        operation_name(operation, speeds, lang), width=300, height=64 + 24 * len(speeds), top=24
    )
    rates = [speed.mb_per_second(operation) for speed in speeds]
    bars = axes.barh(range(len(speeds)), rates, height=0.68, color=charts.BLUE)
    axes.bar_label(bars, list(map(rate, rates)), padding=4, weight="bold")
    axes.set_yticks(range(len(speeds)), [speed.version for speed in speeds])
    axes.set(xlim=(0, max(rates) * 1.25), ylim=(len(speeds) - 0.4, -0.6), xlabel="MB/s")
    axes.locator_params("x", nbins=4)
    return figure
