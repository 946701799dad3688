"""Which row of a grid names its columns, and what to call them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, repeat, zip_longest
from statistics import median_high
from typing import NamedTuple

from seglab.errors import SeglabError
from seglab.files.reading.contents import TEXT_COLUMN, check_width
from seglab.wording import Message

SAMPLE_ROWS = 100
MAX_TITLE_ROWS = 20
_MAX_NAME_LENGTH = 40
# Whole names only: a looser rule would take the answers "no comment" and 沒有意見 for headers.
_USUAL_NAME = re.compile(
    r"(\w+_)?(id|text|content|sentence|review|comment|title|body|label|name|date|message|msg)s?"
    r"|(顧客|客戶|學生|使用者|商品|文章|新聞|貼文|評論|留言|原始)?"
    r"(編號|序號|內容|內文|文本|文字|句子|評論|評價|留言|回饋|標題|意見|心得|姓名|日期|標籤"
    r"|编号|序号|内容|评论|标题|标签)",
    re.IGNORECASE,
)
# These are too often values, or words in a title, to show a header alone.
_COMMON_NAME = re.compile(
    "問題|答案|回答|作者|摘要|看法|建議|備註|描述|說明|店名|店家|地址|類別|分類|評分|分數|時間|情緒|來源"
    "|question|answer|author|summary|description|category|sentiment|tweet|score|rating|url|source",
    re.IGNORECASE,
)
_MISSING = ("", "-", "NA", "N/A", "NaN", "null", "無")
_NUMBER = r"[#$+上下午-]{0,2}\d[\d\s.,:/+%TZAPM年月日上下午-]*"  # dates and times too
_CODE = rf"[A-Za-z_]{{1,4}}{_NUMBER}"  # such as A001
_FIGURE = re.compile(f"{_NUMBER}|{_CODE}")
_PROSE = re.compile(r"[，。！；…!]|[,;] |\w \w+ \w.*[.?]$")

# Under its names, Qualtrics writes the questions and, in a CSV, a row of these.
_IMPORT_ID = re.compile(r'\s*\{\s*"ImportId"\s*:')
_QUALTRICS_NAMES = {"StartDate", "EndDate", "ResponseId"}


class Row(NamedTuple):
    number: int  # the line or sheet row where it starts, from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    def follows_a_gap(self, previous: "Row") -> bool:
        return self.number > previous.number + 1 + sum(cell.count("\n") for cell in previous.cells)


class Header(NamedTuple):
    """The row that names the columns, if any does, and what the user should know of the choice."""

    row: Row | None
    warnings: tuple[Message, ...] = ()
    further: Sequence[Row] = ()  # under it, which describe the columns and are no data

    @property
    def end(self) -> int:
        """The number of its last row, or 0 if there is none."""
        if self.further:
            return self.further[-1].number
        return self.row.number if self.row else 0


def choose_header(rows: Sequence[Row], header: bool | int | None) -> Header:
    """The header that the option asks for, among the first rows that are not blank."""
    check_width(max(len(row.cells) - row.cells.count("") for row in rows))
    survey = _survey_header(rows)
    if header is None:
        if not survey:
            return _detect_header(rows)
        titles = rows.index(survey[0])
        told = Message("reading.titles_left_out", line=survey[0].number, rows=titles)
        return Header(survey[0], (told,) if titles else (), survey[1:])
    if header is False:
        return Header(None)
    for row in rows:
        if header is True or row.number == header:
            return Header(row, (), survey[survey.index(row) + 1 :] if row in survey else ())
    raise SeglabError("reading.no_such_header", number=header)


def _survey_header(rows: Sequence[Row]) -> Sequence[Row]:
    """The two or three rows that head a Qualtrics export. Empty for any other table."""
    top = rows[: MAX_TITLE_ROWS + 3]
    for at, row in enumerate(top):
        if at and 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in row.cells) > row.filled:
            # Only titles, which are narrow, lie above the names. Sorting can put answers between.
            first = next(i for i, each in enumerate(top) if each.filled > row.filled / 2)
            found = top[first : at + 1]
            if len(found) == 2 or (len(found) == 3 and _may_be_questions(found[0], found[1])):
                return found
    for names, below in pairwise(top):
        if set(map(str.strip, names.cells)) >= _QUALTRICS_NAMES and _may_be_questions(names, below):
            return [names, below]
    return []


def _may_be_questions(names: Row, row: Row) -> bool:
    """Whether `row` has a distinct label, not a date, ID or gap, under each Qualtrics column."""
    cells = zip_longest(map(str.strip, names.cells), map(str.strip, row.cells), fillvalue="")
    labels = [cell for name, cell in cells if name in _QUALTRICS_NAMES]
    has_value = any(cell in _MISSING or re.search(r"\d|^R_", cell) for cell in labels)
    return not has_value and len(set(labels)) == len(labels)


def _detect_header(rows: Sequence[Row]) -> Header:
    """Finds the header by a vote of the columns, with a warning unless they agree."""
    width = median_high(row.filled for row in rows)
    top = rows[: MAX_TITLE_ROWS + 1]
    # A title fills one cell, or at most half of the table's width. pandas leaves its index unnamed.
    first = next((i for i, row in enumerate(top) if row.filled > width / 2), 0)
    candidates = {first}
    if first > 0 and not top[first - 1].cells[0].strip():
        candidates.add(first - 1)
    candidates |= {
        i for i, row in enumerate(top) if has_usual_name(row) and _is_set_apart(row, top[:i], width)
    }
    votes = {i: _votes(rows[i], rows[i + 1 :]) for i in sorted(candidates)}
    at = max(votes, key=lambda i: sum(votes[i].lead))
    row, vote = rows[at], votes[at]
    if vote.lead == (0, 0, 0):
        is_header = _could_be_names(row, rows[at + 1 :])
    else:
        is_header = vote.lead > (0, 0, 0)
    if not is_header:
        is_sure = vote.against and not vote.for_it
        return Header(None, () if is_sure else (Message("reading.maybe_header", line=row.number),))
    if at:
        return Header(row, (Message("reading.titles_left_out", line=row.number, rows=at),))
    cells = filter(None, map(str.strip, row.cells))
    only_names = all(_COMMON_NAME.fullmatch(c) or (c.isascii() and c.isidentifier()) for c in cells)
    is_sure = vote.for_it and not vote.against and (any(vote.lead[:2]) or only_names)
    return Header(row, () if is_sure else (Message("reading.maybe_data", line=row.number),))


class _Votes(NamedTuple):
    """By column, 1 where the first cell reads as a name and -1 where it is a value."""

    usual_names: list[int]
    above_figures: list[int]
    others: list[int]

    @property
    def lead(self) -> tuple[int, ...]:
        """The net vote for each kind of evidence. Each kind outweighs those after it."""
        return tuple(map(sum, self))

    @property
    def for_it(self) -> bool:
        return 1 in chain(*self)

    @property
    def against(self) -> bool:
        return -1 in chain(*self)


def _votes(row: Row, body: Sequence[Row]) -> _Votes:
    columns = zip_longest(*(each.cells for each in body if each.cells != row.cells), fillvalue="")
    votes = _Votes([], [], [])
    for cell, below in zip(map(str.strip, row.cells), chain(columns, repeat(())), strict=False):
        if cell in _MISSING:
            continue
        values = [each for each in map(str.strip, below) if each not in _MISSING]
        kind, kinds = _kind(cell), Counter(map(_kind, values))
        usual = next((each for each in kinds if kinds[each] >= 0.8 * len(values)), None)
        if _USUAL_NAME.fullmatch(cell) and cell not in values:
            votes.usual_names.append(1)
        elif usual in ("number", "code"):
            votes.above_figures.append(-1 if kind in (usual, "number") else 1)
        elif cell in values or kind == usual == "prose":
            votes.others.append(-1)
        elif _COMMON_NAME.fullmatch(cell) or (
            kind in ("latin", "code") and values and not any(map(str.isascii, values))
        ):
            votes.others.append(1)
    return votes


def _kind(cell: str) -> str:
    if is_figure(cell):
        return "number" if re.fullmatch(_NUMBER, cell) else "code"
    if len(cell) > _MAX_NAME_LENGTH or _PROSE.search(cell):
        return "prose"
    return "latin" if cell.isascii() else "words"


def _is_set_apart(row: Row, above: Sequence[Row], width: int) -> bool:
    """Whether the rows above can be titles and notes, rather than a header and data."""
    if row.filled == 1 and width > 1 and row.cells[0].strip():
        return False  # itself a title, such as 顧客留言
    if not above:
        return True
    if not reads_as_names(row) or any(map(is_figure, row.cells)):
        return False
    if row.follows_a_gap(above[-1]):
        return all(map(reads_as_names, above))
    return all(other.filled < row.filled or other.cells[0].startswith("#") for other in above)


def _could_be_names(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row is a header, when the vote is tied. A lone name must be a short one."""
    name = "".join(row.cells).strip()
    usual_length = median_high([len("".join(other.cells)) for other in body] or [0])
    stands_out = (name.isascii() and name.isidentifier()) or len(name) <= max(4, usual_length / 2)
    return reads_as_names(row) and (row.filled > 1 or stands_out)


def figure_columns(rows: Sequence[Row]) -> set[int]:
    """The positions of the columns in which nearly every value is a figure."""
    columns: dict[int, list[bool]] = {}
    for row in rows:
        for position, cell in enumerate(row.cells):
            if cell.strip():
                columns.setdefault(position, []).append(is_figure(cell))
    return {position for position, found in columns.items() if sum(found) >= 0.8 * len(found)}


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell.strip()) is not None


def has_usual_name(row: Row) -> bool:
    return any(_USUAL_NAME.fullmatch(cell.strip()) for cell in row.cells)


def is_a_name(cell: str) -> bool:
    return bool(_USUAL_NAME.fullmatch(cell) or _COMMON_NAME.fullmatch(cell))


def reads_as_names(row: Row) -> bool:
    return not any(len(cell) > _MAX_NAME_LENGTH or _PROSE.search(cell) for cell in row.cells)


def describe_skipped(rows: Sequence[Row], header: Header) -> list[Message]:
    """Notes on the rows that were skipped: titles above the names, and survey rows below."""
    titles = sum(row.number < header.row.number for row in rows) if header.row else 0
    skipped = {"reading.title_rows": titles, "reading.survey_rows": len(header.further)}
    return [Message(key, rows=count) for key, count in skipped.items() if count]


def name_columns(
    header: Sequence[str] | None, positions: Iterable[int]
) -> tuple[list[str], list[Message]]:
    """A distinct name for each position, and a note of each one that had to be made up."""
    positions = list(positions)
    check_width(len(positions))
    if header is None:
        numbered = [f"column_{position + 1}" for position in positions]
        return ([TEXT_COLUMN] if len(positions) == 1 else numbered), []
    written = [header[p].strip() if p < len(header) else "" for p in positions]
    names: list[str] = []
    notes, reserved, taken, copies = [], set(written), set(), Counter[str]()
    for position, own in zip(positions, written, strict=True):
        name = stem = own or f"column_{position + 1}"
        while name in taken or (name != own and name in reserved):
            copies[stem] += 1
            name = f"{stem}_{copies[stem] + 1}"
        if name != own:
            notes.append(Message("reading.column_named", number=position + 1, column=name))
        names.append(name)
        taken.add(name)
    return names, notes
