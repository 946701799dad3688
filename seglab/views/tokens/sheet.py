"""A result in words and a table, which a page and a terminal both show."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from seglab.views.html import join, muted, note, table
from seglab.views.terminal import text_table

Verdict = tuple[str, str | None]  # a sentence and its tone


@dataclass(frozen=True)
class Sheet:
    verdicts: Sequence[Verdict] = ()
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    numeric: Collection[int] = ()
    remarks: Sequence[str] = ()

    def html(self, figure: Markup | None = None) -> Markup:
        rows = [list(map(printable, row)) for row in self.rows]
        return join(
            [
                *(note(*verdict) for verdict in self.verdicts),
                figure,
                table(self.head, rows, numeric=self.numeric) if rows else None,
                muted(" ".join(self.remarks)) if self.remarks else None,
            ]
        )

    def text(self) -> str:
        lines = [list(map(printable, line)) for line in (self.head, *self.rows) if line]
        grid = [text_table(lines[0], lines[1:], numeric=self.numeric)] if self.rows else []
        sentences = [text for text, _ in self.verdicts] + list(self.remarks)
        return "\n".join([*grid, *map(printable, sentences)])


def printable(text: str) -> str:
    r"""Control characters spelled out: they are invisible in a page, and commands to a terminal.

    >>> print(printable("a\n\x1b\u200b b"))
    a\n\x1b\u200b b
    """
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
