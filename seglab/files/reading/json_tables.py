"""JSON and JSON Lines. The columns are all the keys, in the order they first appear."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.lines import Lines
from seglab.files.reading.contents import (
    TEXT_COLUMN,
    Contents,
    RowCounts,
    check_width,
    survey_dtypes,
)
from seglab.files.reading.header import is_a_name, name_columns
from seglab.sizes import MIB
from seglab.wording import Message, some_of

Record = dict[str, Any]
WHOLE = "."  # in place of a key: the document is one row
_ORIENTS = ("index", "columns")  # pandas' names for outer keys as rows, and as columns
_TEXT = re.compile(r"[^\x00-\x7f]|\w \w")  # unlike a status or a version

# Matches escapes from the left, so that only a surrogate without its partner reaches the group.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)


def read_json_lines(lines: Lines) -> Contents:
    def records(counts: RowCounts) -> Iterator[Record]:
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield _as_record(_parse(line.rstrip(), number))
            else:
                counts.blank_rows += 1

    return _contents(lines, records)


def read_json_document(lines: Lines, sheet: str | int | None) -> Contents:
    """`sheet` picks among the document's lists of records, as among a workbook's sheets."""
    name = lines.source.name
    if lines.source.exceeds(limits.MAX_JSON_BYTES):
        raise SeglabError("reading.json_too_large", name=name, limit=limits.MAX_JSON_BYTES // MIB)
    document = _parse(lines.whole(), 1)
    parts = document if isinstance(document, dict) else {}
    tables = [key for key, value in parts.items() if _is_list_of(value, dict)]
    if not tables:
        items, is_sure = _as_rows(document, sheet)
        contents = _contents(lines, lambda counts: map(_as_record, items))
        if is_sure:
            return contents
        if sheet in _ORIENTS:
            return replace(contents, sheets=list(_ORIENTS), sheet=str(sheet))
        guess = Message("reading.keys_as_rows")
        return replace(contents, warnings=[guess], sheets=list(_ORIENTS), sheet=_ORIENTS[0])
    if sheet not in (*tables, WHOLE):  # it may have been meant for a workbook
        sheet = None
    if sheet is None and len(tables) > 1:
        raise SeglabError("reading.several_tables", name=name, keys=some_of(tables))

    key = tables[0] if sheet is None else str(sheet)
    contents = _contents(lines, lambda counts: iter([parts] if key == WHOLE else parts[key]))
    others = [each for each in parts if each not in (key, "schema") and _has_text(parts[each])]
    left_out = Message("reading.keys_left_out", key=key, others=some_of(others))
    under = [] if key == WHOLE else [Message("reading.rows_under", key=key)]
    return replace(
        contents,
        detected=under + contents.detected,
        warnings=[left_out] if others and sheet is None else [],
        sheets=[*tables, WHOLE],
        sheet=key,
    )


def _has_text(value: Any) -> bool:
    texts = (each for level in _levels(value) for each in level if isinstance(each, str))
    return any(map(_TEXT.search, texts))


def _contents(lines: Lines, records: Callable[[RowCounts], Iterator[Record]]) -> Contents:
    # A key may first appear on the last line, and every chunk needs the same columns.
    dtypes = survey_dtypes(record.items() for record in records(RowCounts()))
    if not dtypes:
        raise SeglabError("reading.empty", name=lines.source.name)
    names, renamed = name_columns(list(dtypes), range(len(dtypes)))

    def rows(counts: RowCounts) -> Iterator[list[Any]]:
        return ([record.get(key) for key in dtypes] for record in records(counts))

    return Contents(dict(zip(names, dtypes.values(), strict=True)), rows, renamed)


def _parse(text: str, first_line: int) -> Any:
    def too_deep() -> SeglabError:
        return SeglabError("reading.too_deep", line=first_line, limit=limits.MAX_NESTING)

    if "\\ud" in text or "\\uD" in text:  # much quicker than the search
        for escape in _ESCAPE.finditer(text):
            if escape[1]:
                line = first_line + text.count("\n", 0, escape.start())
                raise SeglabError("reading.half_a_character", line=line, escape=escape[0])
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise SeglabError("reading.bad_json", line=line, character=error.colno) from error
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:  # a number of endless digits
        raise SeglabError("reading.bad_json", line=first_line, character=1) from error
    except KeyError as error:
        raise SeglabError("reading.repeated_key", key=error.args[0], line=first_line) from None
    may_be_deep = text.count("[") + text.count("{") > limits.MAX_NESTING
    if may_be_deep and any(islice(_levels(value), limits.MAX_NESTING + 1, None)):
        raise too_deep()
    return value


def _levels(value: Any) -> Iterator[list[Any]]:
    """The values at each depth, from the top."""
    level = [value]
    while level:
        yield level
        below: list[Any] = []
        for each in level:
            if isinstance(each, dict):
                below += each.values()
            elif isinstance(each, list):
                below += each
        level = below


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _as_record(item: Any) -> Record:
    if isinstance(item, dict):
        return item
    return {} if item is None else {TEXT_COLUMN: item}


def _as_rows(document: Any, orient: object) -> tuple[list[Any], bool]:
    """The rows of a document in a shape that pandas writes, and whether the shape is certain."""
    if not isinstance(document, dict):
        return (document if isinstance(document, list) else [document]), True
    values = list(document.values())
    if _is_list_of(document.get("columns"), str) and _is_list_of(document.get("data"), list):
        names, _ = name_columns(document["columns"], range(len(document["columns"])))
        if all(len(row) == len(names) for row in document["data"]):
            return [dict(zip(names, row, strict=True)) for row in document["data"]], True
    if list(document) == ["name", "index", "data"] and _is_list_of(values[1:], list):
        return [{"key": k, TEXT_COLUMN: v} for k, v in zip_longest(*values[1:])], True
    if _is_list_of([*filter(None, values)], str) and all(map(str.isdigit, document)):  # a Series
        return [{"key": key, TEXT_COLUMN: value} for key, value in document.items()], True
    if _is_list_of(values, list) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)], True
    if _is_list_of(values, dict):
        labels = list(dict.fromkeys(label for value in values for label in value))
        found = _orient(document, labels)
        if (orient if orient in _ORIENTS else found) == "columns":
            check_width(len(document))
            return [{k: document[k].get(label) for k in document} for label in labels], bool(found)
        if "key" not in labels:
            return [{"key": key, **record} for key, record in document.items()], bool(found)
    return [document], True


def _orient(document: dict[str, Record], labels: list[str]) -> str | None:
    """Whether the outer keys are the "columns" or the "index", or None if that is unclear.

    It goes by which keys look like column names, and by a column having values of one type.
    """
    types = [set(map(type, part.values())) - {type(None)} for part in document.values()]
    if all(label.isdigit() for label in labels):
        return "columns"
    if any(map(is_a_name, labels)) or any(len(each) > 1 for each in types):
        return "index"
    if all(map(is_a_name, document)) or len(set().union(*types)) > 1:
        return "columns"
    return None


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
