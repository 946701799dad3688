"""The table that the panel has loaded, and the part of it that is in use."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from seglab.files.origin import Origin
from seglab.files.reading import Table, open_table
from seglab.models.base import BaseModel
from seglab.models.monpa import MONPA
from seglab.panel import notebook
from seglab.panel.traits import FileVersion
from seglab.runs.records import TableName
from seglab.text.columns import as_table, positions_of, with_nested_columns
from seglab.text.guessing import Guess
from seglab.text.pairs import pairs_within
from seglab.text.rows import Rows, first_rows
from seglab.text.sample import SAMPLES, sample
from seglab.wording import Message


@dataclass(frozen=True, eq=False)
class Data:
    """A whole table, which is never changed."""

    df: pd.DataFrame
    origin: Origin
    file: Table | None = None
    nested_columns: int = 0  # the last so many, which were added for the text inside others
    version: FileVersion | None = None  # of its file. A folder has none

    @classmethod
    def of_sample(cls, name: str) -> "Data":
        return cls(sample(name), Origin(sample=name))

    @classmethod
    def of_frame(cls, df: Any, name: str) -> "Data":
        """Keeps a copy, or sorting the original in place would part the rows from their words."""
        origin = Origin(variable=name, is_pandas=isinstance(df, pd.DataFrame))
        return cls._with_nested(as_table(df).copy(), origin)

    @classmethod
    def of_file(cls, path: str, reading: Mapping[str, Any]) -> "Data":
        given = {name: value for name, value in reading.items() if value is not None}
        version, file = FileVersion.of(path), open_table(path, **given)
        data = cls._with_nested(as_table(file.read()), Origin(path=path, reading=given), file)
        return data if file.format == "folder" else replace(data, version=version)

    @classmethod
    def _with_nested(cls, df: pd.DataFrame, origin: Origin, file: Table | None = None) -> "Data":
        whole = with_nested_columns(df)
        return cls(whole, origin, file, whole.shape[1] - df.shape[1])

    @classmethod
    def of(cls, source: Any) -> "Data":
        """The data that the first argument of `Lab` stands for."""
        if source is None:
            return cls.of_sample(SAMPLES[0])
        if isinstance(source, str | os.PathLike):
            return cls.of_file(os.fspath(source), {})
        frames = notebook.dataframes()
        unnamed = "your_table" if "df" in frames else "df"
        return cls.of_frame(source, next((n for n in frames if frames[n] is source), unnamed))

    @cached_property
    def guess(self) -> Guess:
        """Which of the table's own columns is the text, as `seglab.segment` would guess."""
        return Guess.of([self.own_columns(self.df)])

    @property
    def likeliest_column(self) -> int:
        """The text column's position. A nested one is taken only if no other has text."""
        guess = self.guess
        if any(guess.weights) or not self.nested_columns:
            return guess.position
        return positions_of(self.df, max(guess.nested, key=guess.nested.__getitem__))[0]

    def own_columns(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Some of its rows, without the columns that were added."""
        return rows.iloc[:, : rows.shape[1] - self.nested_columns]

    @property
    def sheet(self) -> str | None:
        return self.file.sheet if self.file else None

    @property
    def name(self) -> TableName:
        has_sheets = self.file and len(self.file.sheets) > 1
        return TableName.of(self.origin, self.sheet if has_sheets else None)

    @property
    def identity(self) -> tuple[str | None, ...]:
        """A key that is equal for one table read twice, whatever its contents and options."""
        origin = self.origin
        return origin.sample, origin.variable, origin.path, self.sheet


@dataclass(frozen=True, eq=False)
class Selection:
    """The first `count` rows of one column, `copies` times over."""

    data: Data
    position: int  # of the column
    count: int
    copies: int = 1
    model: BaseModel = MONPA  # which decides how they become sentences
    pair: int | None = None  # the position of the column of each pair's second text

    @property
    def column(self) -> Hashable:
        return self.data.df.columns[self.position]

    @property
    def pair_name(self) -> Hashable | None:
        return None if self.pair is None else self.data.df.columns[self.pair]

    @property
    def positions(self) -> list[int]:
        """Of its one or two columns."""
        return [self.position] if self.pair is None else [self.position, self.pair]

    @property
    def total(self) -> int:
        return len(self.data.df)

    @property
    def is_partial(self) -> bool:
        return self.count < self.total

    @property
    def origin(self) -> Origin:
        rows = self.count if self.is_partial else None
        position = self.position if len(positions_of(self.data.df, self.column)) > 1 else None
        return replace(
            self.data.origin,
            column=self.column,
            position=position,
            is_nested=self.position >= self.data.df.shape[1] - self.data.nested_columns,
            pair=self.pair_name,
            rows=rows,
            copies=self.copies,
        )

    @property
    def scope(self) -> Message | None:
        """What to say beside a result that does not come from every row."""
        if not self.is_partial:
            return None
        return Message("panel.only_first", rows=self.count, total=self.total)

    @property
    def frame(self) -> pd.DataFrame:
        return first_rows(self.data.df, self.count, self.copies)

    @property
    def texts(self) -> "pd.Series[Any]":
        return self.frame.iloc[:, self.position]

    @property
    def columns(self) -> "list[pd.Series[Any]]":
        """The `texts` and then, if there are pairs, their second texts."""
        return [self.frame.iloc[:, position] for position in self.positions]

    @property
    def whole(self) -> "Selection":
        """Every row of the column, once."""
        return replace(self, count=self.total, copies=1)

    @cached_property
    def rows(self) -> Rows:
        return self.model.with_lengths(self.read_rows())

    def read_rows(self) -> Rows:
        """Without the model's lengths. The whole column decides whether its cells hold pairs."""
        if self.is_partial and self.model.takes_pairs and self.pair is None:
            whole = self.whole.texts
            may_hold_lists = pd.api.types.infer_dtype(whole) != "string"
            if may_hold_lists and pairs_within(whole) is None:
                return Rows.unpaired(self.texts)
        return self.model.rows_of(*self.columns)

    def same_rows(self, other: "Selection") -> bool:
        """Whether both are of the same rows, however many copies each has."""
        ours, theirs = ((each.data, each.positions, each.count) for each in (self, other))
        return ours == theirs
