"""JSON and JSON Lines. The columns are all the keys, in the order they first appear."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.lines import Lines
from seglab.files.reading.contents import TEXT_COLUMN, Contents, RowCounts, survey_dtypes
from seglab.files.reading.header import name_columns
from seglab.sizes import MIB
from seglab.wording import Message

Record = dict[str, Any]

# Matches escapes from the left, so that only a surrogate without its partner reaches the group.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)


def read_json_lines(lines: Lines) -> Contents:
    def records(counts: RowCounts) -> Iterator[Record]:
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield _as_record(_parse(line.rstrip(), number))
            else:
                counts.blank_rows += 1

    return _contents(lines, records, [])


def read_json_document(lines: Lines) -> Contents:
    if lines.source.size > limits.MAX_JSON_BYTES:
        limit = limits.MAX_JSON_BYTES // MIB
        raise SeglabError("reading.json_too_large", name=lines.source.name, limit=limit)
    items, detected = _find_rows(_parse(lines.whole(), 1), lines.source.name)
    return _contents(lines, lambda counts: map(_as_record, items), detected)


def _contents(
    lines: Lines, records: Callable[[RowCounts], Iterator[Record]], detected: list[Message]
) -> Contents:
    # A key may first appear on the last line, and every chunk needs the same columns.
    dtypes = survey_dtypes(record.items() for record in records(RowCounts()))
    if not dtypes:
        raise SeglabError("reading.empty", name=lines.source.name)
    names, renamed = name_columns(list(dtypes), range(len(dtypes)))

    def rows(counts: RowCounts) -> Iterator[list[Any]]:
        return ([record.get(key) for key in dtypes] for record in records(counts))

    return Contents(dict(zip(names, dtypes.values(), strict=True)), rows, detected + renamed)


def _parse(text: str, first_line: int) -> Any:
    for escape in _ESCAPE.finditer(text) if "\\ud" in text or "\\uD" in text else ():
        if escape[1]:
            line = first_line + text.count("\n", 0, escape.start())
            raise SeglabError("reading.half_a_character", line=line, escape=escape[0])
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise SeglabError("reading.bad_json", line=line, character=error.colno) from error
    except (RecursionError, ValueError) as error:  # too deep, or a number of endless digits
        raise SeglabError("reading.bad_json", line=first_line, character=1) from error
    except KeyError as error:
        raise SeglabError("reading.repeated_key", key=error.args[0], line=first_line) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise KeyError(next(key for key in record if keys.count(key) > 1))
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _as_record(item: Any) -> Record:
    if isinstance(item, dict):
        return item
    return {} if item is None else {TEXT_COLUMN: item}


def _find_rows(document: Any, name: str) -> tuple[list[Any], list[Message]]:
    """The rows of a document, in the shapes that pandas and web services write."""
    if not isinstance(document, dict):
        return (document if isinstance(document, list) else [document]), []
    values = list(document.values())
    tables = [key for key, value in document.items() if _is_list_of(value, dict)]
    if _is_list_of(document.get("columns"), str) and _is_list_of(document.get("data"), list):
        names, renamed = name_columns(document["columns"], range(len(document["columns"])))
        if all(len(row) == len(names) for row in document["data"]):
            return [dict(zip(names, row, strict=True)) for row in document["data"]], renamed
    if len(tables) > 1:
        raise SeglabError("reading.several_tables", name=name, keys=", ".join(tables))
    if tables:
        return document[tables[0]], [Message("reading.rows_under", key=tables[0])]
    if _is_list_of(values, list) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)], []
    if _is_list_of(values, dict):
        labels = dict.fromkeys(label for value in values for label in value)
        if all(label.isdigit() for label in labels):
            return [{key: document[key].get(label) for key in document} for label in labels], []
        if "key" not in labels:
            return [{"key": key, **record} for key, record in document.items()], []
    return [document], []


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
