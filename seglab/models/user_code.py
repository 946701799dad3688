"""A user's own function: its name, its exceptions, and stopping it."""

import ctypes
import linecache
import reprlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from traceback import walk_tb
from types import FrameType

from seglab.errors import SeglabError

_interruptible: set[int] = set()  # the threads that are in a user's model now
_changing = threading.Lock()


class FunctionRaised(SeglabError):
    """A user's function raised an exception, which is this error's cause."""


def name_of(function: Callable[..., object]) -> str:
    """
    >>> name_of(sorted), name_of(lambda texts: []), name_of(partial(sorted, reverse=True))
    ('sorted', 'lambda', 'sorted(reverse=True)')
    """
    if isinstance(function, partial):
        named = [f"{key}={reprlib.repr(value)}" for key, value in function.keywords.items()]
        return f"{name_of(function.func)}({', '.join([*map(reprlib.repr, function.args), *named])})"
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


@contextmanager
def showing_the_line(
    name: str, unless: Callable[[BaseException], bool] | None = None
) -> Iterator[None]:
    """Turns an exception of the function into an error with the last line of its author's code."""
    try:
        yield
    except (Exception, SystemExit, _TooSlow) as error:
        if unless and unless(error):
            raise
        own = [each for each in walk_tb(error.__traceback__) if not _is_library(each[0])]
        said = f"{type(error).__name__}: {error}".removesuffix(": ")
        if not own:
            raise FunctionRaised("own.failed", name=name, error=said) from error
        frame, number = own[-1]
        line = linecache.getline(frame.f_code.co_filename, number).strip() or "…"
        key = "own.too_slow" if isinstance(error, _TooSlow) else "own.raised"
        raise FunctionRaised(key, name=name, error=said, number=number, line=line) from error


def _is_library(frame: FrameType) -> bool:
    package, path = frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename
    is_installed = "site-packages" in path or "dist-packages" in path
    return is_installed or package == "seglab" or package in sys.stdlib_module_names


@contextmanager
def interruptible() -> Iterator[None]:
    """Lets `interrupt` reach the block."""
    thread = threading.get_ident()
    try:
        _interruptible.add(thread)
        yield
    finally:
        with _changing:
            _interruptible.discard(thread)


def interrupt(thread: threading.Thread) -> None:
    """Does to a thread what the stop button does to a cell, if it is in a user's model."""
    with _changing:
        if thread.ident in _interruptible:
            _raise_in(thread.ident, KeyboardInterrupt)


def _raise_in(thread: int, error: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Stops the block's Python code, even on a thread, which no interrupt reaches."""
    timer = threading.Timer(seconds, _raise_in, (threading.get_ident(), _TooSlow))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class _TooSlow(BaseException):
    """Not an `Exception`, which the function might catch."""
