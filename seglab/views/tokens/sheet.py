"""A result in words and a table, which a page and a terminal both show."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from seglab.views.html import join, muted, note, table

Verdict = tuple[str, str | None]  # a sentence and its tone


@dataclass(frozen=True)
class Sheet:
    verdicts: Sequence[Verdict] = ()
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    numeric: Collection[int] = ()
    remarks: Sequence[str] = ()

    def html(self, figure: Markup | None = None, *, with_table: bool = True) -> Markup:
        rows = [list(map(printable, row)) for row in self.rows if with_table]
        return join(
            [
                *(note(*verdict) for verdict in self.verdicts),
                figure,
                table(self.head, rows, numeric=self.numeric) if rows else None,
                muted(" ".join(self.remarks)) if self.remarks else None,
            ]
        )

    def text(self) -> str:
        lines = [self.head] * bool(self.head and self.rows) + list(self.rows)
        cells = [[printable(cell) for cell in line] for line in lines]
        widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

        def padded(position: int, cell: str) -> str:
            gap = " " * (widths[position] - _width(cell))
            return gap + cell if position in self.numeric else cell + gap

        grid = ["  ".join(map(padded, range(len(line)), line)).rstrip() for line in cells]
        sentences = [text for text, _ in self.verdicts] + list(self.remarks)
        return "\n".join([*grid, *map(printable, sentences)])


def printable(text: str) -> str:
    r"""Control characters spelled out: they are invisible in a page, and commands to a terminal.

    >>> print(printable("a\n\x1b\u200b b"))
    a\n\x1b\u200b b
    """
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
