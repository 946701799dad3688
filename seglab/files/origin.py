"""Where a run's rows came from."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Origin:
    """A table, named by one of `sample`, `path` and `variable`, and the part of it in use."""

    sample: str | None = None
    path: str | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)  # the options of `seglab.load`
    variable: str | None = None  # its name in the notebook
    is_pandas: bool = True  # False for a variable that needs `to_pandas`
    column: Hashable = "text"
    position: int | None = None  # the column's, where others share its name
    is_nested: bool = False  # the column's name is a dotted path
    pair: Hashable | None = None  # the column of each pair's second text
    rows: int | None = None  # how many of the first rows are used
    copies: int = 1  # of those rows
