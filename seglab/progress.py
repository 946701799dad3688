"""Long work is a generator that yields its progress, so any front end can step or stop it."""

import sys
from collections.abc import Callable, Generator
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from tqdm import tqdm

from seglab.wording import Message, say

Result = TypeVar("Result")

_QUIET_SECONDS = 1  # quick work shows no bar

bar_language: ContextVar[str] = ContextVar("bar_language", default="en")


@dataclass(frozen=True)
class Progress:
    """Where one stage of the work stands. `done` and `total` share any unit."""

    stage: Message
    done: float = 0
    total: float | None = None
    seconds: float = 0  # spent on `done`

    @property
    def seconds_left(self) -> float | None:
        if not (self.done and self.total):
            return None
        return self.seconds * max(0, self.total - self.done) / self.done

    @property
    def share(self) -> float:
        return min(1, self.done / self.total) if self.total else 0

    def text(self, lang: str) -> str:
        if not (left := self.seconds_left):
            return self.stage.text(lang)
        return say("common.time_left", lang, stage=self.stage, time=rough_duration(left))


Steps = Generator[Progress, None, Result]


def finish(
    steps: Steps[Result], watch: Callable[[Progress], object] = lambda progress: None
) -> Result:
    """Step the work to its end. If `watch` raises, the work is closed where it stands."""
    with closing(steps):
        while True:
            try:
                progress = next(steps)
            except StopIteration as end:
                result: Result = end.value
                return result
            watch(progress)


def rough_duration(seconds: float) -> Message:
    """A duration rounded coarsely, for a forecast.

    >>> [str(rough_duration(seconds)) for seconds in (0.2, 100, 9000)]
    ['1 s', '2 min', '2.5 h']
    """
    if seconds < 90:
        return Message("common.seconds", count=max(1, round(seconds)))
    if seconds < 5400:
        return Message("common.minutes", count=round(seconds / 60))
    return Message("common.hours", count=round(seconds / 3600, 1))


def in_kernel() -> bool:
    """Whether a notebook runs this. It does not import IPython to find out."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def finish_with_bar(steps: Steps[Result]) -> Result:
    """Like `finish`, with a bar in a terminal or a notebook, but never in a log or a pipe."""
    in_notebook = in_kernel()
    with tqdm(
        total=1,
        bar_format="{bar:20} {desc}",
        delay=_QUIET_SECONDS,
        miniters=0,
        leave=False,
        file=sys.stdout if in_notebook else sys.stderr,  # a notebook keeps stderr's red box
        disable=not (in_notebook or sys.stderr.isatty()),
    ) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.text(bar_language.get()), refresh=False)
            bar.update(progress.share - bar.n)

        return finish(steps, show)
