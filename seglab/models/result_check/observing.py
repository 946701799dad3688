"""What a user's function does in one real call, as evidence for why its results differ."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from math import isfinite
from types import FrameType
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module, RNNBase, functional
from torch.overrides import TorchFunctionMode

from seglab.models.profiling.operations import is_dense, tensors_in
from seglab.models.profiling.safeguards import following_calls, uncompiled

_SAMPLERS = {"multinomial", "gumbel_softmax"}
_MEANS = Tensor.mean, torch.mean
_DIVISIONS = "div", "__truediv__", "__rtruediv__", "log", "reciprocal", "rsqrt"
_ADDITIONS = "add", "__add__", "__iadd__", "__radd__"  # a mask added to scores may reach -inf


@dataclass
class Observation:
    """What one call was seen to do.

    Attributes:
        ids: The first input of an embedding that has a row for each text.
        states: The last output of a module that has a vector for each of those IDs.
        masks: The tensors of two values, shaped like `ids`, that any module was given.
        takes_mask: Whether a module has an `attention_mask` argument.
        has_mask: Whether the first such module was given one.
        positions: The `position_ids` given to the first module that takes them.
        is_recurrent: Whether a recurrent layer got a batch that was not packed.
        read_positions: Those of `states` that the function itself took, as with `[:, -1]`.
        continues_text: Whether it called `generate` on a model that has only a decoder.
    """

    results: list[Any] = field(default_factory=list)
    ids: Tensor | None = None
    states: Tensor | None = None
    masks: list[Tensor] = field(default_factory=list)
    takes_mask: bool = False
    has_mask: bool = False
    takes_positions: bool = False
    positions: Tensor | None = None
    is_recurrent: bool = False
    read_positions: set[int] = field(default_factory=set)
    averages_positions: bool = False
    generates: bool = False
    continues_text: bool = False
    drops_out: bool = False
    samples: bool = False
    is_quantised: bool = False
    overflows: bool = False


def observe(
    call: Callable[[], list[Any]], size: int, *, looks_for_overflow: bool = False
) -> Observation:
    """Makes a call on `size` texts. Every operation runs, with its true values."""
    observer = _Observer(size, looks_for_overflow)
    with uncompiled(), observer, following_calls(observer.note_frame):
        observer.found.results = call()
    return observer.found


class _Observer(TorchFunctionMode):
    """Sees torch's functions as a mode, and modules as frames. Both belong to this thread alone."""

    def __init__(self, size: int, looks_for_overflow: bool) -> None:
        super().__init__()
        self.found, self._size, self._looks_for_overflow = Observation(), size, looks_for_overflow
        self._depth = 0  # of modules

    def note_frame(self, frame: FrameType, event: str, returned: Any) -> None:
        name = frame.f_code.co_name
        if event not in ("call", "return") or name not in ("forward", "generate"):
            return
        arguments = frame.f_locals
        if not isinstance(module := arguments.get("self"), Module):
            return
        with torch._C.DisableTorchFunction():
            if name == "generate":
                has_encoder = getattr(getattr(module, "config", None), "is_encoder_decoder", True)
                self.found.generates, self.found.continues_text = True, not has_encoder
            elif event == "call":
                self._depth += 1
                self._note_arguments(module, arguments)
            else:
                self._depth -= 1
                self._note_states(returned)

    def _note_arguments(self, module: Module, arguments: Mapping[str, Any]) -> None:
        found = self.found
        found.is_quantised |= ".quantized.dynamic." in type(module).__module__
        if not found.takes_mask and "attention_mask" in arguments:
            found.takes_mask, found.has_mask = True, arguments["attention_mask"] is not None
        if not found.takes_positions and "position_ids" in arguments:
            given, found.takes_positions = arguments["position_ids"], True
            found.positions = given.to("cpu", copy=True) if isinstance(given, Tensor) else None
        if isinstance(module, RNNBase):
            found.is_recurrent |= isinstance(arguments.get("input"), Tensor)
        for each in _tensors_of(dict(arguments)):
            has_a_row_a_text = each.ndim == 2 and len(each) == self._size
            if has_a_row_a_text and ((each == 0) | (each == 1)).all():
                found.masks.append(each.bool().cpu())

    def _note_states(self, returned: Any) -> None:
        states = next(filter(self._has_a_vector_for_each_id, _tensors_of(returned)), None)
        if states is not None:
            self.found.states = states.detach().clone()

    def _has_a_vector_for_each_id(self, value: object) -> bool:
        ids = self.found.ids
        if ids is None or not isinstance(value, Tensor):
            return False
        return value.ndim == 3 and value.shape[:2] == ids.shape and value.is_floating_point()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, found, name = kwargs or {}, self.found, getattr(func, "__name__", "")
        if func is functional.embedding:
            if found.ids is None and args[0].ndim == 2 and len(args[0]) == self._size:
                found.ids = args[0].to("cpu", copy=True)
        elif "dropout" in name:
            found.drops_out |= bool(kwargs.get("training") and kwargs.get("p"))
        elif func is functional.scaled_dot_product_attention:
            found.drops_out |= bool(kwargs.get("dropout_p"))
        elif name in _SAMPLERS:
            found.samples = True
        elif args and self._has_a_vector_for_each_id(args[0]):
            self._note_pooling(func, args, kwargs)
        result = func(*args, **kwargs)
        if self._looks_for_overflow and not found.overflows:
            found.overflows = _overflowed(name, [*args, *kwargs.values()], result)
        return result

    def _note_pooling(self, func: Any, args: Any, kwargs: Any) -> None:
        if func in _MEANS:
            dim = args[1] if len(args) > 1 else kwargs.get("dim", kwargs.get("axis"))
            dims = set(dim) if isinstance(dim, list | tuple) else {dim}
            self.found.averages_positions |= bool(dims & {1, -2})
        elif func is Tensor.__getitem__ and not self._depth:
            match args[1]:
                case (slice(), int(position), *_):
                    self.found.read_positions.add(position)


def _tensors_of(value: Any, depth: int = 0) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        if is_dense(value):
            yield value
    elif depth < 2 and isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors_of(each, depth + 1)


def _overflowed(name: str, inputs: list[Any], result: Any) -> bool:
    """Whether an operation on finite numbers gave an infinite one, other than by dividing by 0."""
    if name.startswith(_DIVISIONS) or "empty" in name or not isinstance(result, Tensor):
        return False
    if not result.is_floating_point() or result.layout != torch.strided:
        return False
    if not bool((result.isposinf() if name in _ADDITIONS else result.isinf()).any()):
        return False
    numbers = (each for each in inputs if isinstance(each, float))
    tensors = (each for each in tensors_in(inputs) if each is not result)
    return all(map(isfinite, numbers)) and all(bool(each.isfinite().all()) for each in tensors)
