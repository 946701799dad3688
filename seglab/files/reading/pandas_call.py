"""A call to pandas alone that reads a file as seglab did, found by trying it."""

import warnings
from collections.abc import Iterator
from csv import QUOTE_NONE
from typing import Any, NamedTuple

import pandas as pd

from seglab.files.reading.table import Table
from seglab.text.rows import Rows


class PandasCall(NamedTuple):
    function: str
    options: dict[str, Any]


def find_pandas_call(path: str, table: Table, wanted: Rows, rows: int | None) -> PandasCall | None:
    """The plainest call whose first `rows` have the `wanted` sentences, if there is one."""
    for call in _calls(table, rows):
        try:
            with warnings.catch_warnings(action="ignore"):
                df = getattr(pd, call.function)(path, **call.options)
            found = Rows.of(df[wanted.column].iloc[:rows])
        except Exception:  # however pandas fails, this is not the call
            continue
        if (found.sentences, found.bounds) == (wanted.sentences, wanted.bounds):
            return call
    return None


def _calls(table: Table, rows: int | None) -> Iterator[PandasCall]:
    as_written = {"dtype": "str", "keep_default_na": False, "nrows": rows}
    encoding = {} if table.encoding == "utf-8" else {"encoding": table.encoding}
    layout: dict[str, Any] = {"names": table.columns}
    if table.header:
        layout = {"skiprows": table.header - 1} if table.header > 1 else {}
    match table.format:
        case "parquet":
            yield PandasCall("read_parquet", {})
        case "xlsx" | "xls" | "ods":
            yield PandasCall("read_excel", {"sheet_name": table.sheet, **layout, **as_written})
        case "json" | "jsonl":
            lines = table.format == "jsonl" or None
            for orient in (None, "index", "split", "table"):
                options = {"lines": lines, "orient": orient, "dtype": False, **encoding}
                yield PandasCall("read_json", options)
        case "text":
            lines_as_rows = {"names": table.columns, "quoting": QUOTE_NONE}
            yield PandasCall("read_table", {**lines_as_rows, **encoding, **as_written})
        case "csv" | "tsv":
            for separator in [table.separator] if table.separator else [",", "\t"]:
                named = {} if separator == "," else {"sep": separator}
                yield PandasCall("read_csv", {**named, **layout, **encoding, **as_written})
