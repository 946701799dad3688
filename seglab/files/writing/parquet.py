"""Parquet, whose column types must be settled before its first row."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from seglab.files.writing.writer import Write, Writer, as_text, plain
from seglab.text.columns import column_of_objects
from seglab.wording import Message

WORDS_TYPE = pa.list_(pa.string())
_GROUP_BYTES = 8 * 2**20


class ParquetWriter(Writer):
    """With `has_outputs`, the last column holds a model's outputs."""

    def __init__(self, word_columns: int, *, has_outputs: bool = False) -> None:
        super().__init__(word_columns)
        self._outputs = OutputsColumn() if has_outputs else None
        self._columns: dict[int, _Column] = {}  # by position, without the words

    def survey(self, chunk: pd.DataFrame) -> None:
        super().survey(chunk)
        count = chunk.shape[1] - self.word_columns
        for at in range(count):
            new = self._outputs if self._outputs and at == count - 1 else _Column()
            self._columns.setdefault(at, new).survey(chunk.iloc[:, at])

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
        notes = [Message("writing.mixed_column", column=name) for name in mixed]
        if self._outputs and (rows := self._outputs.filled_rows):
            notes.append(Message("writing.nan_vectors", rows=rows))
        return notes


class _Column:
    """Finds the one type that holds every value unchanged or, if the column is `mixed`, text."""

    def __init__(self) -> None:
        self._type = pa.null()
        self.mixed = False
        self._witnesses: list[Any] = []  # the values of the chunks that have widened the type

    @property
    def type(self) -> Any:
        return self._type

    def survey(self, cells: "pd.Series[Any]") -> None:
        try:
            if not self.mixed:
                self._widen(cells)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            self._type, self.mixed = pa.string(), True

    def array(self, cells: "pd.Series[Any]") -> Any:
        if self.mixed:
            return [None if value is None else as_text(value) for value in map(plain, cells)]
        values = list(map(plain, cells)) if cells.dtype == object else cells
        return pa.array(values, self.type, from_pandas=True)

    def _widen(self, cells: "pd.Series[Any]") -> None:
        values = []
        if cells.dtype != object:
            array = pa.array(cells)
        else:
            array = pa.array(values := self._witnesses + list(map(plain, cells)))
            if array.to_pylist() != values:  # objects with different keys would gain each other's
                raise ValueError
        if array.type != self._type:
            # Raises for what Arrow can hold but Parquet cannot, such as an object with no keys.
            pq.write_table(pa.table({"": array[:1]}), pa.BufferOutputStream())
            self._type, self._witnesses = array.type, values


class OutputsColumn(_Column):
    """Vectors, which come as NumPy arrays, keep their type of float and their size."""

    def __init__(self) -> None:
        super().__init__()
        self._sizes: set[int] = set()
        self._floats: set[np.dtype[Any]] = set()
        self._has_others = False
        self._missing = 0

    @property
    def type(self) -> Any:
        if self._has_others or not self._sizes:
            return super().type
        number = pa.from_numpy_dtype(np.result_type(*self._floats))
        return pa.list_(number, *self._sizes) if len(self._sizes) == 1 else pa.list_(number)

    @property
    def is_settled(self) -> bool:
        """Whether its values have shown one type in every part. An empty list shows none."""
        return not self.mixed and not _has_null(self.type)

    @property
    def filled_rows(self) -> int:
        """Those with no output, which get a vector of NaN."""
        return self._missing if pa.types.is_fixed_size_list(self.type) else 0

    def survey(self, cells: "pd.Series[Any]") -> None:
        present = [each for each in cells if each is not None]
        vectors = [each for each in present if isinstance(each, np.ndarray)]
        others = [each for each in present if not isinstance(each, np.ndarray)]
        self._sizes.update(map(len, vectors))
        self._floats.update(each.dtype for each in vectors)
        self._has_others |= bool(others)
        self._missing += len(cells) - len(present)
        super().survey(column_of_objects([*vectors[:1], *others]))

    def array(self, cells: "pd.Series[Any]") -> Any:
        return super().array(cells) if self._has_others else as_arrow(cells, self.type)


def as_arrow(outputs: "pd.Series[Any]", kind: Any) -> Any:
    """Raises if that type would change one of them.

    A missing vector becomes one of NaN, since Colab's pyarrow cannot write a null of a fixed size.
    """
    if pa.types.is_fixed_size_list(kind):
        missing = np.full(kind.list_size, np.nan, kind.value_type.to_pandas_dtype())
        vectors = [missing if each is None else each for each in outputs]
        numbers = np.stack([missing, *vectors], dtype=missing.dtype, casting="safe")[1:]
        return pa.FixedSizeListArray.from_arrays(numbers.ravel(), type=kind)
    if all(each is None or isinstance(each, np.ndarray) for each in outputs):
        return pa.array(outputs.tolist(), kind)
    array = pa.array(values := list(map(plain, outputs)), kind)
    if array.to_pylist() != values:  # Arrow would drop the keys that the type lacks
        raise ValueError
    return array


def _has_null(kind: Any) -> bool:
    fields = (kind.field(at).type for at in range(kind.num_fields))
    return bool(pa.types.is_null(kind)) or any(map(_has_null, fields))
