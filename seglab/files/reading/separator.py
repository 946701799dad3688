"""Splitting lines into fields, and finding the separator that does so."""

import csv
import importlib.util
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from statistics import mode
from typing import Any, NamedTuple

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.reading.contents import RowCounts, check_width
from seglab.files.reading.header import (
    MAX_TITLE_ROWS,
    Row,
    figure_columns,
    has_usual_name,
    is_figure,
    reads_as_names,
)
from seglab.wording import Message

_NEVER_IN_TEXT = "\ud800"  # a lone surrogate, which strict decoding does not let through

_SEPARATORS = {
    "\t": Message("reading.tabs"),
    ",": Message("reading.commas"),
    ";": Message("reading.semicolons"),
    "|": Message("reading.bars"),
}
_LONG_LINE = 2**20  # no line is longer while the separator is being found
_MOST = 0.8
_ROWS_BEYOND_CHANCE = 5


def split_fields(
    lines: Iterable[str], separator: str, counts: RowCounts, quotes: str | None = None
) -> Iterator[Row]:
    """Every row, blank ones included. With an empty separator, a row is one field."""
    delimiter = separator or _NEVER_IN_TEXT
    unread = iter(lines)
    put_back: deque[str] = deque()
    taken: list[str] = []

    def take() -> str | None:
        line = put_back.popleft() if put_back else next(unread, None)
        if line is not None:
            taken.append(line)
            if len(line) > _LONG_LINE and '"' not in line:  # refused before it is split
                check_width(line.rstrip(delimiter + "\r\n").count(delimiter))
        return line

    def holds_rows(width: int) -> bool:
        """Whether a cell of several lines looks like rows that a stray quote has joined."""
        if len(taken) < 2 or width < 2:
            return False
        first, *others = (
            (line.count(delimiter) + 1, is_figure(line.partition(delimiter)[0]))
            for line in taken
            if line is taken[0] or (line.strip() and line[0] != delimiter)
        )
        return first[0] == width and bool(others) and 2 * others.count(first) >= len(others)

    parser = _private_csv()
    parser.field_size_limit(limits.MAX_LINE_CHARACTERS)
    quoting = csv.QUOTE_NONE if quotes == "literal" else csv.QUOTE_MINIMAL
    number, width = 1, 0
    while True:
        try:
            for cells in parser.reader(
                iter(take, None), delimiter=delimiter, quoting=quoting, strict=True
            ):
                if quotes is None and holds_rows(width or len(cells)):
                    key = (
                        "reading.quotes_as_text" if separator == "\t" else "reading.quotes_as_cell"
                    )
                    told = Message(key, line=number, last=number + len(taken) - 1)
                    counts.warnings.setdefault(key, told)
                    if separator == "\t":
                        break
                yield Row(number, cells)
                number, width = number + len(taken), len(cells) or width
                taken.clear()
            else:
                return
        except parser.Error as error:
            # Scripts write `"Good" he said` unescaped, and in TSV they escape no quote at all.
            closed_on_its_line = len(taken) == 1 and "expected after" in str(error)
            if not closed_on_its_line and separator != "\t":
                raise SeglabError("reading.unclosed_quote", line=number) from None
        counts.literal_quotes += 1
        yield Row(number, taken[0].rstrip("\r\n").split(delimiter))
        number += 1
        put_back.extendleft(reversed(taken[1:]))
        taken.clear()


@cache
def _private_csv() -> Any:
    """A second instance of the csv parser, whose field size limit is not the user's."""
    spec = importlib.util.find_spec(csv.reader.__module__)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _SeparatorTrial(NamedTuple):
    """The start of a file, split by one separator."""

    separator: str
    titles: list[Row]
    body: list[Row]  # from the likely header on
    named: bool  # the header has a usual column name
    figures: bool  # some column holds figures
    width: int  # the commonest
    regular: float  # the share of the body that has that width
    split: float  # the share of the body that is split at all


def describe_separator(separator: str) -> Message:
    if not separator:
        return Message("reading.one_column")
    return _SEPARATORS.get(separator, Message("reading.other_separator", separator=separator))


def detect_separator(head: list[str], *, is_table: bool) -> str:
    """The separator, or "" for one column. Unless `is_table`, the file is presumed prose."""
    trials = filter(None, (_try(separator, head) for separator in _SEPARATORS))
    best = max((t for t in trials if _has_columns(t, is_table)), key=_rank, default=None)
    if best is None:
        return ""
    if _may_be_chance(best):
        line = best.body[0].number
        raise SeglabError("reading.ambiguous_columns", line=line, separator=best.separator)
    return best.separator


def _try(separator: str, head: list[str]) -> _SeparatorTrial | None:
    rows = []
    with suppress(SeglabError):  # the head may end inside a quoted cell
        for row in split_fields(head, separator, RowCounts()):
            if row.filled:
                rows.append(row)
    split = [i for i, row in enumerate(rows[: MAX_TITLE_ROWS + 1]) if len(row.cells) > 1]
    if not split:
        return None
    width = mode(len(row.cells) for row in rows if len(row.cells) > 1)
    named = [i for i in split if has_usual_name(rows[i]) and reads_as_names(rows[i])]
    full = [i for i in split if len(rows[i].cells) == width][:1]
    labelled = [i for i in full if _is_wordy(rows[i]) and figure_columns(rows[i + 1 :])]
    start = (named or labelled or split)[0]
    widths = [len(row.cells) for row in rows[start:]]
    return _SeparatorTrial(
        separator,
        titles=rows[:start],
        body=rows[start:],
        named=bool(named),
        figures=bool(figure_columns(rows[start + 1 :])),
        width=width,
        regular=widths.count(width) / len(widths),
        split=1 - widths.count(1) / len(widths),
    )


def _is_wordy(row: Row) -> bool:
    return reads_as_names(row) and not any(map(str.isdigit, "".join(row.cells)))


def _has_columns(trial: _SeparatorTrial, is_table: bool) -> bool:
    """Whether these are columns, rather than lines of prose that hold the separator."""
    first = trial.body[0]
    if trial.named and (not trial.titles or (is_table and trial.split > 0.5)):
        return True
    if trial.split < _MOST or len(trial.titles) >= len(trial.body):
        return False
    if trial.titles and has_usual_name(trial.titles[0]) and not trial.named:
        return trial.figures and _is_wordy(first)
    if not is_table:
        tabbed = trial.separator == "\t" and mode(row.filled for row in trial.body) > 1
        shaped = trial.regular >= _MOST and (trial.named or trial.figures)
        return len(trial.body) > 1 and (tabbed or shaped)
    if trial.figures or trial.separator == "\t":
        return True
    if trial.titles:
        return reads_as_names(first) and trial.regular == 1
    spaced_as_prose = all(cell.startswith(" ") for cell in first.cells[1:])
    return not spaced_as_prose and (reads_as_names(first) or trial.regular == 1)


def _rank(trial: _SeparatorTrial) -> tuple[bool, float, int, int]:
    return trial.named, trial.regular, -len(trial.titles), trial.width


def _may_be_chance(trial: _SeparatorTrial) -> bool:
    """Whether too few lines split to tell a title and a table from one column of prose."""
    if not trial.titles or trial.named or trial.figures or trial.separator == "\t":
        return False
    set_apart = trial.body[0].follows_a_gap(trial.titles[-1])
    return not set_apart and len(trial.body) < _ROWS_BEYOND_CHANCE
