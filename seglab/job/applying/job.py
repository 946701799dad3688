"""A model over a table's rows, a window at a time.

A window's batches are planned from all of its texts, whichever of them are done already. So a job
that resumes runs the very batches that it would have run, and its floats round alike.
"""

from collections import Counter
from collections.abc import Container, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from seglab.errors import SeglabError
from seglab.job.applying.runner import Batch, ClusterRunner, ModelFailed, Runner, TextFailed
from seglab.job.survey import Chunks, Pace, Survey, Tell
from seglab.models.base import BaseModel
from seglab.models.result_check.results import Incomparable, Parts
from seglab.progress import Steps
from seglab.runs.options import Options
from seglab.runs.strategies import chunked
from seglab.text.batches import Plan
from seglab.text.columns import column_of, column_of_objects, free_names
from seglab.text.rows import Rows
from seglab.wording import Message

WINDOW_ROWS = 10_000
_QUOTED = 40  # characters of a text


class Results:
    """The results so far, by text. These are in memory."""

    def __init__(self) -> None:
        self._by_text: dict[str, Any] = {}

    def __contains__(self, text: object) -> bool:
        return text in self._by_text

    def add(self, results: dict[str, Any], rows_done: int) -> None:
        self._by_text |= results

    def find(self, texts: Sequence[str]) -> list[Any]:
        return [self._by_text[text] for text in texts]


@dataclass(frozen=True)
class RowReader:
    """From a chunk of the table to its rows of texts.

    Attributes:
        columns: The text column and, for pairs, that of the second texts.
        has_pairs: Whether the sample's rows were pairs. A window alone could look otherwise.
    """

    columns: Sequence[Hashable]
    has_pairs: bool
    splits_rows: bool

    def rows_of(self, chunk: pd.DataFrame) -> Rows:
        first, *second = (column_of(chunk, name) for name in self.columns)
        if not self.has_pairs:
            return Rows.of(first, split=self.splits_rows)
        rows = Rows.whole(first, *second)
        if len(rows.pairs) < len(rows.sentences):
            row = next(row for row, span in enumerate(rows.spans) if len(span) not in (0, 2))
            texts = len(rows.spans[row])
            raise SeglabError("pairs.mixed", column=first.name, row=rows.label(row), texts=texts)
        return rows


@dataclass
class Job:
    """A model that is ready, and how far it has come.

    Attributes:
        runner: The model on this machine, which counts tokens.
        workers: What runs the batches: that runner, or a cluster.
        computed: The texts that this run has given to the model.
    """

    survey: Survey
    reader: RowReader
    options: Options
    runner: Runner
    workers: Runner | ClusterRunner
    tell: Tell
    computed: int = 0
    _rows: int = 0  # in the windows that are done
    _characters: int = 0
    _truncation: Counter[str] = field(default_factory=Counter)
    _not_finite: int = 0
    _counted: Rows | None = None  # the last that were
    _told: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._pace = Pace(self.survey)
        if not (self.options.batch_size or self.options.max_tokens):
            self.options = replace(self.options, max_tokens=self.workers.usual_max_tokens())

    def counted(self, rows: Rows) -> Rows:
        """Their distinct texts, with the model's lengths. The check has counted the first rows."""
        distinct = distinct_texts(rows)
        if self._counted and self._counted.sentences == distinct.sentences:
            return replace(distinct, text_lengths=self._counted.text_lengths)
        self._counted = _with_lengths(distinct, self.runner.model)
        return self._counted

    def plan(self, rows: Rows) -> Plan:
        """If it sorts, the longest come first, so that memory runs out at once or never."""
        size, budget, sort = self.options.batch_size, self.options.max_tokens, self.options.sort
        plan = chunked(rows, batch_size=size, max_tokens=budget, sort=sort)
        return Plan.of([each.tolist() for each in plan][::-1]) if sort else plan

    def running(self, rows: Rows, results: Results) -> Steps[None]:
        """Adds the results that a window of rows lacks."""
        with naming_the_row(rows):
            if rows.sentences:
                yield from self._running(rows, results)
        self._rows += len(rows)
        self._characters += rows.characters
        yield self._pace.progress(self._rows, self._characters)

    def _running(self, rows: Rows, results: Results) -> Steps[None]:
        distinct = self.counted(rows)
        copies = Counter(rows.sentences)
        self._note_truncation(rows, distinct, copies)
        rows_ending = Counter(rows.sentences[span[-1]] for span in rows.spans if span)
        batches = batches_of(distinct, self.plan(distinct), done=results)
        due = [text for batch in batches for text in batch.texts]
        rows_done = self._rows + len(rows) - sum(rows_ending[text] for text in due)
        characters = self._characters + rows.characters - sum(len(e) * copies[e] for e in due)
        if due:
            self._pace.begin(characters)
        with closing(self.finishing(batches)) as finishing:
            for found in finishing:
                rows_done += sum(rows_ending[text] for text in found)
                characters += sum(len(text) * copies[text] for text in found)
                results.add(found, rows_done)
                self.computed += len(found)
                self._note_not_finite(rows, found)
                yield self._pace.progress(rows_done, characters)

    def finishing(self, batches: Sequence[Batch]) -> Generator[dict[str, Any], None, None]:
        """Results by text, as they come."""
        with closing(self.workers.running(batches)) as running:
            for results, remarks in running:
                for remark in remarks:
                    self._tell_once(remark)
                yield results

    def run_alone(self, texts: Sequence[str]) -> dict[str, Any]:
        """Each text's result in a batch of its own."""
        batches = [Batch([text], [len(text)]) for text in texts]
        found = {text: each for some in self.finishing(batches) for text, each in some.items()}
        return {text: found[text] for text in texts}

    def _tell_once(self, message: Message) -> None:
        if message.key not in self._told:
            self._told.add(message.key)
            self.tell(message)

    def _note_not_finite(self, rows: Rows, results: dict[str, Any]) -> None:
        """A rare text can overflow a small type, and the check's sample may have had none."""
        for text, result in results.items():
            with suppress(Incomparable):
                if not Parts.of(result).is_finite:
                    if not self._not_finite:
                        self.tell(Message("apply.first_not_finite", row=label_of(text, rows)))
                    self._not_finite += 1

    def _note_truncation(self, rows: Rows, distinct: Rows, copies: Counter[str]) -> None:
        """Counts the tokens that go unread. A long job tells of them long before its end."""
        if not (lengths := distinct.text_lengths):
            return
        lost = np.array(lengths.counts) - lengths.truncated
        if lost.any():
            times = np.array([copies[text] for text in distinct.sentences])
            self._truncation.update(texts=int(times[lost > 0].sum()), lost=int(times @ lost))
            self._truncation["limit"] = int(lengths.truncated.max())
            if (seen := self._rows + len(rows)) < self.survey.rows:
                so_far = Message("model.truncated", **self._truncation)
                self._tell_once(Message("apply.so_far", rows=seen, text=so_far))

    @property
    def notes(self) -> list[Message]:
        """What the finished job has to say of the rows."""
        notes = [Message("model.truncated", **self._truncation)] if self._truncation else []
        if self._not_finite > 1:
            notes.append(Message("apply.not_finite", texts=self._not_finite))
        return notes

    def outputs(self, rows: Rows, by_sentence: Sequence[Any]) -> "pd.Series[Any]":
        row_output = self.runner.model.row_output
        return column_of_objects(map(row_output, rows.by_row(by_sentence)), rows.index)


def windows_of(chunks: Chunks) -> Iterator[pd.DataFrame]:
    return iter(chunks(WINDOW_ROWS))


def outputs_name(columns: Iterable[Hashable]) -> tuple[str, list[Message]]:
    """The name for the new column, and a note if the usual one is taken."""
    [name] = free_names(["outputs"], columns)
    return name, [] if name == "outputs" else [Message("apply.name_taken", column=name)]


def distinct_texts(rows: Rows) -> Rows:
    """Each text once, as a row of its own, under the label of the first row that has it."""
    first: dict[str, int] = {}
    for at, text in enumerate(rows.sentences):
        first.setdefault(text, at)
    owners = [rows.row_of_sentence[at] for at in first.values()]
    return rows.regroup(owners, [[at] for at in first.values()])


def _with_lengths(rows: Rows, model: BaseModel) -> Rows:
    """A text that the model's tokenizer refuses is blamed."""
    try:
        return model.with_new_lengths(rows)
    except SeglabError:
        for row, text in enumerate(rows.sentences):
            try:
                model.with_new_lengths(rows.take([row]))
            except SeglabError as error:
                raise TextFailed(text, error.message) from error.__cause__
        raise


def batches_of(rows: Rows, plan: Plan, done: Container[str] = ()) -> list[Batch]:
    """The planned batches, without the texts that are `done`."""
    batches = []
    for numbers in plan:
        texts = [rows.sentences[at] for at in numbers.tolist()]
        if any(is_due := [text not in done for text in texts]):
            lengths = rows.model_lengths[numbers][is_due].tolist()
            batches.append(Batch(list(compress(texts, is_due)), lengths))
    return batches


def label_of(text: str, rows: Rows) -> Hashable:
    """That of the first row with this text."""
    return rows.label(rows.row_of_sentence[rows.sentences.index(text)])


@contextmanager
def naming_the_row(rows: Rows) -> Iterator[None]:
    """Turns the failure of one of their texts into an error that names its row."""
    try:
        yield
    except TextFailed as failure:
        text, label = failure.text, label_of(failure.text, rows)
        quoted = text[:_QUOTED] + ("…" if len(text) > _QUOTED else "")
        error = ModelFailed("apply.row_failed", row=label, text=quoted, cause=failure.cause)
        error.row = label
        raise error from failure.__cause__
