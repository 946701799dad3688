"""A run's record: frozen, with raw figures kept and statistics derived."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from statistics import median
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from seglab.errors import SeglabError
from seglab.files.origin import Origin
from seglab.files.stored import Count
from seglab.models.base import BaseModel
from seglab.models.check import Check
from seglab.probes.machine import Machine
from seglab.runs.settings import Settings
from seglab.simulation.estimate import Estimate
from seglab.simulation.memory_trace import Failure, MemoryTrace
from seglab.text.batches import Padding
from seglab.text.columns import column_of_objects
from seglab.text.pairs import for_model
from seglab.text.rows import Lengths, Rows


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
    """A run's memory on a simulated GPU, in brief."""

    simulated_card: str | None = None
    simulated_fits: bool | None = None
    simulated_peak_reserved: Count | None = None
    simulated_peak_allocated: Count | None = None


class Cost(NamedTuple):
    """The memory and the time of some batches on one device, measured or simulated."""

    memory: MemoryTrace
    times: tuple[float, ...] = ()
    estimate: Estimate | None = None

    @property
    def seconds(self) -> float:
        return self.estimate.seconds if self.estimate else median(self.times)


@dataclass(frozen=True, eq=False)
class Run:
    """One strategy on one device. docs/python.md lists the attributes that are public."""

    settings: Settings
    userdict: str | None  # its file name
    machine: Machine
    date: str
    rows: Rows
    times: tuple[float, ...]  # one for each repeat
    cpu_times: tuple[float, ...]
    cold_seconds: float
    cut_speed: float | None  # characters a second, on the same rows and machine
    memory: MemoryTrace  # of the first repeat
    sentence_outputs: tuple[Any, ...]  # empty if it failed, or if a file did not hold them
    sentence_batches: tuple[int, ...]
    check: Check
    failure: Failure | None = None
    recorded: bool = False  # opened from a file, not measured here
    table: TableName | None = None  # a DataFrame given to `run` has no name
    simulated: MemoryTrace | None = None  # for a view, in place of `memory`
    estimate: Estimate | None = None  # on that GPU, if it fits there
    cut_estimate: Estimate | None = None  # of the reference, on one sentence at a time
    simulated_as_given: Cost | None = None  # there, without its `dtype` and `max_length`
    saved_peaks: SimulatedPeaks | None = None  # from a file that has no profile to give them again

    @property
    def shown_memory(self) -> MemoryTrace:
        return self.simulated or self.memory

    @property
    def shown_seconds(self) -> float | None:
        """Its time on the device in view, or None if it would not finish there."""
        if self.simulated:
            return self.estimate.seconds if self.estimate else None
        return None if self.failure else self.seconds

    @property
    def cost(self) -> Cost:
        """On the device in view."""
        return Cost(self.shown_memory, () if self.simulated else self.times, self.estimate)

    def cost_as_given(self, runs: Sequence["Run"]) -> Cost | None:
        """Without its `dtype` and `max_length`: simulated, or from the latest such of `runs`."""
        if self.simulated:
            return self.simulated_as_given
        alike = (e for e in reversed(runs) if self.is_comparable_to(e) and not e.model.is_changed)
        return next((e.cost for e in alike if e.settings.batches_like(self.settings)), None)

    @property
    def unused_weights(self) -> int:
        """The bytes of its peaks in view that are the model as given, beside its copy."""
        return 0 if self.simulated else self.model.unused_weights

    @property
    def estimated_times_cut(self) -> float | None:
        if not (self.estimate and self.cut_estimate):
            return None
        return self.cut_estimate.seconds / self.estimate.seconds

    @property
    def strategy(self) -> str:
        return self.settings.strategy_name

    @property
    def name(self) -> str:
        return self.settings.name or self.strategy

    @property
    def model(self) -> BaseModel:
        return self.settings.model

    @property
    def lengths_as_given(self) -> Lengths | None:
        """Its texts' lengths with no `max_length`."""
        return self.rows.limited_to(None).text_lengths

    @cached_property
    def padding(self) -> float:
        """The share of the tokens that is padding, from 0 to 1."""
        return self.settings.padding(self.rows).share

    @property
    def padding_if_sorted(self) -> float | None:
        """Its `padding` with the sentences sorted by length. None if that would change nothing."""
        settings, footprint = self.settings, self.model.footprint
        if not footprint.pads_to_longest:
            return None
        if settings.strategy.own:  # batches of the same sizes
            ordered = Padding(np.sort(self.rows.model_lengths), settings.plan(self.rows).starts)
            return footprint.as_padded(ordered).share
        if "sort" in settings.strategy.options:
            return replace(settings, sort=True).padding(self.rows).share
        return None

    @property
    def strategy_seconds(self) -> float:
        """The time in a function of the user's, which is no part of `seconds`."""
        return own.seconds if (own := self.settings.strategy.own) else 0.0

    @property
    def has_wrong_outputs(self) -> bool:
        """Whether it differs from the reference though its model promises not to."""
        return self.model.is_exact and self.check.outcome == "different"

    @property
    def can_be_recommended(self) -> bool:
        """False if its outputs were wrong, or if no check has cleared a change to its model."""
        return self.check.passed if self.model.is_changed else not self.has_wrong_outputs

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
        """How many times faster than the reference on one sentence at a time."""
        speed = self.characters_per_second
        return speed / self.cut_speed if speed and self.cut_speed else None

    @property
    def has_words(self) -> bool:
        return self.model.gives_words and bool(self.sentence_outputs)

    @property
    def outputs(self) -> "pd.Series[Any]":
        """Each row's output, on the DataFrame's index."""
        values = map(self.model.row_output, self.rows.by_row(self._finished()))
        name = "words" if self.has_words else "outputs"
        return column_of_objects(values, self.rows.index).rename(name)

    @property
    def words(self) -> "pd.Series[Any]":
        """The `outputs`, which must be words."""
        if self._finished() and not self.has_words:
            raise SeglabError("model.no_words")
        return self.outputs

    @property
    def sentences(self) -> pd.DataFrame:
        """Each sentence, with its row's index label and its batch, counted from 1."""
        outputs = column_of_objects(self.model.row_output([each]) for each in self._finished())
        return pd.DataFrame(
            {
                "row": self.rows.index[self.rows.row_of_sentence].to_flat_index(),
                "sentence": [for_model(each) for each in self.rows.sentences],
                "words" if self.has_words else "output": outputs.to_numpy(),
                "batch": [batch + 1 for batch in self.sentence_batches],
            }
        )

    def is_same_as(self, other: "Run") -> bool:
        """Whether both are one measurement, such as a run and its saved copy."""
        ours, theirs = ((run.date, run.strategy, run.times) for run in (self, other))
        return ours == theirs

    def is_comparable_to(self, other: "Run") -> bool:
        """Whether both had the same sentences, model as given, dictionary and machine."""
        ours, theirs = (
            (e.model.key.as_given, e.userdict, e.machine, e.rows.sentences, e.lengths_as_given)
            for e in (self, other)
        )
        return ours == theirs

    def _finished(self) -> Sequence[Any]:
        if self.failure:
            raise self.failure.error()
        if not self.sentence_outputs:
            raise SeglabError("model.no_outputs")
        return self.sentence_outputs

    def __repr__(self) -> str:
        outcome = (
            self.failure.message
            if self.failure
            else f"{self.seconds:.3g} s; {repr(self.check)[1:-1]}"
        )
        return f"<Run {self.settings.with_change(self.name)} on {self.machine.device}: {outcome}>"
