"""Which column holds the text."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from seglab.errors import SeglabError
from seglab.text.cells import texts_of

_ROWS_TO_JUDGE = 200
_PLAIN_LEAD = 2  # times the runner-up's weight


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
    """Letters count, and Chinese ones twenty times, so that a URL loses to a short review."""
    try:
        text = "".join(texts_of(cell))[:2000]
    except SeglabError:
        return 0
    weight = sum(20 if character >= "\u3400" else 1 for character in text if character.isalpha())
    # Lists beside a column of whole texts are usually its sentences or its words.
    return weight if isinstance(cell, str) else weight // (_PLAIN_LEAD + 1)
