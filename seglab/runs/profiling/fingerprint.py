"""Telling whether a user's model has changed since it was watched, without running it."""

import inspect
from contextlib import suppress
from typing import Any

import torch

from seglab.runs.profiling.recordings import Recording

_PLAIN = bool, int, float, str, torch.dtype, type(None)


def fingerprint(function: Any, recording: Recording) -> list[Any]:
    """The variables that the function names, its modules' settings and weights, and torch's own."""
    found: list[Any] = [
        torch.is_grad_enabled(),
        torch.backends.cuda.flash_sdp_enabled(),
        torch.backends.cuda.mem_efficient_sdp_enabled(),
        torch.backends.mha.get_fastpath_enabled(),
        _settings(getattr(function, "__self__", function)),
    ]
    with suppress(TypeError, ValueError):  # it is no Python function
        variables = inspect.getclosurevars(inspect.unwrap(function))
        found.append(_values({**variables.globals, **variables.nonlocals}))
    for reference in recording.modules:
        if (module := reference()) is None:
            found.append(None)
            continue
        tensors = [*module.parameters(recurse=False), *module.buffers(recurse=False)]
        found += [_settings(module), _settings(getattr(module, "config", None))]
        found += [(each.dtype, each.shape, each.device, each.requires_grad) for each in tensors]
        found += [(id(each), each.training) for each in module.children()]
    return found


def _settings(owner: object) -> dict[str, object]:
    attributes = getattr(owner, "__dict__", {})
    return {name: value for name, value in attributes.items() if isinstance(value, _PLAIN)}


def _values(variables: dict[str, object]) -> dict[str, object]:
    return {
        name: value if isinstance(value, _PLAIN) else id(value) for name, value in variables.items()
    }
