"""Reading the texts in a cell, and finding the column that holds a table's text."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from seglab.errors import SeglabError

_ROWS_TO_JUDGE = 200
_PLAIN_LEAD = 2  # times the runner-up's weight


def texts_of(cell: Any) -> list[str]:
    """The texts in one cell: none if it is missing, several if it is already split.

    >>> texts_of(None), texts_of(2024.0), texts_of(["甲", None, "乙"])
    ([], ['2024'], ['甲', '乙'])
    """
    if isinstance(cell, str):
        return [cell]
    if isinstance(cell, bytes):
        try:
            return [cell.decode()]
        except UnicodeDecodeError:
            raise SeglabError("data.bytes_not_utf8") from None
    if isinstance(cell, list | tuple | pd.Series) or (isinstance(cell, np.ndarray) and cell.ndim):
        return [text for item in cell for text in texts_of(item)]
    if isinstance(cell, Iterable):
        raise SeglabError("data.not_text", kind=type(cell).__name__)
    if pd.isna(cell):
        return []
    # One missing value makes pandas store a column of whole numbers as floats.
    if isinstance(cell, Real) and str(cell).endswith(".0"):
        return [str(cell)[:-2]]
    return [str(cell)]


def cells_of(texts: Any) -> list[Any]:
    """Any collection of cells as a list. A lone text counts as one cell, not as characters."""
    if isinstance(texts, pd.DataFrame | Mapping):
        raise SeglabError("data.not_a_list", kind=type(texts).__name__)
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return [texts]
    return list(texts)


def guess_column(df: pd.DataFrame) -> int:
    """The position of the column with the most text, Chinese counting most."""
    return int(np.argmax(_weights(df)))


def text_column(df: pd.DataFrame, column: Hashable | None) -> "pd.Series[Any]":
    """The named column or, with no name, the one that is plainly the text."""
    require_table(df)
    names = list(df.columns)
    choices = ", ".join(map(repr, names[:20]))
    if column is None:
        weights = _weights(df)
        best, runner_up, *_ = [*sorted(weights, reverse=True), -1]
        if best <= _PLAIN_LEAD * runner_up:
            raise SeglabError("data.which_column", choices=choices)
        return df.iloc[:, weights.index(best)]
    if column not in names:
        raise SeglabError("data.no_such_column", column=column, choices=choices)
    if names.count(column) > 1:
        raise SeglabError("data.repeated_column", column=column)
    return df.iloc[:, names.index(column)]


def require_table(df: object) -> None:
    if not isinstance(df, pd.DataFrame):
        raise SeglabError("data.not_a_table", kind=type(df).__name__)
    if df.columns.empty:
        raise SeglabError("data.no_columns")


def _weights(df: pd.DataFrame) -> list[int]:
    spread = df.iloc[:: max(1, len(df) // _ROWS_TO_JUDGE)]
    return [sum(map(_weight, column)) for _, column in spread.items()]


def _weight(cell: Any) -> int:
    """Count a cell's letters, Chinese ones twenty times, so that a URL loses to a short review."""
    try:
        text = "".join(texts_of(cell))[:2000]
    except SeglabError:
        return 0
    weight = sum(20 if character >= "\u3400" else 1 for character in text if character.isalpha())
    # Lists beside a column of whole texts are usually its sentences or its words.
    return weight if isinstance(cell, str) else weight // (_PLAIN_LEAD + 1)
