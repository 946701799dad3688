"""Charts of a vocabulary. They draw a few hundred points however many words there are."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from seglab.text.batches import Integers
from seglab.views import charts
from seglab.views.charts import BLUE, GREY, HALF_WIDTH, INK, ORANGE, new_chart, styled, swatch
from seglab.views.formatting import legible, percent
from seglab.vocab.buckets import plain_and_bucketed
from seglab.vocab.corpus import WordCoverage
from seglab.wording import say

_WIDTH, _HEIGHT = 336, 176
_TOP_WORDS = 8
_POINTS = 200


@styled()
def top_words_chart(coverage: WordCoverage, lang: str) -> Figure:
    words = [legible(word, 10) for word in coverage.words[:_TOP_WORDS]]
    counts = coverage.training.counts[:_TOP_WORDS]
    left = round(max(charts.text_width(word, 12) for word in words)) + 10
    title = say("vocab_page.top_words", lang)
    figure, axes = new_chart(title, width=_WIDTH, height=_HEIGHT, left=left, top=24, bottom=20)
    bars = axes.barh(range(len(words)), counts, height=0.7, color=BLUE)
    axes.bar_label(bars, [f"{count:,}" for count in counts], padding=4)
    axes.set_yticks(range(len(words)), words, size=12)
    axes.set(xlim=(0, counts[0] * 1.25), ylim=(_TOP_WORDS - 0.5, -0.5), xticks=[])
    axes.set_xlabel(say("vocab_page.times_seen", lang))
    axes.spines["bottom"].set_visible(False)
    return figure


@styled()
def rank_chart(coverage: WordCoverage, kept: int, lang: str) -> Figure:
    counts = coverage.training.counts
    figure, axes = _by_rank(say("vocab_page.rank_title", lang), len(counts))
    ranks = _ranks(len(counts), kept)
    axes.set_yscale("log")
    axes.set(ylim=(0.7, max(10, counts[0]) * 1.5), yticks=_powers(max(10, counts[0])))
    for part, colour in ((ranks[ranks >= kept], GREY), (ranks[ranks <= kept], BLUE)):
        axes.fill_between(part, 0.7, counts[part - 1], color=colour, alpha=0.3, linewidth=0)
        axes.plot(part, counts[part - 1], color=colour)
    _finish(axes, kept, say("vocab_page.rank", lang), say("vocab_page.times_seen", lang))
    marks = ("vocab_page.kept", swatch(BLUE, 0.6)), ("vocab_page.left_out", swatch(GREY, 0.5))
    charts.legend(figure, [(say(key, lang), mark) for key, mark in marks])
    return figure


@styled()
def coverage_chart(coverage: WordCoverage, kept: int, lang: str) -> Figure:
    figure, axes = _by_rank(say("vocab_page.coverage", lang), len(coverage.words))
    ranks = _ranks(len(coverage.words), kept)
    marks = []
    for key, counted, colour, dashes in (
        ("vocab_page.training", coverage.training, BLUE, "-"),
        ("vocab_page.held_out", coverage.held_out, ORANGE, (0, (2, 1))),
    ):
        if counted:
            line: dict[str, Any] = {"color": colour, "linestyle": dashes}
            shares = counted.counts.cumsum()[ranks - 1] / counted.total
            axes.plot(ranks, shares, marker="o", markevery=ranks == kept, clip_on=False, **line)
            marks.append((say(key, lang), line))
    axes.set(ylim=(0, 1), yticks=[0, 0.5, 1])
    _finish(axes, kept, say("vocab_page.words_kept", lang), say("vocab_page.text_covered", lang))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    charts.legend(figure, marks)
    return figure


def padding_maps(lengths: Integers, batch_size: int, lang: str) -> list[Figure]:
    """Two padding maps: of plain batches, then of bucketed ones."""
    keys = "vocab_page.plain_padding", "vocab_page.bucketed_padding"
    figures = []
    for plan, key in zip(plain_and_bucketed(lengths, batch_size), keys, strict=True):
        padding = plan.padding(lengths)
        title, unit = say(key, lang, share=percent(padding.share)), say("vocab_page.words", lang)
        caption = say("vocab_page.map_axis", lang, rows=len(lengths), batches=len(plan))
        figure = charts.padding_map(
            padding, lang, title=title, unit=unit, axis=caption, colour=BLUE, width=HALF_WIDTH
        )
        figures.append(figure)
    return figures


def _by_rank(title: str, count: int) -> tuple[Figure, Axes]:
    figure, axes = new_chart(
        title, width=_WIDTH, height=_HEIGHT, left=62, right=20, top=28, bottom=36
    )
    axes.set_xscale("log")
    axes.set(xlim=(1, max(10, count)), xticks=_powers(max(10, count)))
    return figure, axes


def _finish(axes: Axes, kept: int, across: str, up: str) -> None:
    if kept:
        axes.axvline(kept, color=INK, linewidth=0.8, clip_on=False)
    charts.plain_numbers(axes)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())  # minor ticks would double the time to draw
    axes.set_xlabel(across, labelpad=2)
    axes.set_ylabel(up, labelpad=2)
    axes.grid(axis="y")


def _ranks(count: int, kept: int) -> Integers:
    """The ranks to plot, counted from 1: evenly spread on a log axis, with `kept` among them."""
    return np.union1d(np.geomspace(1, count, _POINTS).round().astype(np.int64), max(1, kept))


def _powers(most: int) -> list[int]:
    digits = len(str(most))
    return [10**power for power in range(0, digits, 1 if digits <= 5 else 2)]
