"""A tuning's record: raw speeds for each size, and the choice derived from them."""

from dataclasses import dataclass
from math import hypot, sqrt
from statistics import median, stdev
from typing import Literal

from seglab.device_kinds import KindName
from seglab.models.base import BaseModel
from seglab.models.check import Check
from seglab.probes.machine import Machine
from seglab.progress import rough_duration
from seglab.runs.settings import Settings
from seglab.sizes import format_size
from seglab.wording import Message

DEFAULT_SECONDS, LEAST_SECONDS = 60, 2
HEADROOM = 0.8  # the share of the memory limit that a recommendation may use

# However quiet or noisy the machine, this much speed may be given up for a smaller batch.
_LEAST_NOISE, _MOST_NOISE = 0.02, 0.05
WORTHWHILE = 1.1  # times cut
_MOSTLY_SPENT = 0.75  # of the budget

Ending = Literal["time", "rivals", "rounds"]  # what a sweep ran out of


@dataclass(frozen=True)
class Trial:
    """One batch size, or one of the references `cut` and `fast`.

    `status` is "racing" while a size takes turns, and "slower" while it is too far behind to.
    It can be ruled out as "no_time", "no_headroom", "refused" or "out_of_memory".
    """

    settings: Settings
    status: str = "racing"
    speeds: tuple[float, ...] = ()  # characters a second over the whole data, one from each round
    # Expected bytes, as a cap counts them.
    peak: int | None = None  # for the whole data, in its own order
    forecast: int | None = None  # for a full batch of the longest sentence

    @property
    def batch_size(self) -> int:
        return self.settings.batch_size or 1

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
    trials: tuple[Trial, ...]  # smallest first
    cut: Trial
    fast: Trial | None  # only for a model that the engine can stand in for
    peaks_are: str = "forecast"  # or "simulated"

    @property
    def model(self) -> BaseModel:
        return self.cut.settings.model

    @property
    def references(self) -> list[Trial]:
        return [self.cut, self.fast] if self.fast else [self.cut]

    @property
    def fastest(self) -> Trial | None:
        return max(self._contenders, key=lambda trial: trial.speed, default=None)

    @property
    def choice(self) -> Trial | None:
        """The smallest size within noise of the fastest."""
        if not (best := self.fastest):
            return None
        return next(
            trial for trial in self._contenders if trial.speed >= best.speed * _level(trial, best)
        )

    def outcome(self, trial: Trial) -> str:
        """A size's verdict by the latest speeds, which can differ from its `status`."""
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
class Tuning:
    """A recommended batch size for "chunked", and the measurements behind it."""

    batch_size: int
    seconds: float  # that the tuning took
    peak_memory: int  # bytes, measured on a batch of the longest sentences
    check: Check  # in which each sentence counts as a row
    sweep: Sweep
    budget: float = 0  # seconds
    ending: Ending = "time"

    @property
    def device(self) -> str:
        return self.sweep.machine.device

    @property
    def model(self) -> BaseModel:
        return self.sweep.model

    @property
    def memory_limit(self) -> int | None:
        return self.sweep.memory_limit

    @property
    def chosen(self) -> Trial:
        return next(trial for trial in self.sweep.trials if trial.batch_size == self.batch_size)

    @property
    def forecast_seconds(self) -> float:
        """The expected time for the whole data, at the recommended size."""
        return self.sweep.characters / self.chosen.speed

    @property
    def times_cut(self) -> float:
        return self.chosen.speed / self.sweep.cut.speed

    @property
    def batching_pays(self) -> bool:
        """Whether the recommendation beats a plain loop over `monpa.cut` by a tenth or more."""
        return self.batch_size > 1 and self.times_cut >= WORTHWHILE

    def messages(self) -> list[Message]:
        """The recommendation with its reason, its proof, and then whatever qualifies it."""
        sweep, chosen = self.sweep, self.chosen
        best = sweep.fastest or chosen
        why = "fastest" if best is chosen else "within_noise"
        top = max(sweep.trials, key=lambda trial: trial.speed)
        if top.speed > best.speed:  # a faster size was ruled out
            why += "_usable"
        pays = "pays" if self.times_cut >= WORTHWHILE else "does_not_pay"
        limited = "proof_limited" if self.memory_limit else "proof"
        if self.check.doubt:
            limited = "peaked"
        found = [
            Message(f"tune.{why}", size=self.batch_size, fastest=best.batch_size),
            Message(
                sweep.model.wording(f"tune.{pays}"),
                times=self.times_cut,
                rows=sweep.rows,
                time=rough_duration(self.forecast_seconds),
            ),
            Message(
                sweep.model.wording(f"tune.{limited}"),
                size=self.batch_size,
                peak=format_size(self.peak_memory),
                measure=Message(f"tune.measure_{sweep.kind}"),
                limit=format_size(self.memory_limit or 0),
                equal=self.check.equal_rows,
                checked=self.check.checked_rows,
            ),
        ]
        found += self.check.diagnosis
        beyond = next((each for each in sweep.trials if each.batch_size > best.batch_size), None)
        if top.speed > best.speed:
            reason = Message(f"tune.{top.status}")
            found.append(Message("tune.faster_ruled_out", size=top.batch_size, reason=reason))
        elif beyond and beyond.is_ruled_out and not beyond.speeds:
            key = "tune.held_by_memory" if beyond.failed else "tune.held_by_time"
            found.append(Message(key, size=beyond.batch_size))
        if len(chosen.speeds) < 3:
            found.append(Message("tune.rough", rounds=len(chosen.speeds)))
        if sweep.fast and sweep.fast.speed >= chosen.speed * WORTHWHILE:
            time = rough_duration(sweep.characters / sweep.fast.speed)
            found.append(Message("tune.fast", times=sweep.fast.speed / chosen.speed, time=time))
        if self.seconds < _MOSTLY_SPENT * self.budget:
            found.append(Message(f"tune.no_more_{self.ending}", spent=self.seconds, of=self.budget))
        return found

    def __repr__(self) -> str:
        return f"<Tuning on {self.device}: {' '.join(map(str, self.messages()))}>"


def _level(trial: Trial, best: Trial) -> float:
    """The least share of the best speed that is still within noise of it."""
    return 1 - min(max(2 * hypot(trial.error, best.error), _LEAST_NOISE), _MOST_NOISE)
