"""Parquet, a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from seglab.errors import SeglabError
from seglab.files.reading.contents import TEXT_DTYPE, Contents, RowCounts
from seglab.files.reading.header import name_columns
from seglab.files.source import Source

_BATCH_ROWS, _BATCH_BYTES = 1024, 2**24
_COUNTED_ROWS, _LARGEST_COUNTED = 2**17, 2**26  # counting holds all of a column's distinct texts
_BUFFER_BYTES = 2**20


def read_parquet(source: Source) -> Contents:
    with _open(source) as file:
        schema = file.schema_arrow
        metadata = file.metadata
    if not schema.names:
        raise SeglabError("reading.empty", name=source.name)
    names, renamed = name_columns(schema.names, range(len(schema)))
    sizes = [_group_bytes(source, metadata, number) for number in range(metadata.num_row_groups)]
    counts = [metadata.row_group(number).num_rows for number in range(len(sizes))]
    row_bytes = max(
        (size // count for size, count in zip(sizes, counts, strict=True) if count), default=0
    )
    batch_rows = min(_BATCH_ROWS, _BATCH_BYTES // (row_bytes + 1) + 1)

    def rows(counts: RowCounts) -> Iterator[tuple[Any, ...]]:
        with _open(source) as file:
            for batch in file.iter_batches(batch_rows, use_threads=False):
                yield from zip(*map(_values, batch.columns, names), strict=True)

    dtypes = dict(zip(names, map(_dtype, schema.types), strict=True))
    return Contents(dtypes, rows, renamed, unpacked_bytes=sum(sizes))


def _values(column: Any, name: str) -> list[Any]:
    try:
        return list(column.to_pylist())
    except OverflowError as error:
        raise SeglabError("reading.out_of_range", column=name) from error


def _group_bytes(source: Source, metadata: Any, number: int) -> int:
    """A row group's size in memory, where a dictionary-encoded text counts once for each row."""
    group = metadata.row_group(number)
    chunks = map(group.column, range(group.num_columns))
    coded = [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
        if chunk.total_uncompressed_size < _LARGEST_COUNTED
    ]
    if not coded:
        return int(group.total_byte_size)
    with _open(source, metadata=metadata, read_dictionary=coded) as file:
        batches = file.iter_batches(_COUNTED_ROWS, [number], coded, use_threads=False)
        counted = sum(_text_bytes(column) for batch in batches for column in batch.columns)
    return max(counted, int(group.total_byte_size))


def _text_bytes(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else 0


@contextmanager
def _open(source: Source, **options: Any) -> Iterator[Any]:
    try:
        with source.open() as file:
            # Without a buffer size, a whole row group is read at once.
            yield pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False, **options)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise SeglabError("reading.damaged", name=source.name, format="Parquet") from error


def _dtype(kind: Any) -> Any:
    if pa.types.is_dictionary(kind):
        return _dtype(kind.value_type)
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return TEXT_DTYPE
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return pd.array(pa.array([], kind).to_numpy(zero_copy_only=False)).dtype  # nullable
    if pa.types.is_floating(kind) or pa.types.is_timestamp(kind):
        return kind.to_pandas_dtype()
    return object
