"""Errors that a user can fix, warnings of a guess, and the shared checks on arguments."""

import sys
import warnings
from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

from seglab.wording import Message


class SeglabError(Exception):
    """A problem with a remedy. `str(error)` names both, in English."""

    def __init__(self, key: str, /, **fields: object) -> None:
        super().__init__(key)
        self.message = Message(key, **fields)

    @staticmethod
    def of(message: Message) -> "SeglabError":
        return SeglabError(message.key, **message.fields)

    def __str__(self) -> str:
        return self.message.text()


class SeglabWarning(UserWarning):
    """Something was left out or guessed. `str(warning)` names the option that settles it."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


def warn(messages: Iterable[Message]) -> None:
    """Issues a `SeglabWarning` for each, attributed to the line that called seglab."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("seglab."):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(SeglabWarning(message), stacklevel=level)


def whole_number(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise SeglabError("common.not_a_whole_number", name=name, value=value, least=least)
    if most is not None and int(value) > most:
        raise SeglabError("common.too_large", name=name, value=value, most=most)
    return int(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in list(choices):
        listed = ", ".join(map(str, choices))
        raise SeglabError("common.not_one_of", name=name, value=value, choices=listed)
    return value
