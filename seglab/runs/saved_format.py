"""The newest version of a file of saved runs, and what a file must satisfy to be opened.

docs/pictures.md describes it. A change to one of the records that it holds, such as a `Check` or a
`Profile`, changes the format too, and needs a migration in `files/migrations/runs.py`.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from seglab.device_kinds import KindName
from seglab.files.index_labels import Index, Label
from seglab.files.migrations.runs import MIGRATIONS
from seglab.files.stored import Amount, Count, StoredFormat
from seglab.models.base import BaseModel
from seglab.models.check import Check, SentenceWords
from seglab.models.monpa import MONPA
from seglab.models.profiled import ModelFacts, ProfiledModel
from seglab.probes.machine import Machine
from seglab.runs.options import Options
from seglab.runs.own_strategy import OwnBatches, first_mistake
from seglab.runs.records import Run, SimulatedPeaks, TableName
from seglab.runs.strategies import OWN, STRATEGIES, Strategy, own_strategy
from seglab.simulation.memory_trace import Failure, NamedReading, TracedBatch
from seglab.simulation.profile import Profile
from seglab.text.rows import Lengths

FORMAT = StoredFormat(name="seglab runs", migrations=MIGRATIONS, other_file="stored.not_runs")


@dataclass(frozen=True)
class SavedRows:
    column: Label
    index: Index
    sentences: tuple[tuple[str, ...], ...]  # by row
    whole: Lengths | None = None
    pair: Label = None  # the name of the second column, if there was one
    second_texts: tuple[str, ...] | None = None  # of pairs: one for each of the `sentences`

    @property
    def sentence_count(self) -> int:
        return sum(map(len, self.sentences))

    def checks(self) -> dict[str, bool]:
        """For each key, whether it holds what the views rely on and the types do not say."""
        return {
            "index": len(self.index) == len(self.sentences),
            "whole": self._has_sound_lengths(),
            "second_texts": self._has_sound_pairs(),
        }

    def _has_sound_pairs(self) -> bool:
        if self.second_texts is None:
            return self.pair is None
        return bool(self.whole) and len(self.second_texts) == self.sentence_count

    def _has_sound_lengths(self) -> bool:
        if not self.whole:
            return True
        counts, limit = self.whole.counts, self.whole.limit
        sizes = counts if limit is None else (*counts, limit)
        return len(counts) == self.sentence_count and all(0 < size < 2**31 for size in sizes)


@dataclass(frozen=True, kw_only=True)
class SavedSettings(Options):
    strategy: str
    own: OwnBatches | None = None
    own_model: ModelFacts | None = None  # None for monpa and the engine

    def find_strategy(self) -> Strategy | None:
        if self.own:
            return own_strategy(self.own) if self.strategy == OWN.name else None
        return STRATEGIES.get(self.strategy)


@dataclass(frozen=True)
class SavedOriginal:
    """A run's model as it was given."""

    facts: ModelFacts
    profile: Count | None  # a position in the document's `profiles`


@dataclass(frozen=True)
class SavedMemory:
    kind: KindName
    total: Count
    before: NamedReading
    batches: tuple[TracedBatch, ...]


@dataclass(frozen=True, kw_only=True)
class SavedRun:
    summary: Any = None  # for scripts to read. Loading derives the figures again
    data: Count  # a position in the document's
    profile: Count | None = None  # a position in its `profiles`
    original: SavedOriginal | None = None  # if its model has a `dtype` or a `max_length`
    settings: SavedSettings
    userdict: str | None
    machine: Machine
    date: str
    table: TableName | None = None
    times: tuple[Amount, ...]
    cpu_times: tuple[Amount, ...]
    cold_seconds: Amount
    cut_speed: Amount | None
    memory: SavedMemory
    saved_peaks: SimulatedPeaks | None = None
    sentence_words: tuple[SentenceWords, ...]
    sentence_batches: tuple[Count, ...]
    check: Check
    failure: Failure | None = None

    def checks(self, document: "Document") -> dict[str, bool]:
        """For each key, whether it holds what the views rely on and the types do not say."""
        if self.data >= len(document.data):
            return {"data": False}
        table, settings, check = document.data[self.data], self.settings, self.check
        rows, batches, strategy = len(table.index), self.memory.batches, settings.find_strategy()
        finished = 0 if self.failure else table.sentence_count
        is_limited = bool(settings.batch_size or settings.max_tokens)
        return {
            "data": table.sentence_count > 0,
            "profile": self.profile is None
            or (self.profile < len(document.profiles) and bool(settings.own_model)),
            "original": self._has_sound_original(len(document.profiles)),
            "settings.own_model.max_length": not (settings.own_model and table.whole)
            or bool(settings.own_model.max_length) == bool(table.whole.max_length),
            "check.effect": self._has_sound_effect(),
            "settings.strategy": strategy is not None,
            "settings.batch_size": not strategy or ("batch_size" in strategy.options) == is_limited,
            "settings.own": not settings.own
            or not first_mistake(settings.own.batches, table.sentence_count),
            "settings.own_model": bool(settings.own_model) == bool(table.whole),
            "table.copies": not self.table or rows % self.table.copies == 0,
            "times": bool(self.times),
            "cpu_times": bool(self.cpu_times),
            "memory.batches": bool(batches or self.failure)
            and all(batch.longest_row < rows for batch in batches),
            "sentence_words": len(self.sentence_words) == (0 if settings.own_model else finished),
            "sentence_batches": len(self.sentence_batches) == finished
            and all(batch < len(batches) for batch in self.sentence_batches),
            "check": check.checked_rows <= check.total_rows == rows
            and (check.cut_word_count is None or check.agreeing_words >= 0),
            "check.differences": all(each.position < rows for each in check.differences),
        }

    def _has_sound_original(self, profiles: int) -> bool:
        facts, original = self.settings.own_model, self.original
        if not (facts and (facts.dtype or facts.max_length)):
            return original is None
        if original is None or original.facts.dtype or original.facts.max_length:
            return False
        return original.profile is None or original.profile < profiles

    def _has_sound_effect(self) -> bool:
        """Whether it has the setting that a cause's wording names."""
        largest, effect = self.check.largest, self.check.effect
        causes = (largest.cause, largest.other_cause) if largest else ()
        if "max_length" in causes and not (effect and effect.max_length):
            return False
        return bool(effect) or not {"dtype", "dtype_overflow"} & set(causes)


@dataclass(frozen=True)
class Document:
    """Runs on the same rows share one entry of `data`, and runs of one model share its profile."""

    runs: list[SavedRun]
    data: list[SavedRows]
    profiles: list[Profile]

    def models(self) -> list[BaseModel]:
        """Each run's. Runs of one model share it, and so share its simulations."""

        @cache
        def model(facts: ModelFacts, at: int | None, given: SavedOriginal | None) -> ProfiledModel:
            original = model(given.facts, given.profile, None) if given else None
            return ProfiledModel(facts, None if at is None else self.profiles[at], original)

        return [
            model(facts, run.profile, run.original) if (facts := run.settings.own_model) else MONPA
            for run in self.runs
        ]

    def first_damage(self) -> tuple[str | int, ...] | None:
        """The place of a value that contradicts the others."""
        checks = {
            "data": (rows.checks() for rows in self.data),
            "profiles": (profile.checks() for profile in self.profiles),
            "runs": (run.checks(self) for run in self.runs),
        }
        for part, entries in checks.items():
            for at, entry in enumerate(entries):
                for key, holds in entry.items():
                    if not holds:
                        return part, at, key
        return None


def own_model(run: Run) -> ProfiledModel | None:
    """A file holds the facts and the profile of a user's model, or else monpa's words."""
    return run.model if isinstance(run.model, ProfiledModel) else None
