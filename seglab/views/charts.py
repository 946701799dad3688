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
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from seglab.views.fonts import LATIN_FONT

INK = "#1f2328"  # in a page, becomes the theme's text colour
GREY = "#8a8f98"
BLUE, ORANGE, PINK, GREEN = "#3b8fd0", "#d55e00", "#cc79a7", "#009e73"  # after Okabe and Ito
STRATEGY_COLOURS = {
    "cut": GREY,
    "per_row": BLUE,
    "all_at_once": ORANGE,
    "chunked": PINK,
    "fast": GREEN,
}
HALF_WIDTH, FULL_WIDTH = 510, 1040
FONT_SIZE = 12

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
    "xtick.labelsize": 11,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 11,
    "ytick.major.size": 0,
    "lines.linewidth": 2,
}
_DRAWING = threading.RLock()  # matplotlib's settings are global


@contextmanager
def styled() -> Iterator[None]:
    """Around, or as a decorator on, whatever builds or saves a figure."""
    with _DRAWING, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="(Glyph .* missing|Matplotlib currently)")
        yield


def new_chart(
    title: str,
    *,
    width: int = HALF_WIDTH,
    height: int = 220,
    left: int = 58,
    right: int = 14,
    top: int = 32,
    bottom: int = 40,
) -> tuple[Figure, Axes]:
    figure = Figure((width / 72, height / 72))
    figure.set_label(title)
    figure.text(0, 1 - 14 / height, title, size=13, weight="bold")
    return figure, add_axes(figure, left, width - right, top=top, bottom=bottom)


def add_axes(figure: Figure, start: float, end: float, *, top: float, bottom: float) -> Axes:
    width, height = figure.bbox.size
    box = start / width, bottom / height, (end - start) / width, 1 - (top + bottom) / height
    axes = figure.add_axes(box)
    plain_numbers(axes)
    return axes


def plain_numbers(axes: Axes) -> None:
    """Call it again after choosing a log scale, whose own labels are mathtext."""
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())


def legend(figure: Figure, entries: Sequence[tuple[str, dict[str, Any]]], top: int = 10) -> None:
    """One row at the top right. Each entry is a label and the `Line2D` options of its mark."""
    width, height = figure.bbox.size
    x, y = width - 4, 1 - top / height
    for label, options in reversed(entries):
        x -= text_width(label)
        figure.text(x / width, y, label, size=11, va="center")
        ends = [(x - 21) / width, (x - 13) / width, (x - 5) / width]
        figure.add_artist(Line2D(ends, [y] * 3, markevery=[1], **options))
        x -= 34


def swatch(colour: str, alpha: float = 1) -> dict[str, Any]:
    """The legend's mark for a filled area."""
    return {"color": colour, "alpha": alpha, "linewidth": 9, "solid_capstyle": "butt"}


def text_width(text: str, size: float = 11) -> float:
    return size * sum(1 if unicodedata.east_asian_width(each) in "WF" else 0.6 for each in text)
