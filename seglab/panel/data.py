"""The data that every page works on."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from seglab.panel import notebook
from seglab.text.columns import guess_column, require_table, text_column
from seglab.text.reading import Table, open_table
from seglab.text.rows import Rows
from seglab.text.sample import SAMPLES, sample
from seglab.views.code import Origin


@dataclass(frozen=True, eq=False)
class Data:
    df: pd.DataFrame  # all of it, and never changed
    source: Origin  # only where it came from; the desk adds the rest
    position: int  # of the text column
    limit: int
    table: Table | None = None  # the file behind `df`
    copies: int = 1

    @property
    def column(self) -> Hashable:
        return self.df.columns[self.position]

    @property
    def frame(self) -> pd.DataFrame:
        """The rows in use."""
        first = self.df.iloc[: self.limit]
        return first if self.copies == 1 else pd.concat([first] * self.copies, ignore_index=True)

    @property
    def texts(self) -> "pd.Series[Any]":
        return self.frame.iloc[:, self.position]

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.texts)


def from_sample(name: str, limit: int) -> Data:
    return _guessed(sample(name), Origin(sample=name), limit)


def from_frame(df: pd.DataFrame, limit: int) -> Data:
    """Keeps a copy, or sorting the original in place would part the rows from their words."""
    require_table(df)
    frames = notebook.dataframes()
    unnamed = "your_table" if "df" in frames else "df"
    name = next((name for name, each in frames.items() if each is df), unnamed)
    return _guessed(df.copy(), Origin(variable=name), limit)


def from_file(path: str, limit: int, **reading: Any) -> Data:
    given = {name: value for name, value in reading.items() if value is not None}
    table = open_table(path, **given)
    return _guessed(table.read(), Origin(path=path, reading=given), limit, table)


def first_data(source: Any, column: Hashable | None, limit: int) -> Data:
    """From the arguments of `Lab`."""
    if source is None:
        data = from_sample(SAMPLES[0], limit)
    elif isinstance(source, str | os.PathLike):
        data = from_file(os.fspath(source), limit)
    else:
        data = from_frame(source, limit)
    if column is None:
        return data
    names: list[Hashable] = list(data.df.columns)
    return replace(data, position=names.index(text_column(data.df, column).name))


def _guessed(df: pd.DataFrame, source: Origin, limit: int, table: Table | None = None) -> Data:
    require_table(df)
    return Data(df, source, guess_column(df), min(limit, len(df)), table)
