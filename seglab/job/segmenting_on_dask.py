"""Segmenting on Dask's workers: a lazy DataFrame, or the cells of a job to a file."""

from collections.abc import Generator, Hashable, Sequence
from contextlib import closing
from typing import Any

import pandas as pd

from seglab.files.writing.parquet import WORDS_TYPE
from seglab.job.cells import AddedColumns, BatchResult, Cell, CellSegmenter, cells_in, characters_in
from seglab.job.cluster import DaskCluster, on_worker
from seglab.job.lazy_frames import only_text_column, with_arrow_columns
from seglab.text.batches import filled
from seglab.text.columns import column_of, find_column, refuse_not_text

_TASK_CHARACTERS = 20_000


def segment_lazily(
    df: Any, column: Hashable | None, segmenter: CellSegmenter, added: AddedColumns
) -> Any:
    name = find_column(df._meta, only_text_column(df) if column is None else column).name
    meta = with_arrow_columns(df._meta, added.names, WORDS_TYPE)
    return df.map_partitions(_segment_partition, name, segmenter, added, meta=meta)


def _segment_partition(
    part: pd.DataFrame, column: Hashable, segmenter: CellSegmenter, added: AddedColumns
) -> pd.DataFrame:
    refuse_not_text(texts := column_of(part, column))
    cells = cells_in(texts)
    with on_worker():
        cuts = segmenter.cut(list(dict.fromkeys(cells)))
    return added.add_to(part, [cuts[cell] for cell in cells])


def segment_on(
    cluster: DaskCluster, segmenter: CellSegmenter, cells: Sequence[Cell]
) -> Generator[BatchResult, None, None]:
    costs = (characters_in([cell]) for cell in cells)
    shares = [[list(cells[share])] for share in filled(costs, _TASK_CHARACTERS)]
    with closing(cluster.results(segmenter.cut, shares)) as results:
        for cuts in results:
            yield BatchResult(cuts, characters_in(cuts))
