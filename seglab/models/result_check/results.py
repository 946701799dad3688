"""Copying any ordinary result, and taking it apart into labels and numbers."""

import dataclasses
import sys
from collections import Counter, OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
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


_KINDS_OF_DICT = TableRow, Counter, OrderedDict  # that a copy keeps


class Incomparable(Exception):
    """A result has a part that says nothing of its contents."""


def by_text(returned: Any, texts: int) -> Any:
    """What a function returned, with a table, a sparse matrix or a dict of columns as its rows."""
    if isinstance(returned, pd.DataFrame):
        return _table_rows(returned)
    if isinstance(returned, pd.Series) and returned.dtype.kind != "f":
        return [row[0] for row in _table_rows(returned.to_frame(0))]
    if hasattr(returned, "to_dicts"):  # of polars
        return returned.to_dicts()
    if hasattr(returned, "tocsr"):
        matrix = returned.tocsr()
        return [matrix[[at]] for at in range(matrix.shape[0])]
    if isinstance(returned, Mapping) and all(count_of(e) == texts for e in returned.values()):
        return [{key: returned[key][at] for key in returned} for at in range(texts)]
    return returned


def count_of(results: Any) -> int | None:
    """None if it is not a list of results."""
    is_array = isinstance(results, np.ndarray | torch.Tensor | pd.Series) and results.ndim
    return len(results) if is_array or isinstance(results, list | tuple) else None


def _table_rows(table: pd.DataFrame) -> list[TableRow]:
    """A missing string is None, so that it is not taken for a number that went wrong."""
    rows = [TableRow(row) for row in table.to_dict("records")]
    for name in (name for name, kind in table.dtypes.items() if kind.kind == "O"):
        for row in rows:
            if isinstance(row[name], float) and np.isnan(row[name]):
                row[name] = None
    return rows


def copied(result: Any, records: dict[int, Any] | None = None, depth: int = 0) -> Any:
    """A copy on the host, which holds no batch, no gradients and no buffer that is used again.

    `records` has the copies so far, by the ID of the original, since a tree links to its parents.
    """
    if isinstance(result, _SIMPLE + _SHARED) or depth > _DEEPEST:
        return result
    records = {} if records is None else records
    copy_of = partial(copied, records=records, depth=depth + 1)
    if isinstance(result, torch.Tensor):
        return result.detach().to("cpu", copy=True)
    if isinstance(result, np.ndarray | pd.Series | pd.DataFrame | set):
        return result.copy()
    if isinstance(result, Mapping):
        entries = {key: copy_of(each) for key, each in result.items()}
        kind: Any = type(result) if type(result) in _KINDS_OF_DICT else dict
        return kind(entries)
    if type(result) in (list, tuple):
        if set(map(type, result)) <= {float, int, str}:  # as a vector is, and it may be long
            return copy(result)
        return type(result)(map(copy_of, result))
    if _is_named_tuple(result):
        return result._make(map(copy_of, result))
    if id(result) not in records:
        with suppress(Exception):  # its class decides whether it can be copied
            if fields := fields_of(result):
                records[id(result)] = new = copy(result)
                for name, each in fields.items():
                    object.__setattr__(new, name, copy_of(each))
    return records.get(id(result), result)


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
    _records: dict[int, Path] = field(default_factory=dict)  # where each was met, by its ID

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
            self._add(_table_rows(value), path)
        elif isinstance(value, pd.Series):
            self._add_fields({"index": value.index.tolist(), "values": value.to_numpy()}, path)
        elif _is_named_tuple(value):
            self._add_fields(value._asdict(), path)
        elif isinstance(value, list | tuple):
            self._add_sequence(value, path)
        elif isinstance(value, float) or hasattr(value, "__array__") or hasattr(value, "toarray"):
            self._add_array(value, path)
        elif (fields := fields_of(value)) is not None:
            if (first := self._records.setdefault(id(value), path)) == path:
                self._add_fields(fields, path)
            else:
                self.labels[path] = first
        elif _is_a_value(value):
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


def fields_of(value: Any) -> dict[str, Any] | None:
    """The attributes of a record. None for an object with no state, or with an exact equality."""
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, BaseModel):
        return dict(value)
    slots = getattr(type(value), "__slots__", ())
    found = {name: getattr(value, name, None) for name in slots if not name.startswith("__")}
    found |= getattr(value, "__dict__", {})
    has_floats = any(isinstance(e, float) or hasattr(e, "__array__") for e in found.values())
    is_record = isinstance(value, SimpleNamespace) or hasattr(value, "__attrs_attrs__")
    return found if found and (is_record or has_floats or not _has_equality(value)) else None


def _is_a_value(value: object) -> bool:
    """Whether its equality is of its contents. That of a compiled type may be of its identity."""
    package = type(value).__module__.partition(".")[0]
    is_known = package == "pandas" or package in sys.stdlib_module_names
    return _has_equality(value) and (is_known or hasattr(value, "__dict__"))


def _has_equality(value: object) -> bool:
    return type(value).__eq__ is not object.__eq__
