"""The Batching page's settings, and which of the runs it shows on whose memory."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from traitlets import Bool, Enum, Instance, Int, Unicode, Union

from seglab.errors import SeglabError, one_of, whole_number
from seglab.memory_usage.cards import CARDS, DEFAULT_CARD, Card
from seglab.memory_usage.forecast import forecast
from seglab.memory_usage.trace import MemoryTrace
from seglab.panel import notebook
from seglab.panel.data import Selection
from seglab.panel.state import COLUMN, MODEL, ROWS, LabRun, LabState, PageState, result
from seglab.panel.traits import optional
from seglab.progress import Steps
from seglab.reports import Result
from seglab.runs.article import Contrast
from seglab.runs.comparing import comparing
from seglab.runs.models import OwnModel
from seglab.runs.own_code import name_of
from seglab.runs.own_strategy import Batcher, OwnBatches
from seglab.runs.records import Run
from seglab.runs.settings import Settings, require_text
from seglab.runs.simulation import Simulation, shown_on, simulate_rows, simulate_uncapped
from seglab.runs.stages import StageTimes
from seglab.runs.strategies import (
    CHUNKED,
    OWN,
    Strategy,
    compared_by_default,
    find_strategy,
    strategy_choices,
)
from seglab.sizes import exact_size, parse_memory_limit
from seglab.tuning import Sweep, Tuning
from seglab.wording import Message

BATCHING = ("strategy", "limits", "batch_size", "max_tokens", "sort")
FUNCTION = ("function", "definition", "calls")
SETTINGS = (*BATCHING, *FUNCTION, *MODEL, "cap")
MEMORY = ("card", "shows_card")
SHOWN_RUN = ("runs", "shown")

LARGEST_BATCH, LARGEST_BUDGET = 10**6, 10**9
_MOST_IN_VIEW = 8  # runs, as many as stay legible in a chart
_PATIENCE = 10  # seconds, for a user's function to give its batches


class BatchingState(PageState):
    strategy = Unicode(CHUNKED.name)
    limits = Enum(["batch_size", "max_tokens", "both"], default_value="batch_size")
    batch_size = Int()
    max_tokens = Int(2000)
    sort = Bool(False)
    cap = Unicode()  # as typed, so that nothing runs while it is not a size
    copies = Int(1)
    repeats = Int(1)
    check_rows = Union([Enum(["auto", "all"]), Int()], default_value="auto")

    function = optional(str)  # the name of the user's strategy
    definition = optional(object)  # what that name stood for at the last click
    calls = Int()  # raised to call it again, since it may read a variable that has changed
    _own = optional(
        object, cleared_by=[*ROWS, "copies", *FUNCTION, *MODEL]
    )  # its batches, or its error

    card = Instance(Card)  # the one to simulate
    shows_card = Bool(True)  # in place of the memory that was measured, off CUDA
    shown = Int(0)  # a position in `runs`
    compares = Bool(False)  # whether the large figures are the best runs', or the shown one's
    before_removal = optional(tuple, cleared_by=["runs"])  # `runs` and `shown`

    tab = Unicode("runs")
    shows_stages = Bool(False)
    shows_export = Bool(False)
    simulates = Bool(False)  # whether the Memory tab is of the present settings, or the shown run

    stage_times: Result[StageTimes] | None = result(*ROWS, *BATCHING, "device")
    contrasts: Result[list[Contrast]] | None = result(*ROWS, "copies", "batch_size", "card")
    job_is_draft = Bool(False)
    job_seconds = optional(float, cleared_by=[*COLUMN, "device", "job_is_draft"])
    _workload = optional(Selection, cleared_by=[*ROWS, *MODEL, "copies"])
    _own_model = optional(OwnModel, cleared_by=[*ROWS, *MODEL, "copies", "device", "calls"])

    # The Tune page.
    tuning: Result[Tuning] | None = result(*COLUMN, *MODEL, "device", "tuned_limit")
    tuned_limit = optional(int)  # so that a tuning under another limit is not taken for a repeat
    sweep = optional(Sweep, cleared_by=[*COLUMN, *MODEL, "device"])  # of an unfinished tuning

    def __init__(self, lab: LabState, **traits: Any) -> None:
        super().__init__(lab, batch_size=lab.device.kind.batch_size, **traits)
        self._given: dict[str, Batcher] = {}
        self._compared: list[str] = []
        self.watch(self._keep_strategy_offered, MODEL)
        self.watch(self._look_up, ["function"])
        self._simulate_own_gpu()
        self.watch(self._simulate_own_gpu, ["device"])
        self.watch(self._follow_runs, ["runs"])

    @property
    def workload(self) -> Selection:
        """The rows as this page runs them, `copies` times over."""
        if self.copies == 1:
            return self.lab.model_selection
        self._workload = self._workload or replace(self.lab.model_selection, copies=self.copies)
        return self._workload

    @property
    def own_model(self) -> OwnModel | None:
        """Made again for each run, since the model may have been changed in place."""
        if (model := self.workload.model) and not self._own_model:
            self._own_model = model.ready_for(self.workload.rows, self.lab.device.device)
        return self._own_model

    @property
    def offered(self) -> list[str]:
        """The strategies that the chosen model can run."""
        names, is_own = strategy_choices(), self.lab.uses_own_model
        return [e for e in names if not (is_own and find_strategy(e).model.chooses_batches)]

    @property
    def settings(self) -> Settings:
        return self._capped(self.uncapped)

    @property
    def uncapped(self) -> Settings:
        """The batches, which can be drawn while the cap is half typed."""
        return self._settings(self.own_batches if self.is_own else self.strategy)

    @property
    def kind(self) -> Strategy:
        return OWN if self.is_own else find_strategy(self.strategy)

    @property
    def is_own(self) -> bool:
        return self.strategy == OWN.name

    @property
    def functions(self) -> dict[str, Batcher]:
        """By name. The notebook's own come last, so that an edited cell replaces what was given."""
        return self._given | notebook.functions()

    @property
    def has_batches(self) -> bool:
        """False while the user's function gives none. Its error then takes the map's place."""
        with suppress(SeglabError):
            return bool(self.uncapped)
        return False

    @property
    def own_batches(self) -> OwnBatches:
        if self._own is None:
            try:
                self._own = self._call(self.function)
            except SeglabError as error:
                self._own = error.message
        if isinstance(self._own, Message):
            raise SeglabError(self._own.key, **self._own.fields)
        return cast(OwnBatches, self._own)

    def check_files(self) -> None:
        super().check_files()
        self._look_up()

    def call_again(self) -> None:
        self.calls += 1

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
        return shown if (shown := self.shown_run) and shown.run.sentence_words else None

    @property
    def tuned_size(self) -> int | None:
        """What Tune chose, if the shown run is on the column that it was chosen for."""
        tuning, ran_on = self.current("tuning"), self.shown_run and self.shown_run.selection
        is_on_it = ran_on and ran_on.whole.same_rows(self.lab.selection.whole)
        is_its_model = ran_on and ran_on.model is (
            self.lab.model if self.lab.uses_own_model else None
        )
        return tuning.batch_size if tuning and is_on_it and is_its_model else None

    def measuring(self, *, compares: bool = False) -> Steps[None]:
        """Runs the present settings, or compares all, and adds each run as it ends."""
        self.call_again()
        if (self.function if self.is_own else self.workload.model) and not self.has_batches:
            raise SeglabError("own.not_run")
        if compares:
            others = (name for name in self._given if not (self.is_own and name == self.function))
            names = self._compared or compared_by_default(self.own_model)
            chosen = [*map(self._settings, names)]
            chosen += [self._settings(self._call(name)) for name in others]
            chosen += [self.uncapped] if self.is_own and self.function else []
        else:
            chosen = [self.uncapped]
        context = self.lab.device if self.own_model else self.lab.context
        rows, chosen = self.workload.rows, [*map(self._capped, chosen)]
        yield from comparing(rows, context, chosen, self.repeats, self.check_rows, self.add)
        if compares:
            self.show_comparison()

    def use_largest(self) -> Message:
        """Sets the largest batch size that fits the GPU in view, and says what limited it."""
        size, fields = self.simulation.largest_batch_size, {"origin": self.simulation.memory.origin}
        self.batch_size = size or self.batch_size
        key = "none" if not size else "all" if size == len(self.workload.rows.sentences) else "is"
        return Message(f"simulation.largest_{key}", size=size, **fields)

    def add(self, run: Run) -> None:
        """Add a run on the present data, and show it."""
        named = replace(run, table=replace(self.lab.data.name, copies=self.copies))
        context = self.lab.device if run.model_name else self.lab.context
        self.lab.add_runs([LabRun(named, context, self.workload)])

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
        chosen = (at for at, run in alike if run.settings.strategy == self.strategy)
        self.shown = next(chosen, self.shown)
        self.compares = True

    def offer(self, strategies: list[Any]) -> None:
        """Add functions to Compare all and the menu. Names replace the ones that it compares."""
        self._compared = [find_strategy(each).name for each in strategies if not callable(each)]
        for each in strategies:
            if callable(each):
                self._name(each)

    def use_settings(
        self,
        strategy: str | Batcher | None,
        batch_size: int | None,
        max_tokens: int | None,
        sort: bool | None,
        limit: int | str | None,
    ) -> None:
        """Set the controls. Where one is None, it takes the shown run's value, if there is one."""
        before = self.shown_run.run.settings if self.shown_run else Settings(self.strategy)
        self.function = (
            self._name(strategy) if callable(strategy) else next(iter(self._given), None)
        )
        is_chunked = batch_size or max_tokens or sort
        if callable(strategy) or (self.function and not (strategy or is_chunked)):
            self.strategy = OWN.name
        elif strategy is not None:
            self.strategy = one_of("strategy", strategy, self.offered)
        elif before.strategy in self.offered and not is_chunked:
            self.strategy = before.strategy
        if batch_size is None and max_tokens is None:
            batch_size, max_tokens = before.batch_size, before.max_tokens
        if batch_size is not None:
            self.batch_size = whole_number("batch_size", batch_size, most=LARGEST_BATCH)
        if max_tokens is not None:
            self.max_tokens = whole_number("max_tokens", max_tokens, most=LARGEST_BUDGET)
            self.limits = "both" if batch_size else "max_tokens"
        self.sort = bool(before.sort if sort is None else sort)
        limit = before.memory_limit if limit is None else parse_memory_limit(limit)
        self.cap = str(exact_size(limit)) if limit else ""

    def _settings(self, strategy: str | OwnBatches) -> Settings:
        size = None if self.limits == "max_tokens" else self.batch_size
        budget = None if self.limits == "batch_size" else self.max_tokens
        return Settings.of(strategy, size, self.sort, None, budget, model=self.own_model)

    def _capped(self, settings: Settings) -> Settings:
        limit = self.cap.strip()
        return replace(settings, memory_limit=parse_memory_limit(limit) if limit else None)

    def _name(self, function: Batcher) -> str:
        """Offers a function, under its variable's name or else one that no other has."""
        known, name = self.functions, name_of(function)
        while name in known:
            name += "′"
        name = next((key for key, each in known.items() if each is function), name)
        self._given[name] = function
        return name

    def _keep_strategy_offered(self, _: object) -> None:
        if not self.is_own and self.strategy not in self.offered:
            self.strategy = CHUNKED.name

    def _look_up(self, _: object = None) -> None:
        self.definition = self.functions.get(self.function) if self.function else None

    def _call(self, name: str | None) -> OwnBatches:
        if not name or name not in self.functions:
            raise SeglabError("own.gone" if name else "own.none_chosen", name=name)
        require_text(rows := self.workload.rows)
        return OwnBatches.of(self.functions[name], rows.sentences, name, _PATIENCE)

    def _simulate_own_gpu(self, _: object = None) -> None:
        self.card = self.lab.device.probe.card or CARDS[DEFAULT_CARD]

    def _follow_runs(self, change: Any) -> None:
        """Shows a run that was added. After a removal, the next run takes the shown one's place."""
        last, added = max(0, len(change.new) - 1), len(change.new) - len(change.old)
        self.shown = last if added > 0 else min(self.shown, last)
        if added > 0:
            self.compares = added > 1
