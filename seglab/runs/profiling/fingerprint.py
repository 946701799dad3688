"""What a user's function refers to, and whether that has changed since it was watched."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch.nn import Module

from seglab.runs.profiling.recordings import Recording
from seglab.runs.profiling.side_effects import is_trusted

_PLAIN = bool, int, float, str, torch.dtype, torch.device, type(None)
_MOST_ENTRIES = 100  # of a dictionary of settings. A larger one is data
_MOST_REACHED = 5000


def fingerprint(function: Any, recording: Recording) -> list[Any]:
    """The values that the function can reach, its modules' settings and weights, and torch's."""
    found: list[Any] = [
        torch.is_grad_enabled(),
        torch.backends.cuda.flash_sdp_enabled(),
        torch.backends.cuda.mem_efficient_sdp_enabled(),
        torch.backends.mha.get_fastpath_enabled(),
        *(each if isinstance(each, _PLAIN) else id(each) for each in reached_from(function)),
    ]
    for reference in recording.modules:
        if (module := reference()) is None:
            found.append(None)
            continue
        tensors = [*module.parameters(recurse=False), *module.buffers(recurse=False)]
        found += [_settings(module), _settings(getattr(module, "config", None))]
        found += [(each.dtype, each.shape, each.device, each.requires_grad) for each in tensors]
        found += [(id(each), each.training) for each in module.children()]
    return found


def reached_from(function: Any) -> list[Any]:
    """It, the variables that it names, and so on through the user's functions and objects."""
    found, seen = [function], set()
    for value in found:
        if id(value) not in seen and len(found) < _MOST_REACHED:
            seen.add(id(value))
            found += _parts(value)
    return [each for each in found if not isinstance(each, MethodType)]  # new at each look-up


def _parts(value: Any) -> list[Any]:
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, dict):
        return list(value.values()) if len(value) <= _MOST_ENTRIES else []
    if isinstance(value, FunctionType):
        if _is_librarys(value):  # such as the wrapper of `torch.no_grad`
            return [value.__wrapped__] if hasattr(value, "__wrapped__") else []
        named = [value.__globals__.get(name) for name in _names(value.__code__)]
        return [*named, *_enclosed(value), *(value.__defaults__ or ())]
    if isinstance(value, ModuleType | type) or _is_librarys(type(value)):
        return []
    methods = (each for each in vars(type(value)).values() if isinstance(each, FunctionType))
    return [*methods, *([] if isinstance(value, Module) else _attributes(value).values())]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names(each)


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            yield cell.cell_contents


def _is_librarys(defined: Any) -> bool:
    names = defined.__globals__ if isinstance(defined, FunctionType) else {}
    package = str(names.get("__name__") or defined.__module__).partition(".")[0]
    return is_trusted(package) or package in sys.stdlib_module_names


def _attributes(owner: object) -> dict[str, object]:
    attributes = getattr(owner, "__dict__", None)
    return attributes if isinstance(attributes, dict) else {}


def _settings(owner: object) -> dict[str, object]:
    return {name: value for name, value in _attributes(owner).items() if isinstance(value, _PLAIN)}
