"""Which writer an output gets."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from seglab.errors import SeglabError
from seglab.text.writing.counts import CountsWriter, WordFilter
from seglab.text.writing.destination import Destination, check_writable, opened, reporting_failure
from seglab.text.writing.lines import DelimitedWriter, JsonLinesWriter, WordsWriter
from seglab.text.writing.parquet import ParquetWriter
from seglab.text.writing.workbook import WorkbookWriter
from seglab.text.writing.writer import Writer
from seglab.wording import Message

FORMATS = {
    "xlsx": ".xlsx",
    "csv": ".csv",
    "tsv": ".tsv",
    "jsonl": ".jsonl",
    "parquet": ".parquet",
    "text": ".txt",
}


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
