"""One sheet of a workbook: xlsx through openpyxl, and strict xlsx, xls or ods through calamine."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import compress, islice, repeat
from operator import is_not
from typing import Any, NamedTuple

import openpyxl
import python_calamine as calamine
from openpyxl.cell.read_only import EMPTY_CELL

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.reading.contents import Contents, RowCounts, find_sheet, survey_dtypes
from seglab.files.reading.extent import check_extent, is_strict
from seglab.files.reading.header import (
    SAMPLE_ROWS,
    Row,
    choose_header,
    describe_skipped,
    has_usual_name,
    name_columns,
)
from seglab.files.reading.packed import zip_parts
from seglab.files.source import Source
from seglab.sizes import MIB
from seglab.wording import Message, some_of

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


class _Sheet(NamedTuple):
    is_visible: bool
    first_rows: list[Row]  # that are not blank


def read_workbook(
    source: Source, format: str, sheet: str | int | None, header: bool | int | None
) -> Contents:
    parts = [] if format == "xls" else zip_parts(source)
    if sum(part.file_size for part in parts) > limits.MAX_UNPACKED_XLSX_BYTES:
        limit = limits.MAX_UNPACKED_XLSX_BYTES // MIB
        raise SeglabError("reading.xlsx_too_large", name=source.name, limit=limit)
    with _reporting_damage(source, format):
        is_usual = format == "xlsx" and not is_strict(source)
        if parts and not is_usual:
            check_extent(source, format)
    found, values_of = _xlsx_sheets(source) if is_usual else _other_sheets(source)
    sheets = list(found)
    if sheet is None:
        title = max(sheets, key=lambda name: _rank(found[name]))
    else:
        title = find_sheet(sheet, sheets)
    others = [name for name in sheets if name != title and found[name].first_rows]

    def filled_rows(counts: RowCounts) -> Iterator[tuple[int, list[Any]]]:
        blanks = 0  # counted only once a row follows, as formatting alone can add a million
        for number, values in enumerate(values_of(title), 1):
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
    chosen = choose_header(sample, header)
    top, start = chosen.row, chosen.end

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
        Message("reading.header_row", row=top.number) if top else Message("reading.no_header"),
        *describe_skipped(sample, chosen),
        *renamed,
    ]
    columns = {name: dtypes.get(i, object) for name, i in zip(names, positions, strict=True)}
    told = []
    if others and sheet is None:
        told.append(Message("reading.sheets_left_out", sheet=title, others=some_of(others)))
    told += chosen.warnings
    return Contents(columns, rows, detected, told, sheets=sheets, sheet=title)


_Sheets = tuple[dict[str, _Sheet], Callable[[str], Iterable[list[Any]]]]  # and how to read one


def _xlsx_sheets(source: Source) -> _Sheets:
    with _open(source) as book:
        sheets = {
            each.title: _Sheet(each.sheet_state == "visible", _first_rows(each.values))
            for each in book.worksheets
        }
    return sheets, partial(_values, source)


def _other_sheets(source: Source) -> _Sheets:
    try:
        with source.open() as file, calamine.load_workbook(file) as book:
            about = [
                each
                for each in book.sheets_metadata
                if each.typ == calamine.SheetTypeEnum.WorkSheet
            ]
            grids = {
                each.name: book.get_sheet_by_name(each.name).to_python(skip_empty_area=False)
                for each in about
            }
    except calamine.CalamineError as error:
        raise SeglabError("reading.old_office", name=source.name) from error
    if not grids:  # a text document has the same kind of package
        raise SeglabError("reading.not_a_workbook", name=source.name)

    def value(cell: Any) -> Any:
        if isinstance(cell, float) and cell.is_integer():  # calamine gives only floats
            return int(cell)
        return None if cell == "" else cell

    sheets = {
        each.name: _Sheet(
            each.visible == calamine.SheetVisibleEnum.Visible, _first_rows(grids[each.name])
        )
        for each in about
    }
    return sheets, lambda title: (list(map(value, row)) for row in grids[title])


@contextmanager
def _reporting_damage(source: Source, format: str = "xlsx") -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise SeglabError("reading.damaged", name=source.name, format=format) from error


@contextmanager
def _open(source: Source, *, results: bool = False) -> Iterator[Any]:
    with _reporting_damage(source), source.open() as file:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not needed
            book: Any = openpyxl.load_workbook(file, read_only=True, data_only=results)
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs understate them, which would lose rows
            yield book


def _first_rows(rows: Iterable[Iterable[Any]]) -> list[Row]:
    filled = (values for values in rows if not all(map(_is_blank, values)))
    return [_as_text(0, values) for values in islice(filled, _MAX_COVER_ROWS + 1)]


def _rank(sheet: _Sheet) -> tuple[bool, bool, bool]:
    """A table ranks above a short cover sheet, and that above a hidden or empty one."""
    rows = sheet.first_rows
    is_table = len(rows) > _MAX_COVER_ROWS or any(r.filled > 1 or has_usual_name(r) for r in rows)
    return bool(rows), sheet.is_visible, is_table


def _as_text(number: int, values: Iterable[Any]) -> Row:
    return Row(number, ["" if value is None else str(value) for value in values])


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _values(source: Source, title: str) -> Iterator[list[Any]]:
    """Each row's values. openpyxl gives formulas or their results, so a formula opens it twice."""
    with ExitStack() as stack:
        results = None
        for index, padded in enumerate(stack.enter_context(_open(source))[title].rows):
            cells: Iterable[Any] = padded[: _last_filled(padded)]
            if results is None and any(cell.data_type == "f" for cell in cells):
                book = stack.enter_context(_open(source, results=True))
                results = islice(book[title].rows, index, None)
            if results is not None:
                cells = map(_result_or_formula, next(results), cells)
            yield [_value(cell) for cell in cells]


def _last_filled(cells: tuple[Any, ...]) -> int:
    """The number of the last column that has a value.

    Formatting alone can stretch a row to 16,384 cells, too many to look at one by one.
    """
    stored = compress(cells, map(is_not, cells, repeat(EMPTY_CELL)))
    return max((cell.column for cell in stored if cell.value is not None), default=0)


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
