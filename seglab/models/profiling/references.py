"""All that a user's function refers to: its variables, and so on through their code and objects."""

import dis
import sys
from argparse import Namespace
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch.nn import Module

from seglab.models.profiling.side_effects import is_trusted

PLAIN = bool, int, float, str, bytes, torch.dtype, torch.device, type(None)
CONTAINERS = list, tuple, set, frozenset, dict
MOST_ENTRIES = 100  # of a container of settings. A larger one is data, and is not followed

_MOST_REACHED = 50_000
_LIBRARY_SETTINGS = "config", "params", "processor", "prompts", "tokenizer"  # the ends of names
_MODULE_CONTENTS = "_modules", "_parameters", "_buffers"


class Reference(NamedTuple):
    """A value, and the name that its owner has for it."""

    owner: "Reference | None"
    name: str
    value: Any

    @property
    def variable(self) -> Hashable:
        """A key for where it is kept. A function's is the same when its cell is run again."""
        if (owner := self.owner) is None:
            return None
        if isinstance(owner.value, FunctionType):
            return self.name, hash(owner.value.__code__)
        return self.name, owner.name, id(owner.value)  # an ID alone may be used again


def references_from(
    roots: Iterable[Any], leave_out: Callable[[Reference], bool] = lambda _: False
) -> list[Reference]:
    """The nearest come first. Each object's own references are given once."""
    found, seen = [Reference(None, "", root) for root in roots], set()
    for owner in found:
        if id(value := owner.value) not in seen and len(found) < _MOST_REACHED:
            seen.add(id(value))
            with suppress(Exception):  # any object's attributes can run its author's code
                parts = [Reference(owner, name, part) for name, part in _parts(value).items()]
                found += [each for each in parts if not leave_out(each)]
    return found


def is_library_code(defined: Any) -> bool:
    """Whether a function, a class or a module is of Python or of an installed package."""
    if isinstance(defined, FunctionType):
        names = defined.__globals__
    else:
        module = defined if isinstance(defined, ModuleType) else sys.modules.get(defined.__module__)
        names = vars(module) if module else {}
    name = str(names.get("__name__"))
    return name != "__main__" and ("-packages" in str(names.get("__file__")) or _is_known(name))


def attributes_of(owner: object) -> dict[str, Any]:
    attributes = getattr(owner, "__dict__", None)
    return dict(attributes) if isinstance(attributes, dict) else {}


def _is_known(module: str) -> bool:
    package = module.partition(".")[0]
    return is_trusted(package) or package in sys.stdlib_module_names


def _parts(value: Any) -> dict[str, Any]:
    """What a value refers to, by name."""
    if isinstance(value, (*PLAIN, ModuleType, torch.Tensor)):
        return {}
    if isinstance(value, CONTAINERS):
        return _entries(value) if len(value) <= MOST_ENTRIES else {}
    if isinstance(value, partial):
        return {"func": value.func, "args": value.args, "keywords": value.keywords}
    if isinstance(value, MethodType):
        return {"__func__": value.__func__, "__self__": value.__self__}
    if isinstance(value, property):
        return {"fget": value.fget}
    if isinstance(value, FunctionType) and not is_library_code(value):
        return _variables(value)
    if isinstance(value, type):
        return {} if is_library_code(value) else _class_attributes(value)
    # Such as `staticmethod`, and the wrappers of `torch.no_grad` and `functools.cache`.
    if isinstance(value, staticmethod | classmethod) or "__wrapped__" in attributes_of(value):
        return {"__wrapped__": value.__wrapped__}
    return {"__class__": type(value), **_settings(value)}


def _entries(container: Any) -> dict[str, Any]:
    if isinstance(container, set | frozenset):  # which have no order, so they are taken whole
        return {}
    if isinstance(container, dict):
        entries = enumerate(container.items())
        return {f"{at} {key if isinstance(key, str) else ''}": each for at, (key, each) in entries}
    return {str(at): each for at, each in enumerate(container)}


def _variables(function: FunctionType) -> dict[str, Any]:
    """Its globals, what it takes from the user's own modules, its closure and its defaults."""
    codes = list(_with_inner_code(function.__code__))
    instructions = (each for code in codes for each in dis.get_instructions(code))
    names = [each.argval for each in instructions if each.opname == "LOAD_GLOBAL"]
    found = {name: function.__globals__.get(name) for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    mentioned = {name for code in codes for name in code.co_names}
    modules = [(name, each) for name, each in found.items() if isinstance(each, ModuleType)]
    for name, module in modules:
        if is_library_code(module):
            continue
        for attribute, each in sorted(vars(module).items()):
            if attribute in mentioned:
                found[f"{name}.{attribute}"] = each
                if isinstance(each, ModuleType) and all(each is not old for _, old in modules):
                    modules.append((f"{name}.{attribute}", each))
    defaults = *enumerate(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).items()
    return found | {f"default {key}": each for key, each in defaults}


def _with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _with_inner_code(each)


def _class_attributes(kind: type) -> dict[str, Any]:
    """Its methods, its public values and its bases."""
    methods = FunctionType, staticmethod, classmethod, property
    found = {
        name: each
        for name, each in vars(kind).items()
        if isinstance(each, methods) or not name.startswith("_")
    }
    return found | {"__bases__": kind.__bases__}


def _settings(value: Any) -> dict[str, Any]:
    """An object's attributes. Of a well-known library's, only those that say how it works."""
    attributes = attributes_of(value)
    if isinstance(value, Namespace | SimpleNamespace):
        return attributes
    is_known = _is_known(type(value).__module__)
    if not is_known and not isinstance(value, Module):
        return attributes
    return {
        name: each
        for name, each in attributes.items()
        if isinstance(each, (*PLAIN, Module))
        or name.endswith(_LIBRARY_SETTINGS)
        or name in _MODULE_CONTENTS
        or not (is_known or name.startswith("_"))
    }
