"""A tuning's time budget, and steps that keep within it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from seglab.progress import Progress, Result, Steps
from seglab.wording import Message


@dataclass(frozen=True)
class TimeBudget:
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
