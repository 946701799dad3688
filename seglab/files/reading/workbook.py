"""One sheet of an xlsx workbook."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import Any

import openpyxl

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.reading.contents import Contents, RowCounts, survey_dtypes
from seglab.files.reading.header import (
    SAMPLE_ROWS,
    Row,
    choose_header,
    describe_titles,
    has_usual_name,
    name_columns,
)
from seglab.files.source import Source
from seglab.sizes import MIB
from seglab.wording import Message

_MAX_COVER_ROWS = 3
_ZERO_PADDED = re.compile(r"00+")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F]|005F)_")  # openpyxl leaves \r as _x000D_
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    SyntaxError,  # the base of both XML parsers' errors
    LookupError,  # openpyxl has no errors of its own for parts that are missing or malformed
    TypeError,
    ValueError,
)


def read_workbook(source: Source, sheet: str | int | None, header: bool | int | None) -> Contents:
    _check_package(source)
    with _open(source) as book:
        sheets = [each.title for each in book.worksheets]
        if sheet is None:
            sheet = max(book.worksheets, key=_looks_like_data).title
    title = _sheet_title(sheet, sheets)

    def filled_rows(counts: RowCounts) -> Iterator[tuple[int, list[Any]]]:
        blanks = 0  # counted only once a row follows, as formatting alone can add a million
        for number, values in enumerate(_values(source, title), 1):
            if all(map(_is_blank, values)):
                blanks += 1
            else:
                counts.blank_rows += blanks
                blanks = 0
                yield number, values

    sample = [
        _as_text(number, values)
        for number, values in islice(filled_rows(RowCounts()), SAMPLE_ROWS + (header or 0))
    ]
    if not sample:
        raise SeglabError("reading.empty_sheet", sheet=title, sheets=", ".join(sheets))
    top = choose_header(sample, header)
    start = top.number if top else 0

    def body(counts: RowCounts) -> Iterator[list[Any]]:
        return (values for number, values in filled_rows(counts) if number > start)

    dtypes = survey_dtypes(
        ((i, value) for i, value in enumerate(row) if value is not None)
        for row in body(RowCounts())
    )
    named = {i for i, cell in enumerate(top.cells) if cell.strip()} if top else set()
    positions = sorted(named | dtypes.keys())
    names, renamed = name_columns(top.cells if top else None, positions)

    def rows(counts: RowCounts) -> Iterator[list[Any]]:
        return ([row[i] if i < len(row) else None for i in positions] for row in body(counts))

    detected = [
        Message("reading.sheet", sheet=title, number=sheets.index(title) + 1, total=len(sheets)),
        Message("reading.header_row", row=start) if top else Message("reading.no_header"),
        *describe_titles(sample, top),
        *renamed,
    ]
    columns = {name: dtypes.get(i, object) for name, i in zip(names, positions, strict=True)}
    return Contents(columns, rows, detected, header=start or None, sheets=sheets, sheet=title)


def _check_package(source: Source) -> None:
    with _reporting_damage(source), source.open() as file, zipfile.ZipFile(file) as package:
        parts = {part.filename: part.file_size for part in package.infolist()}
    if not any(name.startswith("xl/") and name.endswith("workbook.xml") for name in parts):
        raise SeglabError("reading.not_a_workbook", name=source.name)
    if sum(parts.values()) > limits.MAX_UNPACKED_XLSX_BYTES:
        limit = limits.MAX_UNPACKED_XLSX_BYTES // MIB
        raise SeglabError("reading.xlsx_too_large", name=source.name, limit=limit)


@contextmanager
def _reporting_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise SeglabError("reading.damaged", name=source.name, format="xlsx") from error


@contextmanager
def _open(source: Source, *, results: bool = False) -> Iterator[Any]:
    with _reporting_damage(source), source.open() as file:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not needed
            book: Any = openpyxl.load_workbook(file, read_only=True, data_only=results)
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs understate them, which would lose rows
            yield book


def _looks_like_data(sheet: Any) -> tuple[bool, bool, bool]:
    """A sheet's rank: a table above a short cover sheet, and that above a hidden or empty one."""
    filled = (values for values in sheet.values if not all(map(_is_blank, values)))
    rows = [_as_text(0, values) for values in islice(filled, _MAX_COVER_ROWS + 1)]
    is_table = len(rows) > _MAX_COVER_ROWS or any(r.filled > 1 or has_usual_name(r) for r in rows)
    return bool(rows), sheet.sheet_state == "visible", is_table


def _as_text(number: int, values: Iterable[Any]) -> Row:
    return Row(number, ["" if value is None else str(value) for value in values])


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _sheet_title(sheet: str | int, sheets: list[str]) -> str:
    by_number = {str(number): title for number, title in enumerate(sheets, 1)}
    title = sheet if isinstance(sheet, str) and sheet in sheets else by_number.get(str(sheet))
    if title is None:
        raise SeglabError("reading.no_such_sheet", sheet=sheet, sheets=", ".join(sheets))
    return title


def _values(source: Source, title: str) -> Iterator[list[Any]]:
    """Each row's values. openpyxl gives formulas or their results, so a formula opens it twice."""
    with ExitStack() as stack:
        results = None
        for index, cells in enumerate(stack.enter_context(_open(source))[title].rows):
            if results is None and any(cell.data_type == "f" for cell in cells):
                book = stack.enter_context(_open(source, results=True))
                results = islice(book[title].rows, index, None)
            if results is not None:
                cells = map(_result_or_formula, next(results), cells)
            yield [_value(cell) for cell in cells]


def _result_or_formula(result: Any, formula: Any) -> Any:
    # Scripts store the text "=1+1" as a formula that was never calculated.
    never_calculated = result.value is None and result.data_type == "n"
    return formula if never_calculated and isinstance(formula.value, str) else result


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), value)
    if type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value
