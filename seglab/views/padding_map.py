"""Batches drawn as text against padding."""

import numpy as np
from matplotlib.figure import Figure

from seglab.text.padding import Padding
from seglab.views.charts import FULL_WIDTH, GREY, INK, legend, new_chart, styled, swatch
from seglab.wording import say

_MOST_COLUMNS = 300  # past this, a column is the mean of its sequences
_MOST_DIVIDERS = 60
_PADDING_ALPHA = 0.3


@styled()
def padding_map(
    padding: Padding,
    lang: str,
    *,
    title: str,
    unit: str,
    colour: str,
    caption: str | None = None,
    width: int = FULL_WIDTH,
    height: int = 96,
) -> Figure:
    """One column a sequence, in the order they are fed. `unit` names what a length counts."""
    figure, axes = new_chart("", width=width, height=height, left=46, right=4, top=21, bottom=19)
    figure.set_label(title)
    figure.text(0, 1 - 12 / height, title)
    count = len(padding.lengths)
    edges = np.linspace(0, count, min(count, _MOST_COLUMNS) + 1).round().astype(np.int64)
    if count:
        text, padded = (
            np.add.reduceat(lengths, edges[:-1]) / np.diff(edges)
            for lengths in (padding.lengths, np.repeat(padding.longest, padding.sizes))
        )
        # Not `stairs`, which takes longer to find its own limits than to draw.
        across, text, padded = edges.repeat(2)[1:-1], text.repeat(2), padded.repeat(2)
        axes.fill_between(across, text, padded, color=GREY, alpha=_PADDING_ALPHA, linewidth=0)
        axes.fill_between(across, 0, text, color=colour, linewidth=0)
    if 1 < len(padding.starts) <= min(_MOST_DIVIDERS, count - 1):
        heights = np.maximum(padding.longest[1:], padding.longest[:-1])
        axes.vlines(padding.starts[1:], 0, heights, color=INK, linewidth=0.8, alpha=0.75)

    longest = int(padding.lengths.max(initial=1))
    axes.set(xlim=(0, max(1, count)), ylim=(0, longest), xticks=[], yticks=[0, longest])
    axes.set_ylabel(unit, size=10, labelpad=3)
    key = "panel.map_axis" if count <= _MOST_COLUMNS else "panel.map_axis_averaged"
    axes.set_xlabel(caption or say(key, lang, count=count), size=10, labelpad=4, alpha=0.75)
    marks = ("panel.map_text", swatch(colour)), ("panel.map_padding", swatch(GREY, _PADDING_ALPHA))
    legend(figure, [(say(key, lang), mark) for key, mark in marks], top=8)
    return figure
