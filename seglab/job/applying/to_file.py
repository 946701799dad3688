"""A job whose rows go to a file. It is written last, since a column's type depends on every row."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from seglab.errors import SeglabError
from seglab.files.destination import beside, check_writable, opened, reporting_failure
from seglab.files.writing import Output
from seglab.files.writing.writer import Write, Writer
from seglab.job.applying.job import Job, naming_the_row, outputs_name, windows_of
from seglab.job.applying.resuming import SavedResults, saved_results
from seglab.job.applying.runner import ModelFailed
from seglab.job.applying.starting import Request, starting
from seglab.job.applying.stored import encoded, stored
from seglab.job.checkpoint import SUFFIX
from seglab.job.cluster import DaskCluster
from seglab.job.survey import Chunks, JobSummary, Tell
from seglab.progress import Progress, Steps
from seglab.sizes import MIB
from seglab.wording import Message

_WRITTEN_ROWS, _WRITTEN_BYTES = 2000, 4 * MIB  # at a time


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
        job = yield from starting(chunks, request, tell=tell, cluster=cluster)
        survey, rows_at_once = job.survey, _rows_at_once(job)
        name, notes = outputs_name(survey.names)
        path = beside(destination, SUFFIX)
        with saved_results(path, job, request) as results:
            passes = _Passes(chunks, job, results, name, rows_at_once)
            try:
                yield from passes.running(writer)
            except ModelFailed as error:
                if path:
                    error.message = Message("apply.kept_in_file", error=error.message)
                raise
            with opened(destination) as file, writer.writing(file) as write:
                yield from passes.writing(write)
    notes += job.notes + writer.notes()
    return JobSummary(survey.columns[0], survey.rows, survey.empty_rows, job.computed, notes)


def _rows_at_once(job: Job) -> int:
    """How many rows' outputs to hold in memory, to judge by that of the longest text."""
    sample = job.runner.sample
    with naming_the_row(sample):
        [largest] = stored(job.run_alone([max(sample.sentences, key=len)])).values()
    return max(1, min(_WRITTEN_ROWS, _WRITTEN_BYTES // len(encoded(largest))))


@dataclass
class _Passes:
    chunks: Chunks
    job: Job
    results: SavedResults
    name: str  # of the outputs' column
    rows_at_once: int

    def running(self, writer: Writer) -> Steps[None]:
        """Saves every row's result, and lets the writer survey it."""
        for window in windows_of(self.chunks):
            try:
                yield from self.job.running(self.job.reader.rows_of(window), self.results)
            finally:
                self.results.save()
            for part in self._with_outputs(window):
                writer.survey(part)

    def writing(self, write: Write) -> Steps[None]:
        written, total = 0, self.job.survey.rows
        for chunk in self.chunks(self.rows_at_once):
            for part in self._with_outputs(chunk):
                write(part)
            written += len(chunk)
            yield Progress(Message("apply.writing", rows=written), written, total)
        if written != total:
            raise SeglabError("job.changed_meanwhile")

    def _with_outputs(self, chunk: pd.DataFrame) -> Iterator[pd.DataFrame]:
        for start in range(0, len(chunk), self.rows_at_once):
            part = chunk.iloc[start : start + self.rows_at_once]
            rows = self.job.reader.rows_of(part)
            outputs = self.job.outputs(rows, self.results.find(rows.sentences))
            yield part.assign(**{self.name: outputs})
