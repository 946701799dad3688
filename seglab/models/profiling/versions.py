"""A digest of a user's model, which changes when its code, its settings or its weights do.

Values count by their contents, so the same model has one version in every cell and process.
"""

import hashlib
import re
import zlib
from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import torch

from seglab.models.profiling.recordings import Recording
from seglab.models.profiling.references import (
    CONTAINERS,
    MOST_ENTRIES,
    PLAIN,
    Reference,
    is_library_code,
    references_from,
)

Snapshot = dict[Hashable, str]  # by variable

_MOST_DIGESTED = 100_000  # entries of a container
_SAMPLED = 64  # numbers of an array
_ADDRESS = re.compile(r"^([\w.<>]+) \d+$")
_DEVICE = re.compile(r"(cpu|cuda|mps)(:\d+)?")

# The variables that a function was seen to change itself. A flag or a cache changes only once.
_state: set[Hashable] = set()


def snapshot(function: Any) -> Snapshot:
    return {each.variable: _described(each) for each in references_from([function], _is_state)}


def learn_state(before: Snapshot, function: Any) -> None:
    """Notes the variables that the function's own calls have changed since the snapshot."""
    now = snapshot(function)
    _state.update(variable for variable, old in before.items() if now.get(variable, old) != old)


def version_of(function: Any, call: Recording, *, lasting: bool = False) -> str:
    """The digest, without the function's own state. `call` shows which modules it uses.

    If `lasting`, it takes in every number of an array, and no address of an unreadable object.
    """
    roots = function, *(reference() for reference in call.modules)
    described = _described_lastingly if lasting else _described
    found = [(each.name, described(each)) for each in references_from(roots, _is_state)]
    return hashlib.sha256(ascii(found).encode()).hexdigest()[:16]


def torch_settings() -> tuple[bool, ...]:
    """The settings of torch that change what a call does, whatever the model."""
    return (
        torch.is_grad_enabled(),
        torch.backends.cuda.flash_sdp_enabled(),
        torch.backends.cuda.mem_efficient_sdp_enabled(),
        torch.backends.mha.get_fastpath_enabled(),
    )


def _is_state(reference: Reference) -> bool:
    return reference.variable in _state


def _described(reference: Reference) -> str:
    """The value itself. What it refers to is described on its own."""
    if reference.name.endswith("name_or_path"):  # one folder has many spellings
        return ""
    with suppress(Exception):  # such as a tensor with no plain numbers
        return _contents(reference.value)
    return type(reference.value).__qualname__


def _described_lastingly(reference: Reference) -> str:
    value, described = reference.value, _ADDRESS.sub(r"\1", _described(reference))
    with suppress(Exception):  # as for a sparse tensor
        if isinstance(value, torch.Tensor):
            value = value.detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy()
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return f"{described} {zlib.crc32(np.ascontiguousarray(value).data)}"
    return described


def _contents(value: Any) -> str:
    if isinstance(value, torch.device) or (isinstance(value, str) and _DEVICE.fullmatch(value)):
        return "a device"
    if isinstance(value, (*PLAIN, PurePath, re.Pattern, np.generic, range)):
        return repr(value)
    if isinstance(value, FunctionType) and not is_library_code(value):
        return _code(value.__code__)
    if isinstance(value, FunctionType | BuiltinFunctionType | ModuleType | type):
        return value.__name__
    if isinstance(value, torch.Tensor | np.ndarray):
        return _array(value)
    if isinstance(value, pd.Series | pd.DataFrame):
        return f"{value.shape}, {pd.util.hash_pandas_object(value.head(_MOST_DIGESTED)).sum()}"
    if isinstance(value, CONTAINERS):
        is_followed = len(value) <= MOST_ENTRIES and not isinstance(value, set | frozenset)
        return f"{len(value)} entries" if is_followed else _entries(value)
    if hasattr(value, "__dict__") or type(value).__module__ == "builtins":
        return type(value).__qualname__
    return f"{type(value).__qualname__} {id(value)}"  # nothing can be read of it


def _code(code: CodeType) -> str:
    """The code without its file and its lines, which change when a cell is run again."""
    constants = [
        _code(each) if isinstance(each, CodeType) else _entries([each]) for each in code.co_consts
    ]
    return repr((code.co_code, code.co_names, constants))


def _array(array: Any) -> str:
    """Its type, its shape, and numbers spread evenly through it."""
    is_tensor = isinstance(array, torch.Tensor)
    numbers = (array.detach() if is_tensor else array).reshape(-1)
    sample = numbers[:: max(1, len(numbers) // _SAMPLED)].tolist()
    return repr((array.dtype, array.shape, is_tensor and array.requires_grad, _entries(sample)))


def _entries(container: Any) -> str:
    """A checksum of its plain values. A set's does not depend on their order."""
    entries: Iterable[Any] = container.items() if isinstance(container, dict) else container
    if isinstance(container, list | tuple):
        entries = enumerate(container)
    checksums = (zlib.crc32(_plain(each).encode()) for each in islice(entries, _MOST_DIGESTED))
    return f"{len(container)} entries, {sum(checksums)}"


def _plain(value: Any) -> str:
    if isinstance(value, frozenset):
        return _entries(value)
    if isinstance(value, tuple):
        return ",".join(map(_plain, value))
    return ascii(value) if isinstance(value, PLAIN) else type(value).__qualname__
