"""A job's first pass over its table, which finds a broken row before any time is spent."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from seglab.files.writing.writer import distinct_names
from seglab.job.cells import Cell, cells_in, characters_in
from seglab.progress import Progress, Steps
from seglab.text.characters import content
from seglab.text.columns import (
    choose_column,
    column_of,
    find_columns,
    no_such_column,
    not_text,
    positions_of,
    refuse_not_text,
)
from seglab.text.guessing import Sample
from seglab.wording import Message

Chunks = Callable[[int], Iterable[pd.DataFrame]]  # a table from its start, so many rows at a time
Tell = Callable[[Message], object]

_SURVEY_ROWS = 500


def chunks_of(df: pd.DataFrame) -> Chunks:
    def chunks(rows: int) -> Iterator[pd.DataFrame]:
        return (df.iloc[start : start + rows] for start in range(0, len(df) or 1, rows))

    return chunks


def as_written(df: pd.DataFrame) -> pd.DataFrame:
    """The table as a file holds it: with distinct names, and an index of its own as columns."""
    if any(df.index.names) or not df.index.equals(pd.RangeIndex(len(df))):
        df = df.reset_index(allow_duplicates=True).set_axis(df.index)
    return df.set_axis(distinct_names(df.columns), axis=1)


@dataclass
class Survey:
    """What the first pass found.

    Attributes:
        columns: The text column and, for pairs, that of the second texts.
        names: Of all the table's columns.
        sample: Random rows of `columns`, and last the longest row.
    """

    columns: list[Hashable]
    names: list[Hashable]
    sample: pd.DataFrame = field(default_factory=pd.DataFrame)
    rows: int = 0
    empty_rows: int = 0
    characters: int = 0


@dataclass(frozen=True)
class JobSummary:
    column: Hashable
    rows: int
    empty_rows: int
    computed: int  # texts given to the model: no repeats, and none that a checkpoint had
    notes: list[Message]


def surveying(
    chunks: Chunks,
    column: Hashable | None,
    pair: Hashable | None = None,
    *,
    tell: Tell,
    on_chunk: Callable[[pd.DataFrame, list[Cell]], object] = lambda chunk, cells: None,
) -> Steps[Survey]:
    """`tell` gets each warning of doubtful text, and `on_chunk` each chunk with its rows' texts."""
    yield Progress(Message("job.reading", rows=0))
    first = next(iter(chunks(_SURVEY_ROWS)))
    if pair is not None:
        columns = [each.name for each in find_columns(first, column, pair)]
    else:  # from the whole table, as for a DataFrame
        columns = [choose_column(chunks(_SURVEY_ROWS)) if column is None else column]
    survey, sample = Survey(columns, list(first.columns)), Sample()
    doubts: dict[str, Message] = {}  # the first of each kind
    longest, most = [], 0
    for chunk in chunks(_SURVEY_ROWS):
        texts = [column_of(chunk, name) for name in columns]
        cells = [sum(row, ()) for row in zip(*map(cells_in, texts), strict=True)]
        sizes = [characters_in([cell]) for cell in cells]
        sample.add(frame := pd.concat(texts, axis=1))
        if max(sizes, default=0) > most:
            most = max(sizes)
            longest = [frame.iloc[[sizes.index(most)]]]
        doubts = {each.key: each for some in texts for each in not_text(some)} | doubts
        survey.rows += len(cells)
        survey.empty_rows += sum(not any(map(content, cell)) for cell in cells)
        survey.characters += sum(sizes)
        on_chunk(chunk, cells)
        yield Progress(Message("job.reading", rows=survey.rows), survey.rows)
    if survey.rows and not (survey.characters or positions_of(first, columns[0])):
        raise no_such_column(first, columns[0])  # a dotted name that no row has
    for _, texts_sampled in sample.rows.items():
        refuse_not_text(texts_sampled)
    for doubt in doubts.values():
        tell(doubt)
    survey.sample = pd.concat([sample.rows, *longest])
    return survey


@dataclass
class Pace:
    """A job's progress. The time left follows this run's work, not what a checkpoint had."""

    survey: Survey
    _began: tuple[float, float] | None = None  # the characters that were done, and the time

    def begin(self, characters: float) -> None:
        """Notes the moment at which this run first has work to do."""
        self._began = self._began or (characters, time.monotonic())

    def progress(self, rows: int, characters: float) -> Progress:
        stage = Message("job.rows_done", done=rows, total=self.survey.rows)
        if self._began is None or characters <= self._began[0]:
            return Progress(stage, characters, self.survey.characters)
        free, since = self._began
        seconds = (time.monotonic() - since) * characters / (characters - free)
        return Progress(stage, characters, self.survey.characters, seconds)
