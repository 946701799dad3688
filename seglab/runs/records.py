"""A run's record: frozen, with raw figures kept and statistics derived.

The fields' names and types are also the format of saved runs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from statistics import median
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field

from seglab.errors import SeglabError
from seglab.files.index_labels import Label
from seglab.files.origin import Origin
from seglab.files.stored import NOT_STORED, Amount, Count
from seglab.runs.models import worded_for
from seglab.runs.settings import Settings
from seglab.runs.strategies import BASELINE
from seglab.simulation.memory_trace import Failure, MemoryTrace
from seglab.text.characters import content_spans
from seglab.text.rows import Rows
from seglab.wording import Message

SentenceWords = tuple[str, ...]
Verdict = Literal["differs", "cut_lost", "cut_repeated", "both_lost"]
Cause = Literal["dictionary", "dropped", "repeated", "near_tie", "draft", "unknown"]
OwnCause = Literal["rounding", "padding", "random", "other_texts", "unknown"]


@dataclass(frozen=True)
class Difference:
    """One sentence whose words are not `monpa.cut`'s, or that lost text.

    For a user's model, `words` and `cut_words` each hold a description of the value that differs.
    """

    row: Label  # its index label
    position: Count
    sentence: str
    words: SentenceWords
    cut_words: SentenceWords
    verdict: Verdict
    cause: Literal[Cause, OwnCause]

    @property
    def missed_words(self) -> int:
        """How many of `monpa.cut`'s words the run does not have."""
        ours = set(content_spans(self.words))
        return sum(span not in ours for span in content_spans(self.cut_words) if span[0] < span[1])


@dataclass(frozen=True)
class Largest:
    """The result of a user's model that is furthest from its result alone."""

    difference: Amount | None  # None if the results hold no floats
    tolerance: Amount
    row: Label
    cause: OwnCause


@dataclass(frozen=True)
class Check:
    """A row is equal when all its words are `monpa.cut`'s, even if both lost the same text."""

    total_rows: Count
    checked_rows: Count
    differences: tuple[Difference, ...] = ()
    cut_word_count: Count | None = None  # in the checked rows, if the run may differ from cut
    largest: Largest | None = None  # for a user's model

    @property
    def agreement(self) -> float | None:
        """For a draft, the share of `monpa.cut`'s words that it has too."""
        return self.agreeing_words / self.cut_word_count if self.cut_word_count else None

    @property
    def agreeing_words(self) -> int:
        return (self.cut_word_count or 0) - sum(each.missed_words for each in self.differences)

    @property
    def equal_rows(self) -> int:
        return self.checked_rows - self.rows_with("differs", "cut_lost", "cut_repeated")

    @property
    def passed(self) -> bool:
        return not self.rows_with("differs")

    def rows_with(self, *verdicts: str) -> int:
        return len({each.position for each in self.differences if each.verdict in verdicts})

    def messages(self) -> list[Message]:
        """The verdict, then whatever qualifies it."""
        if not self.checked_rows:
            return [Message("run.unchecked")]
        key = worded_for(self.largest, "run.equal")
        found = [Message(key, equal=self.equal_rows, checked=self.checked_rows)]
        if is_draft := self.cut_word_count is not None:
            found = [Message("run.agree", agreeing=self.agreeing_words, words=self.cut_word_count)]
        if (largest := self.largest) and largest.difference:
            found.append(Message("model.largest", size=largest.difference, row=largest.row))
        if self.checked_rows < self.total_rows:
            found.append(Message("run.sampled", total=self.total_rows))
        is_counted = is_draft or self.largest
        for verdict in get_args(Verdict):
            if (rows := self.rows_with(verdict)) and not (is_counted and verdict == "differs"):
                found.append(Message(f"run.verdict_{verdict}", rows=rows))
        return found

    @property
    def diagnosis(self) -> list[Message]:
        """The likely cause, if a user's model failed it."""
        if self.passed or not self.largest:
            return []
        cause = Message(f"model.cause_{self.largest.cause}")
        return [Message("model.differs", rows=self.rows_with("differs"), cause=cause)]

    def __repr__(self) -> str:
        return f"<{'; '.join(map(str, self.messages() + self.diagnosis))}>"


@dataclass(frozen=True)
class Machine:
    device: str
    name: str
    threads: Count
    system: str
    versions: Mapping[str, str]


@dataclass(frozen=True)
class TableName:
    """What the table was called where a run was made."""

    kind: Literal["sample", "file", "variable"]
    name: str
    sheet: str | None = None
    copies: Annotated[Count, Field(ge=1)] = 1  # of its rows, in the run

    @classmethod
    def of(cls, origin: Origin, sheet: str | None = None) -> "TableName":
        if origin.path:
            return cls("file", PurePath(origin.path).name, sheet)
        if origin.sample:
            return cls("sample", origin.sample)
        return cls("variable", origin.variable or "")


@dataclass(frozen=True)
class SimulatedPeaks:
    """A run's memory on a simulated GPU, as a saved run's summary gives it."""

    simulated_card: str | None = None
    simulated_fits: bool | None = None
    simulated_peak_reserved: Count | None = None
    simulated_peak_allocated: Count | None = None

    @classmethod
    def of(cls, memory: MemoryTrace) -> "SimulatedPeaks":
        return cls(memory.card, memory.fits, *(memory.peaks or ()))


_NO_PEAKS = SimulatedPeaks()


@dataclass(frozen=True, eq=False)
class Run:
    """One strategy on one device. docs/python.md lists the attributes that are public."""

    settings: Settings
    userdict: str | None  # its file name
    machine: Machine
    date: str
    rows: Annotated[Rows, NOT_STORED]
    times: tuple[Amount, ...]  # one for each repeat
    cpu_times: tuple[Amount, ...]
    cold_seconds: Amount
    cut_speed: Amount | None  # characters a second, on the same rows and machine
    memory: MemoryTrace  # of the first repeat
    sentence_words: tuple[SentenceWords, ...]
    sentence_batches: tuple[Count, ...]
    check: Check
    failure: Failure | None = None
    recorded: bool = False  # opened from a file, not measured here
    table: TableName | None = None  # a DataFrame given to `run` has no name
    simulated: Annotated[MemoryTrace | None, NOT_STORED] = None  # for a view, in place of `memory`
    saved_peaks: Annotated[SimulatedPeaks, NOT_STORED] = _NO_PEAKS  # of a model that is now absent
    results: Annotated[tuple[Any, ...], NOT_STORED] = ()  # of a user's model, by sentence

    @property
    def shown_memory(self) -> MemoryTrace:
        return self.simulated or self.memory

    @property
    def strategy(self) -> str:
        return self.settings.strategy_name

    @property
    def name(self) -> str:
        return self.settings.name or self.strategy

    @property
    def model_name(self) -> str | None:
        """None for monpa."""
        return self.settings.own_model.name if self.settings.own_model else None

    @cached_property
    def padding(self) -> float:
        """Its share of the tokens, from 0 to 1."""
        return self.settings.padding(self.rows).share

    @property
    def strategy_seconds(self) -> float:
        """The time in a function of the user's, which is no part of `seconds`."""
        return self.settings.own.seconds if self.settings.own else 0.0

    @property
    def has_wrong_words(self) -> bool:
        """Whether it differs from `monpa.cut` though its model promises not to."""
        return self.settings.model.is_exact and not self.check.passed

    @property
    def seconds(self) -> float:
        return median(self.times)

    @property
    def cpu_seconds(self) -> float:
        return median(self.cpu_times)

    @property
    def characters_per_second(self) -> float | None:
        return None if self.failure or not self.seconds else self.rows.characters / self.seconds

    @property
    def times_cut(self) -> float | None:
        """How many times faster than a loop over `monpa.cut`."""
        speed = self.characters_per_second
        return speed / self.cut_speed if speed and self.cut_speed else None

    @property
    def words(self) -> "pd.Series[Any]":
        """Each row's words, on the DataFrame's index."""
        by_row = self.rows.gather(self._finished(self.sentence_words))
        return pd.Series(by_row, index=self.rows.index, name="words", dtype=object)

    @property
    def outputs(self) -> "pd.Series[Any]":
        """Each row's result: None if it has no text, and a list if it has several."""
        if not self.settings.own_model:
            return self.words
        by_row = self.rows.gather([[each] for each in self._finished(self.results)])
        values = np.fromiter(
            (each[0] if len(each) == 1 else each or None for each in by_row), object
        )
        return pd.Series(values, index=self.rows.index, name="outputs", dtype=object)

    @property
    def sentences(self) -> pd.DataFrame:
        """Each sentence, with its row's index label and its batch, counted from 1."""
        found = {"output": self._finished(self.results)} if self.settings.own_model else {}
        found = found or {"words": [*map(list, self._finished(self.sentence_words))]}
        return pd.DataFrame(
            {
                "row": self.rows.index[self.rows.row_of_sentence].to_flat_index(),
                "sentence": self.rows.sentences,
                **{name: np.fromiter(values, object) for name, values in found.items()},
                "batch": [batch + 1 for batch in self.sentence_batches],
            }
        )

    def is_same_as(self, other: "Run") -> bool:
        """Whether both are one measurement, such as a run and its saved copy."""
        ours, theirs = ((run.date, run.strategy, run.times) for run in (self, other))
        return ours == theirs

    def is_comparable_to(self, other: "Run") -> bool:
        """Whether both had the same sentences, model, dictionary and machine."""
        ours, theirs = (
            (e.model_name, e.userdict, e.machine, e.rows.sentences) for e in (self, other)
        )
        return ours == theirs

    def _finished(self, by_sentence: tuple[Any, ...]) -> Sequence[Any]:
        if self.failure:
            raise self.failure.error()
        if not by_sentence:
            raise SeglabError("model.no_words" if self.results else "model.no_outputs")
        return by_sentence

    def __repr__(self) -> str:
        outcome = (
            self.failure.message
            if self.failure
            else f"{self.seconds:.3g} s; {repr(self.check)[1:-1]}"
        )
        return f"<Run {self.name} on {self.machine.device}: {outcome}>"


def share_cut(runs: Sequence[Run]) -> list[Run]:
    """The runs with one speed of `cut` for all that are comparable, so that ratios follow times.

    It is that of the latest run of `cut` itself, or else the first that a check timed.
    """
    timed = [run for run in runs if run.cut_speed]
    sources = [*(run for run in reversed(timed) if run.settings.definition is BASELINE), *timed]
    shared = []
    for run in runs:
        speed = next((each.cut_speed for each in sources if each.is_comparable_to(run)), None)
        is_kept = run.failure or speed == run.cut_speed
        shared.append(run if is_kept else replace(run, cut_speed=speed))
    return shared
