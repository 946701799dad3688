"""What both kinds of job need to know of a Dask DataFrame."""

import sys
from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd


def is_lazy(df: object) -> bool:
    """Whether it is a Dask DataFrame. It does not import Dask to find out."""
    dask = sys.modules.get("dask.dataframe")
    return dask is not None and isinstance(df, dask.DataFrame)


def only_text_column(df: Any) -> Hashable | None:
    """The one column of strings in a Dask DataFrame, whose values are out of reach."""
    texts = [name for name, dtype in df.dtypes.items() if pd.api.types.is_string_dtype(dtype)]
    return texts[0] if len(texts) == 1 else None


def with_arrow_columns(meta: pd.DataFrame, names: Iterable[str], kind: Any) -> pd.DataFrame:
    """Declares new columns' type to Dask, which takes objects for strings when it writes them.

    The partitions still hold nested values as objects. Otherwise a Parquet file would record the
    name of a nested Arrow type, and pandas refuses to read that.
    """
    return meta.assign(**dict.fromkeys(names, pd.Series([], meta.index, pd.ArrowDtype(kind))))
