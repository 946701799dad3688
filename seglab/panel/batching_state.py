"""The Batching page's settings, and which of the runs it shows on whose memory."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from traitlets import Bool, Enum, Instance, Int, Unicode, Union

from seglab.errors import one_of, whole_number
from seglab.memory_usage.cards import CARDS, DEFAULT_CARD, Card
from seglab.memory_usage.forecast import forecast
from seglab.memory_usage.trace import MemoryTrace
from seglab.panel.data import Selection
from seglab.panel.state import COLUMN, ROWS, LabRun, LabState, PageState, result
from seglab.panel.traits import optional
from seglab.progress import Steps
from seglab.reports import Result
from seglab.runs.article import Contrast
from seglab.runs.comparing import comparing
from seglab.runs.records import Run
from seglab.runs.settings import Settings
from seglab.runs.simulation import Simulation, shown_on, simulate_rows, simulate_uncapped
from seglab.runs.stages import StageTimes
from seglab.runs.strategies import CHUNKED, strategy_choices
from seglab.sizes import exact_size, parse_memory_limit
from seglab.tuning import Sweep, Tuning

SETTINGS = ("strategy", "batch_size", "sort", "cap")
MEMORY = ("card", "shows_card")
SHOWN_RUN = ("runs", "shown")

LARGEST_BATCH = 10**6
_MOST_IN_VIEW = 8  # runs, as many as stay legible in a chart


class BatchingState(PageState):
    strategy = Unicode(CHUNKED.name)
    batch_size = Int()
    sort = Bool(False)
    cap = Unicode()  # as typed, so that nothing runs while it is not a size
    copies = Int(1)
    repeats = Int(1)
    check_rows = Union([Enum(["auto", "all"]), Int()], default_value="auto")

    card = Instance(Card)  # the one to simulate
    shows_card = Bool(True)  # in place of the memory that was measured, off CUDA
    shown = Int(0)  # a position in `runs`
    compares = Bool(False)  # whether the large figures are the best runs', or the shown one's
    before_removal = optional(tuple, cleared_by=["runs"])  # `runs` and `shown`

    tab = Unicode("runs")
    shows_stages = Bool(False)
    shows_export = Bool(False)
    simulates = Bool(False)  # whether the Memory tab is of the present settings, or the shown run

    stage_times: Result[StageTimes] | None = result(*ROWS, *SETTINGS[:3], "device")
    contrasts: Result[list[Contrast]] | None = result(*ROWS, "copies", "batch_size", "card")
    job_is_draft = Bool(False)
    job_seconds = optional(float, cleared_by=[*COLUMN, "device", "job_is_draft"])
    _workload = optional(Selection, cleared_by=[*ROWS, "copies"])

    # The Tune page.
    tuning: Result[Tuning] | None = result(*COLUMN, "device", "tuned_limit")
    tuned_limit = optional(int)  # so that a tuning under another limit is not taken for a repeat
    sweep = optional(Sweep, cleared_by=[*COLUMN, "device"])  # of a tuning that has not finished

    def __init__(self, lab: LabState, **traits: Any) -> None:
        super().__init__(lab, batch_size=lab.device.kind.batch_size, **traits)
        self._simulate_own_gpu()
        self.watch(self._simulate_own_gpu, ["device"])
        self.watch(self._follow_runs, ["runs"])

    @property
    def workload(self) -> Selection:
        """The rows as this page runs them, `copies` times over."""
        if self.copies == 1:
            return self.lab.selection
        self._workload = self._workload or replace(self.lab.selection, copies=self.copies)
        return self._workload

    @property
    def settings(self) -> Settings:
        return Settings.of(self.strategy, self.batch_size, self.sort, self.cap.strip() or None)

    @property
    def shown_card(self) -> Card | None:
        return self.card if self.shows_card else None

    @property
    def simulation(self) -> Simulation:
        """Of the present settings. The cap, and what a GPU holds now, count only on your own."""
        rows, probe = self.workload.rows, self.lab.device.probe
        if self.card == probe.card and isinstance(room := probe.room(), Card):
            return simulate_rows(rows, self.settings, room)
        return simulate_uncapped(rows, self.settings, self.card)

    @property
    def forecasts(self) -> tuple[MemoryTrace, MemoryTrace]:
        """For the present settings: the memory in view, and the real device's."""
        probe = self.lab.device.probe
        real = forecast(self.settings.workload(self.workload.rows), probe.room())
        return self.simulation.memory if self.shows_card and not probe.card else real, real

    @property
    def runs_in_view(self) -> dict[int, Run]:
        """By number: the latest, or the shown one and those after it."""
        records = self.lab.records
        first = max(0, min(self.shown, len(records) - _MOST_IN_VIEW))
        return dict(
            enumerate(shown_on(self.shown_card, records[first:][:_MOST_IN_VIEW]), first + 1)
        )

    @property
    def shown_run(self) -> LabRun | None:
        return self.lab.runs[self.shown] if self.lab.runs else None

    @property
    def shown_with_words(self) -> LabRun | None:
        return shown if (shown := self.shown_run) and not shown.run.failure else None

    @property
    def tuned_size(self) -> int | None:
        """What Tune chose, if the shown run is on the column that it was chosen for."""
        tuning, ran_on = self.current("tuning"), self.shown_run and self.shown_run.selection
        is_on_it = ran_on and ran_on.whole.same_rows(self.lab.selection.whole)
        return tuning.batch_size if tuning and is_on_it else None

    def measuring(self, strategies: Iterable[str] | None = None) -> Steps[None]:
        """Runs the present settings, or compares all, and adds each run as it ends."""
        yield from comparing(
            self.workload.rows,
            self.lab.context,
            strategies,
            batch_size=self.batch_size,
            sort=self.sort,
            repeats=self.repeats,
            memory_limit=self.settings.memory_limit,
            check_rows=self.check_rows,
            on_run=self.add,
        )
        if strategies is None:
            self.show_comparison()

    def add(self, run: Run) -> None:
        """Add a run on the present data, and show it."""
        named = replace(run, table=replace(self.lab.data.name, copies=self.copies))
        self.lab.add_runs([LabRun(named, self.lab.context, self.workload)])

    def update(self, old: LabRun, **changes: Any) -> None:
        self.lab.runs = tuple(replace(old, **changes) if e is old else e for e in self.lab.runs)

    def remove(self, *positions: int) -> None:
        before = self.before_removal or (self.lab.runs, self.shown)
        self.lab.runs = tuple(each for at, each in enumerate(self.lab.runs) if at not in positions)
        self.before_removal = before

    def undo(self) -> None:
        if before := self.before_removal:
            compares, (self.lab.runs, self.shown) = self.compares, before
            self.compares = compares

    def show_comparison(self) -> None:
        """Compare the latest runs, and draw the memory of the chosen strategy among them."""
        latest = list(enumerate(self.lab.records))[::-1][:_MOST_IN_VIEW]
        alike = ((at, run) for at, run in latest if run.is_comparable_to(latest[0][1]))
        self.shown = next((at for at, run in alike if run.strategy == self.strategy), self.shown)
        self.compares = True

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

    def _simulate_own_gpu(self, _: object = None) -> None:
        self.card = self.lab.device.probe.card or CARDS[DEFAULT_CARD]

    def _follow_runs(self, change: Any) -> None:
        """Shows a run that was added. After a removal, the next run takes the shown one's place."""
        last, added = max(0, len(change.new) - 1), len(change.new) - len(change.old)
        self.shown = last if added > 0 else min(self.shown, last)
        if added > 0:
            self.compares = added > 1
