"""What separates the columns of a text file, if anything does."""

from contextlib import suppress
from statistics import mode

from seglab.errors import SeglabError
from seglab.text.reading.contents import Tally
from seglab.text.reading.fields import split_fields
from seglab.text.reading.header import (
    MAX_TITLE_ROWS,
    Row,
    figure_columns,
    has_usual_name,
    reads_as_names,
)
from seglab.wording import Message

_SEPARATORS = {
    "\t": Message("reading.tabs"),
    ",": Message("reading.commas"),
    ";": Message("reading.semicolons"),
    "|": Message("reading.bars"),
}
_ROWS_BEYOND_CHANCE = 5


def describe_separator(separator: str) -> Message:
    if not separator:
        return Message("reading.one_column")
    return _SEPARATORS.get(separator, Message("reading.other_separator", separator=separator))


def detect_separator(head: list[str], *, is_table: bool) -> str:
    """The separator, or "" for one column. Unless the file `is_table`, prose is presumed."""
    samples = {separator: _sample(head, separator) for separator in _SEPARATORS}
    fits = {
        separator: (has_usual_name(body[0]), _regularity(body))
        for separator, rows in samples.items()
        if (body := _from_first_split(rows)) and _has_columns(rows, body, separator, is_table)
    }
    return max(fits, key=fits.__getitem__, default="")


def _sample(head: list[str], separator: str) -> list[Row]:
    rows = []
    with suppress(SeglabError):  # the head may end inside a quoted cell
        for row in split_fields(head, separator, Tally()):
            if row.filled:
                rows.append(row)
    return rows


def _from_first_split(rows: list[Row]) -> list[Row]:
    """The rows from the likely header on: titles above it are not split, or split by chance."""
    split = [i for i, row in enumerate(rows[: MAX_TITLE_ROWS + 1]) if len(row.cells) > 1]
    named = (i for i in split if has_usual_name(rows[i]) and reads_as_names(rows[i]))
    return rows[next(named, split[0]) :] if split else []


def _regularity(rows: list[Row]) -> float:
    widths = [len(row.cells) for row in rows]
    usual = mode(width for width in widths if width > 1)
    return widths.count(usual) / len(widths)


def _has_columns(rows: list[Row], body: list[Row], separator: str, is_table: bool) -> bool:
    first, titles = body[0], len(rows) - len(body)
    all_split = sum(len(row.cells) > 1 for row in body) >= 0.8 * len(body)
    names = reads_as_names(first)
    if names and has_usual_name(first) and (all_split or (is_table and not titles)):
        return is_table or (len(body) > 1 and _regularity(body) >= 0.8)
    if not all_split or titles >= len(body):
        return False
    if titles and has_usual_name(rows[0]) and not (names and figure_columns(body[1:])):
        return False  # one named column whose lines hold commas
    if separator == "\t":
        return is_table or (len(body) > 1 and mode(row.filled for row in body) > 1)
    if figure_columns(body[1:]):
        return is_table or _regularity(body) >= 0.8
    if not is_table:
        return False
    if not titles:
        spaced = all(cell.startswith(" ") for cell in first.cells[1:])
        return (names and not spaced) or (_regularity(body) == 1 and not spaced)
    if not names or _regularity(body) < 1:
        return False
    if len(body) < _ROWS_BEYOND_CHANCE:
        raise SeglabError("reading.ambiguous_columns", line=first.number, separator=separator)
    return True
