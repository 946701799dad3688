"""What the pages of one lab share. It works with no display."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from seglab.engine.dictionary_file import load_dictionary
from seglab.experiment.bench import Bench
from seglab.experiment.records import Run
from seglab.experiment.settings import CheckRows, Settings
from seglab.job.added_columns import AddedColumns
from seglab.job.cutter import Cut
from seglab.panel.data import Data
from seglab.views.code import Origin

if TYPE_CHECKING:
    from seglab.panel.screen import Screen


@dataclass(frozen=True)
class Entry:
    """A run, with what it takes to check or export it later. A recorded run has neither."""

    run: Run
    bench: Bench | None = None
    data: Data | None = None  # its `frame` has the run's rows

    def with_words(self) -> pd.DataFrame:
        """A copy of the rows. A "words" column of their own keeps its place and its name."""
        words = self.run.words
        if self.data is None:
            return words.to_frame()
        added = AddedColumns.beside(self.data.df.columns, pos=False)
        return added.add_to(self.data.frame, [Cut(each, []) for each in words])


@dataclass
class Desk:
    screen: "Screen"
    data: Data
    bench: Bench
    open_page: Callable[[str], None]
    batch_size: int
    strategy: str = "chunked"
    sort: bool = False
    memory_limit: int | None = None
    copies: int = 1
    repeats: int = 1
    check_rows: CheckRows = "auto"
    userdict: str | None = None  # its path
    entries: list[Entry] = field(default_factory=list)
    shown: int = -1  # which entry the Batching page shows

    def __post_init__(self) -> None:
        self._workload = self.data, 1, self.data

    @property
    def settings(self) -> Settings:
        return Settings.of(self.strategy, self.batch_size, self.sort, self.memory_limit)

    @property
    def workload(self) -> Data:
        """The data as the Batching page runs it, `copies` times over."""
        if self._workload[:2] != (self.data, self.copies):
            repeated = replace(self.data, copies=self.copies) if self.copies > 1 else self.data
            self._workload = self.data, self.copies, repeated
        return self._workload[2]

    @property
    def origin(self) -> Origin:
        data = self.data
        return replace(
            data.source,
            column=data.column,
            rows=data.limit if data.limit < len(data.df) else None,
            copies=self.copies,
            userdict=self.userdict,
            device=str(self.bench.device),
        )

    @property
    def runs(self) -> list[Run]:
        return [entry.run for entry in self.entries]

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.shown] if self.entries else None

    @property
    def last_finished(self) -> Run | None:
        """The latest run that has words."""
        return next((run for run in reversed(self.runs) if not run.failure), None)

    def use_dictionary(self, path: str | None) -> None:
        self.bench = replace(self.bench, dictionary=load_dictionary(path))
        self.userdict = path

    def add(self, entry: Entry) -> None:
        # Runs mostly agree, so one copy of their words keeps a long lesson's memory flat.
        words = entry.run.sentence_words
        words = next(
            (run.sentence_words for run in self.runs if run.sentence_words == words), words
        )
        self.entries.append(replace(entry, run=replace(entry.run, sentence_words=words)))
        self.shown = len(self.entries) - 1


class Page(Protocol):
    widget: Any

    def refresh(self) -> None:
        """Called when the page opens, and when the data or device changes while it is open."""
