"""The Batching page's runs: making them, and which it shows on which device."""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

from traitlets import Bool, Instance, Int, Unicode

from seglab.models.base import ModelKey
from seglab.panel.batching.strategy_state import BATCHING, StrategyState
from seglab.panel.lab_run import LabRun
from seglab.panel.page_state import result
from seglab.panel.state import COLUMN, MODEL, ROWS, LabState
from seglab.panel.traits import optional
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.reports import Result
from seglab.runs.article import Contrast
from seglab.runs.comparing import comparing
from seglab.runs.records import Run
from seglab.runs.simulating import Simulation, shown_on, simulate_rows, simulate_uncapped
from seglab.runs.stages import StageTimes
from seglab.simulation.cards import CARDS, DEFAULT_CARD, Card
from seglab.simulation.forecast import forecast
from seglab.simulation.memory_trace import MemoryTrace
from seglab.sizes import format_size
from seglab.tuning import SimulatedTuning, Sweep, Tuning
from seglab.tuning.ways import Tried
from seglab.wording import Message

MEMORY = ("card", "shows_card")
SHOWN_RUN = ("runs", "shown", "model_key")  # beside another model, a run names its own

_SIMULATED_BATCH_SIZE = 32  # past a GPU's bend, and still bearable for the CPU that runs it
_MOST_IN_VIEW = 8  # runs, as many as stay legible in a chart


class BatchingState(StrategyState):
    card = Instance(Card)  # the one to simulate
    shows_card = Bool(True)  # in place of what was measured, off CUDA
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

    # The Tune page.
    tuning: Result[Tuning] | None = result(*COLUMN, "pair", "model_key", "device", "tuning_limit")
    tuning_limit = optional(object)  # in bytes, or as typed while it is not a size
    sweep = optional(Sweep, cleared_by=[*COLUMN, *MODEL, "device"])  # of an unfinished tuning
    simulated_tuning: Result[SimulatedTuning] | None = result(
        *COLUMN, "pair", "model_key", "card", "tuning_limit"
    )
    # The whole column's rows, and the model prepared for them.
    to_tune = optional(tuple, cleared_by=[*COLUMN, *MODEL, "model_key"])

    def __init__(self, lab: LabState, **traits: Any) -> None:
        super().__init__(lab, **traits)
        self._tunings: dict[ModelKey, Result[Tuning]] = {}  # the latest of each model
        self._simulate_own_gpu()
        if self.is_simulated:
            self.batch_size, self.shows_stages = _SIMULATED_BATCH_SIZE, True
        self.watch(self._show_models_tuning, ["model_key"])
        self.watch(self._simulate_own_gpu, ["device"])
        self.watch(self._follow_runs, ["runs"])

    @property
    def shown_card(self) -> Card | None:
        return self.card if self.shows_card else None

    @property
    def is_simulated(self) -> bool:
        """Whether the device in view is a simulated GPU."""
        return self.shows_card and not self.lab.device.probe.card

    @property
    def shows_a_gpu(self) -> bool:
        """Whether the device in view is a GPU, real or simulated."""
        return bool(self.shows_card or self.lab.device.probe.card)

    @property
    def offers_cards(self) -> bool:
        """Whether the menu of GPUs is in view. On CUDA, that is only over a simulation."""
        if self.lab.device.probe.card:
            return self.tab == "memory" and (self.simulates or not self.lab.runs)
        return self.shows_card

    @property
    def simulation(self) -> Simulation:
        """A simulation of the present settings, on the GPU in view.

        The cap, and what a GPU holds now, count only on the user's own GPU.
        """
        rows, probe = self.workload.rows, self.lab.device.probe
        is_own = self.card == probe.card or not self.offers_cards
        if is_own and isinstance(room := probe.room(), Card):
            return simulate_rows(rows, self.settings, room)
        return simulate_uncapped(rows, self.settings, self.card)

    @property
    def forecasts(self) -> tuple[MemoryTrace, MemoryTrace]:
        """The present settings' memory on the device in view, and on the real device."""
        probe = self.lab.device.probe
        real = forecast(self.settings.workload(self.workload.rows), probe.room())
        return self.simulation.memory if self.is_simulated else real, real

    @property
    def runs_in_view(self) -> dict[int, Run]:
        """The runs to draw, by number: the latest, or the shown one and those after it."""
        records = self.lab.named_records
        first = max(0, min(self.shown, len(records) - _MOST_IN_VIEW))
        return dict(
            enumerate(shown_on(self.shown_card, records[first:][:_MOST_IN_VIEW]), first + 1)
        )

    @property
    def shown_run(self) -> LabRun | None:
        return self.lab.runs[self.shown] if self.lab.runs else None

    @property
    def shown_with_words(self) -> LabRun | None:
        return self.shown_run if self.shown_run in self.lab.runs_with_words else None

    @property
    def tuned(self) -> Tried | None:
        """What Tune chose for the device in view, if the shown run is on that column."""
        tuning = self.current("simulated_tuning" if self.is_simulated else "tuning")
        shown = self.shown_run
        if not (tuning and shown and shown.selection):
            return None
        if isinstance(tuning, Tuning) and tuning.changes_results:
            return None
        is_on_it = shown.selection.whole.same_rows(self.lab.model_selection.whole)
        is_its_model = shown.run.model.key == tuning.model.key
        return tuning.chosen if is_on_it and is_its_model else None

    @property
    def tuning_is_of_model(self) -> bool:
        """False if the tuning in view is of an earlier version of the chosen model."""
        return bool(self.tuning and self.tuning.value.model.key == self.lab.model_key)

    def keep_tuning(self, tuning: Tuning) -> None:
        self.keep("tuning", tuning, *_limit_of(tuning))
        assert self.tuning
        self._tunings.pop(key := tuning.model.key, None)
        self._tunings[key] = self.tuning

    def keep_simulated_tuning(self, tuning: SimulatedTuning) -> None:
        """Reports keep only the latest, since every change of a control makes another."""
        card = Message("simulation.simulated", card=tuning.card.name)
        new = self.hold("simulated_tuning", tuning, card, *_limit_of(tuning))
        others = (each for each in self.lab.results if not isinstance(each.value, SimulatedTuning))
        self.lab.results = (*others, new)

    def measuring(self, *, compares: bool = False) -> Steps[None]:
        """Runs the present settings, or compares all, and adds each run as it ends."""
        yield from self.lab.preparing_model()  # again, since it may have been changed in place
        rows, chosen = self.workload.rows, self.to_run(compares)
        yield from comparing(rows, self._context, chosen, self.repeats, self.check_rows, self.add)
        if compares:
            self.show_comparison()

    def use_largest(self) -> Message:
        """Sets the largest batch size that fits the GPU in view and the cap, and says so."""
        simulation, cap = self.simulation, self.settings.memory_limit
        size = simulation.largest_batch_size
        is_capped = cap is not None and simulation.memory.cap == cap
        if cap and size and (within := self._largest_to_run(size)) < size:
            size, is_capped = within, True
        self.batch_size = size or self.batch_size
        if size == len(self.workload.rows.sentences):
            return Message("simulation.largest_all", size=size, origin=simulation.memory.origin)
        key = "simulation.largest_is" if size else "simulation.largest_none"
        if cap and is_capped:
            place = self.lab.device.kind.place
            return Message(f"{key}_capped", size=size, limit=format_size(cap), place=place)
        return Message(self.lab.model.wording(key), size=size, origin=simulation.memory.origin)

    def add(self, run: Run) -> None:
        """Add a run on the present data, and show it."""
        named = replace(run, table=replace(self.lab.data.name, copies=self.copies))
        self.lab.add_runs([LabRun(named, self._context, self.workload)])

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
        chosen = (at for at, run in alike if run.settings.strategy.name == self.strategy)
        self.shown = next(chosen, self.shown)
        self.compares = True

    @property
    def _context(self) -> RunContext:
        return self.lab.context if self.lab.model.reference.uses_dictionary else self.lab.device

    def _largest_to_run(self, most: int) -> int:
        """The largest batch size, up to `most`, that the real device would run. 0 if none."""
        rows, settings, room = self.workload.rows, self.settings, self.lab.device.probe.room()

        def fails(size: int) -> bool:
            return not forecast(replace(settings, batch_size=size).workload(rows), room).fits

        return bisect_left(range(1, most), True, key=fails) if fails(most) else most

    def _show_models_tuning(self, _: object) -> None:
        """Shows the chosen model's tuning or, as outdated, the tuning of its last version."""
        key = self.lab.model_key
        namesakes = [each for its, each in self._tunings.items() if its.name == key.name]
        self.tuning = self._tunings.get(key) or next(reversed(namesakes), None)

    def _simulate_own_gpu(self, _: object = None) -> None:
        self.card = self.lab.device.probe.card or CARDS[DEFAULT_CARD]

    def _follow_runs(self, change: Any) -> None:
        """Shows a run that was added. After a removal, the next run takes the shown one's place."""
        last, added = max(0, len(change.new) - 1), len(change.new) - len(change.old)
        self.shown = last if added > 0 else min(self.shown, last)
        if added > 0:
            self.compares = added > 1
        if change.new and not change.old:  # results take the place of the opening timeline
            self.shows_stages = False


def _limit_of(tuning: Tuning | SimulatedTuning) -> list[Message]:
    limit = tuning.memory_limit
    return [Message("tune.made_within", limit=format_size(limit))] if limit else []
