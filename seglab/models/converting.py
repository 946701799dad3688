"""A copy of a library's model with its weights in another type. The original is only read."""

import re
from copy import deepcopy
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from torch.nn import Parameter

from seglab.models.library_objects import network_of, weights_of


class Conversion:
    """A model's copy in another type.

    Attributes:
        function, owner: Those of the copy, which starts on the CPU and shares the tokenizer.
    """

    def __init__(self, function: Any, owner: Any, dtype: torch.dtype) -> None:
        tokenizer = getattr(owner, "tokenizer", None)
        self._original, copies = weights_of(owner), {id(tokenizer): tokenizer}
        for tensor, wanted in _types_in(owner, dtype):
            converted = tensor.detach().to("cpu", wanted, copy=True)
            is_parameter = isinstance(tensor, Parameter)
            copies[id(tensor)] = (
                Parameter(converted, tensor.requires_grad) if is_parameter else converted
            )
        self.function, self.owner = deepcopy((function, owner), copies)

    @torch.inference_mode()
    def refresh(self) -> None:
        """Takes the original's numbers again, since a version misses a change to only a few."""
        both = weights_of(self.owner), self._original
        for ours, theirs in zip(*(chain(e.parameters(), e.buffers()) for e in both), strict=True):
            ours.copy_(theirs)


def is_in_type(owner: Any, dtype: torch.dtype) -> bool:
    """Whether converting it would change no tensor."""
    return all(tensor.dtype == wanted for tensor, wanted in _types_in(owner, dtype))


def _types_in(owner: Any, dtype: torch.dtype) -> list[tuple[Tensor, torch.dtype]]:
    """Each tensor, with the type that transformers gives it when it loads the model in `dtype`."""
    weights, network = weights_of(owner), network_of(owner)
    exact = ["inv_freq", *(getattr(network, "_keep_in_fp32_modules_strict", None) or ())]
    if dtype == torch.float16:
        exact += getattr(network, "_keep_in_fp32_modules", None) or ()
    found = []
    for name, tensor in chain(weights.named_parameters(), weights.named_buffers()):
        is_exact = any(re.search(rf"(\b|_){each}\b", name) for each in exact)
        wanted = torch.float32 if is_exact else dtype
        found.append((tensor, wanted if tensor.is_floating_point() else tensor.dtype))
    return found
