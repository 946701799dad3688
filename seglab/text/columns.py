"""Finding the column that holds a table's text, and refusing one that is not text."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from seglab.errors import SeglabError, warn
from seglab.text.cells import as_pandas, leaves, readable_texts
from seglab.text.false_text import doubts, require_true_text
from seglab.text.guessing import Guess, Sample
from seglab.wording import Message


def as_table(df: Any) -> pd.DataFrame:
    """A pandas DataFrame as it is, and a polars or Arrow table as one."""
    table = as_pandas(df)
    if not isinstance(table, pd.DataFrame):
        raise SeglabError("data.not_a_table", kind=type(df).__name__)
    if table.columns.empty:
        raise SeglabError("data.no_columns")
    return table


def text_column(df: Any, column: Hashable | None) -> "pd.Series[Any]":
    """Like `find_column`, but refuses a column that is not text, and warns if some is not."""
    cells = find_column(df, column)
    refuse_not_text(cells)
    warn(not_text(cells))
    return cells


def text_columns(df: Any, column: Hashable | None, pair: Hashable | None) -> "list[pd.Series[Any]]":
    """Like `find_columns`, with the refusals and the warnings of `text_column`."""
    found = find_columns(df, column, pair)
    for cells in found:
        refuse_not_text(cells)
        warn(not_text(cells))
    return found


def find_columns(df: Any, column: Hashable | None, pair: Hashable | None) -> "list[pd.Series[Any]]":
    """The text column and then, if `pair` names one, the column of each pair's second text."""
    if pair is None:
        return [find_column(df, column)]
    table = as_table(df)
    second = find_column(table, pair)
    its_place = positions_of(table, pair)
    others = [at for at in range(table.shape[1]) if at not in its_place]
    if column is None and others:
        column = choose_column([table.iloc[:, others]])
    first = find_column(table, column)
    if positions_of(first.to_frame(), second.name):
        raise SeglabError("pairs.same_column", column=pair)
    return [first, second]


def find_column(df: Any, column: Hashable | None) -> "pd.Series[Any]":
    """The named column or, with no name, the one that is plainly the text."""
    table = as_table(df)
    cells = column_of(table, choose_column([table]) if column is None else column)
    if len(table) and not positions_of(table, cells.name) and not any(map(len, cells)):
        raise no_such_column(table, column)
    return cells


def not_text(cells: "pd.Series[Any]") -> list[Message]:
    """Warnings of what in a sample of the column would give false words, such as HTML."""
    return doubts(cells.name, _sampled_texts(cells))


def refuse_not_text(cells: "pd.Series[Any]") -> None:
    """Raises if most of a sample of the column is garbled, or is lists saved as strings."""
    require_true_text(cells.name, _sampled_texts(cells))


def _sampled_texts(cells: "pd.Series[Any]") -> list[str]:
    return [
        text
        for cell in Sample.of([cells.to_frame()]).rows.iloc[:, 0]
        for text in readable_texts(cell)
    ]


def column_of(df: pd.DataFrame, column: Hashable) -> "pd.Series[Any]":
    """A column by its name. A dotted name reaches into nested cells, and gives lists."""
    if not isinstance(column, Hashable):
        raise SeglabError("data.not_a_name", kind=type(column).__name__)
    if len(positions := positions_of(df, column)) > 1:
        raise SeglabError("data.repeated_column", column=column)
    if positions:
        return df.iloc[:, positions[0]]
    for position, (name, dtype) in enumerate(df.dtypes.items()):
        may_be_nested = not isinstance(dtype, pd.StringDtype)
        if may_be_nested and isinstance(column, str) and column.startswith(f"{name}."):
            found = (
                [value for path, value in leaves(cell, str(name)) if path == column]
                for cell in df.iloc[:, position]
            )
            return pd.Series(list(found), df.index, object, column)
    raise no_such_column(df, column)


def positions_of(df: pd.DataFrame, column: Hashable) -> list[int]:
    """The positions of the columns of that name. `==` would fail on pd.NA, and miss NaN."""
    names = enumerate(df.columns)
    return [at for at, name in names if name in {column} or repr(name) == repr(column)]


def free_names(usual: Sequence[str], columns: Iterable[Hashable]) -> tuple[str, ...]:
    """Names for new columns: the usual ones, with the first number that no column has.

    >>> free_names(["words", "pos"], ["text", "words"])
    ('words_2', 'pos_2')
    """
    taken = {name[0] if isinstance(name, tuple) else name for name in columns}
    suffixes = chain([""], (f"_{number}" for number in count(2)))
    choices = (tuple(name + suffix for name in usual) for suffix in suffixes)
    return next(names for names in choices if taken.isdisjoint(names))


def column_of_objects(values: Iterable[Any], index: Any = None) -> "pd.Series[Any]":
    """Each value as it is. pandas would otherwise look inside arrays, and convert strings."""
    return pd.Series(np.fromiter(values, object), index, object)


def no_such_column(df: pd.DataFrame, column: Hashable) -> SeglabError:
    return SeglabError("data.no_such_column", column=column, choices=Guess.of([df]).choices)


def with_nested_columns(df: pd.DataFrame) -> pd.DataFrame:
    """The table with a column added for each dotted name that holds text."""
    added = [column_of(df, name) for name, weight in Guess.of([df]).nested.items() if weight]
    return pd.concat([df, *added], axis=1) if added else df


def choose_column(chunks: Iterable[pd.DataFrame]) -> Hashable:
    """The name of the column that is plainly the text."""
    guess = Guess.of(chunks)
    if not guess.is_plain:
        raise SeglabError("data.which_column", choices=guess.choices)
    return guess.names[guess.position]
