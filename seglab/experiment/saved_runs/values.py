"""Frozen records to JSON's values and back, guided and checked by their annotations."""

import json
import re
from collections.abc import Container, Hashable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from seglab.experiment.saved_runs.labels import blamed_on, label_from_json, label_to_json

_LARGEST = 2**63
_ONE_LINE_FROM = 5  # levels down, where a run's batches are


def to_json(value: Any, kind: Any, *, without: Container[str] = ()) -> Any:
    if kind is Hashable:
        return label_to_json(value)
    if value is None:
        return None
    kind = _without_none(kind)
    if parts := _parts(kind):
        return {
            name: to_json(getattr(value, name), part)
            for name, part in parts.items()
            if name not in without
        }
    if get_origin(kind) is tuple:
        return [to_json(item, get_args(kind)[0]) for item in value]
    if get_origin(kind) is Mapping:
        return {key: to_json(item, get_args(kind)[1]) for key, item in value.items()}
    return kind(value)


def from_json(saved: Any, kind: Any, where: str, **ready: object) -> Any:
    """Raises ValueError with the place of a bad value. `ready` holds fields already made."""
    if kind is Hashable:
        with blamed_on(where):
            return label_from_json(saved)
    if saved is None and NoneType in get_args(kind):
        return None
    kind = _without_none(kind)
    if (parts := _parts(kind)) and isinstance(saved, dict):
        found = {
            name: from_json(saved[name], part, f"{where}.{name}")
            for name, part in parts.items()
            if name in saved and name not in ready
        }
        try:
            return kind(**found, **ready)
        except TypeError:
            missing = next(name for name in parts if name not in found and name not in ready)
            raise ValueError(f"{where}.{missing}") from None
    if get_origin(kind) is tuple and isinstance(saved, list):
        item_kind = get_args(kind)[0]
        return tuple(from_json(item, item_kind, f"{where}[{at}]") for at, item in enumerate(saved))
    if get_origin(kind) is Mapping and isinstance(saved, dict):
        return {key: from_json(item, get_args(kind)[1], where) for key, item in saved.items()}
    if kind in (int, float):  # counts, bytes and seconds: none is negative, none is NaN
        if type(saved) in (int, kind) and 0 <= saved < _LARGEST:
            return kind(saved)
    elif type(saved) is kind:
        return saved
    raise ValueError(where)


def json_text(document: object) -> str:
    """Indented for reading, with a list of words on one line, and safe to encode as UTF-8."""
    return re.sub("[\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", _lay_out(document, 0))


def _lay_out(value: object, depth: int) -> str:
    if depth < _ONE_LINE_FROM and value and isinstance(value, dict):
        lines = [f"{json.dumps(key)}: {_lay_out(item, depth + 1)}" for key, item in value.items()]
        opening, closing = "{}"
    elif depth < _ONE_LINE_FROM and isinstance(value, list) and _is_nested(value):
        lines = [_lay_out(item, depth + 1) for item in value]
        opening, closing = "[]"
    else:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    margin = "\n" + "  " * depth
    return f"{opening}{margin}  " + f",{margin}  ".join(lines) + f"{margin}{closing}"


def _is_nested(items: list[object]) -> bool:
    return any(isinstance(item, dict | list) for item in items)


@cache
def _parts(kind: Any) -> dict[str, Any]:
    """The fields of a dataclass or a named tuple, with their types. Empty for anything else."""
    names = [field.name for field in fields(kind)] if is_dataclass(kind) else []
    names = names or getattr(kind, "_fields", [])
    return {name: get_type_hints(kind)[name] for name in names}


def _without_none(kind: Any) -> Any:
    return get_args(kind)[0] if isinstance(kind, UnionType) else kind
