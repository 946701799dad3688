"""Whatever a cell holds, as text."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from seglab.errors import SeglabError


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
