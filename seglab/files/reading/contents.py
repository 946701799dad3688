"""What the reader of each format hands to `Table`."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

import pandas as pd

from seglab.wording import Message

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
    """What one pass over the rows skipped or mended."""

    blank_rows: int = 0
    short_rows: int = 0
    literal_quotes: int = 0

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
    unpacked_bytes: int = 0
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None  # the line or row of the column names, from 1
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None


def survey_dtypes(rows: Iterable[Iterable[tuple[Key, Any]]]) -> dict[Key, Any]:
    """For each column, the dtype that holds all of its values unchanged."""
    kinds: dict[Key, set[type]] = defaultdict(set)
    for row in rows:
        for key, value in row:
            is_huge = type(value) is int and not -(2**63) <= value < 2**63
            kinds[key].add(object if is_huge else type(value))
    return {key: _dtype(found - {type(None)}) for key, found in kinds.items()}


def _dtype(kinds: set[type]) -> Any:
    return _DTYPES.get(next(iter(kinds)), object) if len(kinds) == 1 else object
