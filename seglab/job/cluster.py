"""Dask: a lazy DataFrame, or a file job on an existing cluster. Needs the `dask` extra."""

import multiprocessing
import threading
from collections.abc import Generator, Hashable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

import pandas as pd

from seglab.errors import SeglabError
from seglab.files.writing.parquet import WORDS_TYPE
from seglab.job.cells import (
    AddedColumns,
    BatchResult,
    Cell,
    CellSegmenter,
    TaggedWords,
    cells_in,
    characters_in,
)
from seglab.text.batches import filled
from seglab.text.columns import column_of, find_column, refuse_not_text

_TASK_CHARACTERS = 20_000
_CONNECT_SECONDS = 10
# With objects, Dask would take the lists for strings when it writes Parquet.
_WORDS_DTYPE = pd.ArrowDtype(WORDS_TYPE)
# One task at a time in a process, on all the worker's threads, so its GPU holds only one batch.
_ONE_TASK = threading.Lock()


def segment_lazily(
    df: Any, column: Hashable | None, segmenter: CellSegmenter, added: AddedColumns
) -> Any:
    empty = df._meta
    if column is None:  # the values are out of reach, so only the types can tell
        texts = [
            name for name, dtype in empty.dtypes.items() if pd.api.types.is_string_dtype(dtype)
        ]
        column = texts[0] if len(texts) == 1 else None
    name = find_column(empty, column).name
    meta = added.add_to(empty, [], _WORDS_DTYPE)
    return df.map_partitions(_segment_partition, name, segmenter, added, meta=meta)


def _segment_partition(
    part: pd.DataFrame, column: Hashable, segmenter: CellSegmenter, added: AddedColumns
) -> pd.DataFrame:
    refuse_not_text(texts := column_of(part, column))
    cells = cells_in(texts)
    cuts = _cut_on_worker(segmenter, list(dict.fromkeys(cells)))
    return added.add_to(part, [cuts[cell] for cell in cells], _WORDS_DTYPE)


def _cut_on_worker(segmenter: CellSegmenter, cells: Sequence[Cell]) -> dict[Cell, TaggedWords]:
    import torch

    with _ONE_TASK:
        before = torch.get_num_threads()
        torch.set_num_threads(_worker_threads() or before)
        try:
            return segmenter.cut(cells)
        finally:
            torch.set_num_threads(before)


def _worker_threads() -> int | None:
    """The threads that a task may use. None under the threaded scheduler, to leave torch alone."""
    with suppress(ImportError, ValueError):
        from distributed import get_worker

        return int(get_worker().state.nthreads)
    return 1 if multiprocessing.parent_process() else None  # one process for each core


class DaskCluster:
    """Segments cells on the workers. Only texts are sent, so they need no shared disk."""

    chunk_characters = 100 * _TASK_CHARACTERS

    def __init__(self, client: Any) -> None:
        self._client = client

    def has_workers(self) -> bool:
        return bool(self._client.nthreads())

    def batches(
        self, segmenter: CellSegmenter, cells: Sequence[Cell]
    ) -> Generator[BatchResult, None, None]:
        from distributed import KilledWorker, as_completed

        futures = []
        try:
            for share in _shares(cells):
                futures.append(
                    self._client.submit(_Task(segmenter, share), key=f"seglab-{uuid4()}")
                )
            for future in as_completed(futures, loop=self._client.loop):
                cuts = future.result()
                yield BatchResult(cuts, characters_in(cuts))
        except (KilledWorker, CancelledError, ImportError, OSError, RuntimeError) as error:
            raise SeglabError("job.cluster_failed", cause=_cause(error)) from error
        finally:
            for future in futures:
                future.release()


class _Task:
    """Segments some cells on a worker. It hides them from Dask, which would search for keys."""

    def __init__(self, segmenter: CellSegmenter, cells: list[Cell]) -> None:
        self._segmenter, self._cells = segmenter, cells

    def __call__(self) -> dict[Cell, TaggedWords]:
        return _cut_on_worker(self._segmenter, self._cells)


def _shares(cells: Sequence[Cell]) -> list[list[Cell]]:
    costs = (characters_in([cell]) for cell in cells)
    return [list(cells[share]) for share in filled(costs, _TASK_CHARACTERS)] or [[]]


@contextmanager
def connect(address: str) -> Iterator[DaskCluster]:
    try:
        from distributed import Client
    except ImportError:
        raise SeglabError("job.no_dask") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SeglabError("job.no_scheduler", address=address, cause=_cause(error)) from error
    with client:
        yield DaskCluster(client)


def _cause(error: BaseException) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
