"""CSV, TSV and plain text. Every cell is the string that was written."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from statistics import mode

from seglab.errors import SeglabError
from seglab.files.lines import Lines
from seglab.files.reading.contents import TEXT_DTYPE, Contents, RowCounts
from seglab.files.reading.header import (
    SAMPLE_ROWS,
    Row,
    choose_header,
    describe_skipped,
    name_columns,
)
from seglab.files.reading.separator import describe_separator, detect_separator, split_fields
from seglab.wording import Message

Split = Callable[[RowCounts], Iterator[Row]]

_EXCEL_HINT = re.compile(r"sep=(.)\r?\n?")


def read_delimited(
    lines: Lines,
    format: str | None,
    separator: str | None,
    header: bool | int | None,
    quotes: str | None,
) -> tuple[str, Contents]:
    """The format that the file turns out to have, and its contents."""
    hint = _EXCEL_HINT.fullmatch(lines.head[0])
    if separator is None and format != "text":
        head = lines.starting_at(header) if header else lines.head
        separator = hint[1] if hint else detect_separator(head, is_table=format is not None)

    def whole_lines(counts: RowCounts) -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            yield Row(number, [line.rstrip("\r\n")] if line.strip() else [])

    def fields(counts: RowCounts) -> Iterator[Row]:
        return islice(split_fields(lines, separator or "", counts, quotes), 1 if hint else 0, None)

    if format == "text" or not (format or separator):
        contents = _read_grid(lines, whole_lines, header or False, [])

        def every_line(counts: RowCounts) -> Iterator[list[str | None]]:
            rows = islice(whole_lines(counts), contents.header, None)
            return ([*cells] or [None] for _, cells in rows)

        return "text", replace(contents, every_line=every_line)
    contents = _read_grid(lines, fields, header, [describe_separator(separator or "")])
    return "tsv" if separator == "\t" else "csv", contents


def _read_grid(
    lines: Lines, split: Split, header: bool | int | None, detected: list[Message]
) -> Contents:
    sample = list(
        islice((row for row in split(RowCounts()) if row.filled), SAMPLE_ROWS + (header or 0))
    )
    if not sample:
        raise SeglabError("reading.empty", name=lines.source.name)
    chosen = choose_header(sample, header)
    top, start = chosen.row, chosen.end
    if top:
        width = len(top.cells)
        unnamed = {position for position, cell in enumerate(top.cells) if not cell.strip()}
        unused = _never_filled(unnamed, (row for row in split(RowCounts()) if row.number > start))
        detected = [*detected, Message("reading.header_line", line=top.number)]
    else:
        width, unused = mode(len(row.cells) for row in sample), set()
        if detected:  # plain text has no separator, and is not expected to have a header
            detected = [*detected, Message("reading.no_header")]
    positions = [position for position in range(width) if position not in unused]
    names, renamed = name_columns(top.cells if top else None, positions)

    def rows(counts: RowCounts) -> Iterator[list[str]]:
        for number, cells in split(counts):
            # In one column, `""` is how an empty cell is told from an empty line.
            if not any(map(str.strip, cells)) and not (width == len(cells) == 1):
                counts.blank_rows += 1
            elif number > start:
                if len(cells) != width:
                    cells = _fit(Row(number, cells), width, counts)
                yield [cells[position] for position in positions] if unused else cells

    detected += describe_skipped(sample, chosen) + renamed
    dtypes = dict.fromkeys(names, TEXT_DTYPE)
    return Contents(dtypes, rows, detected, list(chosen.warnings), header=start or None)


def _never_filled(positions: set[int], rows: Iterable[Row]) -> set[int]:
    """The positions that are blank in every row, as Excel's padding columns are."""
    for _, cells in rows:
        positions -= {position for position, cell in enumerate(cells) if cell.strip()}
        if not positions:
            break
    return positions


def _fit(row: Row, width: int, counts: RowCounts) -> list[str]:
    if any(map(str.strip, row.cells[width:])):
        raise SeglabError(
            "reading.too_many_fields", line=row.number, found=len(row.cells), expected=width
        )
    if len(row.cells) < width:
        counts.short_rows += 1
    return row.cells[:width] + [""] * (width - len(row.cells))
