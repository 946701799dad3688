"""The formats that are UTF-8 text: CSV, TSV, JSON Lines and plain words."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd

from seglab.files.writing.writer import Write, Writer, as_json, as_text
from seglab.wording import Message

# Spreadsheets in East Asian locales take the full-width signs too.
_FORMULA = re.compile(r"\s*[-+=@－＋＝＠]\s*\S")
_NUMBER = re.compile(r"\s*[-+][\d.,]+(?:[eE][-+]?\d+)?%?\s*")
_WORD_ESCAPES = str.maketrans({" ": "␣", "␣": r"\␣", "\\": r"\\"})


class _TextWriter(Writer):
    @contextmanager
    def writing(self, file: IO[bytes]) -> Iterator[Write]:
        def write(chunk: pd.DataFrame) -> None:
            file.write(self.text(self.rows(chunk)).encode())
            file.flush()  # whoever reads a pipe can start

        file.write(self.head().encode())
        yield write

    def head(self) -> str:
        return ""

    def text(self, rows: Iterable[list[Any]]) -> str:
        raise NotImplementedError


class DelimitedWriter(_TextWriter):
    """Writes CSV or TSV. `mark` adds the byte-order mark that Excel needs to read UTF-8."""

    def __init__(self, word_columns: int, *, separator: str, mark: bool) -> None:
        super().__init__(word_columns)
        self._separator, self._mark = separator, mark
        self._guarded = 0

    def head(self) -> str:
        names = self.text([self.names])
        return "\ufeff" + names if self._mark else names

    def text(self, rows: Iterable[list[Any]]) -> str:
        lines = io.StringIO()
        csv.writer(lines, delimiter=self._separator).writerows(map(self._cell, row) for row in rows)
        return lines.getvalue()

    def notes(self) -> list[Message]:
        return [Message("writing.guarded", cells=self._guarded)] if self._guarded else []

    def _cell(self, value: Any) -> str:
        text = as_text(value)
        if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
            self._guarded += 1
            return f"'{text}"
        return text


class JsonLinesWriter(_TextWriter):
    def text(self, rows: Iterable[list[Any]]) -> str:
        return "".join(as_json(dict(zip(self.names, row, strict=True))) + "\n" for row in rows)


class WordsWriter(_TextWriter):
    """Writes only the words, a row to a line, as `word` or `word/tag`."""

    def text(self, rows: Iterable[list[Any]]) -> str:
        return "".join(self._line(*row[-self.word_columns :]) + "\n" for row in rows)

    def _line(self, *lists: list[str]) -> str:
        return " ".join(
            "/".join(each).translate(_WORD_ESCAPES) for each in zip(*lists, strict=True)
        )
