"""Tables for a terminal, where a Chinese character is two columns wide."""

from collections.abc import Collection, Iterable, Sequence
from unicodedata import east_asian_width


def text_table(
    head: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Collection[int] = ()
) -> str:
    """Like `html.table`.

    >>> print(text_table(["詞", "count"], [["word", "7"]], numeric=[1]))
    詞    count
    word      7
    """
    lines = [head, *rows]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(position: int, cell: str) -> str:
        gap = " " * (widths[position] - _width(cell))
        return gap + cell if position in numeric else cell + gap

    return "\n".join(
        "  ".join(padded(*each) for each in enumerate(line)).rstrip() for line in lines
    )


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
