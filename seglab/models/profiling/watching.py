"""Watching a real call of a user's function. Every operation runs, with its true values."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from torch import Tensor

from seglab.engine.devices import CatchOutOfMemory, is_cuda
from seglab.errors import SeglabError
from seglab.models.profiling.recorder import Function, Recorder, WholeCalls
from seglab.models.profiling.recordings import Entry, NoProfile, Recording
from seglab.models.profiling.safeguards import InTraining, Stop
from seglab.models.profiling.side_effects import SideEffects


def inspect_call(function: Function, texts: list[str]) -> Recording:
    """A call that also finds all of the weights, and whether another call could be stopped."""
    root = sys._getframe()
    recorder = Recorder(root, effects := SideEffects(root))
    try:
        recorder.run(function, texts, effects.following())
    except InTraining:
        raise
    except SeglabError:
        function(texts)  # raises it again, unless being watched was the cause
        recorder.found.obstacle, recorder.found.entry = "untraceable", None
    found = recorder.finish()
    found.can_stop = effects.allow_stopping()
    if effects.waits_for_a_thread:
        found.obstacle = "other_thread"
    elif effects.uses_autocast and found.entry and not is_cuda(found.entry.device):
        found.obstacle = found.obstacle or "autocast"
    return found


def record_call(function: Function, texts: list[str]) -> Recording:
    """A call to solve a profile from. Each call of attention is one step, whatever its kernel."""
    recorder = Recorder(sys._getframe())
    with _failure_as_obstacle():
        recorder.run(function, texts, WholeCalls(recorder))
    return recorder.finish()


def input_of(function: Function, texts: list[str], entry: Entry) -> Tensor:
    """What the function makes of these texts for its model. The call is stopped at that point."""
    recorder = Recorder(sys._getframe(), stop_at=entry.address)
    try:
        with _failure_as_obstacle():
            recorder.run(function, texts, nullcontext())
    except (Stop, NoProfile):  # TorchScript raises an error of its own in place of `Stop`
        if recorder.stopped_input is None:
            raise
    if recorder.stopped_input is None:
        raise NoProfile(recorder.found.obstacle or "branches")
    return recorder.stopped_input


@contextmanager
def _failure_as_obstacle() -> Iterator[None]:
    """The function may still work on the batches that the user asks for."""
    with CatchOutOfMemory() as out_of_memory:
        try:
            yield
        except InTraining:
            raise
        except SeglabError as error:
            raise NoProfile("raises", error.message) from None
    if out_of_memory.caught:
        raise NoProfile("no_room")
