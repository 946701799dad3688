"""The sizes take turns at short samples, and the hopeless ones drop out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from seglab.experiment.bench import Bench
from seglab.experiment.forecast import tensor_bytes
from seglab.experiment.plan import Plan, plan_batches
from seglab.experiment.records import SentenceWords
from seglab.experiment.room import has_room
from seglab.experiment.settings import BASELINE, Settings
from seglab.experiment.timing import Pass, timed_pass
from seglab.experiment.tuning.budget import Budget
from seglab.experiment.tuning.records import HEADROOM, Sweep, Trial
from seglab.experiment.tuning.samples import (
    as_rows,
    sample_batches,
    sizes_to_try,
    tokens,
    worst_batch,
)
from seglab.progress import Steps
from seglab.text.rows import Rows
from seglab.wording import Message

# Shares of the budget.
_TURN = 0.01
_LONGEST_TURN = 0.2  # one batch cannot be stopped, so a size that needs more is not tried
CHECKING = 0.05

_MOST_ROUNDS = 15
_FAST_STRIDE = 3  # the engine takes longer, rarer turns: a few sentences cannot fill its workers
_ROUNDS_ALONE = 5  # with no rival left, more would only polish the forecast
_FAIR_CHANCE = 3  # turns, or as much text as the leader does in so many
_HOPELESS, _HOPELESS_AT_ONCE = 0.85, 0.7  # its best turn or its only one, over the leader's median
_FIRST_PACE = 1e-3  # seconds a token, until one has been timed
_CAUTION = 1.5  # on every estimate of time


@dataclass
class Lane:
    """A trial, with what the race needs to run it again."""

    trial: Trial
    plan: Plan
    pace: float  # seconds a token, on its last turn
    characters: int = 0  # on all its turns
    words: dict[int, SentenceWords] = field(default_factory=dict)  # by sentence number

    def leave(self, status: str) -> None:
        self.trial = replace(self.trial, status=status)


class Race:
    def __init__(
        self,
        rows: Rows,
        bench: Bench,
        budget: Budget,
        limit: int | None,
        on_sweep: Callable[[Sweep], object],
    ) -> None:
        self._rows, self._bench, self._budget = rows, bench, budget
        self._limit, self._on_sweep = limit, on_sweep
        self._machine = bench.machine()
        self._cut = self._lane(Settings(BASELINE, memory_limit=limit), _FIRST_PACE)
        self._fast = self._lane(Settings("fast", memory_limit=limit), _FIRST_PACE)
        self.lanes: dict[int, Lane] = {}

    @property
    def sweep(self) -> Sweep:
        return Sweep(
            machine=self._machine,
            kind=self._bench.probe.kind,
            rows=len(self._rows),
            characters=self._rows.characters,
            memory_limit=self._limit,
            trials=tuple(lane.trial for lane in self.lanes.values()),
            cut=self._cut.trial,
            fast=self._fast.trial,
        )

    def run(self) -> Steps[None]:
        yield from self._turn(self._cut, 0, needed=True)
        yield from self._climb()
        for turn in range(1, _MOST_ROUNDS):
            fast = [] if turn % _FAST_STRIDE else [self._fast]
            lanes = [self._cut, *fast, *self.lanes.values()]
            # Every other round runs backwards, so that a drifting machine favours no size.
            for lane in lanes[:: -1 if turn % 2 else 1]:
                if lane.trial.status == "racing" and not (yield from self._turn(lane, turn)):
                    return
            self._drop_the_hopeless()
            rivals = sum(lane.trial.status == "racing" for lane in self.lanes.values())
            if rivals <= 1 and turn + 1 >= _ROUNDS_ALONE:
                return

    def proof_seconds(self, size: int) -> float:
        """An estimate, for one batch of the longest sentences."""
        return _CAUTION * self.lanes[size].pace * int(tokens(worst_batch(self._rows, size))[0])

    def note_memory(self, lane: Lane, done: Pass) -> None:
        memory, on_cuda = done.memory, done.memory.kind == "cuda"
        if done.failure:
            lane.leave("refused" if done.failure.kind == "refused" else "out_of_memory")
            return
        peak = memory.peak_reserved if on_cuda else memory.peak_allocated
        lane.trial = replace(lane.trial, peak=max(peak, lane.trial.peak or 0))
        limit = self._limit or (memory.total if on_cuda else None)
        if limit and peak > HEADROOM * limit and lane.trial.settings.batch_size:
            lane.leave("no_headroom")

    def _climb(self) -> Steps[None]:
        """The first round, in which each size tells what the next will cost."""
        usable, pace = self._limit and HEADROOM * self._limit, self._cut.pace
        for size in sizes_to_try(self._rows, usable):
            worst = worst_batch(self._rows, size)
            forecast = int(tensor_bytes(worst)[0])
            settings = Settings("chunked", size, memory_limit=self._limit)
            self.lanes[size] = lane = self._lane(settings, pace)
            lane.trial = replace(lane.trial, forecast=forecast)
            if usable and forecast > usable:
                lane.leave("no_headroom")
            elif not has_room(worst, self._bench):
                lane.leave("refused")
            elif not (yield from self._turn(lane, 0, needed=size == 1)):
                lane.leave("no_time")
            if lane.trial.status != "racing":
                break
            if size == 1:  # now that there is something to recommend
                self._fast.pace = self._cut.pace / 2
                yield from self._turn(self._fast, 0)
            if sum(map(self._is_hopeless, self.lanes.values())) >= 2 and self._is_hopeless(lane):
                break
            pace = lane.pace
        self._drop_the_hopeless()

    def _turn(self, lane: Lane, turn: int, *, needed: bool = False) -> Steps[bool]:
        """False if there was no time for it."""
        budget, plan, settings = self._budget, lane.plan, lane.trial.settings
        share = _TURN * (_FAST_STRIDE if lane is self._fast else 1)
        batches = sample_batches(plan, share * budget.seconds / lane.pace, turn)
        work = tokens(plan.padding)
        expected, keep = _CAUTION * lane.pace * int(work[batches].sum()), self._kept_for_proof()
        if not needed and expected > min(budget.left - keep, _LONGEST_TURN * budget.seconds):
            return False

        numbers = [number for batch in batches for number in plan[batch]]
        name = (
            Message("tune.size", size=settings.batch_size)
            if settings.batch_size
            else Message(f"run.{settings.strategy}")
        )
        stage = Message("tune.round", round=turn + 1, name=name)
        steps = timed_pass(as_rows(self._rows, numbers), settings, self._bench, stage)
        done = yield from (
            budget.follow(steps, stage) if needed else budget.attempt(steps, stage, keep=keep)
        )
        if done is None:
            return False
        self.note_memory(lane, done)
        if not done.failure:
            lane.pace = done.seconds / int(work[batches].sum())
            lane.characters += int(self._rows.lengths[numbers].sum())
            lane.words.update(zip(numbers, done.words, strict=True))
            speed = self._rows.characters / (lane.pace * int(work.sum()))
            lane.trial = replace(lane.trial, speeds=(*lane.trial.speeds, speed))
        self._on_sweep(self.sweep)
        return True

    def _kept_for_proof(self) -> float:
        leader = self.sweep.fastest
        proof = self.proof_seconds(leader.batch_size) if leader else 0
        return proof + CHECKING * self._budget.seconds

    def _drop_the_hopeless(self) -> None:
        for lane in self.lanes.values():
            if lane.trial.status == "racing" and self._is_hopeless(lane):
                lane.leave("slower")
        self._on_sweep(self.sweep)

    def _is_hopeless(self, lane: Lane) -> bool:
        """By its best turn, which is the one that a busy machine slowed least."""
        leader, speeds = self.sweep.fastest, lane.trial.speeds
        if not (leader and speeds):
            return False
        turns = max(len(speeds), lane.characters / (leader.speed * _TURN * self._budget.seconds))
        bar = _HOPELESS if len(speeds) > 1 else _HOPELESS_AT_ONCE
        return turns >= _FAIR_CHANCE and max(speeds) < bar * leader.speed

    def _lane(self, settings: Settings, pace: float) -> Lane:
        return Lane(Trial(settings), plan_batches(self._rows, settings), pace)
