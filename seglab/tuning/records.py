"""A measured tuning's record: raw speeds for each trial, and the choice derived from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import median, stdev
from typing import Literal

from seglab.device_kinds import KindName
from seglab.models.check import Check
from seglab.probes.machine import Machine
from seglab.progress import rough_duration
from seglab.sizes import format_size
from seglab.tuning.answer import WORTHWHILE, Answer
from seglab.tuning.ways import WAYS, Tried, Way
from seglab.wording import Message, in_a_row

DEFAULT_SECONDS, LEAST_SECONDS = 60, 2

# However quiet or noisy the machine, this much speed may be given up for a smaller batch.
_LEAST_NOISE, _MOST_NOISE = 0.02, 0.05
_MOSTLY_SPENT = 0.75  # of the budget

Ending = Literal["time", "rivals", "rounds"]  # what a sweep ran out of


@dataclass(frozen=True)
class Trial(Tried):
    """One way to batch, or one of the references `cut` and `fast`.

    `status` is "racing" while it takes turns, and "slower" while it is too far behind to.
    It can be ruled out as "no_time", "no_headroom", "refused" or "out_of_memory".
    """

    status: str = "racing"
    speeds: tuple[float, ...] = ()  # characters a second over the whole data, one from each round
    # Expected bytes, as a cap counts them.
    peak: int | None = None  # for the whole job
    forecast: int | None = None  # for its worst batches

    @property
    def speed(self) -> float:
        """The median characters a second, or 0 until it has been timed."""
        return median(self.speeds) if self.speeds else 0

    @property
    def error(self) -> float:
        """The standard error of `speed`, as a share of it."""
        if len(self.speeds) < 3:
            return _MOST_NOISE
        return stdev(self.speeds) / sqrt(len(self.speeds)) / self.speed

    @property
    def failed(self) -> bool:
        return self.status in ("no_headroom", "refused", "out_of_memory")

    @property
    def is_ruled_out(self) -> bool:
        return self.failed or self.status == "no_time"


@dataclass(frozen=True)
class Sweep:
    """The curves so far."""

    machine: Machine
    kind: KindName
    rows: int
    characters: int
    memory_limit: int | None
    trials: tuple[Trial, ...]  # by way, the simplest first, and then by size
    cut: Trial
    fast: Trial | None  # only for a model that the engine can stand in for
    peaks_are: str = "forecast"  # or "simulated"

    @property
    def references(self) -> list[Trial]:
        return [self.cut, self.fast] if self.fast else [self.cut]

    @property
    def fastest(self) -> Trial | None:
        return _fastest(self._contenders)

    @property
    def choice(self) -> Trial | None:
        """Of those within noise of the fastest, the simplest way at its smallest size.

        Any way but the plain one must also be clearly faster than every plain size.
        """
        return _first_level(self._contenders)

    @property
    def plain_choice(self) -> Trial | None:
        """The choice if it is a plain size, or else the choice among those alone."""
        if (choice := self.choice) and choice.way == "plain":
            return choice
        return _first_level([trial for trial in self._contenders if trial.way == "plain"])

    def leader(self, way: Way) -> Trial | None:
        return _fastest([trial for trial in self._contenders if trial.way == way])

    def outcome(self, trial: Trial) -> str:
        """A trial's verdict by the latest speeds, which can differ from its `status`."""
        best = self.fastest
        if trial.is_ruled_out or not best:
            return trial.status
        if trial is self.choice:
            return "chosen"
        floor = min(best.speed * _level(trial, best), (self.choice or best).speed)
        return "level" if trial.speed >= floor else "slower"

    @property
    def _contenders(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.speeds and not trial.is_ruled_out]


@dataclass(frozen=True)
class Tuning(Answer[Trial]):
    """The best way to batch on a real device, and the measurements behind it."""

    peak_memory: int  # bytes, measured on the worst batches
    check: Check  # of `chosen` and `plain`. Each sentence counts as a row
    sweep: Sweep
    budget: float = 0  # seconds
    ending: Ending = "time"

    @property
    def device(self) -> str:
        return self.sweep.machine.device

    @property
    def changes_results(self) -> bool:
        """Whether the check found a fault, so that the fastest way is no recommendation."""
        return self.check.found_a_fault

    @property
    def cut_seconds(self) -> float:
        return self.seconds_of(self.sweep.cut)

    def seconds_of(self, trial: Trial) -> float:
        return self.sweep.characters / trial.speed

    def outcome(self, trial: Trial) -> str:
        if trial is self.chosen:
            return "differs" if self.changes_results else "chosen"
        return "best_plain" if trial is self.plain else self.sweep.outcome(trial)

    def messages(self) -> list[Message]:
        """The recommendation with its time, its reason, its proof, and whatever qualifies it."""
        sweep, chosen = self.sweep, self.chosen
        pays = "pays" if self.times_cut >= WORTHWHILE else "does_not_pay"
        if pays == "does_not_pay" and self.model.key.dtype:
            pays = "type_does_not_pay"
        found = [
            Message(
                "tune.changes_results" if self.changes_results else "tune.advice",
                way=chosen.name,
                rows=sweep.rows,
                time=rough_duration(self.forecast_seconds),
            ),
            *self.check.diagnosis,
            *self._reasons(),
            Message(self.model.wording(f"tune.{pays}"), times=self.times_cut),
            self._proof(),
            *self._change(),
            *self._left_out(),
        ]
        if len(chosen.speeds) < 3:
            found.append(Message("tune.rough", rounds=len(chosen.speeds)))
        if sweep.fast and sweep.fast.speed >= chosen.speed * WORTHWHILE:
            time = rough_duration(self.seconds_of(sweep.fast))
            found.append(Message("tune.fast", times=sweep.fast.speed / chosen.speed, time=time))
        if self.seconds < _MOSTLY_SPENT * self.budget:
            found.append(Message(f"tune.no_more_{self.ending}", spent=self.seconds, of=self.budget))
        return found

    def _reasons(self) -> list[Message]:
        chosen, best = self.chosen, self.sweep.fastest or self.chosen
        why = "fastest"
        if best is not chosen:
            why = "within_noise" if best.way == chosen.way else "simpler"
        top = max(self.sweep.trials, key=lambda trial: trial.speed)
        usable = "_usable" if top.speed > best.speed else ""
        found = [Message(f"tune.{why}{usable}", fastest=best.label)]
        if chosen is not self.plain:
            found.append(Message("tune.beats_plain", times=self.times_plain, size=self.batch_size))
        if usable:
            reason = Message(f"tune.{top.status}")
            found.append(Message("tune.faster_ruled_out", way=top.name, reason=reason))
        return found

    def _proof(self) -> Message:
        key = "proof_limited" if self.memory_limit else "proof"
        return Message(
            self.model.wording("tune.peaked" if self.check.doubt else f"tune.{key}"),
            peak=format_size(self.peak_memory),
            measure=Message(f"tune.measure_{self.sweep.kind}"),
            limit=format_size(self.memory_limit or 0),
            equal=self.check.equal_rows,
            checked=self.check.checked_rows,
        )

    def _change(self) -> list[Message]:
        """What a `dtype` or a `max_length` did to the results."""
        if not self.model.is_changed:
            return []
        found = [Message("tune.as_given")]
        if changes := self.check.changes():
            found = [Message("tune.against_given", changes=in_a_row(*changes))]
        if self.model.key.dtype and self.check.passed:
            found.append(Message("tune.type_sampled"))
        return found

    def _left_out(self) -> list[Message]:
        """What might be faster, but was never timed."""
        trials, best = self.sweep.trials, self.sweep.fastest or self.chosen
        found = [self.only_plain] if self.only_plain else []
        larger = [each for each in trials[trials.index(best) + 1 :] if each.way == best.way]
        untried = [
            each for each in trials if each.way != "plain" and not self.sweep.leader(each.way)
        ]
        for trial in *larger[:1], *untried[:1]:
            if trial.is_ruled_out and not trial.speeds:
                key = "tune.held_by_memory" if trial.failed else "tune.held_by_time"
                found.append(Message(key, way=trial.name))
        return found

    def __repr__(self) -> str:
        return f"<Tuning on {self.device}: {' '.join(map(str, self.messages()))}>"


def _fastest(trials: Sequence[Trial]) -> Trial | None:
    return max(trials, key=lambda trial: trial.speed, default=None)


def _first_level(trials: Sequence[Trial]) -> Trial | None:
    if not (best := _fastest(trials)):
        return None
    level = [trial for trial in trials if trial.speed >= best.speed * _level(trial, best)]
    plain = _fastest([trial for trial in trials if trial.way == "plain"])
    if not plain or level[0].way == "plain":
        return level[0]
    return next(trial for trial in level if plain.speed < trial.speed * _level(plain, trial))


def _level(trial: Trial, best: Trial) -> float:
    """The least share of the best speed that is still within noise of it."""
    if WAYS.index(trial.way) < WAYS.index(best.way):  # their samples are of other batches
        return 1 - _MOST_NOISE
    return 1 - min(max(2 * hypot(trial.error, best.error), _LEAST_NOISE), _MOST_NOISE)
