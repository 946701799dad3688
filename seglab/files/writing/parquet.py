"""Parquet, whose column types must be settled before its first row."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from seglab.files.writing.writer import Write, Writer, as_text, plain
from seglab.wording import Message

WORDS_TYPE = pa.list_(pa.string())
_GROUP_BYTES = 8 * 2**20


class ParquetWriter(Writer):
    def __init__(self, word_columns: int) -> None:
        super().__init__(word_columns)
        self._columns: dict[int, _Column] = defaultdict(_Column)  # by position, without the words

    def survey(self, chunk: pd.DataFrame) -> None:
        super().survey(chunk)
        for at in range(chunk.shape[1] - self.word_columns):
            self._columns[at].survey(chunk.iloc[:, at])

    @contextmanager
    def writing(self, file: IO[bytes]) -> Iterator[Write]:
        types = [column.type for column in self._columns.values()]
        schema = pa.schema(zip(self.names, types + [WORDS_TYPE] * self.word_columns, strict=True))
        waiting: list[Any] = []

        def flush() -> None:
            parquet.write_table(pa.concat_tables(waiting))
            waiting.clear()

        def write(chunk: pd.DataFrame) -> None:
            arrays = [
                self._columns[at].array(cells) if at in self._columns else cells.tolist()
                for at, (_, cells) in enumerate(chunk.items())
            ]
            waiting.append(pa.table(arrays, schema=schema))
            if sum(table.nbytes for table in waiting) >= _GROUP_BYTES:
                flush()

        with pq.ParquetWriter(file, schema) as parquet:
            yield write
            if waiting:
                flush()

    def notes(self) -> list[Message]:
        mixed = [self.names[at] for at, column in self._columns.items() if column.mixed]
        return [Message("writing.mixed_column", column=name) for name in mixed]


class _Column:
    """Finds the one type that holds every value unchanged or, if the column is `mixed`, text."""

    def __init__(self) -> None:
        self.type = pa.null()
        self.mixed = False
        self._witnesses: list[Any] = []  # the values of the chunks that have widened the type

    def survey(self, cells: "pd.Series[Any]") -> None:
        try:
            if not self.mixed:
                self._widen(cells)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            self.type, self.mixed = pa.string(), True

    def array(self, cells: "pd.Series[Any]") -> Any:
        if self.mixed:
            return [None if value is None else as_text(value) for value in map(plain, cells)]
        values = list(map(plain, cells)) if cells.dtype == object else cells
        return pa.array(values, self.type, from_pandas=True)

    def _widen(self, cells: "pd.Series[Any]") -> None:
        if cells.dtype != object:
            self.type = pa.array(cells).type
            return
        values = self._witnesses + list(map(plain, cells))
        array = pa.array(values)
        if array.to_pylist() != values:  # objects with different keys would gain each other's
            raise ValueError
        if array.type != self.type:
            # Raises for what Arrow can hold but Parquet cannot, such as an object with no keys.
            pq.write_table(pa.table({"": array[:0]}), pa.BufferOutputStream())
            self.type, self._witnesses = array.type, values
