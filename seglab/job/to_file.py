"""A table of any size to a file, a chunk at a time.

The table is read twice. The survey finds a broken row before any time is spent, and tells whether
a checkpoint still applies. A resumed job writes its output from the top, with the saved words,
so every format resumes to the bytes of a job that was never stopped.
"""

import hashlib
import time
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd

from seglab.errors import SeglabError
from seglab.files.destination import (
    PARTIAL,
    Destination,
    beside,
    check_writable,
    name_of,
    opened,
    reporting_failure,
    same_file,
)
from seglab.files.writing import Output
from seglab.files.writing.writer import Write, Writer
from seglab.job.cells import (
    AddedColumns,
    BatchResult,
    Cell,
    CellSegmenter,
    TaggedWords,
    cells_in,
    characters_in,
)
from seglab.job.checkpoint import SUFFIX, Checkpoint, digest, open_checkpoint
from seglab.progress import Progress, Steps
from seglab.text.characters import content
from seglab.text.columns import text_column
from seglab.wording import Message

Chunks = Callable[[int], Iterable[pd.DataFrame]]  # a table from its start, so many rows at a time

_SURVEY_ROWS = 500
_CHUNK_CHARACTERS = 200_000
_ROW_OVERHEAD = 30  # what a row costs in memory beyond its text, in characters


class Cluster(Protocol):
    chunk_characters: int

    def batches(
        self, segmenter: CellSegmenter, cells: Sequence[Cell]
    ) -> Generator[BatchResult, None, None]: ...


@dataclass(frozen=True)
class JobSummary:
    column: Hashable
    rows: int
    empty_rows: int
    segmented: int  # texts given to the engine: no repeats, and none that a checkpoint had
    notes: list[Message]


@dataclass
class _Survey:
    column: Hashable
    added: AddedColumns
    rows: int = 0
    empty_rows: int = 0
    characters: int = 0
    texts: "hashlib._Hash" = field(default_factory=hashlib.sha256)


def chunks_of(df: pd.DataFrame) -> Chunks:
    def chunks(rows: int) -> Iterator[pd.DataFrame]:
        return (df.iloc[start : start + rows] for start in range(0, len(df) or 1, rows))

    return chunks


def can_resume(destination: Destination) -> bool:
    path = beside(destination, SUFFIX)
    return path is not None and path.exists()


def segment_to_file(
    chunks: Chunks,
    column: Hashable | None,
    segmenter: CellSegmenter,
    output: Output,
    *,
    inputs: Sequence[Destination] = (),
    cluster: Cluster | None = None,
    tell: Callable[[Message], object] = lambda message: None,
) -> Steps[JobSummary]:
    """Never writes over `inputs`. `tell` is called at once if the job resumes or starts over."""
    destination = output.destination
    writer = output.writer(1 + segmenter.pos)
    with reporting_failure(destination):
        _refuse_to_overwrite(inputs, destination)
        check_writable(destination)
        survey = yield from _survey(chunks, column, segmenter, writer)
        if cluster is None:
            yield Progress(Message("job.loading"))
            segmenter.cut([])  # a wrong device is refused here, and loading skews no forecast
        with open_checkpoint(beside(destination, SUFFIX)) as checkpoint:
            texts, settings = survey.texts.hexdigest(), segmenter.fingerprint()
            if reason := checkpoint.begin(texts=texts, settings=settings):
                tell(reason)
            elif checkpoint.rows_done:
                tell(Message("job.resuming", done=checkpoint.rows_done, total=survey.rows))
            job = _SecondPass(survey, segmenter, checkpoint, cluster)
            with opened(destination) as file, writer.writing(file) as write:
                yield from job.run(chunks, write)
    notes = survey.added.notes() if output.has_columns else []
    return JobSummary(
        survey.column, job.rows, survey.empty_rows, job.segmented, notes + writer.notes()
    )


def _refuse_to_overwrite(inputs: Sequence[Destination], destination: Destination) -> None:
    written = [destination, beside(destination, PARTIAL), beside(destination, SUFFIX)]
    if any(file is not None and same_file(file, inputs) for file in written):
        raise SeglabError("writing.over_input", path=name_of(destination))


def _survey(
    chunks: Chunks, column: Hashable | None, segmenter: CellSegmenter, writer: Writer
) -> Steps[_Survey]:
    survey = None
    for chunk in chunks(_SURVEY_ROWS):
        survey = survey or _Survey(
            text_column(chunk, column).name, AddedColumns.beside(chunk.columns, pos=segmenter.pos)
        )
        cells = cells_in(text_column(chunk, survey.column))
        survey.rows += len(cells)
        survey.empty_rows += sum(not any(map(content, cell)) for cell in cells)
        survey.characters += characters_in(cells)
        survey.texts.update(b"".join(map(digest, cells)))
        writer.survey(survey.added.add_to(chunk, [TaggedWords([], [])] * len(chunk)))
        yield Progress(Message("job.reading", rows=survey.rows), survey.rows)
    assert survey, "even a table of no rows has one chunk"
    return survey


class _SecondPass:
    """Segments what the checkpoint lacks, and writes every row."""

    def __init__(
        self,
        survey: _Survey,
        segmenter: CellSegmenter,
        checkpoint: Checkpoint,
        cluster: Cluster | None,
    ) -> None:
        self._survey, self._segmenter = survey, segmenter
        self._checkpoint, self._cluster = checkpoint, cluster
        self.rows = self.segmented = 0
        self._characters = 0
        self._pace = _Pace(survey.characters)

    def run(self, chunks: Chunks, write: Write) -> Steps[None]:
        survey = self._survey
        capacity = self._cluster.chunk_characters if self._cluster else _CHUNK_CHARACTERS
        row_size = survey.characters // max(1, survey.rows) + _ROW_OVERHEAD
        for chunk in chunks(max(1, capacity // row_size)):
            cells = cells_in(text_column(chunk, survey.column))
            cuts = yield from self._cut(cells)
            write(survey.added.add_to(chunk, [cuts[cell] for cell in cells]))
            self.rows += len(cells)
            self._characters += characters_in(cells)
            yield self._progress(self.rows, self._characters)

    def _cut(self, cells: list[Cell]) -> Steps[dict[Cell, TaggedWords]]:
        distinct = dict.fromkeys(cells)
        cuts = self._checkpoint.find(distinct)
        if not (missing := [cell for cell in distinct if cell not in cuts]):
            return cuts
        known = characters_in(cell for cell in cells if cell in cuts)
        copies = (characters_in(cells) - known) / max(1, characters_in(missing))
        done: float = self._characters + known
        self._pace.start(done)
        batches = (
            self._cluster.batches(self._segmenter, missing)
            if self._cluster
            else self._segmenter.batches(missing)
        )
        with closing(batches):
            for batch in batches:
                cuts |= batch.finished
                done += batch.characters * copies
                rows = self.rows + sum(cell in cuts for cell in cells)
                self._checkpoint.save(batch.finished, rows)
                self.segmented += len(batch.finished)
                yield self._progress(rows, done)
        return cuts

    def _progress(self, rows: int, characters: float) -> Progress:
        stage = Message("job.segmenting_rows", done=rows, total=self._survey.rows)
        return self._pace.progress(stage, characters)


class _Pace:
    """Time left, judged only by the work done now and not by what a checkpoint gave."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._first: tuple[float, float] | None = None

    def start(self, done: float) -> None:
        self._first = self._first or (done, time.monotonic())

    def progress(self, stage: Message, done: float) -> Progress:
        if self._first is None or done <= self._first[0]:
            return Progress(stage, done, self._total)
        free, since = self._first
        return Progress(stage, done, self._total, (time.monotonic() - since) * done / (done - free))
