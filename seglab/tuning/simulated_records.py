"""A tuning for a simulated GPU: an estimate for each trial, and the choice derived from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from seglab.simulation.cards import Card
from seglab.simulation.estimate import LEVEL, Estimate, two_figures
from seglab.sizes import format_size
from seglab.tuning.answer import WORTHWHILE, Answer
from seglab.tuning.ways import Tried
from seglab.wording import Message


@dataclass(frozen=True)
class SimulatedTrial(Tried):
    """If it is ruled out, its `estimate` only says what more memory would gain."""

    estimate: Estimate  # for the whole data
    peak: int  # reserved bytes, for its worst batch
    status: Literal["fits", "no_headroom", "refused"]

    @property
    def is_ruled_out(self) -> bool:
        return self.status != "fits"

    def keeps_up_with(self, other: "SimulatedTrial") -> bool:
        """Whether it is at most a little slower, on the same host."""
        ours, theirs = self.estimate, other.estimate
        return ours.seconds <= theirs.seconds or ours.is_level_with(theirs)


def past_the_bend(trials: Sequence[SimulatedTrial]) -> SimulatedTrial | None:
    """The first trial that fits, and keeps up with all the others that do.

    Any way but the plain one must also be clearly faster than every plain size.
    """
    fitting = [trial for trial in trials if not trial.is_ruled_out]
    plain = [trial for trial in fitting if trial.way == "plain"]
    for trial in fitting:
        is_needless = trial.way != "plain" and any(each.keeps_up_with(trial) for each in plain)
        if all(map(trial.keeps_up_with, fitting)) and not is_needless:
            return trial
    return None


def best_plain(trials: Sequence[SimulatedTrial]) -> SimulatedTrial | None:
    """The choice among all trials if it is a plain size, or else the choice among those alone."""
    if (choice := past_the_bend(trials)) and choice.way == "plain":
        return choice
    return past_the_bend([trial for trial in trials if trial.way == "plain"])


@dataclass(frozen=True)
class SimulatedTuning(Answer[SimulatedTrial]):
    """The best way to batch on a simulated GPU, and the estimates behind it."""

    card: Card
    rows: int
    characters: int
    trials: tuple[SimulatedTrial, ...]  # by way, the simplest first, and then by size
    job_peak: int  # reserved bytes, for the whole data
    cut: Estimate
    fast: Estimate | None  # only for a model that the engine can stand in for

    check = None  # nothing ran, so there was nothing to compare

    @property
    def peak_memory(self) -> int:
        return self.chosen.peak

    @property
    def forecast_range(self) -> tuple[float, float]:
        return self.chosen.estimate.range

    @property
    def cut_seconds(self) -> float:
        return self.cut.seconds

    def seconds_of(self, trial: SimulatedTrial) -> float:
        return trial.estimate.seconds

    def outcome(self, trial: SimulatedTrial) -> str:
        if trial.is_ruled_out:
            return trial.status
        if trial is self.chosen or trial is self.plain:
            return "chosen" if trial is self.chosen else "best_plain"
        if trial.way == self.chosen.way and trial.typical_size < self.chosen.typical_size:
            return "before_bend"
        is_simpler = self.trials.index(trial) < self.trials.index(self.chosen)
        return "level" if trial.keeps_up_with(self.chosen) and not is_simpler else "slower"

    def messages(self) -> list[Message]:
        """The recommendation with its time, its reason, its gain and its memory."""
        estimate, wording = self.chosen.estimate, self.model.wording
        fields = {"way": self.chosen.name, "card": self.card.name, "rows": self.rows}
        found = [Message("tune.simulated_advice", time=estimate.about, **fields), *self._reasons()]
        pays = "would_pay" if self.batching_pays else "would_not_pay"
        found.append(Message(wording(f"tune.{pays}"), times=two_figures(self.times_cut)))
        if self.batching_pays:
            shares = {"busy": estimate.gpu_busy, "at_first": self.trials[0].estimate.gpu_busy}
            found.append(Message("tune.gpu_fills", **shares))
        key = "job_reserves_more" if self.job_peak > self.peak_memory else "job_reserves"
        return [*found, Message(f"tune.{key}", peak=format_size(self.job_peak))]

    @property
    def other_engine(self) -> list[Message]:
        """What the engine would do in monpa's place, if it is clearly faster."""
        if not self.fast or (times := self.forecast_seconds / self.fast.seconds) < WORTHWHILE:
            return []
        figures = {"time": self.fast.message, "times": two_figures(times)}
        return [Message("tune.other_engine", **figures)]

    @property
    def caveats(self) -> list[Message]:
        """What was not done, and what the estimates assume."""
        model = self.model
        unchecked = Message(model.wording("tune.only_estimates"))
        change = [Message("tune.change_unchecked")] if model.is_changed else []
        return [unchecked, *change, *self.chosen.estimate.caveats, *model.caveats]

    def _reasons(self) -> list[Message]:
        chosen = self.chosen
        # Only a trial that is ruled out can be too fast for the choice to keep up with.
        if faster := next((each for each in self.trials if not chosen.keeps_up_with(each)), None):
            found = [Message("tune.before_memory_ends", way=faster.name)]
        elif chosen is [each for each in self.trials if each.way == chosen.way][-1]:
            found = [Message("tune.largest_tried", share=LEVEL)]
        else:
            found = [Message("tune.past_bend", share=LEVEL)]
        if chosen is not self.plain:
            saved = 1 - 1 / self.times_plain
            found.append(Message("tune.would_beat_plain", share=saved, size=self.batch_size))
        return [*found, self.only_plain] if self.only_plain else found

    def __repr__(self) -> str:
        said = *self.messages(), *self.caveats
        return f"<Tuning on a simulated {self.card.name}: {' '.join(map(str, said))}>"
