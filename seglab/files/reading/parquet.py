"""Parquet, a batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from seglab.errors import SeglabError
from seglab.files.reading.contents import TEXT_DTYPE, Contents, RowCounts
from seglab.files.reading.header import name_columns
from seglab.files.source import Source

_BATCH_ROWS = 1024
_BUFFER_BYTES = 2**20


def read_parquet(source: Source) -> Contents:
    with _open(source) as file:
        schema = file.schema_arrow
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        unpacked_bytes = sum(group.total_byte_size for group in groups)
    if not schema.names:
        raise SeglabError("reading.empty", name=source.name)
    names, renamed = name_columns(schema.names, range(len(schema)))

    def rows(counts: RowCounts) -> Iterator[tuple[Any, ...]]:
        with _open(source) as file:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    dtypes = dict(zip(names, map(_dtype, schema.types), strict=True))
    return Contents(dtypes, rows, renamed, unpacked_bytes)


@contextmanager
def _open(source: Source) -> Iterator[Any]:
    try:
        with source.open() as file:
            # Without a buffer size, a whole row group is read at once.
            yield pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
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
