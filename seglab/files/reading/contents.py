"""What the reader of each format hands to `Table`."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

import pandas as pd

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.lines import Lines
from seglab.wording import Message, some_of

Key = TypeVar("Key", bound=Hashable)

TEXT_COLUMN = "text"
TEXT_DTYPE = pd.Series([""]).dtype  # object in pandas 2, str in pandas 3
# Nullable, so that a missing value turns no integer into a float.
_DTYPES = {
    str: TEXT_DTYPE,
    int: "Int64",
    float: "float64",
    bool: "boolean",
    datetime: "datetime64[us]",
}


@dataclass
class RowCounts:
    """What one pass over the rows skipped or fixed."""

    blank_rows: int = 0
    short_rows: int = 0
    literal_quotes: int = 0
    warnings: dict[str, Message] = field(default_factory=dict)  # the first of each kind

    def messages(self) -> list[Message]:
        messages = [
            Message("reading.blank_rows", rows=self.blank_rows),
            Message("reading.short_rows", rows=self.short_rows),
            Message("reading.literal_quotes", rows=self.literal_quotes),
        ]
        return [message for message in messages if message.fields["rows"]]


@dataclass(frozen=True)
class Contents:
    dtypes: dict[str, Any]
    rows: Callable[[RowCounts], Iterator[Sequence[Any]]]
    detected: list[Message]
    warnings: list[Message] = field(default_factory=list)  # of what was left out or guessed
    unpacked_bytes: int = 0
    header: int | None = None  # the line or row of the column names, from 1
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    every_line: Callable[[RowCounts], Iterator[Sequence[Any]]] | None = None  # of plain text


def find_sheet(sheet: str | int, sheets: list[str]) -> str:
    """A sheet's name, given its name or its number."""
    by_number = {str(number): title for number, title in enumerate(sheets, 1)}
    title = sheet if isinstance(sheet, str) and sheet in sheets else by_number.get(str(sheet))
    if title is None:
        raise SeglabError("reading.no_such_sheet", sheet=sheet, sheets=", ".join(sheets))
    return title


def replaced_bytes(lines: Lines) -> list[Message]:
    """A warning that names the lines whose bad bytes were read as U+FFFD, if there are any."""
    if lines.errors == "replace" and (numbers := list(map(str, lines.bad_lines()))):
        return [Message("reading.replaced", lines=some_of(numbers))]
    return []


def check_width(columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise SeglabError("reading.too_many_columns", limit=limits.MAX_COLUMNS)


def survey_dtypes(rows: Iterable[Iterable[tuple[Key, Any]]]) -> dict[Key, Any]:
    """For each column, the dtype that holds all of its values unchanged."""
    kinds: dict[Key, set[type]] = defaultdict(set)
    for row in rows:
        for key, value in row:
            is_huge = type(value) is int and not -(2**63) <= value < 2**63
            kinds[key].add(object if is_huge else type(value))
        check_width(len(kinds))
    return {key: _dtype(found - {type(None)}) for key, found in kinds.items()}


def _dtype(kinds: set[type]) -> Any:
    return _DTYPES.get(next(iter(kinds)), object) if len(kinds) == 1 else object
