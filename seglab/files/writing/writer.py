"""The base class of the writers, and cell values in forms that a file can hold."""

import json
from base64 import b64encode
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import date, time
from math import isfinite, isnan
from typing import IO, Any

import numpy as np
import pandas as pd

from seglab.files.reading.header import name_columns
from seglab.wording import Message

Write = Callable[[pd.DataFrame], None]


class Writer:
    """Writes one format. It sees a table twice, in chunks: to `survey` it, then to write it.

    The last columns hold each row's words and perhaps its tags. The survey comes before there
    are any, and sees empty lists in their place.
    """

    def __init__(self, word_columns: int) -> None:
        self.word_columns = word_columns
        self.names: list[str] = []

    def survey(self, chunk: pd.DataFrame) -> None:
        """Note a chunk's layout, and refuse what the format cannot hold, before the slow work."""
        self.names = distinct_names(chunk.columns)

    def writing(self, file: IO[bytes]) -> AbstractContextManager[Write]:
        """Gives a function that writes a chunk. The file is complete when the block ends well."""
        raise NotImplementedError

    def notes(self) -> list[Message]:
        """Notes on the values that had to be changed to be written."""
        return []

    def rows(self, chunk: pd.DataFrame) -> Iterator[list[Any]]:
        others = chunk.shape[1] - self.word_columns
        for row in zip(*(column.tolist() for _, column in chunk.items()), strict=True):
            yield [*map(plain, row[:others]), *row[others:]]


def distinct_names(columns: Iterable[Hashable]) -> list[str]:
    names = [str(name) for name in columns]
    return names if len(set(names)) == len(names) else name_columns(names, range(len(names)))[0]


def plain(value: Any) -> Any:
    """Python's own types in place of NumPy's, and None for every kind of missing value."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.array([value])[0]  # `item` would turn nanoseconds into an integer
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    missing = value is pd.NA or value is pd.NaT or (isinstance(value, float) and isnan(value))
    return None if missing else value


def as_text(value: Any) -> str:
    """A plain value as text, for a format whose cells hold nothing else.

    >>> as_text(None), as_text(date(2025, 3, 1)), as_text(["New York", " "])
    ('', '2025-03-01', '["New York", " "]')
    """
    if isinstance(value, list | dict):
        return as_json(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return "" if value is None else str(value)


def as_json(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(_finite(value))


def _finite(value: Any) -> Any:
    """The value with each infinity as text, since JSON has none."""
    if isinstance(value, list):
        return [_finite(item) for item in value]
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return str(value) if isinstance(value, float) and not isfinite(value) else value


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=as_text)
