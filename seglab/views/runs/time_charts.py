"""Time as bars, measured or estimated, and a simulated GPU's timeline."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seglab.runs.settings import Settings
from seglab.simulation.estimate import Activity, Estimate, Timeline, about_seconds
from seglab.views import charts
from seglab.views.charts import GREY, INK, fitted, legend, new_chart, styled, swatch, text_width
from seglab.views.formatting import rough_count, seconds
from seglab.views.html import muted, note, stack
from seglab.views.images import inline_either
from seglab.views.runs.labels import settings_name
from seglab.wording import Message, paragraph, say

BAR = 0.62
_FEWEST_SLOTS = 3  # so that a single run is a bar and not a wall
_STRIPE = 7  # pixels, in which a GPU's many short kernels are drawn as one
_ROOM_FOR_LEGEND = 800  # pixels
_NOTICEABLE_PADDING = 0.005  # of the GPU's time
_HOST_LOOKS: dict[Activity, tuple[str, float]] = {
    "own_work": (GREY, 0.75),
    "launching": (INK, 0.8),
    "waiting": ("#e6b800", 0.75),
}
_IDLE = GREY, 0.16


class TimeBar(NamedTuple):
    """An `estimate`, or measured `times`, or the `outcome` that stands in their place."""

    label: str
    colour: str
    time_name: str
    is_shown: bool = False
    estimate: Estimate | None = None
    times: Sequence[float] = ()
    outcome: str = ""


@styled()
def time_chart(bars: Sequence[TimeBar], lang: str) -> Figure:
    height = max(charts.HEIGHT, 72 + slot_height(bars, 16) * len(bars))
    figure, axes = new_chart(say("clock.time_chart", lang), height=height, left=label_margin(bars))
    draw_times(axes, bars, lang)
    return figure


def label_margin(bars: Sequence[TimeBar]) -> int:
    return round(max(text_width(line) for bar in bars for line in bar.label.split("\n"))) + 10


def slot_height(bars: Sequence[TimeBar], usual: int) -> int:
    """The pixels that each bar needs, which are more if a label has two lines."""
    return 26 if any("\n" in bar.label for bar in bars) else usual


def draw_times(axes: Axes, bars: Sequence[TimeBar], lang: str) -> None:
    """Draws the bars. An estimate's is hatched, with no whisker, since all assume one host."""
    width, right = axes.bbox.width, 0.0
    for slot, bar in enumerate(bars):
        end, text = 0.0, bar.outcome
        if bar.estimate:
            end, text = bar.estimate.seconds, bar.estimate.about.text(lang)
            axes.barh(slot, end, BAR, fill=False, hatch="///", edgecolor=bar.colour, linewidth=1.1)
        elif bar.times:
            end, text = max(bar.times), seconds(median(bar.times), lang)
            axes.barh(slot, median(bar.times), BAR, color=bar.colour)
            if len(bar.times) > 1:
                axes.hlines(slot, min(bar.times), end, color=INK, linewidth=1.3)
        label_bar(axes, end, slot, text)
        right = max(right, end / max(0.25, 1 - (text_width(text) + 8) / width))
    name, *others = dict.fromkeys(bar.time_name for bar in bars)
    is_mixed = others and any(bar.estimate for bar in bars)
    across = say("simulation.time_axis", lang, time=" / ".join([name, *others]))
    spare = max(0, _FEWEST_SLOTS - len(bars)) / 2
    axes.set(xlim=(0, right or 1), ylim=(len(bars) - 0.4 + spare, -0.6 - spare))
    axes.set_xlabel(say("clock.mixed_axis", lang) if is_mixed else across)
    axes.locator_params(axis="x", nbins=max(3, width // 70))
    axes.set_yticks(range(len(bars)), [bar.label for bar in bars])
    for bar, label in zip(bars, axes.get_yticklabels(), strict=True):
        label.set_fontweight("bold" if bar.is_shown else "normal")


def label_bar(axes: Axes, end: float, slot: int, text: str) -> None:
    axes.annotate(text, (end, slot), (4, 0), textcoords="offset points", va="center")


def timeline_view(timeline: Timeline, estimate: Estimate, settings: Settings, lang: str) -> Markup:
    """The timeline, over the sentence that names the limit."""
    wide, narrow = (
        timeline_chart(timeline, estimate, settings, lang, *size)
        for size in ((charts.FULL_WIDTH - 24, 150), (590, 170))
    )
    caveats = " ".join(each.text(lang) for each in estimate.caveats)
    sentence = note(limit_message(estimate).text(lang))
    return stack(inline_either(wide, narrow), sentence, muted(caveats) if caveats else None)


def limit_message(estimate: Estimate) -> Message:
    """The limit, whether larger batches would help, and the whole run's figures."""
    said = [Message(f"clock.limit_{estimate.limit}")]
    if estimate.advice:
        said.append(estimate.advice)
    launches, waits = rough_count(estimate.launches), rough_count(estimate.waits)
    counts = Message("clock.counts", time=estimate.message, launches=launches, waits=waits)
    return paragraph(*said, counts)


@styled()
def timeline_chart(
    timeline: Timeline,
    estimate: Estimate,
    settings: Settings,
    lang: str,
    width: int = charts.HALF_WIDTH,
    height: int = charts.HEIGHT,
) -> Figure:
    """A lane for what the CPU does in the first batches, and one for what the GPU does."""
    name = fitted(settings_name(settings).text(lang), 190)
    title = say("clock.timeline", lang, name=name, card=estimate.card)
    is_narrow = width < _ROOM_FOR_LEGEND  # the legend then has a line of its own
    figure, axes = new_chart(
        title, width=width, height=height, left=36, top=62 if is_narrow else 42
    )
    figure.text(0, 1 - 32 / height, _busy_message(estimate).text(lang))

    total, colour = 1000 * timeline.ends[-1], settings.strategy.colour
    looks: dict[Activity, tuple[str, float]] = {**_HOST_LOOKS, "working": (colour, 1)}
    stripe = total * _STRIPE / axes.bbox.width
    axes.broken_barh([(0, total)], (0.6, 0.8), color=_IDLE[0], alpha=_IDLE[1], linewidth=0)
    marks = []
    for activity, (its_colour, alpha) in looks.items():
        if stretches := _stretches(timeline, activity, stripe):
            lane = (0.6 if activity == "working" else -0.4), 0.8
            axes.broken_barh(stretches, lane, color=its_colour, alpha=alpha, linewidth=0)
            marks.append((say(f"clock.{activity}", lang), swatch(its_colour, alpha)))
    axes.vlines(1000 * np.array(timeline.ends[:-1]), -0.55, 1.55, color=INK, linewidth=0.8)
    axes.set(xlim=(0, total), ylim=(1.55, -0.55))
    axes.set_yticks([0, 1], ["CPU", "GPU"])
    axes.spines["left"].set_visible(False)
    axes.set_xlabel(say("clock.timeline_axis", lang, batch=len(timeline.ends)))
    legend(figure, [*marks, (say("clock.idle", lang), swatch(*_IDLE))], top=49 if is_narrow else 29)
    return figure


def _busy_message(estimate: Estimate) -> Message:
    """It gives padding as a time, so that the map's share is the only one on a page."""
    if estimate.padding_seconds <= _NOTICEABLE_PADDING * estimate.gpu_seconds:
        return Message("clock.busy", busy=estimate.gpu_busy)
    padding = about_seconds(estimate.padding_seconds)
    return Message("clock.busy_with_padding", busy=estimate.gpu_busy, time=padding)


def _stretches(timeline: Timeline, activity: Activity, stripe: float) -> list[tuple[float, float]]:
    """Starts and lengths in milliseconds. A span that is not full becomes stripes."""
    found = []
    for span in timeline.spans:
        if span.activity == activity:
            start, length = 1000 * span.start, 1000 * (span.end - span.start)
            count = 1 if span.busy > 0.98 else max(1, round(length / stripe))
            step = length / count
            found += [(start + at * step, step * span.busy) for at in range(count)]
    return found
