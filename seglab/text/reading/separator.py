"""What separates the columns of a text file, if anything does."""

from contextlib import suppress
from statistics import mode
from typing import NamedTuple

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
_MOST = 0.8
_ROWS_BEYOND_CHANCE = 5


class _Trial(NamedTuple):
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
    """The separator, or "" for one column. Unless the file `is_table`, prose is presumed."""
    trials = filter(None, (_try(separator, head) for separator in _SEPARATORS))
    best = max((t for t in trials if _has_columns(t, is_table)), key=_rank, default=None)
    if best is None:
        return ""
    if _may_be_chance(best):
        line = best.body[0].number
        raise SeglabError("reading.ambiguous_columns", line=line, separator=best.separator)
    return best.separator


def _try(separator: str, head: list[str]) -> _Trial | None:
    rows = []
    with suppress(SeglabError):  # the head may end inside a quoted cell
        for row in split_fields(head, separator, Tally()):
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
    return _Trial(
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


def _has_columns(trial: _Trial, is_table: bool) -> bool:
    """Are these columns, rather than lines of prose that hold the separator?"""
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


def _rank(trial: _Trial) -> tuple[bool, float, int, int]:
    return trial.named, trial.regular, -len(trial.titles), trial.width


def _may_be_chance(trial: _Trial) -> bool:
    """A line with no comma, then a few with one each: a title and a table, or one column?"""
    if not trial.titles or trial.named or trial.figures or trial.separator == "\t":
        return False
    set_apart = trial.body[0].follows_a_gap(trial.titles[-1])
    return not set_apart and len(trial.body) < _ROWS_BEYOND_CHANCE
