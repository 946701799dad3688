"""Keeping a model from harm while it is watched.

All of it reads the calling thread's stack. A hook on torch's modules would reach every thread.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from types import FrameType
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor
from torch.nn import Module

from seglab.errors import SeglabError


class Stop(BaseException):
    """Ends a watched call early. It is no `Exception`, which the function might catch."""


class InTraining(SeglabError):
    def __init__(self, module: Module) -> None:
        super().__init__("model.in_training", layer=type(module).__name__)


def frames_above(root: FrameType) -> Iterator[FrameType]:
    """Those between the caller and `root`, innermost first."""
    # Not the caller's own: a frame that held itself would keep every tensor above it alive.
    frame: FrameType | None = sys._getframe(2)
    while frame and frame is not root:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> Module | None:
    """The module that is the frame's first argument, as `self` is in `forward`."""
    names = frame.f_code.co_varnames
    first = frame.f_locals.get(names[0]) if names else None
    return first if isinstance(first, Module) else None


@contextmanager
def uncompiled() -> Iterator[None]:
    """Turns `torch.compile` off, since code that it first meets under a mode never compiles."""
    with torch.compiler.set_stance("force_eager"):
        yield


@contextmanager
def following_calls(note: Callable[[FrameType, str, Any], object]) -> Iterator[bool]:
    """Shows `note` this thread's calls. It yields False if the user's own profiler has them."""
    if sys.getprofile():
        yield False
        return
    sys.setprofile(note)
    try:
        yield True
    finally:
        sys.setprofile(None)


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
            if not module.training:
                continue
            for name, old in buffers.items():
                new = getattr(module, name, None)
                if old is None or new is None or new is old:
                    continue
                if new.shape == old.shape:
                    module._buffers[name], self.in_training = old, module

    def __iter__(self) -> Iterator[Module]:
        return iter(self._buffers)

    def tensors(self) -> Iterator[Tensor]:
        """In the order in which `Module.to` moves them, with those that the call did not use."""
        return chain.from_iterable(map(_tensors_of, self._buffers))

    def _running(self) -> Iterator[tuple[Module, str]]:
        for frame in frames_above(self._root):
            if (module := module_of(frame)) is not None:
                yield module, frame.f_code.co_name


def _tensors_of(module: Module) -> Iterator[Tensor]:
    for child in module.children():
        yield from _tensors_of(child)
    yield from module.parameters(recurse=False)
    yield from module.buffers(recurse=False)


class RunningStatistics:
    """Copies of the statistics of norms in training mode, which another thread could change."""

    def __init__(self, reached: Iterable[Any]) -> None:
        modules = (each for top in reached if isinstance(top, Module) for each in top.modules())
        norms = [each for each in modules if each.training and hasattr(each, "running_mean")]
        self._saved = [(norm, each, each.clone()) for norm in norms for each in norm.buffers()]

    def refuse_if_trained(self) -> None:
        """Puts back any statistics that changed, and then raises."""
        changed = [(norm, now, old) for norm, now, old in self._saved if not now.equal(old)]
        for _, now, old in changed:
            now.copy_(old)
        if changed:
            raise InTraining(changed[0][0])
