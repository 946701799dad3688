"""An output: a destination, a format, and whether it gets the rows or their word counts."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pandas as pd

from seglab.errors import SeglabError
from seglab.files.destination import Destination, check_writable, opened, reporting_failure
from seglab.files.writing.parquet import ParquetWriter
from seglab.files.writing.text_formats import DelimitedWriter, JsonLinesWriter, WordsWriter
from seglab.files.writing.workbook import WorkbookWriter
from seglab.files.writing.writer import Write, Writer
from seglab.text.filters import NOTHING_KEPT, WordFilter
from seglab.wording import Message

FORMATS = {
    "xlsx": ".xlsx",
    "csv": ".csv",
    "tsv": ".tsv",
    "jsonl": ".jsonl",
    "parquet": ".parquet",
    "text": ".txt",
}


class CountsWriter(Writer):
    """Counts the words of the rows, then hands the counts to the writer of a format."""

    def __init__(self, word_columns: int, *, keep: WordFilter, table: Writer) -> None:
        super().__init__(word_columns)
        self._keep, self._table = keep, table
        self._empty = False

    @contextmanager
    def writing(self, file: IO[bytes]) -> Iterator[Write]:
        counts: Counter[tuple[str, ...]] = Counter()

        def count(chunk: pd.DataFrame) -> None:
            for words, *tags in self.rows(chunk.iloc[:, -self.word_columns :]):
                counts.update(zip(map(str.strip, words), *tags, strict=True))

        yield count
        rows = [(*key, times) for key, times in counts.most_common() if self._keep.keeps(*key)]
        self._empty = not rows
        table = pd.DataFrame(rows, columns=[*["word", "pos"][: self.word_columns], "count"])
        self._table.survey(table)
        with self._table.writing(file) as write:
            write(table)

    def notes(self) -> list[Message]:
        return [NOTHING_KEPT] if self._empty else self._table.notes()


def format_of(path: Path) -> str:
    for format, extension in FORMATS.items():
        if path.suffix.lower() == extension:
            return format
    raise SeglabError("writing.no_format", path=str(path), extensions=", ".join(FORMATS.values()))


@dataclass(frozen=True)
class Output:
    destination: Destination
    format: str
    counts: WordFilter | None = None  # to write word counts in place of the rows

    @property
    def has_columns(self) -> bool:
        """Whether the input's own columns are written."""
        return self.counts is None and self.format != "text"

    def writer(self, word_columns: int) -> Writer:
        if self.counts is None:
            return self._table_writer(self.format, word_columns)
        table = self._table_writer("tsv" if self.format == "text" else self.format, 0)
        return CountsWriter(word_columns, keep=self.counts, table=table)

    def writer_of_outputs(self) -> Writer:
        """For a table whose last column has a model's outputs."""
        if self.format == "text":
            raise SeglabError("writing.outputs_as_text")
        if self.format == "parquet":
            return ParquetWriter(0, has_outputs=True)
        return self._table_writer(self.format, 0)

    def _table_writer(self, format: str, word_columns: int) -> Writer:
        if format in ("csv", "tsv"):
            separator = "," if format == "csv" else "\t"
            mark = isinstance(self.destination, Path)
            return DelimitedWriter(word_columns, separator=separator, mark=mark)
        writers: dict[str, type[Writer]] = {
            "xlsx": WorkbookWriter,
            "jsonl": JsonLinesWriter,
            "parquet": ParquetWriter,
            "text": WordsWriter,
        }
        return writers[format](word_columns)


def save(table: pd.DataFrame, output: Output, *, word_columns: int = 1) -> list[Message]:
    """Write a table that already has its words. Gives the writer's notes."""
    writer = output.writer(word_columns)
    with reporting_failure(output.destination):
        check_writable(output.destination)
        writer.survey(table)
        with opened(output.destination) as file, writer.writing(file) as write:
            write(table)
    return writer.notes()
