"""`seglab.apply`: from its arguments to one of the kinds of job."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from seglab.errors import SeglabError, warn
from seglab.files.destination import expanded, same_file
from seglab.files.reading import Table, load, open_table
from seglab.files.writing import Output, format_of
from seglab.job.applying.frames import apply_lazily, apply_to_frame
from seglab.job.applying.starting import Request
from seglab.job.applying.to_file import apply_to_file
from seglab.job.cluster import connect
from seglab.job.lazy_frames import is_lazy
from seglab.job.survey import Chunks, as_written, chunks_of
from seglab.probes.turns import in_turn
from seglab.progress import finish_with_bar
from seglab.runs.options import Options, options_in
from seglab.text.columns import as_table, find_columns, positions_of
from seglab.wording import Message


def apply(
    df: Any,
    column: Hashable | None = None,
    *,
    pair: Hashable | None = None,
    model: object = None,
    dtype: object = None,
    max_length: int | None = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    sort: bool = True,
    device: str = "auto",
    check_rows: int | Literal["auto"] = "auto",
    output: str | os.PathLike[str] | None = None,
    keep_finished: bool = False,
    scheduler: str | None = None,
    **reading: Any,
) -> Any:
    """Run a model over every row. Gives a copy with an "outputs" column, or the `output`'s path.

    It first checks a sample against one text at a time, and stops if the results differ. A batch
    that runs out of memory is halved.

    >>> table = pd.DataFrame({"text": ["今天天氣很好", None, "謝謝"]})
    >>> apply(table, model=lambda texts: [len(text) for text in texts])["outputs"].tolist()
    [6, None, 2]

    Args:
        df: A pandas or Dask DataFrame, or the path of a file. Dask stays lazy after the check.
        column, pair, model, dtype, max_length, device: As `run` takes them.
        batch_size, max_tokens, sort: As in `tuning.options`. With no size and no budget, the
            budget is one that suits the device. Rows are sorted within windows of 10,000.
        check_rows: How many rows to check first. 0 checks none.
        output: A file to write the rows to. The input may then be of any size, and the same call
            resumes a job that was stopped.
        keep_finished: Resume although the model's code or settings have changed, as long as it
            gives the same results for a few texts.
        scheduler: The address of a Dask cluster to run the batches on.
        reading: The options of `load`, for a file.

    Raises:
        SeglabError: If the model fails on a row, the error names it. With no `output`, its
            `finished` has the rows that were done.
    """
    request = Request(
        column=column,
        pair=pair,
        model=model,
        dtype=dtype,
        max_length=max_length,
        options=Options(**options_in(locals())),
        device=str(device),
        check_rows=check_rows,
        keep_finished=bool(keep_finished),
    )
    is_path = isinstance(df, str | os.PathLike)
    if reading and not is_path:
        raise TypeError(f"apply() got an unexpected keyword argument {next(iter(reading))!r}")
    if is_lazy(df):
        if output is not None or scheduler:
            raise SeglabError("apply.lazy_options")
        return finish_with_bar(in_turn(apply_lazily(df, request, tell=_warn_of)))
    if output is None:
        table = load(df, **reading) if is_path else as_table(df)
        with connect(scheduler, _warn_of) as cluster:
            steps = apply_to_frame(table, request, cluster=cluster, tell=_warn_of)
            return finish_with_bar(in_turn(steps))

    path = expanded(output)
    if not is_path:
        table, request = _for_a_file(as_table(df), request)
        return _write(chunks_of(table), request, path, scheduler)
    if same_file(path, [expanded(df)]):
        raise SeglabError("writing.over_input", path=str(path))
    file = open_table(df, **reading)
    at_first = file.warnings
    warn(at_first)
    _write(partial(numbered_chunks, file), request, path, scheduler)
    warn(file.warnings[len(at_first) :])
    return path


def _for_a_file(df: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, Request]:
    """The table as it is written, and the request with the names that its columns have there."""
    table, names = as_written(df), []
    for each in find_columns(df, request.column, request.pair):
        places = positions_of(df, each.name)  # none for a dotted name
        names.append(table.columns[places[0] - df.shape[1]] if places else each.name)
    return table, replace(request, column=names[0], pair=names[1] if len(names) > 1 else None)


def _write(chunks: Chunks, request: Request, path: Path, scheduler: str | None) -> Path:
    output = Output(path, format_of(path))
    with connect(scheduler, _warn_of) as cluster:
        job = apply_to_file(chunks, request, output, cluster=cluster, tell=_warn_of)
        warn(finish_with_bar(in_turn(job)).notes)
    return path


def numbered_chunks(table: Table, rows: int) -> Iterator[pd.DataFrame]:
    """A file's chunks, with its rows counted from 1, as its other messages count them."""
    return (chunk.set_axis(chunk.index + 1) for chunk in table.chunks(rows))


def _warn_of(message: Message) -> None:
    warn([message])
