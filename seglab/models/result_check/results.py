"""Copying any ordinary result, and taking it apart into labels and numbers."""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import BaseModel

Floats = NDArray[np.float64]
Path = tuple[str | int, ...]  # a number is a position, and a string is written as in Python

_SIMPLE = str, bytes, int, float, bool, type(None), np.generic, Enum
_SHARED = type, FunctionType, MethodType, ModuleType, torch.nn.Module  # no part of a result
_DEEPEST = 12


class TableRow(dict[Any, Any]):
    """A row of a DataFrame. pandas writes NaN there for a missing value."""


class Incomparable(Exception):
    """A result has a part that says nothing of its contents."""


def copied(result: Any, depth: int = 0) -> Any:
    """A copy on the host, which holds no batch, no gradients and no buffer that is used again."""
    if isinstance(result, _SIMPLE + _SHARED) or depth > _DEEPEST:
        return result
    if isinstance(result, torch.Tensor):
        return result.detach().to("cpu", copy=True)
    if isinstance(result, np.ndarray | pd.Series | pd.DataFrame | set):
        return result.copy()
    if isinstance(result, Mapping):
        kind = TableRow if isinstance(result, TableRow) else dict
        return kind((key, copied(each, depth + 1)) for key, each in result.items())
    if type(result) in (list, tuple):
        if set(map(type, result)) <= {float, int, str}:  # as a vector is, and it may be long
            return copy(result)
        return type(result)(copied(each, depth + 1) for each in result)
    if _is_named_tuple(result):
        return result._make(copied(each, depth + 1) for each in result)
    with suppress(Exception):  # its class decides whether it can be copied
        if fields := _fields(result):
            new = copy(result)
            for name, each in fields.items():
                object.__setattr__(new, name, copied(each, depth + 1))
            return new
    return result


@dataclass
class Parts:
    """One result. Labels must be equal, and numbers close.

    Attributes:
        types: Those of its floats, such as "float16".
        missing: Where a table's row has NaN.
    """

    labels: dict[Path, object] = field(default_factory=dict)
    numbers: dict[Path, Floats] = field(default_factory=dict)
    types: set[str] = field(default_factory=set)
    missing: set[Path] = field(default_factory=set)

    @classmethod
    def of(cls, result: Any) -> "Parts":
        parts = cls()
        try:
            parts._add(result, ())
        except Exception as error:  # any object's attributes can run its author's code
            raise Incomparable from error
        return parts

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(each).all() for each in self.numbers.values())

    def _add(self, value: Any, path: Path) -> None:
        if len(path) > _DEEPEST:
            raise Incomparable
        if value is None or value is pd.NA or value is pd.NaT:
            self.labels[path] = None
        elif isinstance(value, (str, bytes, int, Enum, *_SHARED)):
            self.labels[path] = value
        elif isinstance(value, Mapping):
            self._add_mapping(value, path)
        elif isinstance(value, pd.DataFrame):
            self._add([TableRow(row) for row in value.to_dict("records")], path)
        elif _is_named_tuple(value):
            self._add_fields(value._asdict(), path)
        elif isinstance(value, list | tuple):
            self._add_sequence(value, path)
        elif isinstance(value, float) or hasattr(value, "__array__") or hasattr(value, "toarray"):
            self._add_array(value, path)
        elif (fields := _fields(value)) is not None:
            self._add_fields(fields, path)
        elif _has_equality(value) and (value == value) is True:
            self.labels[path] = value
        else:
            raise Incomparable

    def _add_mapping(self, value: Mapping[Any, Any], path: Path) -> None:
        for key, each in value.items():
            place = (*path, f"[{key!r}]")
            if isinstance(value, TableRow) and isinstance(each, float) and np.isnan(each):
                self.missing.add(place)
                self.labels[place] = None
            else:
                self._add(each, place)

    def _add_fields(self, fields: Mapping[str, Any], path: Path) -> None:
        for name, each in fields.items():
            self._add(each, (*path, f".{name}"))

    def _add_sequence(self, values: Any, path: Path) -> None:
        if values and set(map(type, values)) == {float}:
            self._add_array(values, path)
            return
        self.labels[*path, " length"] = len(values)
        for at, each in enumerate(values):
            self._add(each, (*path, at))

    def _add_array(self, value: Any, path: Path) -> None:
        if isinstance(value, torch.Tensor):
            self.types.add(str(value.dtype).removeprefix("torch."))
            value = value.to_dense()
            value = value.double() if value.is_floating_point() else value
        array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
        if array.dtype.kind == "c":
            array = np.stack([array.real, array.imag], -1)
        if array.dtype.kind == "f":
            self.types.add(array.dtype.name)
            self.numbers[path] = array.astype(np.float64)
        elif array.ndim == 0 and array.item() is value:
            raise Incomparable
        else:
            self._add(array.tolist(), path)


def written(path: Path) -> str:
    """
    >>> written((0, "['score']", ".value"))
    "[0]['score'].value"
    """
    return "".join(f"[{part}]" if isinstance(part, int) else part for part in path)


def _is_named_tuple(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_asdict")


def _fields(value: Any) -> dict[str, Any] | None:
    """The attributes of a record. None for an object with an equality of its own, or no state."""
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, BaseModel):
        return dict(value)
    if isinstance(value, SimpleNamespace) or not _has_equality(value):
        slots = getattr(type(value), "__slots__", ())
        found = {name: getattr(value, name) for name in slots if not name.startswith("__")}
        return found | getattr(value, "__dict__", {}) or None
    return None


def _has_equality(value: object) -> bool:
    return type(value).__eq__ is not object.__eq__
