"""Everything that one lab knows, as observable traits. It works with no display."""

import os
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import traitlets
from traitlets import Bool, HasTraits, Instance, Int, Unicode, default, observe

from seglab.engine.dictionary import Dictionary
from seglab.engine.userdict import read_dictionary
from seglab.errors import SeglabError, one_of, whole_number
from seglab.files.destination import write_whole
from seglab.files.origin import Origin
from seglab.job.cells import AddedColumns, TaggedWords
from seglab.memory_usage.cards import CARDS, DEFAULT_CARD, Card
from seglab.memory_usage.forecast import forecast
from seglab.memory_usage.trace import MemoryTrace
from seglab.panel.data import Data, Selection
from seglab.panel.notebook import new_file
from seglab.progress import Steps
from seglab.reports import Report, report
from seglab.runs.comparing import comparing
from seglab.runs.context import RunContext
from seglab.runs.records import Run
from seglab.runs.saved_runs import load_runs
from seglab.runs.settings import Settings
from seglab.runs.simulation import Simulation, shown_on, simulate_rows, simulate_uncapped
from seglab.runs.strategies import CHUNKED, strategy_choices
from seglab.sizes import exact_size, parse_memory_limit
from seglab.text.columns import no_such_column, positions_of, text_column
from seglab.tokens.pipeline import EXAMPLE
from seglab.tokens.tokenizer import Tokenizer, load
from seglab.vocab import Vocab
from seglab.vocab.corpus import HELD_OUT_SHARE, Corpus
from seglab.wording import Message
from seglab.words.sentence import AMBIGUOUS

# Groups of traits, to follow or to depend on.
COLUMN = ("data", "column")
ROWS = (*COLUMN, "rows")
SETTINGS = ("strategy", "batch_size", "sort", "cap")
DICTIONARY = ("userdict", "skip_bad_lines", "longest_first")
MONPA = ("device", *DICTIONARY)
RULES = (*MONPA, "match")
MEMORY = ("card", "shows_card")
SHOWN_RUN = ("runs", "shown")
CORPUS = ("words", "held_out")
VOCAB = (*CORPUS, "min_freq", "max_size")

LARGEST_BATCH = 10**6
_SMALL_CORPUS = 25  # rows. Below this, leaving out rows or rare words would only puzzle


class FileVersion(NamedTuple):
    """A path, with what the disk said of it. Editing the file gives another value."""

    path: str
    stamp: tuple[int, int] | None  # None if there is no such file

    @classmethod
    def of(cls, path: str | None) -> "FileVersion | None":
        if not path:
            return None
        with suppress(OSError, ValueError):
            status = os.stat(os.path.expanduser(path))  # noqa: PTH111, PTH116  as `find_source` does
            return cls(path, (status.st_mtime_ns, status.st_size))
        return cls(path, None)


@dataclass(frozen=True, eq=False)
class LabRun:
    """A run, with what it ran on. One that was made elsewhere has neither."""

    run: Run
    context: RunContext | None = None
    selection: Selection | None = None

    @property
    def rows_to_export(self) -> Selection:
        """What it ran on or, for an opened run, one copy of the sentences saved with it."""
        if self.selection:
            return self.selection
        rows, copies = self.run.rows, self.run.table.copies if self.run.table else 1
        sentences = rows.gather([[sentence] for sentence in rows.sentences])
        df = pd.DataFrame({"sentences": sentences}, rows.index).head(len(rows) // copies)
        return Selection(Data(df, Origin(variable="opened-run")), 0, len(df))

    def with_words(self) -> pd.DataFrame:
        """A copy of the rows. A "words" column of their own keeps its place and its name."""
        words = self.run.words
        if self.selection is None:
            return words.to_frame()
        frame = self.selection.data.own_columns(self.selection.frame)
        added = AddedColumns.beside(frame.columns, pos=False)
        return added.add_to(frame, [TaggedWords(each, []) for each in words])


def _value(default: object = None) -> Any:
    return traitlets.Any(default, allow_none=True)


def _result(*inputs: str) -> Any:
    """A trait that goes back to None whenever one of its `inputs` changes."""
    return _value().tag(inputs=inputs)


def _file() -> Any:
    """A `FileVersion` or None, which `check_files` keeps up to date."""
    return _value().tag(file=True)


class LabState(HasTraits):
    lang = Unicode("en")
    page = Unicode("batching")
    device = Instance(RunContext)  # with no dictionary; `context` adds it

    # The data. `load` and `select` change these, so that unusable data changes nothing.
    data = Instance(Data, read_only=True)
    column = Int(read_only=True)  # its position
    is_column_guessed = Bool()
    rows: int | None = _value()  # the first so many, or None for all
    userdict: FileVersion | None = _file()
    skip_bad_lines = Bool(False)
    longest_first = Bool(False)
    match = Unicode("forced")  # not for runs, whose check is against monpa's own way

    # The Batching page.
    strategy = Unicode(CHUNKED.name)
    batch_size = Int()
    sort = Bool(False)
    cap = Unicode()  # as typed, so that nothing runs while it is not a size
    copies = Int(1)
    repeats = Int(1)
    check_rows = _value("auto")
    card = Instance(Card)  # the one to simulate
    shows_card = Bool(True)  # in place of the memory that was measured, off CUDA
    runs: tuple[LabRun, ...] = _value(())
    shown = Int(0)  # a position in `runs`
    runs_before_removal = _result("runs")
    batching_tab = Unicode("runs")
    stage_times = _result(*ROWS)
    measured_pools = _result(*SHOWN_RUN)
    contrasts = _result(*ROWS, "copies", "batch_size", "card", "device")  # with the article
    job_is_draft = Bool(False)
    job_seconds = _result(*COLUMN, "device", "job_is_draft")

    # The Words page.
    own_segmenters = _value({})
    words_sentence = Unicode(AMBIGUOUS[0])
    words_tab = Unicode("tags")
    agreement = _result(*ROWS, *RULES)
    gold_file: FileVersion | None = _file()
    gold_column: int | None = _result("data", "gold_file")  # a position, in place of the file
    scores = _result("gold_file", "gold_column", *RULES)
    entry = Unicode()  # as typed
    places = _result(*ROWS, *RULES, "entry")
    suggestions = _result(*ROWS)
    own_dictionary: Path | None = _value()  # the file that `use_entries` writes

    # The Tune page. An outdated tuning stays in view, with a warning.
    tuning = _value()
    sweep = _result(*COLUMN, "device")  # the curves of a tuning that has not finished
    tuning_is_current = _result(*COLUMN, "device", "tuning")

    # The Tokenizer page.
    tokenizer = Instance(Tokenizer)
    training_scope = _result("tokenizer")  # a Message, if it was trained on part of the data
    sentence = Unicode(EXAMPLE)
    tokenizer_tab = Unicode("stages")
    coverages = _result(*ROWS, *DICTIONARY)  # by the tokenizer's fingerprint
    speed = _result(*ROWS, "tokenizer", "device")
    snapshot = _value()  # its path and the snapshot
    id_check = _result("tokenizer", "snapshot")
    race = _result(*ROWS, "tokenizer")

    # The Vocabulary page.
    words_from: str | None = _value()  # None until the user picks
    source_file: FileVersion | None = _file()
    target_file: FileVersion | None = _file()
    side = Int(0)
    data_by_monpa: bool | None = _result(*COLUMN)  # None leaves it to a guess
    source_by_monpa: bool | None = _result("source_file")
    target_by_monpa: bool | None = _result("target_file")
    held_out: float | None = _value()  # None, here and in `min_freq`, suits the number of rows
    min_freq: int | None = _value()
    max_size: int | None = _value()
    run_words = _result("runs")
    data_words = _result(*ROWS, *DICTIONARY, "data_by_monpa")
    file_words = _result(
        "source_file", "target_file", *DICTIONARY, "source_by_monpa", "target_by_monpa"
    )
    words = _result("run_words", "data_words", "file_words")  # those in view
    rows_a_batch = Int(4)

    # What the properties of the same names have worked out.
    _selection: Selection | None = _result(*ROWS)
    _workload: Selection | None = _result(*ROWS, "copies")
    _dictionary: Dictionary | None = _result(*DICTIONARY)
    _vocab: Vocab | None = _result(*VOCAB)

    def __init__(
        self, data: Data, column: Hashable | None = None, rows: int | None = None, **traits: Any
    ) -> None:
        super().__init__(**traits)
        self.batch_size = self.device.kind.batch_size
        self._use_new(data, rows or self._default_rows, column)

    @observe("device")
    def _simulate_its_card(self, _: object) -> None:
        self.card = self.device.probe.card or CARDS[DEFAULT_CARD]

    @default("tokenizer")
    def _starter(self) -> Tokenizer:
        return load()

    def notify_change(self, change: Any) -> None:
        """Clears the results that depend on a trait, before any observer hears of it."""
        for name in self.trait_names(inputs=lambda inputs: change.name in (inputs or ())):
            setattr(self, name, None)
        super().notify_change(change)

    def check_files(self) -> None:
        """Notice files that were edited, which clears the results made from them."""
        for name in self.trait_names(file=True):
            if file := getattr(self, name):
                setattr(self, name, FileVersion.of(file.path))

    def load(self, data: Data) -> None:
        """Use other data. The same table read again keeps its column and its row count."""
        if data.identity != self.data.identity:
            self._use_new(data, self._default_rows)
            return
        same_name = positions_of(data.df, self.selection.column)
        if same_name and self.column not in same_name:
            self._use(data, same_name[0], self.rows)
        elif same_name or data.df.shape[1] == self.data.df.shape[1]:  # a new header renames them
            self._use(data, self.column, self.rows)
        else:
            self._use_new(data, self.rows)

    def select(self, column: int, rows: int | None) -> None:
        was_guessed = self.is_column_guessed and column == self.column
        self._use(self.data, column, rows)
        self.is_column_guessed = was_guessed

    @property
    def warnings(self) -> list[Message]:
        """What was left out or guessed in reading the data and in choosing its column."""
        data = self.data
        return [
            *(data.file.warnings if data.file else ()),
            *data.guess.warnings * self.is_column_guessed,
        ]

    @property
    def selection(self) -> Selection:
        """The rows in use."""
        self._selection = self._selection or _select(self.data, self.column, self.rows)
        return self._selection

    @property
    def workload(self) -> Selection:
        """The rows as the Batching page runs them, `copies` times over."""
        if self.copies == 1:
            return self.selection
        self._workload = self._workload or replace(self.selection, copies=self.copies)
        return self._workload

    @property
    def dictionary(self) -> Dictionary:
        """The user dictionary. Raises while it cannot be read, so nothing runs with another."""
        self._dictionary = self._dictionary or self.read_dictionary(self.longest_first)
        return self._dictionary

    def read_dictionary(self, longest_first: bool = False) -> Dictionary:
        path = self.userdict.path if self.userdict else None
        encoding = "utf-8" if self._has_own_dictionary else None  # too short to detect for sure
        return read_dictionary(path, encoding, self.skip_bad_lines, longest_first)

    @property
    def _has_own_dictionary(self) -> bool:
        return self.userdict is not None and self.own_dictionary == Path(self.userdict.path)

    def use_entries(self, dictionary: Dictionary) -> None:
        """Write a dictionary to the panel's own file, and use that. The user's is never changed."""
        if not dictionary.tags:
            self.userdict = None
            return
        if not self._has_own_dictionary:
            self.own_dictionary = new_file("dictionary.txt")
        assert self.own_dictionary
        write_whole(self.own_dictionary, dictionary.as_text().encode())
        self.userdict = FileVersion.of(str(self.own_dictionary))

    @property
    def held_out_share(self) -> float:
        usual = 0 if len(self.words.rows) < _SMALL_CORPUS else HELD_OUT_SHARE
        return usual if self.held_out is None else self.held_out

    @property
    def least_count(self) -> int:
        """At 2, the training rows have unknown words to show too."""
        return self.min_freq or (1 if len(self.words.rows) < _SMALL_CORPUS else 2)

    @property
    def corpus(self) -> Corpus:
        if self.words is None:  # a button was pressed just after its files were edited
            raise SeglabError("vocab_page.files_changed")
        corpus: Corpus = self.words.corpus(self.held_out_share)
        return corpus

    @property
    def vocab(self) -> Vocab:
        """Of the corpus in view, within the limits."""
        if self._vocab is None:
            self._vocab = self.corpus.vocab(min_freq=self.least_count, max_size=self.max_size)
        return self._vocab

    @property
    def context(self) -> RunContext:
        return replace(self.device, dictionary=self.dictionary)

    @property
    def device_name(self) -> str:
        return str(self.device.device)

    @property
    def settings(self) -> Settings:
        return Settings.of(self.strategy, self.batch_size, self.sort, self.cap.strip() or None)

    @property
    def simulation(self) -> Simulation:
        """Of the present settings. The cap, and what a GPU holds now, count only on your own."""
        rows, probe = self.workload.rows, self.device.probe
        if self.card == probe.card and isinstance(room := probe.room(), Card):
            return simulate_rows(rows, self.settings, room)
        return simulate_uncapped(rows, self.settings, self.card)

    @property
    def forecasts(self) -> tuple[MemoryTrace, MemoryTrace]:
        """For the present settings: the memory in view, and the real device's."""
        probe = self.device.probe
        real = forecast(self.settings.workload(self.workload.rows), probe.room())
        is_real = self.shown_card in (None, probe.card)
        return real if is_real else self.simulation.memory, real

    @property
    def tuned_size(self) -> int | None:
        """What Tune chose, if the shown run is on the column that it was chosen for."""
        ran_on = self.shown_run.selection if self.shown_run else None
        is_on_it = ran_on and ran_on.whole.same_rows(self.selection.whole)
        return self.tuning.batch_size if self.tuning_is_current and is_on_it else None

    @property
    def shown_card(self) -> Card | None:
        return self.card if self.shows_card else None

    @property
    def records(self) -> list[Run]:
        return [each.run for each in self.runs]

    @property
    def shown_records(self) -> list[Run]:
        return shown_on(self.shown_card, self.records)

    @property
    def shown_run(self) -> LabRun | None:
        return self.runs[self.shown] if self.runs else None

    @property
    def shown_with_words(self) -> LabRun | None:
        return shown if (shown := self.shown_run) and not shown.run.failure else None

    @property
    def last_finished(self) -> LabRun | None:
        """The latest run that has words."""
        return next((each for each in reversed(self.runs) if not each.run.failure), None)

    def comparing(self, strategies: Iterable[str] | None = None) -> Steps[list[Run]]:
        """Measures with the present settings, and adds each run as it ends."""
        return comparing(
            self.workload.rows,
            self.context,
            strategies,
            batch_size=self.batch_size,
            sort=self.sort,
            repeats=self.repeats,
            memory_limit=self.settings.memory_limit,
            check_rows=self.check_rows,
            on_run=self.add,
        )

    def use_settings(
        self,
        strategy: str | None,
        batch_size: int | None,
        sort: bool | None,
        limit: int | str | None,
    ) -> None:
        """Set the controls. Where one is None, it takes the shown run's value, if there is one."""
        before = self.shown_run.run.settings if self.shown_run else self.settings
        if strategy is None:
            is_offered = before.strategy in strategy_choices()
            strategy = before.strategy if is_offered and not (batch_size or sort) else CHUNKED.name
        if batch_size is None:
            batch_size = before.batch_size or self.batch_size
        self.strategy = one_of("strategy", strategy, strategy_choices())
        self.batch_size = whole_number("batch_size", batch_size, most=LARGEST_BATCH)
        self.sort = bool(before.sort if sort is None else sort)
        limit = before.memory_limit if limit is None else parse_memory_limit(limit)
        self.cap = str(exact_size(limit)) if limit else ""

    def report(self, *others: object) -> Report:
        return report(self.records, *others, lang=self.lang, card=self.shown_card)

    def add(self, run: Run) -> None:
        """Add a run and show it. Unless it is a recorded one, it ran on the present data."""
        # Runs mostly agree, so one copy of their words keeps a long lesson's memory flat.
        known = (each.sentence_words for each in self.records)
        words = next((each for each in known if each == run.sentence_words), run.sentence_words)
        run = replace(run, sentence_words=words)
        if run.recorded:
            added = LabRun(run)
        else:
            table = replace(self.data.name, copies=self.copies)
            added = LabRun(replace(run, table=table), self.context, self.workload)
        self.show_runs((*self.runs, added))

    def open_runs(self, path: str) -> Message:
        """Add a file's runs, apart from those already here, and say what was done."""
        new = [run for run in load_runs(path) if not any(map(run.is_same_as, self.records))]
        for run in new:
            self.add(run)
        return Message("batching.opened" if new else "batching.already_open", runs=len(new))

    def remove(self, *positions: int) -> None:
        before = self.runs_before_removal or self.runs
        self.show_runs(tuple(each for at, each in enumerate(self.runs) if at not in positions))
        self.runs_before_removal = before

    def show_runs(self, runs: tuple[LabRun, ...]) -> None:
        """Hold these runs, and show the last."""
        with self.hold_trait_notifications():
            self.runs, self.shown = runs, max(0, len(runs) - 1)

    @property
    def _default_rows(self) -> int:
        return self.device.kind.rows

    def _use_new(self, data: Data, rows: int | None, column: Hashable | None = None) -> None:
        if column is not None:
            name = text_column(data.df, column).name
            if not (positions := positions_of(data.df, name)):  # a dotted name that holds no text
                raise no_such_column(data.df, column)
        self._use(data, data.likeliest_column if column is None else positions[0], rows)
        self.is_column_guessed = column is None

    def _use(self, data: Data, column: int, rows: int | None) -> None:
        selection = _select(data, column, rows)
        selection.rows  # noqa: B018  a column that is not text fails here, before it is taken on
        with self.hold_trait_notifications():
            self.set_trait("data", data)
            self.set_trait("column", column)
            self.rows = rows
        self._selection = selection


def _select(data: Data, column: int, rows: int | None) -> Selection:
    return Selection(data, column, min(rows or len(data.df), len(data.df)))
