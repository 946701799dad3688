"""Which row of a grid names its columns, and what to call them."""

import re
from collections.abc import Iterable, Sequence
from statistics import median_high
from typing import NamedTuple

from seglab.errors import SeglabError
from seglab.files.reading.contents import TEXT_COLUMN
from seglab.wording import Message

SAMPLE_ROWS = 100
MAX_TITLE_ROWS = 20
_MAX_NAME_LENGTH = 40
# Whole names only: a looser rule would take the answers "no comment" and 沒有意見 for headers.
_USUAL_NAME = re.compile(
    r"(\w+_)?(id|text|content|sentence|review|comment|title|body|label|name|date|message)s?"
    r"|(顧客|客戶|學生|使用者|商品|文章|新聞|貼文|評論|留言|原始)?"
    r"(編號|序號|內容|內文|文本|文字|句子|評論|評價|留言|回饋|標題|意見|心得|姓名|日期|標籤"
    r"|编号|序号|内容|评论|标题|标签)",
    re.IGNORECASE,
)
# Numbers, dates, times, and IDs such as A001.
_FIGURE = re.compile(r"[A-Za-z_#$+-]{0,4}\d[\d\s.,:/+%TZAPM年月日上下午-]*")
_PROSE = re.compile(r"[，。！；…!]|[,;] |\w \w+ \w.*[.?]$")


class Row(NamedTuple):
    number: int  # the line or sheet row where it starts, from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    def follows_a_gap(self, previous: "Row") -> bool:
        return self.number > previous.number + 1 + sum(cell.count("\n") for cell in previous.cells)


def choose_header(rows: Sequence[Row], header: bool | int | None) -> Row | None:
    """The header that the option asks for, among the first rows that are not blank."""
    if header is None:
        return _detect_header(rows)
    if isinstance(header, bool):
        return rows[0] if header else None
    for row in rows:
        if row.number == header:
            return row
    raise SeglabError("reading.no_such_header", number=header)


def _detect_header(rows: Sequence[Row]) -> Row | None:
    width = median_high(row.filled for row in rows)
    top = rows[: MAX_TITLE_ROWS + 1]
    for index, row in enumerate(top):
        if has_usual_name(row) and _is_set_apart(row, top[:index], width):
            return row
    # A title fills one cell, or at most half of the table's width.
    index = next((i for i, row in enumerate(top) if row.filled > width / 2), 0)
    if _is_header(rows[index], rows[index + 1 :]):
        return rows[index]
    if index and not rows[index - 1].cells[0].strip():  # pandas leaves its index unnamed
        return rows[index - 1]
    return None


def _is_set_apart(row: Row, above: Sequence[Row], width: int) -> bool:
    """Whether the rows above can be titles and notes, rather than a header and data."""
    if row.filled == 1 and width > 1 and row.cells[0].strip():
        return False  # itself a title, such as 顧客留言
    if not above:
        return True
    if not reads_as_names(row) or any(map(_is_figure, row.cells)):
        return False
    if row.follows_a_gap(above[-1]):
        return all(map(reads_as_names, above))
    return all(other.filled < row.filled or other.cells[0].startswith("#") for other in above)


def _is_header(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row names the columns: it has words above figures, and no prose or repeats."""
    columns = figure_columns(body)
    figures = sum(_is_figure(cell) for i, cell in enumerate(row.cells) if i in columns)
    if 2 * figures != len(columns):
        return 2 * figures < len(columns)
    below = {cell for other in body if other.cells != row.cells for cell in enumerate(other.cells)}
    repeats = any(cell.strip() and (i, cell) in below for i, cell in enumerate(row.cells))
    return reads_as_names(row) and not repeats and (row.filled > 1 or _stands_out(row, body))


def _stands_out(row: Row, body: Sequence[Row]) -> bool:
    """Whether a lone cell looks like a name: an identifier, or short beside the rows below."""
    name = "".join(row.cells).strip()
    usual_length = median_high([len("".join(other.cells)) for other in body] or [0])
    return (name.isascii() and name.isidentifier()) or len(name) <= max(4, usual_length / 2)


def figure_columns(rows: Sequence[Row]) -> set[int]:
    """The positions of the columns in which nearly every value is a figure."""
    columns: dict[int, list[bool]] = {}
    for row in rows:
        for position, cell in enumerate(row.cells):
            if cell.strip():
                columns.setdefault(position, []).append(_is_figure(cell))
    return {position for position, found in columns.items() if sum(found) >= 0.8 * len(found)}


def _is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell.strip()) is not None


def has_usual_name(row: Row) -> bool:
    return any(_USUAL_NAME.fullmatch(cell.strip()) for cell in row.cells)


def reads_as_names(row: Row) -> bool:
    return not any(len(cell) > _MAX_NAME_LENGTH or _PROSE.search(cell) for cell in row.cells)


def describe_titles(rows: Sequence[Row], header: Row | None) -> list[Message]:
    titles = sum(row.number < header.number for row in rows) if header else 0
    return [Message("reading.title_rows", rows=titles)] if titles else []


def name_columns(
    header: Sequence[str] | None, positions: Iterable[int]
) -> tuple[list[str], list[Message]]:
    """A distinct name for each position, and a note of each one that had to be made up."""
    positions = list(positions)
    if header is None:
        numbered = [f"column_{position + 1}" for position in positions]
        return ([TEXT_COLUMN] if len(positions) == 1 else numbered), []
    written = [header[p].strip() if p < len(header) else "" for p in positions]
    names: list[str] = []
    notes = []
    for position, own in zip(positions, written, strict=True):
        name = stem = own or f"column_{position + 1}"
        copy = 1
        while name in names or (name != own and name in written):
            copy += 1
            name = f"{stem}_{copy}"
        if name != own:
            notes.append(Message("reading.column_named", number=position + 1, column=name))
        names.append(name)
    return names, notes
