"""An xlsx workbook of one sheet, streamed, with the same bytes for the same table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import isfinite
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from seglab.errors import SeglabError
from seglab.files.writing.writer import Write, Writer, as_text

MAX_CELL = 32_767  # UTF-16 units
MAX_ROWS = 1_048_575  # under the header
MAX_COLUMNS = 16_384
_EXACT_INTEGERS = 10**15
_WIDTHS = 10, 60
_NO_DATE = datetime(1980, 1, 1)  # the earliest that a zip file can hold
# What XML cannot hold or would change, and text that would read as the escape for it.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class WorkbookWriter(Writer):
    def __init__(self, word_columns: int) -> None:
        super().__init__(word_columns)
        self._surveyed = 0
        self._longest: dict[int, int] = {}

    def survey(self, chunk: pd.DataFrame) -> None:
        super().survey(chunk)
        if self._surveyed + len(chunk) > MAX_ROWS or len(self.names) > MAX_COLUMNS:
            raise SeglabError("writing.sheet_too_large", rows=MAX_ROWS, columns=MAX_COLUMNS)
        for row in self.rows(chunk):
            self._surveyed += 1
            for at, value in enumerate(row):
                length = len(self._text(value, self._surveyed, at))
                self._longest[at] = max(length, self._longest.get(at, 0))

    @contextmanager
    def writing(self, file: IO[bytes]) -> Iterator[Write]:
        book = Workbook(write_only=True)
        book.properties.creator = "seglab"
        book.properties.created = book.properties.modified = _NO_DATE
        sheet = book.create_sheet("seglab")
        sheet.freeze_panes = "A2"
        for at in range(len(self.names)):
            sheet.column_dimensions[get_column_letter(at + 1)].width = self._width(at)
        written = 0

        def append(row: list[Any]) -> None:
            nonlocal written
            sheet.append([self._cell(sheet, value, written, at) for at, value in enumerate(row)])
            written += 1

        def write(chunk: pd.DataFrame) -> None:
            for row in self.rows(chunk):
                append(row)

        try:
            append(self.names)
            yield write
            with _UndatedZip(file, "w", ZIP_DEFLATED) as archive:
                ExcelWriter(book, archive).write_data()
        except BaseException:
            _abandon(sheet)
            raise

    def _width(self, at: int) -> int:
        least, most = _WIDTHS
        if at >= len(self.names) - self.word_columns:
            return most
        characters = max(len(self.names[at]), self._longest.get(at, 0))
        return min(most, max(least, 2 * characters + 2))  # Chinese is twice as wide

    def _cell(self, sheet: Any, value: Any, row: int, at: int) -> Any:
        if value is None or _excel_holds(value):
            return value
        cell = WriteOnlyCell(sheet, self._text(value, row, at))
        cell.data_type = "s"  # openpyxl would take =1+1 for a formula and #N/A for an error
        return cell

    def _text(self, value: Any, row: int, at: int) -> str:
        text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(value))
        if len(text.encode("utf-16-le")) > 2 * MAX_CELL:
            raise SeglabError(
                "writing.cell_too_long", row=row, column=self.names[at], limit=MAX_CELL
            )
        return text


def _excel_holds(value: Any) -> bool:
    """Whether Excel has a type for the value. Long IDs and times with a zone go as text."""
    if isinstance(value, int):
        return abs(value) < _EXACT_INTEGERS
    if isinstance(value, float):
        return isfinite(value)
    if isinstance(value, Decimal):
        return value.is_finite() and len(value.as_tuple().digits) <= 15
    if isinstance(value, date | time):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    return isinstance(value, timedelta)


def _abandon(sheet: Any) -> None:
    """Close an unfinished sheet and remove its temporary file, which openpyxl would keep."""
    with suppress(Exception):  # the disk may be full, or the sheet already closed
        sheet.close()
    with suppress(Exception):
        sheet._writer.cleanup()


class _UndatedZip(ZipFile):
    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        if isinstance(name, ZipInfo):
            name.date_time = _NO_DATE.timetuple()[:6]
        return super().open(name, *arguments, **options)
