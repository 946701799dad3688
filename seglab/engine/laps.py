"""Marks between the engine's stages, for whoever wants to time them."""

from collections.abc import Callable
from contextvars import ContextVar

on_lap: ContextVar[Callable[[str], None] | None] = ContextVar("on_lap", default=None)


def lap(stage: str) -> None:
    """The work since the last mark belongs to `stage`."""
    if listener := on_lap.get():
        listener(stage)
