"""A job whose rows stay in memory: a pandas DataFrame, or a lazy one of Dask's."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa

from seglab.errors import SeglabError, warn
from seglab.files.writing.parquet import OutputsColumn, as_arrow
from seglab.job.applying.job import (
    Job,
    Results,
    RowReader,
    naming_the_row,
    outputs_name,
    windows_of,
)
from seglab.job.applying.runner import ModelFailed, Runner
from seglab.job.applying.starting import Request, starting
from seglab.job.applying.stored import stored
from seglab.job.cluster import DaskCluster, Parcel, on_worker
from seglab.job.lazy_frames import only_text_column, with_arrow_columns
from seglab.job.survey import Survey, Tell, chunks_of
from seglab.models.result_check.results import copied
from seglab.progress import Steps, finish
from seglab.runs.options import Options
from seglab.text.columns import column_of, column_of_objects, find_columns
from seglab.text.rows import Rows
from seglab.wording import Message

_SAMPLED_ROWS = 1000  # of a Dask DataFrame, from its first partition with text


def apply_to_frame(
    df: pd.DataFrame, request: Request, *, cluster: DaskCluster | None, tell: Tell
) -> Steps[pd.DataFrame]:
    job = yield from starting(chunks_of(df), request, tell=tell, cluster=cluster)
    name, notes = outputs_name(df.columns)
    rows, results = job.reader.rows_of(df), Results()
    try:
        yield from _running(job, df, results)
    except ModelFailed as error:
        is_done = [all(text in results for text in each) for each in rows.by_row(rows.sentences)]
        done = np.flatnonzero(is_done).tolist()
        outputs = _outputs(job, rows.take(done), results)
        error.finished = df.iloc[done].assign(**{name: outputs})
        error.message = Message("apply.kept_in_error", error=error.message, rows=len(done))
        raise
    for note in notes + job.notes:
        tell(note)
    return df.assign(**{name: _outputs(job, rows, results)})


def _running(job: Job, df: pd.DataFrame, results: Results) -> Steps[None]:
    for window in windows_of(chunks_of(df)):
        yield from job.running(job.reader.rows_of(window), results)


def _outputs(job: Job, rows: Rows, results: Results) -> "pd.Series[Any]":
    """A repeated text gets a copy of its result, so that each row's is safe to edit."""
    seen, by_sentence = set(), []
    for text, result in zip(rows.sentences, results.find(rows.sentences), strict=True):
        by_sentence.append(copied(result) if text in seen else result)
        seen.add(text)
    return job.outputs(rows, by_sentence)


def apply_lazily(df: Any, request: Request, *, tell: Tell) -> Steps[Any]:
    """The check runs at once, on the first rows. Their results give the new column its type."""
    from dask.delayed import delayed

    column = request.column
    if column is None:
        column = only_text_column(df if request.pair is None else df.drop(columns=request.pair))
    names = [each.name for each in find_columns(df._meta, column, request.pair)]
    request = replace(request, column=names[0])
    chunks = chunks_of(_first_rows_with_text(df, names[0]))
    job = yield from starting(chunks, request, tell=tell, has_workers=True)
    name, notes = outputs_name(df.columns)
    with naming_the_row(sample := job.runner.sample):
        column_type = OutputsColumn()
        column_type.survey(column_of_objects(stored(job.run_alone(sample.sentences)).values()))
    kind = column_type.type if column_type.is_settled else None
    for note in notes + ([Message("apply.no_type", column=name)] if kind is None else []):
        tell(note)
    runner = job.runner
    if runner.device != request.device:  # which only the workers have
        runner = replace(runner, device=request.device)
    shared = delayed(Parcel(runner), name=f"seglab-{uuid4()}", traverse=False)  # sent only once
    meta = with_arrow_columns(df._meta, [name], pa.string() if kind is None else kind)
    add_outputs = _AddOutputs(job.reader, request.options, name, kind)
    return df.map_partitions(add_outputs, shared, meta=meta)


def _first_rows_with_text(df: Any, column: Hashable) -> pd.DataFrame:
    for number in range(df.npartitions):
        part: pd.DataFrame = df.get_partition(number).compute()
        has_text = [bool(span) for span in Rows.of(column_of(part, column), split=False).spans]
        if any(has_text):
            return part[has_text].head(_SAMPLED_ROWS)
    return part


@dataclass(frozen=True)
class _AddOutputs:
    """Adds the outputs to one partition, on a worker."""

    reader: RowReader
    options: Options
    name: str
    kind: Any  # the outputs' Arrow type, or None

    def __call__(self, part: pd.DataFrame, parcel: Parcel[Runner]) -> pd.DataFrame:
        rows, results = self.reader.rows_of(part), Results()
        survey = Survey(list(self.reader.columns), list(part), rows=len(part))
        with on_worker():
            runner = parcel.open()
            job = Job(survey, self.reader, self.options, runner, runner, lambda told: warn([told]))
            finish(_running(job, part, results))
        warn(job.notes)
        with naming_the_row(rows):
            found = stored(dict(zip(rows.sentences, results.find(rows.sentences), strict=True)))
        outputs = job.outputs(rows, [found[text] for text in rows.sentences])
        if self.kind is None:
            return part.assign(**{self.name: outputs})
        try:
            array = as_arrow(outputs, self.kind)
        except (pa.ArrowException, TypeError, ValueError):
            raise SeglabError("apply.other_type", type=self.kind) from None
        if not pa.types.is_nested(array.type):
            return part.assign(**{self.name: pd.arrays.ArrowExtensionArray(array)})
        is_vectors = pa.types.is_fixed_size_list(array.type)
        values = array.to_numpy(zero_copy_only=False) if is_vectors else array.to_pylist()
        return part.assign(**{self.name: column_of_objects(values, part.index)})
