"""Reading the texts in a table's cells."""

from collections.abc import Iterable, Iterator, Mapping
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
    if is_list(cell) or isinstance(cell, pd.Series):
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
    texts = as_pandas(texts)
    if isinstance(texts, pd.DataFrame | Mapping):
        raise SeglabError("data.not_a_list", kind=type(texts).__name__)
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        return [texts]
    return list(texts)


def as_pandas(value: Any) -> Any:
    """A polars or Arrow table or column as pandas. Anything else stays as it is."""
    is_arrow = type(value).__module__.startswith(("polars", "pyarrow"))
    if is_arrow and hasattr(value, "to_pandas"):
        return value.to_pandas(integer_object_nulls=True)  # or a long ID would become a float
    return value


def leaves(cell: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The values inside a cell's lists and mappings, each with its dotted name."""
    if isinstance(cell, Mapping):
        for key, value in cell.items():
            yield from leaves(value, f"{path}.{key}")
    elif is_list(cell):
        for item in cell:
            yield from leaves(item, path)
    else:
        yield path, cell


def readable_texts(cell: Any) -> list[str]:
    """Like `texts_of`, but a cell that is not text has none."""
    try:
        return texts_of(cell)
    except SeglabError:
        return []


def is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim > 0)
