"""What a user's function refers to, and whether that has changed since it was watched."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch.nn import Module

from seglab.models.profiling.recordings import Recording
from seglab.models.profiling.side_effects import is_trusted

Path = tuple[str, ...]  # the names that lead from a function to a value

PLAIN = bool, int, float, str, torch.dtype, torch.device, type(None)
_MOST_ENTRIES = 100  # of a dictionary of settings. A larger one is data
_MOST_REACHED = 5000


def fingerprint(function: Any, recording: Recording) -> list[Any]:
    """The values that the function can reach, its modules' settings and weights, and torch's."""
    found: list[Any] = [
        torch.is_grad_enabled(),
        torch.backends.cuda.flash_sdp_enabled(),
        torch.backends.cuda.mem_efficient_sdp_enabled(),
        torch.backends.mha.get_fastpath_enabled(),
        *(each if isinstance(each, PLAIN) else id(each) for each in reached_from(function)),
    ]
    for reference in recording.modules:
        if (module := reference()) is None:
            found.append(None)
            continue
        tensors = [*module.parameters(recurse=False), *module.buffers(recurse=False)]
        found += [plain_attributes(module), plain_attributes(getattr(module, "config", None))]
        found += [(each.dtype, each.shape, each.device, each.requires_grad) for each in tensors]
        found += [(id(each), each.training) for each in module.children()]
    return found


def reached_from(function: Any) -> list[Any]:
    """It, the variables that it names, and so on through the user's functions and objects."""
    found = (value for _, value in reached_by_path(function))
    return [each for each in found if not isinstance(each, MethodType)]  # new at each look-up


def reached_by_path(function: Any) -> list[tuple[Path, Any]]:
    found: list[tuple[Path, Any]] = [((), function)]
    seen = set()
    for path, value in found:
        if id(value) not in seen and len(found) < _MOST_REACHED:
            seen.add(id(value))
            found += [((*path, name), part) for name, part in _parts(value).items()]
    return found


def _parts(value: Any) -> dict[str, Any]:
    """What a value refers to, by name."""
    if isinstance(value, partial):
        return {"func": value.func, **_by_position(value.args), **value.keywords}
    if isinstance(value, MethodType):
        return {"__func__": value.__func__, "__self__": value.__self__}
    if isinstance(value, dict):
        if len(value) > _MOST_ENTRIES:
            return {}
        return {
            f"{at} {key if isinstance(key, PLAIN) else ''}": value[key]
            for at, key in enumerate(value)
        }
    if isinstance(value, FunctionType):
        if is_librarys(value):  # such as the wrapper of `torch.no_grad`
            return {"__wrapped__": value.__wrapped__} if hasattr(value, "__wrapped__") else {}
        named = {name: value.__globals__.get(name) for name in _names(value.__code__)}
        defaults = _by_position(value.__defaults__ or ()) | (value.__kwdefaults__ or {})
        return (
            named | dict(_enclosed(value)) | {f"={name}": each for name, each in defaults.items()}
        )
    if isinstance(value, ModuleType | type) or is_librarys(type(value)):
        return {}
    methods = {k: each for k, each in vars(type(value)).items() if isinstance(each, FunctionType)}
    return methods if isinstance(value, Module) else methods | _attributes(value)


def _by_position(values: tuple[Any, ...]) -> dict[str, Any]:
    return {str(at): value for at, value in enumerate(values)}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names(each)


def _enclosed(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            yield f"^{name}", cell.cell_contents


def is_librarys(defined: Any) -> bool:
    """Whether a function or a class comes from a library, and not from the user."""
    names = defined.__globals__ if isinstance(defined, FunctionType) else {}
    package = str(names.get("__name__") or defined.__module__).partition(".")[0]
    return is_trusted(package) or package in sys.stdlib_module_names


def _attributes(owner: object) -> dict[str, object]:
    attributes = getattr(owner, "__dict__", None)
    return attributes if isinstance(attributes, dict) else {}


def plain_attributes(owner: object) -> dict[str, object]:
    return {name: value for name, value in _attributes(owner).items() if isinstance(value, PLAIN)}
