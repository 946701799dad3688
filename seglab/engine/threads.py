"""The CPU's threads: one single-threaded worker a core, and torch's own OpenMP team.

A worker for each core beats several threads sharing each small matrix multiplication.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import torch

Task = TypeVar("Task")
Result = TypeVar("Result")

# Past this, the workers queue for Python's lock and their buffers outgrow the memory bound.
_MOST_WORKERS = 12

# Entered around each task on a worker's thread: how a per-thread memory probe follows the work.
around_task: ContextVar[Callable[[], AbstractContextManager[object]]] = ContextVar(
    "around_task", default=nullcontext
)

_STARTING = threading.Lock()

_SOFT_PAUSE = 1


def worker_count() -> int:
    """torch's thread count, up to a limit."""
    return min(torch.get_num_threads(), _MOST_WORKERS)


def on_workers(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    if worker_count() == 1:
        return [function(task) for task in tasks]
    around = around_task.get()

    def work(task: Task) -> Result:
        with around(), torch.inference_mode():
            return function(task)

    with _STARTING:
        pool = _pool(worker_count(), os.getpid())
    futures = [pool.submit(work, task) for task in tasks]
    try:
        return [future.result() for future in futures]
    finally:  # after an interrupt or an error, leave nothing running
        wait([future for future in futures if not future.cancel()])


@cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """A pool of single-threaded workers, cached by process since threads do not survive a fork."""
    everyone = threading.Barrier(size)

    def become_single_threaded(_: int) -> None:
        torch.get_num_threads()  # or a later first call would reset the count to the default
        torch.set_num_threads(1)
        everyone.wait()

    callers_threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(size, thread_name_prefix="seglab")
    try:
        list(pool.map(become_single_threaded, range(size)))
    finally:
        everyone.abort()
        # Setting a thread's count also sets the default for every thread started later.
        torch.set_num_threads(callers_threads)
    return pool


def dismiss_idle_team() -> None:
    """End the helper threads that torch keeps for the calling thread. They return when needed.

    Each thread that calls torch gets its own team. Once the teams outnumber the cores, GNU OpenMP
    sleeps between operations instead of spinning, which halves the speed of `monpa.cut`.
    """
    if pause := _pause_function():
        pause(_SOFT_PAUSE)


def idle_team_stays() -> bool:
    """Whether torch has a GNU OpenMP that is too old for `dismiss_idle_team`, as in torch 2.6."""
    has_teams = sys.platform == "linux" and torch.backends.openmp.is_available()
    return has_teams and torch.get_num_threads() > 1 and _pause_function() is None


@cache
def _pause_function() -> Callable[[int], object] | None:
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            return ctypes.CDLL(torch._C.__file__).omp_pause_resource_all
    return None
