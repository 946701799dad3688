"""Batch sizes take turns at short samples within a time budget, and the slow ones drop out."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from seglab.models.base import BaseModel
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.progress import Progress, Result, Steps
from seglab.runs.settings import Settings
from seglab.runs.strategies import BASELINE, CHUNKED, FAST
from seglab.runs.timing import Pass, timed_pass
from seglab.simulation.footprints import CannotSimulate, Footprint, Workload
from seglab.simulation.forecast import forecast_if_known
from seglab.simulation.memory_trace import MemoryTrace
from seglab.text.batches import Padding, Plan
from seglab.text.rows import Rows
from seglab.tuning.records import HEADROOM, Ending, Sweep, Trial
from seglab.tuning.samples import (
    as_rows,
    sample_batches,
    sizes_to_try,
    tokens,
    worst_batch,
)
from seglab.wording import Message

BatchedOutputs = dict[tuple[int, ...], tuple[Any, ...]]  # by the numbers of a batch's sentences

# Shares of the budget.
_TURN = 0.01
_LONGEST_TURN = 0.2  # one batch cannot be stopped, so a size that needs more is not tried
CHECKING = 0.05

_MOST_ROUNDS = 15
_FAST_STRIDE = 3  # the engine takes longer, rarer turns: a few sentences cannot fill its workers
_ROUNDS_ALONE = 5  # with no rival left, more would only polish the forecast
_FAIR_CHANCE = 3  # turns, or as much text as the leader does in so many
_TOO_SLOW, _TOO_SLOW_AT_ONCE = 0.85, 0.7  # its best turn or its only one, over the leader's median
_FIRST_PACE = 1e-3  # seconds a token, until one has been timed
_CAUTION = 1.5  # on every estimate of time


@dataclass(frozen=True)
class Budget:
    """A span of wall time, so whatever the caller does between two steps counts too."""

    timer: Callable[[], float]
    started: float
    seconds: float

    @property
    def spent(self) -> float:
        return self.timer() - self.started

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    def progress(self, stage: Message) -> Progress:
        spent = self.spent
        return Progress(stage, spent, self.seconds, spent)

    def follow(self, steps: Steps[Result], stage: Message) -> Steps[Result]:
        """All the steps, reported as progress through the budget."""
        with closing(steps):
            while True:
                try:
                    next(steps)
                except StopIteration as end:
                    result: Result = end.value
                    return result
                yield self.progress(stage)

    def attempt(self, steps: Steps[Result], stage: Message, *, keep: float) -> Steps[Result | None]:
        """Like `follow`, but gives up once only `keep` seconds are left."""
        with closing(self.follow(steps, stage)) as followed:
            while self.left > keep:
                try:
                    yield next(followed)
                except StopIteration as end:
                    result: Result = end.value
                    return result
        return None


@dataclass
class Candidate:
    """A trial, with what is needed to time it again."""

    trial: Trial
    plan: Plan
    pace: float  # seconds a token, on its last turn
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
        budget: Budget,
        limit: int | None,
        on_sweep: Callable[[Sweep], object],
        model: BaseModel,
    ) -> None:
        self._rows, self._context, self._budget = rows, context, budget
        self._limit, self._on_sweep = limit, on_sweep
        self._chunked = Settings.of(CHUNKED, model, batch_size=1, memory_limit=limit)
        self._machine = context.machine()
        self._method = self._forecast(worst_batch(rows, 1)).method
        self._loaded: Footprint | None = None
        self._cut = self._candidate(Settings.of(BASELINE, model, memory_limit=limit), _FIRST_PACE)
        self._fast: Candidate | None = None
        if FAST.model_for(model):
            self._fast = self._candidate(Settings.of(FAST, model, memory_limit=limit), _FIRST_PACE)
        self.candidates: dict[int, Candidate] = {}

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
            candidates, timed = [self._cut, *fast, *self.candidates.values()], []
            # Every other round runs backwards, so that a drifting machine favours no size.
            for candidate in candidates[:: -1 if turn % 2 else 1]:
                if candidate.trial.status == "racing" and (yield from self._turn(candidate, turn)):
                    timed.append(candidate.trial.settings.batch_size)
            self._drop_slow_sizes()
            if not any(timed):
                return "time"
            rivals = sum(each.trial.status == "racing" for each in self.candidates.values())
            if rivals <= 1 and turn + 1 >= _ROUNDS_ALONE:
                return "rivals"
        return "rounds"

    def load_model(self, settings: Settings) -> None:
        """Warms up a turn's model if it is another, so that only its weights are on the GPU."""
        if settings.model.footprint is not self._loaded:
            warm_up(settings.model, self._context)
            self._loaded = settings.model.footprint

    def proof_seconds(self, size: int) -> float:
        """The expected time of one batch of that size, of the longest sentences."""
        return _CAUTION * self.candidates[size].pace * int(tokens(worst_batch(self._rows, size))[0])

    def judge_memory(self, candidate: Candidate, done: Pass) -> int:
        """Rules out a size that failed or left no headroom. Returns the pass's peak."""
        peak, card = done.memory.demand, self._context.probe.card
        limit = self._limit or (card and card.usable)
        if done.failure:
            candidate.drop("refused" if done.failure.kind == "refused" else "out_of_memory")
        elif limit and peak > HEADROOM * limit and candidate.trial.settings.batch_size:
            candidate.drop("no_headroom")
        return peak

    def _first_round(self) -> Steps[None]:
        """Sizes from the smallest up, each timed to estimate what the next will cost."""
        usable, pace = self._limit and HEADROOM * self._limit, self._cut.pace

        def has_headroom(worst: Padding) -> bool:
            return not usable or self._forecast(worst).demand <= usable

        for size in sizes_to_try(self._rows, has_headroom):
            expected = self._forecast(worst := worst_batch(self._rows, size))
            settings = replace(self._chunked, batch_size=size)
            self.candidates[size] = candidate = self._candidate(settings, pace)
            candidate.trial = replace(candidate.trial, forecast=expected.demand)
            if not has_headroom(worst):
                candidate.drop("no_headroom")
            elif not expected.fits:
                candidate.drop("refused")
            elif not (yield from self._turn(candidate, 0, needed=size == 1)):
                candidate.drop("no_time")
            if candidate.trial.status != "racing":
                break
            if size == 1 and self._fast:  # now that there is something to recommend
                self._fast.pace = self._cut.pace / 2
                yield from self._turn(self._fast, 0)
            too_slow = sum(map(self._is_too_slow, self.candidates.values()))
            if too_slow >= 2 and self._is_too_slow(candidate):
                break
            pace = candidate.pace
        self._drop_slow_sizes()

    def _turn(self, candidate: Candidate, turn: int, *, needed: bool = False) -> Steps[bool]:
        """Times one sample. False if there was no time for it."""
        budget, plan, settings = self._budget, candidate.plan, candidate.trial.settings
        share = _TURN * (_FAST_STRIDE if candidate is self._fast else 1)
        padding = plan.padding(self._rows.model_lengths)
        batches = sample_batches(padding, share * budget.seconds / candidate.pace, turn)
        work = tokens(padding)
        expected = _CAUTION * candidate.pace * int(work[batches].sum())
        keep = self._kept_for_proof()
        if not needed and expected > min(budget.left - keep, _LONGEST_TURN * budget.seconds):
            return False

        numbers = [number for batch in batches for number in plan[batch].tolist()]
        name = (
            Message("tune.size", size=settings.batch_size)
            if settings.batch_size
            else settings.title
        )
        stage = Message("tune.round", round=turn + 1, name=name)
        self.load_model(settings)
        steps = timed_pass(as_rows(self._rows, numbers), settings, self._context, stage)
        done = yield from (
            budget.follow(steps, stage) if needed else budget.attempt(steps, stage, keep=keep)
        )
        if done is None:
            return False
        self.judge_memory(candidate, done)
        if not done.failure:
            candidate.pace = done.seconds / int(work[batches].sum())
            candidate.characters += int(self._rows.lengths[numbers].sum())
            outputs = iter(done.outputs)
            for batch in batches:
                its_numbers = tuple(plan[batch].tolist())
                candidate.outputs[its_numbers] = tuple(islice(outputs, len(its_numbers)))
            speed = self._rows.characters / (candidate.pace * int(work.sum()))
            candidate.trial = replace(candidate.trial, speeds=(*candidate.trial.speeds, speed))
        self._on_sweep(self.sweep)
        return True

    def _kept_for_proof(self) -> float:
        leader = self.sweep.fastest
        proof = self.proof_seconds(leader.batch_size) if leader else 0
        return proof + CHECKING * self._budget.seconds

    def _drop_slow_sizes(self) -> None:
        """Marks the sizes that are too slow, and brings back any that no longer are."""
        for candidate in self.candidates.values():
            if not candidate.trial.is_ruled_out:
                status = "slower" if self._is_too_slow(candidate) else "racing"
                candidate.trial = replace(candidate.trial, status=status)
        self._on_sweep(self.sweep)

    def _is_too_slow(self, candidate: Candidate) -> bool:
        """Whether even its best turn, which a busy machine slowed least, is far behind."""
        leader, speeds = self.sweep.fastest, candidate.trial.speeds
        if not (leader and speeds):
            return False
        turns = max(
            len(speeds), candidate.characters / (leader.speed * _TURN * self._budget.seconds)
        )
        bar = _TOO_SLOW if len(speeds) > 1 else _TOO_SLOW_AT_ONCE
        return turns >= _FAIR_CHANCE and max(speeds) < bar * leader.speed

    def _candidate(self, settings: Settings, pace: float) -> Candidate:
        """A new candidate. Its peak is forecast, since a sample can miss the longest row."""
        padding, peak = settings.padding(self._rows), None
        if not settings.model.chooses_batches:
            peak = self._peak(Workload(self._chunked.model.footprint, padding))
        plan = Plan(settings.plan(self._rows).order, padding.starts)
        return Candidate(Trial(settings, peak=peak), plan, pace)

    def _peak(self, work: Workload) -> int:
        """The peak memory of the work's largest batch, or 0 if that cannot be known."""
        try:
            largest = work.largest(self._context.probe.room())
        except CannotSimulate:
            return 0
        return self._forecast(work.only([largest]).padding).demand

    def _forecast(self, padding: Padding) -> MemoryTrace:
        """The memory of these batches with no cap, since a recommendation keeps well under it."""
        work = Workload(self._chunked.model.footprint, padding)
        return forecast_if_known(work, self._context.probe.room())
