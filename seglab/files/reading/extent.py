"""How far a workbook's cells reach. calamine lays out every cell up to the farthest one."""

import re
import zipfile
from collections.abc import Iterator
from math import prod
from typing import IO
from xml.etree.ElementTree import iterparse

from openpyxl.utils.cell import coordinate_to_tuple

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.source import Source

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Cells = Iterator[tuple[object, int, int]]  # the sheet, row and column of each that is stored


def is_strict(source: Source) -> bool:
    """Whether an xlsx is Strict Open XML, which openpyxl cannot read."""
    with source.open() as file, zipfile.ZipFile(file) as package:
        return b"purl.oclc.org/ooxml" in package.read("_rels/.rels")


def check_extent(source: Source, format: str) -> None:
    """Refuses an ods or xlsx whose few cells span a very large area."""
    corners, stored = dict[object, tuple[int, int]](), 0
    with source.open() as file, zipfile.ZipFile(file) as package:
        cells = _ods_cells(package.open("content.xml")) if format == "ods" else _xlsx_cells(package)
        for sheet, row, column in cells:
            rows, columns = corners.get(sheet, (0, 0))
            corners[sheet] = max(rows, row), max(columns, column)
            stored += 1
    if sum(map(prod, corners.values())) > max(limits.MAX_AREA, 20 * stored):
        row, column = max(corners.values(), key=prod)
        raise SeglabError("reading.far_cell", name=source.name, row=row, column=column)


def _ods_cells(content: IO[bytes]) -> Cells:
    sheet = row = column = 0
    filled: list[int] = []
    for _, element in iterparse(content):
        if element.tag in (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
            column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
            if any("value" in name for name in element.attrib):
                filled.append(column)
        elif element.tag == f"{_TABLE}table-row":
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            yield from ((sheet, row, each) for each in filled)
            column, filled = 0, []
        elif element.tag == f"{_TABLE}table":
            sheet, row = sheet + 1, 0
        element.clear()


def _xlsx_cells(package: zipfile.ZipFile) -> Cells:
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, package.namelist()):
        for _, element in iterparse(package.open(name)):
            if element.tag.endswith("}c") and len(element) and (place := element.get("r")):
                yield name, *coordinate_to_tuple(place)
            element.clear()
