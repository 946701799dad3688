"""A job whose rows go to a file, by way of a checkpoint.

The file is written once every result is saved, since a column's type depends on them all. The
checkpoint is by text, so the finished rows stay valid when other rows of the input are edited.
"""

import hashlib
import json
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from seglab.errors import SeglabError
from seglab.files.destination import beside, check_writable, opened, reporting_failure
from seglab.files.writing import Output
from seglab.job.applying import job as jobs
from seglab.job.applying.frames import outputs_name
from seglab.job.applying.job import Job, Results, naming_the_row
from seglab.job.applying.runner import Batch, ModelFailed, TextFailed
from seglab.job.applying.starting import Request, starting
from seglab.job.applying.stored import decoded, encoded, stored
from seglab.job.cells import Cell
from seglab.job.checkpoint import SUFFIX, Checkpoint, Codec, Identity, open_checkpoint
from seglab.job.cluster import DaskCluster
from seglab.job.survey import Chunks, JobSummary, Tell
from seglab.progress import Progress, Steps
from seglab.sizes import MIB
from seglab.text.pairs import Pair
from seglab.wording import Message

_SAVE_SECONDS = 1  # each save waits for the disk, which can take longer than a batch on a GPU
_WRITTEN_ROWS, _WRITTEN_BYTES = 2000, 4 * MIB  # at a time
_WITNESSES = 8
_SAVED_WITNESSES = TypeAdapter(list[tuple[Cell, str]])


class _SavedResults(Results):
    """The results in a checkpoint, in their stored form."""

    def __init__(self, checkpoint: Checkpoint[Any]) -> None:
        self._checkpoint, self._saved_at = checkpoint, time.monotonic()
        self._waiting: dict[Cell, Any] = {}
        self._rows_done = 0

    def __contains__(self, text: object) -> bool:
        return isinstance(text, str) and self._checkpoint.has(_cell(text))

    def add(self, results: dict[str, Any], rows_done: int) -> None:
        self._waiting |= {_cell(text): each for text, each in stored(results).items()}
        self._rows_done = rows_done
        if time.monotonic() - self._saved_at >= _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        waiting, self._waiting = self._waiting, {}
        if waiting:
            self._checkpoint.save(waiting, self._rows_done)
        self._saved_at = time.monotonic()

    def find(self, texts: Sequence[str]) -> list[Any]:
        cells = list(map(_cell, texts))
        found = self._checkpoint.find(dict.fromkeys(cells))
        if not all(cell in found for cell in cells):
            raise SeglabError("job.changed_meanwhile")
        return [found[cell] for cell in cells]


def apply_to_file(
    chunks: Chunks,
    request: Request,
    output: Output,
    *,
    cluster: DaskCluster | None = None,
    tell: Tell = lambda message: None,
) -> Steps[JobSummary]:
    """`tell` gets each message on doubtful text, on resuming and on halved batches."""
    destination, writer = output.destination, output.writer_of_outputs()
    with reporting_failure(destination):
        check_writable(destination)
        job, sample = yield from starting(chunks, request, tell=tell, cluster=cluster)
        with naming_the_row(job.runner.sample):
            sample = stored(sample)
        survey = job.survey
        name, notes = outputs_name(survey.names)
        largest = max(len(encoded(each)) for each in sample.values())
        rows_at_once = max(1, min(_WRITTEN_ROWS, _WRITTEN_BYTES // largest))
        path = beside(destination, SUFFIX)
        with open_checkpoint(path, Codec(encoded, decoded)) as checkpoint:
            identity = Identity(_witnesses(sample), _settings(job, request))
            what_changed = partial(_what_changed, job, request, identity)
            if reason := checkpoint.begin(identity, what_changed):
                tell(reason)
            elif checkpoint.rows_done:
                done = min(checkpoint.rows_done, survey.rows)
                tell(Message("job.resuming", done=done, total=survey.rows))
            results = _SavedResults(checkpoint)

            def with_outputs(chunk: pd.DataFrame) -> Iterator[pd.DataFrame]:
                for start in range(0, len(chunk), rows_at_once):
                    rows = job.reader.rows_of(part := chunk.iloc[start : start + rows_at_once])
                    outputs = job.outputs(rows, results.find(rows.sentences))
                    yield part.assign(**{name: outputs})

            for window in chunks(jobs.WINDOW_ROWS):
                try:
                    yield from job.running(job.reader.rows_of(window), results)
                except ModelFailed as error:
                    if path:
                        error.message = Message("apply.kept_in_file", error=error.message)
                    raise
                finally:
                    results.save()
                for part in with_outputs(window):
                    writer.survey(part)

            written = 0
            with opened(destination) as file, writer.writing(file) as write:
                for part in (e for each in chunks(rows_at_once) for e in with_outputs(each)):
                    write(part)
                    written += len(part)
                    yield Progress(Message("apply.writing", rows=written), written, survey.rows)
                if written != survey.rows:
                    raise SeglabError("job.changed_meanwhile")
    notes += job.notes + writer.notes()
    return JobSummary(survey.columns[0], written, survey.empty_rows, job.computed, notes)


def _cell(text: str) -> Cell:
    return text.texts if isinstance(text, Pair) else (text,)


def _settings(job: Job, request: Request) -> str:
    """A digest of what decides the results. Batching does only if no check has ruled that out."""
    batching = None if request.check_rows else request.options.chosen
    settings = job.runner.model.lasting_key, job.reader.has_pairs, batching
    return hashlib.sha256(ascii(settings).encode()).hexdigest()


def _witnesses(sample: dict[str, Any]) -> str:
    """A few texts with their results, which show a change that no digest of the model sees."""
    some = islice(sample.items(), _WITNESSES)
    return json.dumps([(_cell(text), b64encode(encoded(each)).decode()) for text, each in some])


def _what_changed(job: Job, request: Request, now: Identity, saved: Identity) -> Message | None:
    if saved.settings != now.settings:
        return Message("apply.settings_changed")
    if saved.texts == now.texts or not request.check_rows:  # unchecked results may be random
        return None
    witnesses = _SAVED_WITNESSES.validate_json(saved.texts)
    texts = [Pair(*cell) if len(cell) == 2 else cell[0] for cell, _ in witnesses]
    before = [decoded(b64decode(result)) for _, result in witnesses]
    results: dict[str, Any] = {}
    try:
        for found in job.finishing([Batch([text], [len(text)]) for text in texts]):
            results |= stored(found)
    except TextFailed as failure:  # no reason to lose what is saved
        raise ModelFailed("apply.model_broke", cause=failure.cause) from failure.__cause__
    is_same = job.runner.model.agrees(before, [results[text] for text in texts])
    return None if is_same else Message("apply.results_changed")
