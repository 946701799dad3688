"""Whether a function that uses no torch weights answers from a cache.

One that does use them shows its cache by leaving them unused on a text that it has seen.
"""

from collections.abc import Hashable, MutableMapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from torch.nn import Module

from seglab.models.profiling.references import Reference
from seglab.text.pairs import for_model

_COUNTED = 20  # texts
_MOST_FOLLOWED = 100_000  # values of a dictionary

# The variables that were seen to act as a cache. Once full, they show nothing.
_known_caches: set[Hashable] = set()


class _Contents(NamedTuple):
    size: int
    values: int  # changes when one is replaced, even by an equal one


class Stores:
    """The dictionaries, shelves and `functools` caches that a function refers to."""

    def __init__(self, reached: list[Reference]) -> None:
        self._stores = [each for each in reached if _is_store(each.value)]
        self._looks = [self._look()]

    def note_call(self) -> None:
        self._looks.append(self._look())

    def find_caches(self, texts: Sequence[str]) -> None:
        """Notes the stores that gained an entry a text in one call, and none in its repeat."""
        for store, before, first, second in zip(self._stores, *self._looks[:3], strict=True):
            is_filled = first.size - before.size == len(set(texts))
            if second == first and (is_filled or _held_results_already(store.value, texts)):
                _known_caches.add(store.variable)

    def _look(self) -> list[_Contents]:
        return [_contents(each.value) for each in self._stores]


def has_cache(reached: list[Reference], texts: Sequence[str]) -> bool:
    """Whether a cache is among what a function has `reached`, once it has had these texts."""
    fewest = len(set(texts[:_COUNTED]))
    for reference in reached:
        value = reference.value
        if isinstance(value, Module) and next(value.parameters(), None) is not None:
            return True  # it has weights after all, and never used them
        if reference.variable in _known_caches and _contents(value).size >= fewest:
            return True
    return False


def _held_results_already(store: Any, texts: Sequence[str]) -> bool:
    """Whether a dictionary has more than a label for each text, as a cache that is full has."""
    if not isinstance(store, dict):
        return False
    held = (store.get(for_model(text), "") for text in texts)
    return not any(isinstance(each, str | int) for each in held)


def _is_store(value: object) -> bool:
    return isinstance(value, MutableMapping) or hasattr(type(value), "cache_info")


def _contents(store: Any) -> _Contents:
    with suppress(Exception):  # such as a shelf that is closed
        if isinstance(store, dict):
            values = islice(store.values(), _MOST_FOLLOWED)
            return _Contents(len(store), hash(tuple(map(id, values))))
        size = len(store) if isinstance(store, MutableMapping) else store.cache_info().currsize
        return _Contents(size, 0)
    return _Contents(0, 0)
