"""Keeping a model from harm while it is watched.

All of it reads the calling thread's stack. A hook on torch's modules would reach every thread.
"""

import dis
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, pairwise
from types import CodeType, FrameType
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor
from torch.nn import Module

from seglab.runs.own_code import is_library

_WAITS = {"result", "join", "wait", "get"}
_WAITING_MODULES = {"threading", "queue", "concurrent.futures._base", "multiprocessing.pool"}
_PRINTING_PACKAGES = {"ipykernel", "tqdm", "logging", "google"}  # their threads only write


class Stop(BaseException):
    """Ends a watched call early. It is no `Exception`, which the function might catch."""


def frames_above(root: FrameType) -> Iterator[FrameType]:
    """Those between the caller and `root`, innermost first."""
    # Not the caller's own: a frame that held itself would keep every tensor above it alive.
    frame: FrameType | None = sys._getframe(2)
    while frame and frame is not root:
        yield frame
        frame = frame.f_back


def can_stop(root: FrameType) -> bool:
    """False if the user's code could catch `Stop`, and store something in place of a result."""
    return not any(_catches_all(each.f_code) for each in frames_above(root) if not is_library(each))


@lru_cache(maxsize=64)
def _catches_all(code: CodeType) -> bool:
    """Whether it has a `finally`, a bare `except` or any mention of `BaseException`."""
    names = [each.opname for each in dis.get_instructions(code)]
    handlers = sum(a == "PUSH_EXC_INFO" and b != "WITH_EXCEPT_START" for a, b in pairwise(names))
    if "BaseException" in code.co_names:
        return True
    has_bare_except = any(a == "PUSH_EXC_INFO" and b == "POP_TOP" for a, b in pairwise(names))
    return has_bare_except or handlers > names.count("CHECK_EXC_MATCH")


class Modules:
    """The modules that a call goes through, and whether it would train their buffers."""

    def __init__(self, root: FrameType) -> None:
        self._root = root
        self._buffers: dict[Module, dict[str, Tensor | None]] = {}  # as each was first met
        self._seen = WeakSet[torch.UntypedStorage]()
        self.in_training: Module | None = None

    def meet(self, tensor: Tensor) -> None:
        """Notes the modules that are using a tensor from before the call, outermost first."""
        if tensor.untyped_storage() not in self._seen:
            self._seen.add(tensor.untyped_storage())
            for module, _ in reversed(list(self._running())):
                if module not in self._buffers:
                    self._buffers[module] = dict(module._buffers.items())

    def guard(self, changed: list[Tensor], *, is_older: bool) -> None:
        """Stops the call before it changes a buffer of a module that is in training mode."""
        storages = [each.untyped_storage() for each in changed]
        for module, method in self._running():
            # A module that is loaded during the call fills its new buffers, and trains nothing.
            if module.training and (is_older or method == "forward"):
                owned = (each.untyped_storage() for each in module.buffers(recurse=False))
                if any(each is storage for each in owned for storage in storages):
                    self.in_training = module
                    raise Stop

    def put_back_replaced_buffers(self) -> None:
        """A module can also train a buffer by assigning a new tensor of the same shape to it."""
        for module, buffers in self._buffers.items():
            for name, old in buffers.items() if module.training else ():
                new = getattr(module, name, None)
                if (
                    old is not None
                    and new is not None
                    and new is not old
                    and new.shape == old.shape
                ):
                    module._buffers[name], self.in_training = old, module

    def __iter__(self) -> Iterator[Module]:
        return iter(self._buffers)

    def tensors(self) -> Iterator[Tensor]:
        """In the order in which `Module.to` moves them, with those that the call did not use."""
        return chain.from_iterable(map(_tensors_of, self._buffers))

    def _running(self) -> Iterator[tuple[Module, str]]:
        for frame in frames_above(self._root):
            code = frame.f_code
            if code.co_varnames and isinstance(
                m := frame.f_locals.get(code.co_varnames[0]), Module
            ):
                yield m, code.co_name


def _tensors_of(module: Module) -> Iterator[Tensor]:
    for child in module.children():
        yield from _tensors_of(child)
    yield from module.parameters(recurse=False)
    yield from module.buffers(recurse=False)


@contextmanager
def noting_waits(root: FrameType, on_wait: Callable[[], object]) -> Iterator[None]:
    """Calls `on_wait` whenever this thread asks for another thread's work."""

    def note(frame: FrameType, event: str, called: Any) -> None:
        if event == "call":
            name, module = frame.f_code.co_name, frame.f_globals.get("__name__")
            is_wait = name in _WAITS and module in _WAITING_MODULES
        else:
            is_wait = event == "c_call" and called.__qualname__ == "SimpleQueue.get"
        if is_wait:
            names = (each.f_globals.get("__name__", "") for each in frames_above(root))
            if not any(name.partition(".")[0] in _PRINTING_PACKAGES for name in names):
                on_wait()

    if sys.getprofile():  # the user's profiler keeps its place
        yield
        return
    sys.setprofile(note)
    try:
        yield
    finally:
        sys.setprofile(None)
