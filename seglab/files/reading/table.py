"""A file opened as a table, to be read whole or in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.lines import Lines, label
from seglab.files.reading.contents import Contents, RowCounts
from seglab.files.reading.delimited import read_delimited
from seglab.files.reading.formats import FORMATS, binary_format, text_format
from seglab.files.reading.json_tables import read_json_document, read_json_lines
from seglab.files.reading.parquet import read_parquet
from seglab.files.reading.workbook import read_workbook
from seglab.files.source import PathOrFile, Source, find_source
from seglab.sizes import MIB
from seglab.wording import Message

_READ_ROWS = 10_000
_FORMAT_NAMES = {
    "csv": Message("reading.name", name="CSV"),
    "tsv": Message("reading.name", name="TSV"),
    "text": Message("reading.plain_text"),
    "json": Message("reading.name", name="JSON"),
    "jsonl": Message("reading.name", name="JSON Lines"),
    "xlsx": Message("reading.name", name="xlsx"),
    "parquet": Message("reading.name", name="Parquet"),
}


class Table:
    """A file whose layout is known. It holds nothing open between reads."""

    def __init__(self, source: Source, format: str, contents: Contents) -> None:
        self.name = source.name
        self.format = format
        self.columns = list(contents.dtypes)
        self.encoding = contents.encoding
        self.separator = contents.separator
        self.header = contents.header
        self.sheets = contents.sheets
        self.sheet = contents.sheet
        self._size = contents.unpacked_bytes or source.size
        self._contents = contents
        self._counts = RowCounts()
        self._read_through = False

    @property
    def detected(self) -> list[Message]:
        """Short phrases on how the file is read. The counts are final once it is read through."""
        return [_FORMAT_NAMES[self.format], *self._contents.detected, *self._counts.messages()]

    def chunks(self, rows: int) -> Iterator[pd.DataFrame]:
        """The table from its start, `rows` at a time. A table of no rows gives one empty chunk."""
        if rows < 1:
            raise ValueError(f"rows must be at least 1, not {rows}")
        remaining = self._rows()
        start = 0
        while (batch := list(islice(remaining, rows))) or not start:
            yield self._frame(batch, start)
            start += rows

    def read(self, rows: int | None = None) -> pd.DataFrame:
        """The whole table, or its first `rows`."""
        if rows is None:
            self._check_size(self._size)
        remaining = islice(self._rows(), rows)
        frames: list[pd.DataFrame] = []
        size = 0
        while (batch := list(islice(remaining, _READ_ROWS))) or not frames:
            frames.append(self._frame(batch, len(frames) * _READ_ROWS))
            size += int(frames[-1].memory_usage(deep=True).sum())
            self._check_size(size)
        return pd.concat(frames, ignore_index=True)

    def _rows(self) -> Iterator[Sequence[Any]]:
        counts = RowCounts()
        if not self._read_through:
            self._counts = counts
        yield from self._contents.rows(counts)
        self._counts, self._read_through = counts, True

    def _frame(self, batch: list[Sequence[Any]], start: int) -> pd.DataFrame:
        index = pd.RangeIndex(start, start + len(batch))
        columns = {}
        for position, (name, dtype) in enumerate(self._contents.dtypes.items()):
            values = [row[position] for row in batch]
            _check_cells(values, name, start)
            columns[name] = pd.Series(values, index, dtype)
        return pd.DataFrame(columns, index)

    def _check_size(self, size: int) -> None:
        if size > limits.MAX_TABLE_BYTES:
            limit = limits.MAX_TABLE_BYTES // MIB
            raise SeglabError("reading.table_too_large", name=self.name, limit=limit)


def _check_cells(values: list[Any], column: str, start: int) -> None:
    limit = limits.MAX_CELL_CHARACTERS
    for row, value in enumerate(values, start + 1):
        if isinstance(value, str) and len(value) > limit:
            raise SeglabError("reading.cell_too_long", row=row, column=column, limit=limit)


def load(
    source: PathOrFile,
    *,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | int | None = None,
    sheet: str | int | None = None,
) -> pd.DataFrame:
    """Read a file as people save it. Whatever is left as None is detected.

    Args:
        source: A path, or a file object opened in binary mode.
        format: "csv", "tsv", "text", "json", "jsonl", "xlsx" or "parquet".
        encoding: Any name that Python knows, such as "big5".
        separator: One character, or "" for a single column.
        header: The number of the line or row with the column names, counted from 1;
            True for the first that is not blank; False for none.
        sheet: The name of an xlsx sheet, or its number, counted from 1.

    Raises:
        SeglabError: The file is broken, ambiguous or too large. The message says what to do.
    """
    return open_table(
        source, format=format, encoding=encoding, separator=separator, header=header, sheet=sheet
    ).read()


def open_table(
    source: PathOrFile,
    *,
    name: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | int | None = None,
    sheet: str | int | None = None,
) -> Table:
    """Work out a file's layout, with the options of `load`. `name` stands for the file's own."""
    if separator == r"\t":  # as a shell or a text box passes it
        separator = "\t"
    _check_options(format, separator, header)
    file = find_source(source, name)
    if not file.size:
        raise SeglabError("reading.empty", name=file.name)
    found = binary_format(file, strict=format is None)
    format = format or found
    if format == "xlsx":
        return Table(file, format, read_workbook(file, sheet, header))
    if format == "parquet":
        return Table(file, format, read_parquet(file))
    if found:
        raise SeglabError("reading.wrong_format", name=file.name, format=format, found=found)

    lines = Lines.of(file, encoding)
    if not any(map(str.strip, lines.head())):
        raise SeglabError("reading.empty", name=file.name)
    if format == "tsv" and separator is None:
        separator = "\t"
    format = format or ("csv" if separator is not None else text_format(lines))
    if format == "json":
        contents = read_json_document(lines)
    elif format == "jsonl":
        contents = read_json_lines(lines)
    else:
        format, contents = read_delimited(lines, format, separator, header)
    detected = [Message("reading.name", name=label(lines.encoding)), *contents.detected]
    return Table(file, format, replace(contents, detected=detected, encoding=lines.encoding))


def _check_options(format: object, separator: object, header: object) -> None:
    if format is not None and format not in FORMATS:
        raise SeglabError("reading.bad_format", value=format, formats=", ".join(FORMATS))
    is_character = isinstance(separator, str) and len(separator) <= 1
    if separator is not None and (not is_character or separator in ('"', "\r", "\n")):
        raise SeglabError("reading.bad_separator", value=separator)
    if not (header is None or header is False or (isinstance(header, int) and header >= 1)):
        raise SeglabError("reading.bad_header", value=header)
