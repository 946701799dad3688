"""A file opened as a table, to be read whole or in chunks."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from seglab.errors import SeglabError, one_of, warn
from seglab.files import limits
from seglab.files.lines import Lines, label
from seglab.files.reading.contents import Contents, RowCounts, replaced_bytes
from seglab.files.reading.corpora import read_conllu, read_folder
from seglab.files.reading.delimited import read_delimited
from seglab.files.reading.formats import FORMATS, binary_format, text_format
from seglab.files.reading.json_tables import read_json_document, read_json_lines
from seglab.files.reading.packed import unpack
from seglab.files.reading.parquet import read_parquet
from seglab.files.reading.workbook import read_workbook
from seglab.files.source import PathOrFile, Source, find_folder, find_source
from seglab.sizes import MIB
from seglab.wording import Message

_READ_ROWS = 10_000
_CHUNK_CHARACTERS = 2**23  # a chunk of long texts ends early
_FORMAT_NAMES = {"csv": "CSV", "tsv": "TSV", "json": "JSON", "jsonl": "JSON Lines"}
_FORMAT_NAMES |= {"parquet": "Parquet", "conllu": "CoNLL-U"}
CHOICES = {"format": FORMATS, "quotes": ("csv", "literal"), "errors": ("strict", "replace")}


class Table:
    """A file whose layout is known. It holds nothing open between reads."""

    def __init__(self, source: Source, format: str, contents: Contents) -> None:
        self.name = source.name
        self.format = format  # or "folder"
        self.columns = list(contents.dtypes)
        self.sheets = contents.sheets
        self.sheet = contents.sheet
        self._source, self._contents = source, contents
        self._counts = RowCounts()
        self._read_through = False

    @property
    def detected(self) -> list[Message]:
        """Short phrases on how the file is read. The counts are final once it is read through."""
        key = {"text": "reading.plain_text", "folder": "reading.of_files"}.get(self.format)
        format = Message(key or "reading.name", name=_FORMAT_NAMES.get(self.format, self.format))
        return [format, *self._contents.detected, *self._counts.messages()]

    @property
    def warnings(self) -> list[Message]:
        """What was left out or guessed. These too are final once the file is read through."""
        found = [*self._contents.warnings, *self._counts.warnings.values()]
        return [Message("reading.in_file", name=self.name, text=each) for each in found]

    def with_blank_lines(self) -> "Table":
        """For plain text, the table with a row for every line."""
        rows = self._contents.every_line or self._contents.rows
        return Table(self._source, self.format, replace(self._contents, rows=rows))

    def chunks(self, rows: int) -> Iterator[pd.DataFrame]:
        """The table from its start, up to `rows` at a time. No rows give one empty chunk."""
        return self._frames(self._rows(), rows)

    def read(self, rows: int | None = None) -> pd.DataFrame:
        """The whole table, or its first `rows`."""
        if rows is None:
            self._check_size(self._contents.unpacked_bytes)
            if self._source.exceeds(limits.MAX_TABLE_BYTES):
                self._check_size(limits.MAX_TABLE_BYTES + 1)
        frames, size = [], 0
        for frame in self._frames(islice(self._rows(), rows), _READ_ROWS):
            frames.append(frame)
            size += int(frame.memory_usage(deep=True).sum())
            self._check_size(size)
        return pd.concat(frames, ignore_index=True)

    def _rows(self) -> Iterator[Sequence[Any]]:
        counts = RowCounts()
        if not self._read_through:
            self._counts = counts
        yield from self._contents.rows(counts)
        self._counts, self._read_through = counts, True

    def _frames(self, rows: Iterator[Sequence[Any]], most: int) -> Iterator[pd.DataFrame]:
        batch: list[Sequence[Any]] = []
        start = characters = 0
        for row in rows:
            batch.append(row)
            characters += sum([len(cell) for cell in row if type(cell) is str])
            if len(batch) == most or characters > _CHUNK_CHARACTERS:
                yield self._frame(batch, start)
                batch, start, characters = [], start + len(batch), 0
        if batch or not start:
            yield self._frame(batch, start)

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
    quotes: str | None = None,
    errors: str | None = None,
) -> pd.DataFrame:
    """Read a file as people save it. Whatever is left as None is detected.

    Args:
        source: A path, or a file object opened in binary mode. The file may be compressed, and
            the path may be a folder of text files.
        format: "csv", "tsv", "text", "json", "jsonl", "xlsx", "xls", "ods", "parquet" or "conllu".
        encoding: Any name that Python knows, such as "big5".
        separator: One character, or "" for a single column.
        header: The number of the line or row with the column names, counted from 1;
            True for the first that is not blank; False for none.
        sheet: The part to read: a sheet's name or its number, counted from 1; the key of a list
            of records in a JSON document; or a pattern for a folder's files, such as "*.md".
        quotes: "csv" if quotes enclose cells, or "literal" if they are part of the text.
        errors: "replace" to read bytes that are not of the encoding as U+FFFD.

    Raises:
        SeglabError: The file is broken, ambiguous or too large. The message says what to do.

    Warns:
        SeglabWarning: Something was left out or guessed. The message names the option to give.
    """
    table = open_table(source, format, encoding, separator, header, sheet, quotes, errors)
    df = table.read()
    warn(table.warnings)
    return df


def open_table(
    source: PathOrFile,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | int | None = None,
    sheet: str | int | None = None,
    quotes: str | None = None,
    errors: str | None = None,
) -> Table:
    """Work out a file's layout, with the options of `load`."""
    if separator == r"\t":  # as a shell or a text box passes it
        separator = "\t"
    _check_options(separator, header, format=format, quotes=quotes, errors=errors)
    decode = partial(Lines.of, encoding=encoding, errors=errors or "strict")
    if folder := find_folder(source):
        nothing = Source(folder.name, io.BytesIO)
        return Table(
            nothing, "folder", read_folder(folder, None if sheet is None else str(sheet), decode)
        )
    file = unpack(find_source(source))
    if not file.exceeds(0):
        raise SeglabError("reading.empty", name=file.name)
    found = binary_format(file, strict=format is None)
    format = format or found
    if found in ("xlsx", "xls", "ods") and format == found:
        return Table(file, found, read_workbook(file, found, sheet, header))
    if format == "parquet":
        return Table(file, format, read_parquet(file))
    if found:
        raise SeglabError("reading.wrong_format", name=file.name, format=format, found=found)
    if format in ("xlsx", "xls", "ods"):
        raise SeglabError("reading.damaged", name=file.name, format=format)

    lines = decode(file)
    if not any(map(str.strip, lines.head)):
        raise SeglabError("reading.empty", name=file.name)
    if format == "tsv" and separator is None:
        separator = "\t"
    if not format:
        format = text_format(lines) if separator is None else "csv"
    if format == "json":
        contents = read_json_document(lines, sheet)
    elif format == "jsonl":
        contents = read_json_lines(lines)
    elif format == "conllu":
        contents = read_conllu(lines)
    else:
        format, contents = read_delimited(lines, format, separator, header, quotes)
    detected = [Message("reading.name", name=label(lines.encoding)), *contents.detected]
    warnings = contents.warnings + replaced_bytes(lines)
    contents = replace(contents, detected=detected, warnings=warnings)
    return Table(file, format, contents)


def _check_options(separator: object, header: object, **named: object) -> None:
    for option, value in named.items():
        if value is not None:
            one_of(option, value, CHOICES[option])
    is_character = isinstance(separator, str) and len(separator) <= 1
    if separator is not None and (not is_character or separator in ('"', "\r", "\n")):
        raise SeglabError("reading.bad_separator", value=separator)
    if not (header is None or header is False or (isinstance(header, int) and header >= 1)):
        raise SeglabError("reading.bad_header", value=header)
