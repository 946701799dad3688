"""Segments a table of any size into a file, a chunk at a time.

The survey tells whether a checkpoint still applies, and the second pass must find the same texts.
A resumed job writes its output from the top, with the saved words, so every format resumes to the
bytes of a job that was never stopped.
"""

import hashlib
import json
from collections.abc import Hashable
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, compress

import pandas as pd
from pydantic import TypeAdapter

from seglab.errors import SeglabError
from seglab.files.destination import beside, check_writable, opened, reporting_failure
from seglab.files.writing import Output
from seglab.files.writing.writer import Write
from seglab.job.cells import AddedColumns, Cell, CellSegmenter, TaggedWords, cells_in, characters_in
from seglab.job.checkpoint import SUFFIX, Checkpoint, Codec, Identity, digest, open_checkpoint
from seglab.job.cluster import DaskCluster
from seglab.job.segmenting_on_dask import segment_on
from seglab.job.survey import Chunks, JobSummary, Pace, Survey, Tell, surveying
from seglab.progress import Progress, Steps
from seglab.text.columns import column_of
from seglab.text.filters import NOTHING_KEPT
from seglab.wording import Message

_CHUNK_CHARACTERS = 200_000
_CLUSTER_CHUNK_CHARACTERS = 2_000_000
_ROW_OVERHEAD = 30  # what a row costs in memory beyond its text, in characters

WORDS = Codec(
    encode=lambda cut: json.dumps(cut, ensure_ascii=False),
    decode=TypeAdapter(TaggedWords).validate_json,
)


@dataclass
class _Fingerprints:
    """What a checkpoint must have been saved for. The survey adds to it."""

    segmenter: CellSegmenter
    revisions: set[str] = field(default_factory=set)
    texts: "hashlib._Hash" = field(default_factory=hashlib.sha256)
    # Without missing cells, as when a text file's blank lines are skipped.
    present_texts: "hashlib._Hash" = field(default_factory=hashlib.sha256)

    def add(self, cells: list[Cell]) -> None:
        self.revisions.update(*map(self.segmenter.revisions, chain.from_iterable(cells)))
        digests = list(map(digest, cells))
        self.texts.update(b"".join(digests))
        self.present_texts.update(b"".join(compress(digests, cells)))

    @property
    def identity(self) -> Identity:
        return Identity(self.texts.hexdigest(), self.segmenter.fingerprints(self.revisions)[0])

    def what_changed(self, saved: Identity) -> Message | None:
        if saved.texts not in (self.texts.hexdigest(), self.present_texts.hexdigest()):
            return Message("job.input_changed")
        if saved.settings not in self.segmenter.fingerprints(self.revisions):
            return Message("job.settings_changed")
        return None


def segment_to_file(
    chunks: Chunks,
    column: Hashable | None,
    segmenter: CellSegmenter,
    output: Output,
    *,
    cluster: DaskCluster | None = None,
    tell: Tell = lambda message: None,
) -> Steps[JobSummary]:
    """Segment a table into `output`. `tell` gets each message on doubtful text or resuming."""
    destination, fingerprints = output.destination, _Fingerprints(segmenter)
    writer = output.writer(word_columns=2 if segmenter.pos else 1)

    def on_chunk(chunk: pd.DataFrame, cells: list[Cell]) -> None:
        fingerprints.add(cells)
        added = AddedColumns.beside(chunk.columns, pos=segmenter.pos)
        writer.survey(added.add_to(chunk, [TaggedWords([], [])] * len(chunk)))

    with reporting_failure(destination):
        check_writable(destination)
        survey = yield from surveying(chunks, column, tell=tell, on_chunk=on_chunk)
        added = AddedColumns.beside(survey.names, pos=segmenter.pos)
        if cluster is None:
            yield Progress(Message("job.loading"))
            segmenter.cut([])  # a wrong device is refused here, and loading skews no forecast
        with open_checkpoint(beside(destination, SUFFIX), WORDS) as checkpoint:
            if reason := checkpoint.begin(fingerprints.identity, fingerprints.what_changed):
                tell(reason)
            elif checkpoint.rows_done:
                tell(Message("job.resuming", done=checkpoint.rows_done, total=survey.rows))
            job = _SecondPass(survey, Pace(survey), added, segmenter, checkpoint, cluster)
            with opened(destination) as file, writer.writing(file) as write:
                if (yield from job.run(chunks, write)) != fingerprints.texts.digest():
                    raise SeglabError("job.changed_meanwhile")
    notes = added.notes() if output.has_columns else []
    if segmenter.keep and not job.has_words:
        notes.append(NOTHING_KEPT)
    return JobSummary(
        survey.columns[0], job.rows, survey.empty_rows, job.segmented, notes + writer.notes()
    )


@dataclass
class _SecondPass:
    """Segments what the checkpoint lacks, and writes every row."""

    survey: Survey
    pace: Pace
    added: AddedColumns
    segmenter: CellSegmenter
    checkpoint: Checkpoint[TaggedWords]
    cluster: DaskCluster | None
    rows: int = 0  # written so far
    characters: int = 0  # of those rows
    segmented: int = 0
    has_words: bool = False

    def run(self, chunks: Chunks, write: Write) -> Steps[bytes]:
        """Returns a digest of the texts that it found."""
        survey = self.survey
        capacity = _CLUSTER_CHUNK_CHARACTERS if self.cluster else _CHUNK_CHARACTERS
        row_size = survey.characters // max(1, survey.rows) + _ROW_OVERHEAD
        texts = hashlib.sha256()
        for chunk in chunks(max(1, capacity // row_size)):
            cells = cells_in(column_of(chunk, survey.columns[0]))
            texts.update(b"".join(map(digest, cells)))
            cuts = yield from self._cut(cells)
            write(self.added.add_to(chunk, [cuts[cell] for cell in cells]))
            self.has_words |= any(cut.words for cut in cuts.values())
            self.rows += len(cells)
            self.characters += characters_in(cells)
            yield self.pace.progress(self.rows, self.characters)
        return texts.digest()

    def _cut(self, cells: list[Cell]) -> Steps[dict[Cell, TaggedWords]]:
        distinct = dict.fromkeys(cells)
        cuts = self.checkpoint.find(distinct)
        if not (missing := [cell for cell in distinct if cell not in cuts]):
            return cuts
        known = characters_in(cell for cell in cells if cell in cuts)
        copies = (characters_in(cells) - known) / max(1, characters_in(missing))
        done: float = self.characters + known
        self.pace.begin(done)
        if self.cluster:
            batches = segment_on(self.cluster, self.segmenter, missing)
        else:
            batches = self.segmenter.batches(missing)
        with closing(batches):
            for batch in batches:
                cuts |= batch.finished
                done += batch.characters * copies
                rows = self.rows + sum(cell in cuts for cell in cells)
                self.checkpoint.save(batch.finished, rows)
                self.segmented += len(batch.finished)
                yield self.pace.progress(rows, done)
        return cuts
