"""A job whose rows stay in memory: a pandas DataFrame, or a lazy one of Dask's."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa

from seglab.errors import SeglabError, warn
from seglab.files.writing.parquet import OutputsColumn, as_arrow
from seglab.job.applying import job as jobs
from seglab.job.applying.job import Job, Results, RowReader, naming_the_row
from seglab.job.applying.runner import ModelFailed, Runner
from seglab.job.applying.starting import Request, starting
from seglab.job.applying.stored import stored
from seglab.job.cluster import DaskCluster, on_worker, only_text_column
from seglab.job.survey import Survey, Tell, chunks_of
from seglab.models.result_check.results import copied
from seglab.progress import Steps, finish
from seglab.runs.options import Options
from seglab.text.columns import column_of, find_columns
from seglab.text.rows import Rows
from seglab.wording import Message

_SAMPLED_ROWS = 1000  # of a Dask DataFrame, from its first partition with text


def outputs_name(columns: Iterable[Hashable]) -> tuple[str, list[Message]]:
    """The first name for the outputs that the table does not use, and a note if it is unusual.

    >>> outputs_name(["text", "outputs"])[0]
    'outputs_2'
    """
    taken = {name[0] if isinstance(name, tuple) else name for name in columns}
    choices = chain(["outputs"], (f"outputs_{number}" for number in count(2)))
    name = next(each for each in choices if each not in taken)
    return name, [] if name == "outputs" else [Message("apply.name_taken", column=name)]


def apply_to_frame(
    df: pd.DataFrame, request: Request, *, cluster: DaskCluster | None, tell: Tell
) -> Steps[pd.DataFrame]:
    job, _ = yield from starting(chunks_of(df), request, tell=tell, cluster=cluster)
    name, notes = outputs_name(df.columns)
    rows, results = job.reader.rows_of(df), Results()
    try:
        yield from _running(job, rows, results)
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


def _running(job: Job, rows: Rows, results: Results) -> Steps[None]:
    for start in range(0, len(rows), jobs.WINDOW_ROWS):
        window = range(start, min(len(rows), start + jobs.WINDOW_ROWS))
        yield from job.running(rows.take(window), results)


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
    job, sample = yield from starting(chunks, request, tell=tell, has_workers=True)
    name, notes = outputs_name(df.columns)
    for note in notes:
        tell(note)
    with naming_the_row(job.runner.sample):
        dtype = _dtype_of(list(stored(sample).values()))
    runner = job.runner
    if runner.device != request.device:  # which only the workers have
        runner = replace(runner, device=request.device)
    # As a key of its own, it is one object on each worker, which therefore loads the model once.
    shared = delayed(runner, name=f"seglab-{uuid4()}", traverse=False)
    meta = df._meta.assign(**{name: pd.Series([], df._meta.index, dtype)})
    add_outputs = _AddOutputs(job.reader, request.options, name, dtype)
    return df.map_partitions(add_outputs, shared, meta=meta)


def _dtype_of(results: list[Any]) -> Any:
    """Arrow's type if these show it, since Dask takes objects for strings when it writes them."""
    column = OutputsColumn()
    column.survey(pd.Series(np.fromiter(results, object, len(results)), dtype=object))
    return pd.ArrowDtype(column.type) if column.is_settled else np.dtype(object)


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
    dtype: Any

    def __call__(self, part: pd.DataFrame, runner: Runner) -> pd.DataFrame:
        rows, results = self.reader.rows_of(part), Results()
        survey = Survey(list(self.reader.columns), list(part), rows=len(part))
        with on_worker():
            job = Job(survey, self.reader, self.options, runner, runner, lambda told: warn([told]))
            finish(_running(job, rows, results))
        warn(job.notes)
        with naming_the_row(rows):
            found = stored(dict(zip(rows.sentences, results.find(rows.sentences), strict=True)))
        outputs = job.outputs(rows, [found[text] for text in rows.sentences])
        if not isinstance(self.dtype, pd.ArrowDtype):
            return part.assign(**{self.name: outputs})
        try:
            array = as_arrow(outputs, self.dtype.pyarrow_dtype)
        except (pa.ArrowException, TypeError, ValueError):
            raise SeglabError("apply.other_type", type=self.dtype.pyarrow_dtype) from None
        return part.assign(**{self.name: pd.arrays.ArrowExtensionArray(array)})
