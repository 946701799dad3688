"""One job at a time, since two labs in one kernel would share a clock and a GPU's pool."""

import threading
from typing import TypeVar

from seglab.progress import Progress, Steps
from seglab.wording import Message

T = TypeVar("T")

MEASURING = threading.RLock()  # held for each timed step
_ONE_JOB = threading.RLock()
_POLL_SECONDS = 0.2


def in_turn(steps: Steps[T]) -> Steps[T]:
    """The steps, once no other thread has a job."""
    while not _ONE_JOB.acquire(timeout=_POLL_SECONDS):
        yield Progress(Message("run.waiting"))
    try:
        return (yield from steps)
    finally:
        _ONE_JOB.release()
