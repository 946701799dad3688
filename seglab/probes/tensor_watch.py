"""Counting live CPU tensors, for which torch keeps no statistics of its own."""

import gc
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import accumulate
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

Event = tuple[float, int]  # when, and bytes allocated or (negative) freed


class TensorWatch:
    """Counts the bytes of tensors allocated on each thread that enters `this_thread`."""

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._record = _allocator_events if allocator_reports() else _ResultCounter

    def this_thread(self) -> AbstractContextManager[object]:
        return self._record(self._events)

    def peak_and_left(self) -> tuple[int, int]:
        live = list(accumulate((change for _, change in sorted(self._events)), initial=0))
        return max(live), max(0, live[-1])


def all_live_tensors() -> int:
    """The bytes of every dense CPU tensor that Python can reach."""
    storages = (
        thing.untyped_storage()
        for thing in gc.get_objects()
        if type(thing) in (torch.Tensor, torch.nn.Parameter)
        and thing.is_cpu
        and thing.layout == torch.strided
    )
    return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())


@contextmanager
def _allocator_events(events: list[Event]) -> Iterator[None]:
    """Collects allocations from the profiler, which costs nothing with operator records off."""
    autograd: Any = torch.autograd
    options = False, True, False, False, False  # only profile_memory
    extra = torch._C._profiler._ExperimentalConfig()
    autograd._enable_profiler_legacy(
        autograd.ProfilerConfig(autograd.ProfilerState.CPU, *options, extra)
    )
    try:
        autograd._enable_record_function(False)
        yield
    finally:
        threads = autograd._disable_profiler_legacy()
        autograd._enable_record_function(True)
        events += [
            (event.start_us(), event.cpu_memory_usage()) for thread in threads for event in thread
        ]


def allocator_reports() -> bool:
    """Whether the profiler can report allocations.

    It cannot while the user is profiling, or in a torch whose private functions have changed.
    """
    events: list[Event] = []
    try:
        with _allocator_events(events):
            torch.empty(1, device="cpu")
    except (AttributeError, RuntimeError, TypeError):
        return False
    return any(change > 0 for _, change in events)


class _ResultCounter(TorchFunctionMode):
    """Counts each operation's results, where the profiler cannot be used.

    It slows the work, and misses the kernels' temporary buffers.
    """

    def __init__(self, events: list[Event]) -> None:
        super().__init__()
        self._events = events

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        given = {id(storage) for storage in _storages([*args, *kwargs.values()])}
        for storage in _storages(result if isinstance(result, tuple) else [result]):
            if id(storage) not in given:
                self._note(storage.nbytes())
                weakref.finalize(storage, self._note, -storage.nbytes())
        return result

    def _note(self, change: int) -> None:
        self._events.append((time.perf_counter(), change))


def _storages(values: Any) -> list[torch.UntypedStorage]:
    tensors = (value for value in values if isinstance(value, torch.Tensor))
    return [tensor.untyped_storage() for tensor in tensors if tensor.layout == torch.strided]
