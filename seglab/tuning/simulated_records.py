"""A tuning for a simulated GPU: an estimate for each size, and the choice derived from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from seglab.models.base import BaseModel
from seglab.runs.settings import Settings
from seglab.simulation.cards import Card
from seglab.simulation.estimate import LEVEL, Estimate, two_figures
from seglab.sizes import format_size
from seglab.tuning.records import WORTHWHILE
from seglab.wording import Message


@dataclass(frozen=True)
class SimulatedTrial:
    """One batch size. If it is ruled out, its `estimate` only says what more memory would gain."""

    settings: Settings
    estimate: Estimate  # for the whole data
    peak: int  # reserved bytes, for a full batch of the longest sentence
    status: Literal["fits", "no_headroom", "refused"]

    @property
    def batch_size(self) -> int:
        return self.settings.batch_size or 1

    @property
    def is_ruled_out(self) -> bool:
        return self.status != "fits"

    def keeps_up_with(self, other: "SimulatedTrial") -> bool:
        """Whether it is at most a little slower, on the same host."""
        ours, theirs = self.estimate, other.estimate
        return ours.seconds <= theirs.seconds or ours.is_level_with(theirs)


def past_the_bend(trials: Sequence[SimulatedTrial]) -> SimulatedTrial | None:
    """The first trial that fits, and keeps up with all the others that do."""
    fitting = [trial for trial in trials if not trial.is_ruled_out]
    return next((trial for trial in fitting if all(map(trial.keeps_up_with, fitting))), None)


@dataclass(frozen=True)
class SimulatedTuning:
    """A recommended batch size for "chunked" on a simulated GPU, and the estimates behind it."""

    card: Card
    rows: int
    characters: int
    trials: tuple[SimulatedTrial, ...]  # smallest first
    chosen: SimulatedTrial
    job_peak: int  # reserved bytes, for the whole data in its own order at the chosen size
    cut: Estimate
    fast: Estimate | None  # only for a model that the engine can stand in for
    seconds: float  # that the tuning took

    check = None  # nothing ran, so there was nothing to compare

    @property
    def model(self) -> BaseModel:
        return self.chosen.settings.model

    @property
    def batch_size(self) -> int:
        return self.chosen.batch_size

    @property
    def memory_limit(self) -> int | None:
        return self.chosen.settings.memory_limit

    @property
    def peak_memory(self) -> int:
        return self.chosen.peak

    @property
    def forecast_seconds(self) -> float:
        return self.chosen.estimate.seconds

    @property
    def forecast_range(self) -> tuple[float, float]:
        return self.chosen.estimate.range

    @property
    def times_cut(self) -> float:
        return self.cut.seconds / self.forecast_seconds

    @property
    def batching_pays(self) -> bool:
        return self.batch_size > 1 and self.times_cut >= WORTHWHILE

    def outcome(self, trial: SimulatedTrial) -> str:
        if trial.is_ruled_out:
            return trial.status
        if trial is self.chosen:
            return "chosen"
        if trial.batch_size < self.batch_size:
            return "before_bend"
        return "level" if trial.keeps_up_with(self.chosen) else "slower"

    def messages(self) -> list[Message]:
        """The recommendation, its gain, its memory, and what a larger size would do."""
        estimate, wording = self.chosen.estimate, self.model.wording
        pays = "would_pay" if self.batching_pays else "would_not_pay"
        advice, *larger = self._advice()
        found = [advice, Message(wording(f"tune.{pays}"), times=two_figures(self.times_cut))]
        if self.batching_pays:
            shares = {"busy": estimate.gpu_busy, "at_first": self.cut.gpu_busy}
            found.append(Message("tune.gpu_fills", **shares))
        return [*found, Message("tune.job_reserves", peak=format_size(self.job_peak)), *larger]

    @property
    def other_engine(self) -> list[Message]:
        """What the engine would do in monpa's place, if it is clearly faster."""
        if not self.fast or (times := self.forecast_seconds / self.fast.seconds) < WORTHWHILE:
            return []
        figures = {"time": self.fast.message, "times": two_figures(times)}
        return [Message("tune.other_engine", size=self.batch_size, **figures)]

    @property
    def caveats(self) -> list[Message]:
        """What was not done, and what the estimates assume."""
        model = self.model
        unchecked = Message(model.wording("tune.only_estimates"))
        return [unchecked, *self.chosen.estimate.caveats, *model.caveats]

    def _advice(self) -> list[Message]:
        chosen, fields = self.chosen, {"size": self.batch_size, "card": self.card.name}
        # Only a size that is ruled out can be too fast for the choice to keep up with.
        if faster := next((each for each in self.trials if not chosen.keeps_up_with(each)), None):
            held = Message("tune.bend_is_beyond", size=faster.batch_size)
            return [Message("tune.before_memory_ends", **fields), held]
        if chosen is self.trials[-1]:
            return [Message("tune.largest_tried", **fields)]
        least = min(each.estimate.seconds for each in self.trials if not each.is_ruled_out)
        key = "tune.little_to_gain" if least < self.forecast_seconds else "tune.nothing_to_gain"
        return [Message("tune.past_bend", **fields), Message(key, share=LEVEL)]

    def __repr__(self) -> str:
        said = *self.messages(), *self.caveats
        return f"<Tuning on a simulated {self.card.name}: {' '.join(map(str, said))}>"
