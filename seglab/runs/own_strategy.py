"""A user's function as a strategy: it is called once, and its batches are checked and kept."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import islice
from operator import index
from time import perf_counter
from typing import Any

import numpy as np

from seglab.errors import SeglabError
from seglab.files.stored import Amount, Count
from seglab.models.user_code import name_of, showing_the_line, time_limit
from seglab.text.batches import Plan
from seglab.text.rows import Rows
from seglab.wording import Message

Batcher = Callable[[list[str]], Iterable[Iterable[int]]]


@dataclass(frozen=True)
class OwnBatches:
    """What a function gave for one list of sentences. A run needs no more of the function."""

    name: str
    batches: tuple[tuple[Count, ...], ...]
    seconds: Amount  # in the function

    @classmethod
    def of(
        cls, function: Batcher, sentences: Sequence[str], name: str = "", limit: float | None = None
    ) -> "OwnBatches":
        """Calls the function once, for at most `limit` seconds, and checks its batches."""
        name, count, copy = name or name_of(function), len(sentences), list(sentences)
        with showing_the_line(name), time_limit(limit) if limit else nullcontext():
            started = perf_counter()
            given = _listed(returned := function(copy), count)
            seconds = perf_counter() - started
        if mistake := first_mistake(given, count):
            if isinstance(returned, Iterator) and isinstance(given, list) and len(given) > count:
                mistake = Message("own.endless", count=count, mistake=mistake)
            raise SeglabError("own.refused", name=name, mistake=mistake, last=count - 1)
        return cls(name, tuple(tuple(map(index, batch)) for batch in given), seconds)

    def __call__(self, rows: Rows) -> Plan:
        """Its batches, which hold only for the rows that the function was given."""
        return Plan.of(self.batches)


def first_mistake(batches: Any, count: int) -> Message | None:
    """Why the batches do not hold each of `count` positions exactly once, or None if they do.

    >>> print(first_mistake([[2], [0, 1]], 3), "|", first_mistake([[2], [0]], 3))
    None | left out 1 sentence, starting with position 1
    """
    if not isinstance(batches, list | tuple):
        key = "own.nothing" if batches is None else "own.not_batches"
        return Message(key, kind=type(batches).__name__, value=reprlib.repr(batches))
    batch_of = [0] * count
    for number, batch in enumerate(batches, 1):
        if not isinstance(batch, list | tuple):
            key = "own.not_a_batch" if (at := _position(batch)) is None else "own.flat"
            return Message(key, batch=number, value=reprlib.repr(batch if at is None else at))
        if not batch:
            return Message("own.empty", batch=number)
        for value in batch:
            if (at := _position(value)) is None:
                key = "own.text" if isinstance(value, str) else "own.not_a_position"
                return Message(key, batch=number, value=reprlib.repr(value))
            if not 0 <= at < count:
                return Message("own.out_of_range", batch=number, at=at, count=count)
            if batch_of[at]:
                return Message("own.twice", at=at, first=batch_of[at], batch=number)
            batch_of[at] = number
    if missing := batch_of.count(0):
        return Message("own.left_out", missing=missing, at=batch_of.index(0))
    return None


def _listed(returned: Any, count: int) -> Any:
    """Turns iterables into lists. One may be endless, so reading stops past `count` positions."""
    if not _is_collection(returned):
        return returned
    batches, room = [], count
    for batch in islice(returned, count + 1):
        if _is_collection(batch):
            batch = list(islice(batch, room + 1))
            room = max(0, room - len(batch))
        batches.append(batch)
    return batches


def _is_collection(value: object) -> bool:
    is_single = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_single


def _position(value: Any) -> int | None:
    with suppress(TypeError):
        return None if isinstance(value, bool | np.bool_) else index(value)
    return None
