"""A call to pandas alone that reads a file as seglab does, found by trying it."""

import warnings
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from seglab.errors import SeglabError
from seglab.text.columns import text_column
from seglab.text.reading import Table, open_table
from seglab.text.reading.encoding import detect_encoding, named_encoding
from seglab.text.reading.source import find_source
from seglab.text.rows import Rows
from seglab.views.code.literals import call, literal

Reader = tuple[str, dict[str, Any]]  # a function of pandas, with its options

_NO_QUOTING = 3


def pandas_reading(
    path: str, reading: Mapping[str, Any], column: Hashable, rows: int | None
) -> str | None:
    """Source for the first `rows`, with the same sentences; None if there is none."""
    try:
        changed = Path(path).expanduser().stat().st_mtime_ns
        return _search(path, tuple(reading.items()), column, rows, (Path.cwd(), changed))
    except (OSError, RuntimeError, ValueError, SeglabError):  # such as an upload, which has no path
        return None


@lru_cache(maxsize=8)
def _search(
    path: str,
    reading: tuple[tuple[str, Any], ...],
    column: Hashable,
    rows: int | None,
    cache_key: object,
) -> str | None:
    options = dict(reading)
    table = open_table(path, **options)
    wanted = Rows.of(text_column(table.read(rows), column))
    for function, arguments in _readers(table, path, options, rows):
        try:
            with warnings.catch_warnings(action="ignore"):
                found = Rows.of(getattr(pd, function)(path, **arguments)[column].iloc[:rows])
        except Exception:  # however pandas fails, this is not the call
            continue
        if (found.sentences, found.bounds) == (wanted.sentences, wanted.bounds):
            head = f".head({rows})" if rows and "nrows" not in arguments else ""
            return call(f"pd.{function}", literal(path), **arguments) + head
    return None


def _readers(
    table: Table, path: str, options: dict[str, Any], rows: int | None
) -> Iterator[Reader]:
    """The plainest first."""
    if table.format == "parquet":
        yield "read_parquet", {}
        return
    as_written = {"dtype": "str", "keep_default_na": False, "nrows": rows}
    headers = [each for each in table.detected if each.key.startswith("reading.header_")]
    starts = [int(str(start)) for each in headers for start in each.fields.values()]
    skipped = [{"skiprows": start - 1} for start in starts if start > 1]
    layouts: list[dict[str, Any]] = skipped or [{}, {"names": table.columns}]
    if table.format == "xlsx":
        for layout in layouts:
            yield "read_excel", {"sheet_name": table.sheet, **layout, **as_written}
        return

    given = options.get("encoding")
    encoding = named_encoding(given) if given else detect_encoding(find_source(path, None))
    common = {} if encoding == "utf-8" else {"encoding": encoding}
    if table.format in ("json", "jsonl"):
        for orient in (None, "index", "split", "table"):
            lines = table.format == "jsonl" or None
            yield "read_json", {"lines": lines, "orient": orient, "dtype": False, **common}
    elif table.format == "text":
        yield "read_table", {"names": table.columns, "quoting": _NO_QUOTING, **common, **as_written}
    else:
        for separator in dict.fromkeys([options.get("separator") or ",", "\t", ";", "|"]):
            named = {} if separator == "," else {"sep": separator}
            for layout in layouts:
                yield "read_csv", {**named, **layout, **common, **as_written}
