"""Ways to batch take turns at short samples within a time budget, and the slow ones drop out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from seglab.models.base import BaseModel
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.runs.own_strategy import OwnBatches
from seglab.runs.settings import Settings
from seglab.runs.strategies import BASELINE, CHUNKED, FAST, one_at_a_time, own_strategy
from seglab.runs.timing import Pass, timed_pass
from seglab.simulation.footprints import CannotSimulate, Footprint, Workload
from seglab.simulation.forecast import forecast_if_known
from seglab.simulation.memory_trace import MemoryTrace
from seglab.text.batches import Padding, Plan
from seglab.text.rows import Rows
from seglab.tuning.answer import HEADROOM
from seglab.tuning.deadline import TimeBudget
from seglab.tuning.records import Ending, Sweep, Trial
from seglab.tuning.samples import as_rows, sample_batches, stratified_sample, tokens
from seglab.tuning.ways import WAYS, Shape, ladder, longest_batch, sizes_to_try, worst_shapes
from seglab.wording import Message

BatchedOutputs = dict[tuple[int, ...], tuple[Any, ...]]  # by the numbers of a batch's sentences

# Shares of the budget.
_TURN = 0.01
_LONG_TURN = 0.015
_LONGEST_TURN = 0.2  # one batch cannot be stopped, so a size that needs more is not tried
CHECKING = 0.05

_MOST_ROUNDS = 15
_FAST_STRIDE = 3  # the engine takes longer, rarer turns: a few sentences cannot fill its workers
_ROUNDS_ALONE = 5  # with no rival left, more would only polish the forecast
_FAIR_CHANCE = 3  # turns, or as much text as the leader does in so many
_SHORTLIST = 2  # of each way but the plain one
_TOO_SLOW, _TOO_SLOW_AT_ONCE = 0.85, 0.7  # its best turn or its only one, over the leader's median
_LEAST_GAIN = 1.05  # from two more steps up, for a way to go on to yet longer turns
_FIRST_PACE = 1e-3  # seconds a token, until one has been timed
_CAUTION = 1.5  # on every estimate of time


@dataclass
class Candidate:
    """A trial, with what is needed to time it again."""

    trial: Trial
    plan: Plan
    pace: float  # seconds a token, on its last turn
    worst: list[Shape] = field(default_factory=list)  # a reference has none
    characters: int = 0  # on all its turns
    outputs: BatchedOutputs = field(default_factory=dict)

    def drop(self, status: str) -> None:
        self.trial = replace(self.trial, status=status)


class Sweeper:
    """Times the candidates in rounds. `sweep` is what has been measured so far."""

    def __init__(
        self,
        rows: Rows,
        context: RunContext,
        budget: TimeBudget,
        limit: int | None,
        on_sweep: Callable[[Sweep], object],
        model: BaseModel,
    ) -> None:
        self._rows, self._context, self._budget = rows, context, budget
        self._limit, self._on_sweep = limit, on_sweep
        self._chunked = Settings.of(CHUNKED, model, batch_size=1, memory_limit=limit)
        self._machine = context.machine()
        self._method = self._forecast(longest_batch(rows, 1).batches(rows)).method
        self._loaded: Footprint | None = None
        # A smaller type or length may be just what brings the model within the limit.
        cut = Settings.of(BASELINE, model, memory_limit=None if model.is_changed else limit)
        self._cut = self._candidate(cut, _FIRST_PACE)
        self._fast: Candidate | None = None
        if FAST.model_for(model):
            self._fast = self._candidate(Settings.of(FAST, model, memory_limit=limit), _FIRST_PACE)
        self.candidates: dict[Settings, Candidate] = {}

    @property
    def sweep(self) -> Sweep:
        return Sweep(
            machine=self._machine,
            kind=self._context.probe.kind,
            rows=len(self._rows),
            characters=self._rows.characters,
            memory_limit=self._limit,
            trials=tuple(candidate.trial for candidate in self.candidates.values()),
            cut=self._cut.trial,
            fast=self._fast.trial if self._fast else None,
            peaks_are=self._method,
        )

    def run(self) -> Steps[Ending]:
        yield from self._turn(self._cut, 0, needed=True)
        yield from self._first_round()
        for turn in range(1, _MOST_ROUNDS):
            fast = [self._fast] if self._fast and turn % _FAST_STRIDE == 0 else []
            candidates, before = [self._cut, *fast, *self.candidates.values()], self._timings
            # Every other round runs backwards, so that a drifting machine favours none.
            for candidate in candidates[:: -1 if turn % 2 else 1]:
                trial = candidate.trial
                is_due = trial.status == "racing" and len(trial.speeds) <= turn
                if is_due and (yield from self._turn(candidate, turn)):
                    yield from self._catch_up(min(turn + 1, _FAIR_CHANCE))
            self._drop_the_slow()
            if self._timings == before:
                return "time"
            racing = [e.trial for e in self.candidates.values() if e.trial.status == "racing"]
            plain = sum(trial.way == "plain" for trial in racing)
            if max(plain, len(racing) - plain) <= 1 and turn + 1 >= _ROUNDS_ALONE:
                return "rivals"
        return "rounds"

    def proof_batches(self, candidate: Candidate) -> list[tuple[int, ...]]:
        """Its worst batches. If it sorts, also its most padded text, which a sample would miss."""
        batches = [shape.sentences(self._rows) for shape in candidate.worst]
        if candidate.trial.way != "plain":
            padded = candidate.plan.padding(self._rows.model_lengths).padded
            batch = candidate.plan[int(padded.argmax())]
            by_length = batch[np.argsort(self._rows.model_lengths[batch])].tolist()
            batches.append(sorted({by_length[0], by_length[-1]}))
        return list(dict.fromkeys(map(tuple, batches)))

    def proof_seconds(self, trial: Trial) -> float:
        """The expected time of its `proof_batches`."""
        candidate = self.candidates[trial.settings]
        work = [shape.size * (shape.length + 2) for shape in candidate.worst]
        return _CAUTION * candidate.pace * sum(work)

    def timing(
        self, settings: Settings, batches: Sequence[Sequence[int]], stage: Message
    ) -> Steps[Pass]:
        """A pass over just these batches of sentence numbers."""
        self._load_model(settings)
        if settings.strategy is CHUNKED:  # which would put them in other batches
            numbers = iter(range(sum(map(len, batches))))
            as_given = tuple(tuple(islice(numbers, len(batch))) for batch in batches)
            settings = replace(settings, strategy=own_strategy(OwnBatches("", as_given, 0)))
        sample = as_rows(self._rows_for(settings), list(chain(*batches)))
        return timed_pass(sample, settings, self._context, stage)

    def load_tuned_model(self) -> None:
        """Before a forecast, which would otherwise count a reference's weights on the GPU."""
        self._load_model(self._chunked)

    def judge_memory(self, candidate: Candidate, done: Pass) -> int:
        """Rules out a candidate that failed or left no headroom. Returns the pass's peak."""
        peak, card = done.memory.demand, self._context.probe.card
        limit = self._limit or (card and card.usable)
        if done.failure:
            candidate.drop("refused" if done.failure.kind == "refused" else "out_of_memory")
        elif limit and peak > HEADROOM * limit and candidate.worst:
            candidate.drop("no_headroom")
        return peak

    @property
    def _timings(self) -> int:
        """How many turns have been timed, without those of the references."""
        return sum(len(each.trial.speeds) for each in self.candidates.values())

    def _catch_up(self, turns: int) -> Steps[None]:
        """Times the choice until it has had so many turns, so that no single lucky one wins."""
        while (choice := self.sweep.choice) and len(choice.speeds) < turns:
            if not (yield from self._turn(self.candidates[choice.settings], len(choice.speeds))):
                return

    def _first_round(self) -> Steps[None]:
        """The plain sizes, and then each other way from near the best size so far."""
        self.load_tuned_model()
        sizes = sizes_to_try(
            self._rows, lambda shape: not self._limit or self._has_headroom(self._worst([shape]))
        )
        yield from self._climb(ladder("plain", self._rows, self._chunked, sizes), self._cut.pace)
        for way in WAYS[1:]:
            if best := self.sweep.choice:
                # Less padding favours larger batches, but the first must be quick enough to time.
                in_a_turn = best.speed * _TURN * self._budget.seconds / self._rows.lengths.mean()
                least = max(2, min(best.batch_size, in_a_turn) // 2)
                rising = ladder(way, self._rows, self._chunked, sizes, least)
                yield from self._climb(rising, self.candidates[best.settings].pace)
        self._drop_the_slow()

    def _climb(self, rising: Iterable[Settings], pace: float) -> Steps[None]:
        """One way from its smallest size up, each timed to estimate what the next will cost."""
        climbed: list[Candidate] = []
        for settings in rising:
            is_first = not self.candidates
            self.load_tuned_model()
            self.candidates[settings] = candidate = self._candidate(settings, pace)
            candidate.worst = worst_shapes(self._rows, settings, self._context.probe.room())
            expected = self._worst(candidate.worst)
            candidate.trial = replace(candidate.trial, forecast=expected.demand)
            if not self._has_headroom(expected):
                candidate.drop("no_headroom")
            elif not expected.fits:
                candidate.drop("refused")
            elif not (
                self._can_be_proven(candidate.trial)
                and (yield from self._turn(candidate, 0, needed=is_first))
            ):
                candidate.drop("no_time")
            if candidate.trial.status != "racing":
                return
            if is_first and self._fast:  # now that there is something to recommend
                self._fast.pace = self._cut.pace / 2
                yield from self._turn(self._fast, 0)
            climbed.append(candidate)
            if self._is_past_the_peak(climbed):
                return
            pace = candidate.pace

    def _can_be_proven(self, trial: Trial) -> bool:
        """A sorted sample is quick, however long its worst batch would take."""
        longest_turn = _LONGEST_TURN * self._budget.seconds
        return trial.way == "plain" or self.proof_seconds(trial) <= longest_turn

    def _is_past_the_peak(self, climbed: list[Candidate]) -> bool:
        """Whether larger batches of this way would only take time from the others."""
        last, speeds = climbed[-1], [each.trial.speed for each in climbed]
        if len(climbed) > 2 and all(map(self._is_too_slow, climbed[-2:])):
            return True
        is_long = last.characters / speeds[-1] > _LONG_TURN * self._budget.seconds
        needed = _TOO_SLOW if last.trial.way == "plain" else _LEAST_GAIN
        return is_long and max(speeds[-2:]) < needed * max(speeds[:-2], default=0)

    def _turn(self, candidate: Candidate, turn: int, *, needed: bool = False) -> Steps[bool]:
        """Times one sample. False if there was no time for it."""
        budget, plan, trial = self._budget, candidate.plan, candidate.trial
        share = _TURN * (_FAST_STRIDE if candidate is self._fast else 1)
        padding = plan.padding(self._rows_for(trial.settings).model_lengths)
        wanted = share * budget.seconds / candidate.pace
        weights = {} if trial.way == "plain" else stratified_sample(padding, wanted, turn)
        batches = list(weights) or sample_batches(padding, wanted, turn)
        work = tokens(padding)
        expected = _CAUTION * candidate.pace * int(work[batches].sum())
        keep = self._kept_for_proof()
        if not needed and expected > min(budget.left - keep, _LONGEST_TURN * budget.seconds):
            return False

        sample = [tuple(plan[batch].tolist()) for batch in batches]
        name = trial.name if candidate.worst else trial.settings.title
        stage = Message("tune.round", round=turn + 1, name=name)
        steps = self.timing(trial.settings, sample, stage)
        done = yield from (
            budget.follow(steps, stage) if needed else budget.attempt(steps, stage, keep=keep)
        )
        if done is None:
            return False
        self.judge_memory(candidate, done)
        if not done.failure:
            if weights:
                seconds = [batch.seconds for batch in done.memory.batches]
                candidate.pace = float(np.dot(seconds, list(weights.values())) / work.sum())
            else:
                candidate.pace = done.seconds / int(work[batches].sum())
            candidate.characters += int(self._rows.lengths[list(chain(*sample))].sum())
            outputs = iter(done.outputs)
            for numbers in sample:
                candidate.outputs[numbers] = tuple(islice(outputs, len(numbers)))
            speed = self._rows.characters / (candidate.pace * int(work.sum()))
            candidate.trial = replace(candidate.trial, speeds=(*candidate.trial.speeds, speed))
        self._on_sweep(self.sweep)
        return True

    def _load_model(self, settings: Settings) -> None:
        """Warms up a turn's model if it is another, so that only its weights are on the GPU."""
        if settings.model.footprint is not self._loaded:
            warm_up(settings.model, self._context)
            self._loaded = settings.model.footprint

    def _kept_for_proof(self) -> float:
        sweep = self.sweep
        leaders = {trial for trial in (sweep.fastest, sweep.leader("plain")) if trial}
        return sum(map(self.proof_seconds, leaders)) + CHECKING * self._budget.seconds

    def _drop_the_slow(self) -> None:
        """Marks the trials that are too slow, and brings back any that no longer are."""
        for candidate in self.candidates.values():
            if not candidate.trial.is_ruled_out:
                status = "slower" if self._is_too_slow(candidate) else "racing"
                candidate.trial = replace(candidate.trial, status=status)
        self._on_sweep(self.sweep)

    def _is_too_slow(self, candidate: Candidate) -> bool:
        """Whether even its best turn, which a busy machine slowed least, is far behind.

        Plain sizes race only each other, since the best of them is part of the answer. Of the
        other ways only the best few race, or there would be no time for more than one round.
        """
        sweep, trial = self.sweep, candidate.trial
        leader, speeds = (
            sweep.leader("plain") if trial.way == "plain" else sweep.fastest,
            trial.speeds,
        )
        if not (leader and speeds) or trial is sweep.choice:
            return False
        if trial.way != "plain":
            rivals = (e for e in sweep.trials if e.way == trial.way and not e.is_ruled_out)
            if sum(each.speed > trial.speed for each in rivals) >= _SHORTLIST:
                return True
        a_turn = leader.speed * _TURN * self._budget.seconds
        turns = max(len(speeds), candidate.characters / a_turn)
        bar = _TOO_SLOW if len(speeds) > 1 else _TOO_SLOW_AT_ONCE
        return turns >= _FAIR_CHANCE and max(speeds) < bar * leader.speed

    def _candidate(self, settings: Settings, pace: float) -> Candidate:
        """A new candidate. Its peak is forecast, since a sample can miss the longest row."""
        plan, peak = settings.plan(self._rows), None
        if settings.model.chooses_batches:  # so any sentences make a sample
            plan = one_at_a_time(self._rows)
        padding = plan.padding(self._rows_for(settings).model_lengths)
        if not settings.model.chooses_batches:
            peak = self._peak(Workload(settings.model.footprint, padding))
        trial = Trial(settings, peak=peak, mean_size=float(padding.sizes.mean()))
        return Candidate(trial, plan, pace)

    def _rows_for(self, settings: Settings) -> Rows:
        """The baseline is the model as given, which has no `max_length`."""
        return self._rows.limited_to(settings.model.key.max_length)

    def _has_headroom(self, expected: MemoryTrace) -> bool:
        return not self._limit or expected.demand <= HEADROOM * self._limit

    def _worst(self, shapes: list[Shape]) -> MemoryTrace:
        """The forecast of the shape that does not fit, or else that needs the most."""
        traces = (self._forecast(shape.batches(self._rows)) for shape in shapes)
        return max(traces, key=lambda trace: (not trace.fits, trace.demand))

    def _peak(self, work: Workload) -> int:
        """The peak memory of the work's largest batch, or 0 if that cannot be known."""
        try:
            largest = work.largest(self._context.probe.room())
        except CannotSimulate:
            return 0
        return forecast_if_known(work.only([largest]), self._context.probe.room()).demand

    def _forecast(self, padding: Padding) -> MemoryTrace:
        """The memory of these batches with no cap, since a recommendation keeps well under it."""
        work = Workload(self._chunked.model.footprint, padding)
        return forecast_if_known(work, self._context.probe.room())
