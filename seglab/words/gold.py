"""Gold words as people keep them: CoNLL-U, lines with spaces, or a column of word lists."""

import ast
import io
import os
import re
from collections.abc import Hashable
from contextlib import suppress
from pathlib import PurePath
from typing import Any, NamedTuple

import pandas as pd

from seglab.errors import SeglabError, warn
from seglab.files.reading import load, open_table
from seglab.files.reading.formats import is_conllu
from seglab.text.cells import cells_of, texts_of
from seglab.text.characters import content
from seglab.text.columns import as_table, find_column
from seglab.words.tagged_gold import first_tag

_TABLE_NAME = re.compile(r"(?i)\.(conllup?|csv|tsv|tab|jsonl?|ndjson|xlsx?|ods|parquet)(\.\w+)?$")
_USUAL_COLUMNS = ("gold", "tokens", "words")
_ESCAPED = re.compile(r"\\([\\␣])|␣")  # as `seglab cut` writes plain text
_FEW_WORDS = 20


class Gold(NamedTuple):
    texts: list[str]
    words: list[list[str]]
    rows: list[int]  # counted from 1


def read_gold(gold: Any, column: Hashable | None = None, **reading: Any) -> Gold:
    """Reads a file, a table, or a list of sentences. `reading` has the options of `load`."""
    table = _as_table(gold, reading)
    cells = find_column(table, _word_column(table) if column is None else column)
    by_row = ([word for word in _words_in(cell) if content(word)] for cell in cells)
    found = {number: words for number, words in enumerate(by_row, 1) if words}
    every = [word for words in found.values() for word in words]
    if tag := first_tag(list(found.values())):
        raise SeglabError("words.tagged", word=tag[:40])
    is_by_character = len(every) > _FEW_WORDS and max(map(len, every)) == 1
    if len(every) < 1.5 * len(found) or not every or is_by_character:
        raise SeglabError("words.not_segmented")
    # With no spaces between the words, as those would give their boundaries away.
    return Gold(["".join(words) for words in found.values()], list(found.values()), list(found))


def gold_name(gold: Any) -> str:
    """A file's name, or else the kind of thing that holds the words."""
    name = gold if isinstance(gold, str | os.PathLike) else getattr(gold, "name", None)
    if isinstance(name, str | os.PathLike):
        return PurePath(name).name
    return f"({type(gold).__name__})"


def _as_table(gold: Any, reading: dict[str, Any]) -> pd.DataFrame:
    if isinstance(gold, str | os.PathLike) or hasattr(gold, "read"):
        try:
            return _read(gold, reading)
        except SeglabError as error:
            if reading or not error.message.names_an_option:
                raise
            raise SeglabError("words.load_first", cause=error.message) from None
    if hasattr(gold, "columns"):
        return as_table(gold)
    return pd.DataFrame({"gold": pd.Series(cells_of(gold), dtype=object)})


def _read(gold: Any, reading: dict[str, Any]) -> pd.DataFrame:
    is_told = any(reading.get(option) is not None for option in ("format", "separator"))
    if not (is_told or _TABLE_NAME.search(str(getattr(gold, "name", gold)))):
        reading = {**reading, "format": "text"}  # in a line of words, commas and quotes are words
    file = open_table(gold, **reading).with_blank_lines()  # so that row n is line n
    table = file.read()
    if not is_told and file.format == "text" and is_conllu(lines := [*table.text.fillna("")]):
        return load(io.BytesIO("\n".join(lines).encode()), format="conllu")  # a pipe is read once
    warn(file.warnings)
    return table


def _word_column(table: pd.DataFrame) -> Hashable | None:
    """The column of words: one with a usual name, or the only one of lists. Otherwise None."""
    if usual := [name for name in _USUAL_COLUMNS if name in table.columns]:
        return usual[0]
    lists = [name for name, cells in table.head(20).items() if any(map(_as_list, cells))]
    if len(lists) > 1:
        raise SeglabError("words.which_column", choices=", ".join(map(str, lists)))
    return lists[0] if lists else None


def _as_list(cell: Any) -> Any:
    """The cell as a list, even if a CSV holds it as JSON or Python text. None if it is not one."""
    if isinstance(cell, str) and cell.lstrip().startswith(('["', "['", "[]", "[[", "[(")):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError):
            cell = ast.literal_eval(" ".join(cell.split()))  # a spreadsheet may add odd spaces
    return list(cell) if pd.api.types.is_list_like(cell) else None


def _words_in(cell: Any) -> list[str]:
    if (listed := _as_list(cell)) is not None:
        return texts_of(listed)
    words = (word for text in texts_of(cell) for word in text.split())
    return [_ESCAPED.sub(lambda found: found[1] or " ", word) for word in words]
