"""One text split in several ways: aligned in columns, or with differences marked."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from markupsafe import Markup

from seglab.text.characters import content_spans
from seglab.views.html import chip, chips, join, muted, tag

Placed = tuple[tuple[int, int], Markup]  # a span of characters, and what is drawn across it

_CONTEXT = 4  # words shown either side of a difference


def aligned_rows(rows: Mapping[str, Sequence[Placed]]) -> Markup:
    """Named rows on one column for each character. Lines break only where every row does."""
    spans = [span for row in rows.values() for span, _ in row]
    inside = {at for start, end in spans for at in range(start + 1, end)}

    def cells(row: int, placed: Sequence[Placed], first: int, last: int) -> list[Markup]:
        return [
            tag("span", cell, style=f"grid-area:{row}/{start - first + 1}/auto/{end - first + 1}")
            for (start, end), cell in placed
            if first <= start < last
        ]

    def column(first: int, last: int) -> Markup | None:
        lines = [cells(row, placed, first, last) for row, placed in enumerate(rows.values(), 1)]
        return _column(lines) if any(lines) else None

    breaks = [at for at in range(max((end for _, end in spans), default=0) + 1) if at not in inside]
    names = _column([[tag("b", name)] for name in rows])
    return tag("div", names, *(column(*pair) for pair in pairwise(breaks)), cls="sl-aligned")


def _column(lines: Sequence[Sequence[Markup]]) -> Markup:
    """One column of the rows. Its inline style keeps it a column if the stylesheet is lost."""
    blocks = (
        tag("div", join(cells, " ")) if cells else tag("div", "\u00a0", cls="sl-aligned-gap")
        for cells in lines
    )
    style = "display:inline-block;vertical-align:top;padding:0 4px;border-right:1px solid #999"
    return tag("div", *blocks, cls="sl-aligned-column", style=style)


def differing(words: Sequence[str], other: Sequence[str]) -> set[int]:
    """The positions of the words that the other list does not have in the same place."""
    shared = set(zip(content_spans(other), other, strict=True))
    placed = zip(content_spans(words), words, strict=True)
    return {at for at, each in enumerate(placed) if each not in shared}


def excerpt(words: Sequence[str], marked: set[int], also: Collection[int] = ()) -> list[Markup]:
    """Chips for the words near those that are `marked`, and near the positions in `also`."""
    near = {at + step for at in {*marked, *also} for step in range(-_CONTEXT, _CONTEXT + 1)}
    parts = []
    for previous, at in pairwise([-1, *sorted(near & set(range(len(words)))), len(words)]):
        if at > previous + 1:
            parts.append(tag("span", "…"))
        if at < len(words):
            parts.append(chip(words[at], cls="sl-marked" if at in marked else ""))
    return parts


def named_line(name: str, parts: Sequence[Markup]) -> Markup:
    return tag("div", muted(name), chips(parts), cls="sl-pair")
