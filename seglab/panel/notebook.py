"""What the panel needs to know of the kernel that it runs in."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython

from seglab.engine.devices import in_colab


def can_use_threads() -> bool:
    """In Colab a thread's updates never reach the browser (colabtools#3373)."""
    return hasattr(get_ipython(), "kernel") and not in_colab()


def dataframes() -> dict[str, pd.DataFrame]:
    """The notebook's own, by variable name."""
    variables: dict[str, Any] = dict(getattr(get_ipython(), "user_ns", {}))
    return {
        name: value
        for name, value in variables.items()
        if isinstance(value, pd.DataFrame) and not name.startswith("_")
    }


def on_main_thread(action: Callable[[], object]) -> None:
    """As soon as no cell is running. Without a kernel, never."""
    if main_loop := getattr(getattr(get_ipython(), "kernel", None), "io_loop", None):
        main_loop.add_callback(action)


@contextmanager
def on_interrupt(stop: Callable[[], object]) -> Iterator[None]:
    """Lets the stop button reach a thread's work: an idle kernel ignores its signal."""
    _stops.append(stop)
    on_main_thread(_update_handler)
    try:
        yield
    finally:
        _stops.remove(stop)
        on_main_thread(_update_handler)


_stops: list[Callable[[], object]] = []


def _stop_all(*_: object) -> None:
    for stop in list(_stops):
        stop()


def _update_handler() -> None:
    if signal.getsignal(signal.SIGINT) in (signal.SIG_IGN, _stop_all):
        signal.signal(signal.SIGINT, _stop_all if _stops else signal.SIG_IGN)
