"""Segmenters' scores as a table and a chart, and the stretches that they split differently."""

from collections.abc import Mapping, Sequence

import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from seglab.runs.strategies import DRAFT, FAST
from seglab.views.charts import BLUE, GREY, new_chart, plain_numbers, styled, text_width
from seglab.views.formatting import legible, percent, text_table
from seglab.views.html import chip, chips, muted, side_by_side, stack, table, tag
from seglab.views.images import inline
from seglab.wording import say
from seglab.words.records import Score

PAGE = 8  # kinds of difference
_COLOURS = {"monpa": FAST.colour, "draft": DRAFT.colour, "jieba": BLUE}
_LABEL = 15  # pixels between two labels


def _cells(scores: pd.DataFrame, lang: str, is_gold: bool) -> tuple[list[str], list[list[str]]]:
    shares = ("precision", "recall", "f1") if is_gold else ("f1",)
    keys = "name", *(shares if is_gold else ["agreement"]), "characters_per_second"
    rows = [
        [
            legible(str(name), 30),
            *(percent(row[each]) for each in shares),
            f"{row['characters_per_second']:,.0f}",
        ]
        for name, row in scores.iterrows()
    ]
    return [say(f"words.head_{key}", lang) for key in keys], rows


def scores_view(scores: pd.DataFrame, lang: str, *remarks: str, is_gold: bool = True) -> Markup:
    """The scores as a table and a chart. With no gold, a table of agreement with the first."""
    head, rows = _cells(scores, lang, is_gold)
    figures = stack(table(head, rows, numeric=range(1, 5)), *map(muted, remarks))
    return side_by_side(figures, inline(scores_chart(scores, lang))) if is_gold else figures


def scores_text(scores: pd.DataFrame, lang: str) -> str:
    return text_table(*_cells(scores, lang, True), numeric=range(1, 5))


def counted(scores: Mapping[str, Score], lang: str) -> str:
    first = next(iter(scores.values()))
    return say("words.counted", lang, sentences=first.sentences, words=first.expected)


@styled()
def scores_chart(scores: pd.DataFrame, lang: str) -> Figure:
    figure, axes = new_chart(say("words.chart", lang), height=200)
    speeds, shares = scores["characters_per_second"], 100 * scores["f1"]
    margin = max(2, (shares.max() - shares.min()) / 4)
    axes.set(xscale="log", xlim=(speeds.min() / 2, speeds.max() * 4))
    axes.set(ylim=(max(-8, shares.min() - margin), shares.max() + margin))
    axes.set(xlabel=say("words.chart_speed", lang), ylabel=say("words.chart_f1", lang))
    is_narrow = speeds.max() < 30 * speeds.min()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if is_narrow else (1,)))
    plain_numbers(axes)
    axes.grid()
    taken: list[tuple[float, float]] = []  # where each label starts
    for name, speed, share in sorted(
        zip(scores.index, speeds, shares, strict=True), key=lambda e: -e[1]
    ):
        label = legible(str(name), 14)
        axes.plot(speed, share, "o", color=_COLOURS.get(name, GREY), markersize=10)
        x, y = axes.transData.transform((speed, share))
        is_crowded = any(
            abs(y - b) < _LABEL and a - x < text_width(label, 12) + 24 for a, b in taken
        )
        offset, side = ((0, -17), "center") if is_crowded else ((9, 0), "left")
        axes.annotate(
            label, (speed, share), offset, textcoords="offset points", ha=side, va="center"
        )
        taken.append((x, y))
    return figure


def disagreements_table(score: Score, names: Sequence[str], page: int, lang: str) -> Markup:
    """One page of the commonest differences. `names` head the expected and the found words."""
    rows = []
    for split, count in score.disagreements.most_common()[page * PAGE :][:PAGE]:
        row, *context = score.examples[split]
        before, after = (tag("span", each, cls="sl-context") for each in context)
        both = (chips([before, *map(chip, words), after]) for words in split)
        rows.append([f"{count:,}", *both, legible(str(row), 24)])
    head = [say("words.head_count", lang), *names, say("words.head_first", lang)]
    return table(head, rows, numeric=[0, 3])


def disagreements_text(name: str, score: Score, most: int, lang: str) -> str:
    rows = [
        [
            f"{count:,}",
            *(legible("/".join(words), 30) for words in split),
            str(score.examples[split].row),
        ]
        for split, count in score.disagreements.most_common(most)
    ]
    count, gold, first = (say(f"words.head_{key}", lang) for key in ("count", "gold", "first"))
    return text_table([count, gold, name, first], rows, numeric=[0, 3])
