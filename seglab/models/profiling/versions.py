"""A digest of a user's model, which changes when its code, its settings or its weights do."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch.nn import Module

from seglab.models.profiling.fingerprint import (
    PLAIN,
    Path,
    is_librarys,
    plain_attributes,
    reached_by_path,
)
from seglab.models.profiling.recordings import Recording

Description = dict[Path, str]

_LONGEST_SEQUENCE = 100  # a longer one is data, and not a setting


def describe(function: Any) -> Description:
    """The function, and all that it refers to."""
    return {path: _described(value) for path, value in reached_by_path(function)}


def state_of(before: Description, after: Description) -> set[Path]:
    """The variables that the function's own calls changed, such as a counter or a cache.

    One that went from None to an object is not among them: the first call loaded a model into it.
    """
    return {
        path
        for path, old in before.items()
        if after.get(path) != old and not (old == "None" and after.get(path, "").startswith("<"))
    }


def version_of(function: Any, state: set[Path], call: Recording, options: object) -> str:
    """It leaves out the function's `state`. `call` shows which modules the function uses."""
    settings = [
        (path, value)
        for path, value in describe(function).items()
        if not any(path[:end] in state for end in range(len(path) + 1))
    ]
    modules = [each for reference in call.modules for each in _module_parts(reference())]
    return hashlib.sha256(ascii((settings, modules, options)).encode()).hexdigest()[:16]


def _described(value: Any) -> str:
    """By its contents where those are known, so that the same model has one version everywhere."""
    if isinstance(value, PLAIN):
        return repr(value)
    if isinstance(value, FunctionType):
        return f"<{value.__qualname__ if is_librarys(value) else _code(value.__code__)}>"
    if isinstance(value, ModuleType | type):
        return f"<{value.__name__}>"
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_SEQUENCE:
        return repr([each if isinstance(each, PLAIN) else id(each) for each in value])
    kind = type(value).__qualname__
    if isinstance(value, list | tuple | dict | set):
        return f"{kind} of {len(value)}"
    if isinstance(source := plain_attributes(value).get("name_or_path"), str):
        return f"<{kind} {source} {plain_attributes(value).get('model_max_length')}>"
    if isinstance(value, Module | partial | MethodType) or not is_librarys(type(value)):
        return f"<{kind}>"  # its parts are described on their own
    return f"<{kind} {id(value)}>"


def _code(code: CodeType) -> str:
    """Without its file and its lines, which change when a cell is run again."""
    constants = [_code(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    # A set's order differs from one process to the next.
    ordered = [sorted(map(repr, e)) if isinstance(e, frozenset) else e for e in constants]
    return repr((code.co_code, code.co_names, ordered))


def _module_parts(module: Module | None) -> Iterator[object]:
    """Its class, its settings, and the first and last numbers of each of its weights."""
    if module is None:
        return
    yield type(module).__qualname__
    for owner in module, getattr(module, "config", None):
        settings = plain_attributes(owner).items()
        yield [each for each in settings if not isinstance(each[1], torch.device)]
    for weight in module.parameters(recurse=False):
        yield weight.dtype, weight.shape
        with suppress(RuntimeError, IndexError):  # it is empty, or has no plain numbers
            yield [weight.detach()[(end,) * weight.ndim].item() for end in (0, -1)]
