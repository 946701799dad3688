"""One look for every chart. Sizes are in pixels, and `Figure` is used without pyplot.

Margins are fixed because matplotlib cannot measure Chinese text where it has no font for it.
"""

import threading
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from seglab.text.batches import Padding
from seglab.views.formatting import shorten
from seglab.wording import say

LATIN_FONT = "DejaVu Sans"
INK = "#1f2328"  # in a page, becomes the theme's text colour
GREY = "#8a8f98"
BLUE, ORANGE = "#3b8fd0", "#d55e00"  # after Okabe and Ito
HALF_WIDTH, FULL_WIDTH, HEIGHT = 510, 1040, 204
FONT_SIZE = 11.5  # 9 pixels where a chart is at its narrowest

_STYLE = {
    "figure.dpi": 72,
    "font.family": [LATIN_FONT],
    "font.size": FONT_SIZE,
    "svg.fonttype": "none",  # the browser draws the text, with its own Chinese font
    "svg.hashsalt": "seglab",
    "text.parse_math": False,
    "text.color": INK,
    "axes.facecolor": "none",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GREY,
    "grid.alpha": 0.22,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.major.size": 0,
    "lines.linewidth": 2,
    "hatch.linewidth": 1.6,
}
_DRAWING = threading.RLock()  # matplotlib's settings are global

MOST_COLUMNS = 300  # past this, a column is the mean of its sequences
_MOST_DIVIDERS = 60
_PADDING_ALPHA = 0.3


@contextmanager
def styled() -> Iterator[None]:
    """Applies the look. Use it around, or as a decorator on, what builds or saves a figure."""
    with _DRAWING, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="(Glyph .* missing|Matplotlib currently)")
        yield


def new_chart(
    title: str,
    *,
    width: int = HALF_WIDTH,
    height: int = HEIGHT,
    left: int = 58,
    right: int = 14,
    top: int = 32,
    bottom: int = 40,
) -> tuple[Figure, Axes]:
    figure = Figure((width / 72, height / 72))
    figure.set_label(title)
    figure.text(0, 1 - 14 / height, title, size=13, weight="bold")
    return figure, add_axes(figure, left, width - right, top=top, bottom=bottom)


@styled()
def caption(lines: Sequence[str]) -> list[Figure]:
    """Small print to go under saved charts, if there is any."""
    if not lines:
        return []
    figure = Figure((FULL_WIDTH / 72, 15 * len(lines) / 72))
    figure.text(0, 1, "\n".join(lines), va="top", alpha=0.7, linespacing=1.4)
    return [figure]


def add_axes(figure: Figure, start: float, end: float, *, top: float, bottom: float) -> Axes:
    width, height = figure.bbox.size
    box = start / width, bottom / height, (end - start) / width, 1 - (top + bottom) / height
    axes = figure.add_axes(box)
    plain_numbers(axes)
    return axes


def plain_numbers(axes: Axes) -> None:
    """Label ticks in plain digits. Call it again after choosing a log scale, which undoes it."""
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())


def legend(figure: Figure, entries: Sequence[tuple[str, dict[str, Any]]], top: int = 10) -> None:
    """One row at the top right. Each entry is a label and the `Line2D` options of its mark."""
    width, height = figure.bbox.size
    x, y = width - 4, 1 - top / height
    for label, options in reversed(entries):
        x -= text_width(label)
        figure.text(x / width, y, label, va="center")
        ends = [(x - 21) / width, (x - 13) / width, (x - 5) / width]
        figure.add_artist(Line2D(ends, [y] * 3, markevery=[1], **options))
        x -= 34


def swatch(colour: str, alpha: float = 1) -> dict[str, Any]:
    """The legend's mark for a filled area."""
    return {"color": colour, "alpha": alpha, "linewidth": 9, "solid_capstyle": "butt"}


def text_width(text: str, size: float = 11) -> float:
    return size * sum(1 if unicodedata.east_asian_width(each) in "WF" else 0.6 for each in text)


def fitted(text: str, width: float) -> str:
    """The text shortened to about `width` pixels, since a chart cannot wrap it."""
    return shorten(text, int(len(text) * width / (text_width(text) or 1)))


@styled()
def padding_map(
    padding: Padding,
    lang: str,
    *,
    title: str,
    unit: str,
    colour: str,
    axis: str,
    width: int = FULL_WIDTH,
    height: int = 96,
    heading: str = "",
) -> Figure:
    """Text and padding as a column for each sequence, in order. `unit` is the lengths' unit."""
    above = 22 if heading else 0
    margins = {"left": 46, "right": 4, "top": above + 21, "bottom": 19}
    figure, axes = new_chart(heading, width=width, height=height, **margins)
    figure.set_label(heading or title)
    figure.text(0, 1 - (above + 12) / height, title)
    count = len(padding.lengths)
    edges = np.linspace(0, count, min(count, MOST_COLUMNS) + 1).round().astype(np.int64)
    if count:
        text, padded = (
            np.add.reduceat(lengths, edges[:-1]) / np.diff(edges)
            for lengths in (padding.lengths, np.repeat(padding.widths, padding.sizes))
        )
        # Not `stairs`, which takes longer to find its own limits than to draw.
        across, text, padded = edges.repeat(2)[1:-1], text.repeat(2), padded.repeat(2)
        axes.fill_between(across, text, padded, color=GREY, alpha=_PADDING_ALPHA, linewidth=0)
        axes.fill_between(across, 0, text, color=colour, linewidth=0)
    if 1 < len(padding.starts) <= min(_MOST_DIVIDERS, count - 1):
        heights = np.maximum(padding.widths[1:], padding.widths[:-1])
        axes.vlines(padding.starts[1:], 0, heights, color=INK, linewidth=0.8, alpha=0.75)

    widest = int(padding.widths.max(initial=1))
    axes.set(xlim=(0, max(1, count)), ylim=(0, widest), xticks=[], yticks=[0, widest])
    axes.set_ylabel(unit, labelpad=3)
    axes.set_xlabel(axis, labelpad=4, alpha=0.75)
    marks = ("panel.map_text", swatch(colour)), ("panel.map_padding", swatch(GREY, _PADDING_ALPHA))
    legend(figure, [(say(key, lang), mark) for key, mark in marks], top=above + 8)
    return figure
