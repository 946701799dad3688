"""Segments a table of any size into a file, a chunk at a time.

A survey of the table finds a broken row before any time is spent, and tells whether a checkpoint
still applies. The second pass must find the same texts. A resumed job writes its output from the
top, with the saved words, so every format resumes to the bytes of a job that was never stopped.
"""

import hashlib
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, compress

import pandas as pd

from seglab.errors import SeglabError
from seglab.files.destination import Destination, beside, check_writable, opened, reporting_failure
from seglab.files.writing import Output
from seglab.files.writing.writer import Write, Writer
from seglab.job.cells import AddedColumns, Cell, CellSegmenter, TaggedWords, cells_in, characters_in
from seglab.job.checkpoint import SUFFIX, Checkpoint, digest, open_checkpoint
from seglab.job.cluster import DaskCluster
from seglab.progress import Progress, Steps
from seglab.text.characters import content
from seglab.text.columns import (
    choose_column,
    column_of,
    no_such_column,
    not_text,
    positions_of,
    refuse_not_text,
)
from seglab.text.filters import NOTHING_KEPT
from seglab.text.guessing import Sample
from seglab.wording import Message

Chunks = Callable[[int], Iterable[pd.DataFrame]]  # a table from its start, so many rows at a time

_SURVEY_ROWS = 500
_CHUNK_CHARACTERS = 200_000
_ROW_OVERHEAD = 30  # what a row costs in memory beyond its text, in characters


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
    doubts: dict[str, Message] = field(default_factory=dict)  # the first of each kind
    revisions: set[str] = field(default_factory=set)
    texts: "hashlib._Hash" = field(default_factory=hashlib.sha256)
    # Without missing cells, as when a text file's blank lines are skipped.
    present_texts: "hashlib._Hash" = field(default_factory=hashlib.sha256)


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
    cluster: DaskCluster | None = None,
    tell: Callable[[Message], object] = lambda message: None,
) -> Steps[JobSummary]:
    """Segment a table into `output`. `tell` gets each message on doubtful text or resuming."""
    destination = output.destination
    writer = output.writer(word_columns=2 if segmenter.pos else 1)
    with reporting_failure(destination):
        check_writable(destination)
        survey = yield from _survey(chunks, column, segmenter, writer)
        for doubt in survey.doubts.values():
            tell(doubt)
        if cluster is None:
            yield Progress(Message("job.loading"))
            segmenter.cut([])  # a wrong device is refused here, and loading skews no forecast
        with open_checkpoint(beside(destination, SUFFIX)) as checkpoint:
            texts = survey.texts.hexdigest(), survey.present_texts.hexdigest()
            settings = segmenter.fingerprints(survey.revisions)
            if reason := checkpoint.begin(texts=texts, settings=settings):
                tell(reason)
            elif checkpoint.rows_done:
                tell(Message("job.resuming", done=checkpoint.rows_done, total=survey.rows))
            job = _SecondPass(survey, segmenter, checkpoint, cluster)
            with opened(destination) as file, writer.writing(file) as write:
                yield from job.run(chunks, write)
    notes = survey.added.notes() if output.has_columns else []
    if segmenter.keep and not job.has_words:
        notes.append(NOTHING_KEPT)
    return JobSummary(
        survey.column, job.rows, survey.empty_rows, job.segmented, notes + writer.notes()
    )


def _survey(
    chunks: Chunks, column: Hashable | None, segmenter: CellSegmenter, writer: Writer
) -> Steps[_Survey]:
    yield Progress(Message("job.reading", rows=0))
    first = next(iter(chunks(_SURVEY_ROWS)))
    if column is None:  # from the whole table, as `segment` chooses
        column = choose_column(chunks(_SURVEY_ROWS))
    survey = _Survey(column, AddedColumns.beside(first.columns, pos=segmenter.pos))
    sample = Sample()
    for chunk in chunks(_SURVEY_ROWS):
        cells = cells_in(texts := column_of(chunk, column))
        sample.add(texts.to_frame())
        survey.doubts = {each.key: each for each in not_text(texts)} | survey.doubts
        survey.revisions.update(*map(segmenter.revisions, chain.from_iterable(cells)))
        survey.rows += len(cells)
        survey.empty_rows += sum(not any(map(content, cell)) for cell in cells)
        survey.characters += characters_in(cells)
        digests = list(map(digest, cells))
        survey.texts.update(b"".join(digests))
        survey.present_texts.update(b"".join(compress(digests, cells)))
        writer.survey(survey.added.add_to(chunk, [TaggedWords([], [])] * len(chunk)))
        yield Progress(Message("job.reading", rows=survey.rows), survey.rows)
    if survey.rows and not (survey.characters or positions_of(first, column)):
        raise no_such_column(first, column)  # a dotted name that no row has
    refuse_not_text(sample.rows.iloc[:, 0])
    return survey


@dataclass
class _SecondPass:
    """Segments what the checkpoint lacks, and writes every row."""

    survey: _Survey
    segmenter: CellSegmenter
    checkpoint: Checkpoint
    cluster: DaskCluster | None
    rows: int = 0  # written so far
    characters: int = 0  # of those rows
    segmented: int = 0
    has_words: bool = False
    began: tuple[float, float] | None = None  # characters done, and the time, when segmenting began

    def run(self, chunks: Chunks, write: Write) -> Steps[None]:
        survey = self.survey
        capacity = self.cluster.chunk_characters if self.cluster else _CHUNK_CHARACTERS
        row_size = survey.characters // max(1, survey.rows) + _ROW_OVERHEAD
        texts = hashlib.sha256()
        for chunk in chunks(max(1, capacity // row_size)):
            cells = cells_in(column_of(chunk, survey.column))
            texts.update(b"".join(map(digest, cells)))
            cuts = yield from self._cut(cells)
            write(survey.added.add_to(chunk, [cuts[cell] for cell in cells]))
            self.has_words |= any(cut.words for cut in cuts.values())
            self.rows += len(cells)
            self.characters += characters_in(cells)
            yield self._progress(self.rows, self.characters)
        if texts.digest() != survey.texts.digest():
            raise SeglabError("job.changed_meanwhile")

    def _cut(self, cells: list[Cell]) -> Steps[dict[Cell, TaggedWords]]:
        distinct = dict.fromkeys(cells)
        cuts = self.checkpoint.find(distinct)
        if not (missing := [cell for cell in distinct if cell not in cuts]):
            return cuts
        known = characters_in(cell for cell in cells if cell in cuts)
        copies = (characters_in(cells) - known) / max(1, characters_in(missing))
        done: float = self.characters + known
        self.began = self.began or (done, time.monotonic())
        if self.cluster:
            batches = self.cluster.batches(self.segmenter, missing)
        else:
            batches = self.segmenter.batches(missing)
        with closing(batches):
            for batch in batches:
                cuts |= batch.finished
                done += batch.characters * copies
                rows = self.rows + sum(cell in cuts for cell in cells)
                self.checkpoint.save(batch.finished, rows)
                self.segmented += len(batch.finished)
                yield self._progress(rows, done)
        return cuts

    def _progress(self, rows: int, done: float) -> Progress:
        """The time left is estimated from this run's work, not from what the checkpoint had."""
        stage = Message("job.segmenting_rows", done=rows, total=self.survey.rows)
        if self.began is None or done <= self.began[0]:
            return Progress(stage, done, self.survey.characters)
        free, since = self.began
        seconds = (time.monotonic() - since) * done / (done - free)
        return Progress(stage, done, self.survey.characters, seconds)
