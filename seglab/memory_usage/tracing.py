"""Records the tensors that any torch function makes and frees, without doing its arithmetic.

Whatever is worked out from a model's weights gets only a shape. Token IDs and masks are really
computed, so the function's own code takes its usual path.
"""

import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import accumulate
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing

from seglab.sizes import MIB

aten = torch.ops.aten
Obstacle = Literal["generates", "branches", "untraceable", "not_torch"]

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_LARGE = 4 * MIB
_CUDNN = "convolution", "rnn"  # in an operation's name


@dataclass(eq=False)
class Recording:
    """One call. An event is a tensor's number and its bytes, negative when it is freed."""

    events: list[tuple[int, int]] = field(default_factory=list)
    weights: dict[torch.UntypedStorage, Tensor] = field(default_factory=dict)
    float_types: set[torch.dtype] = field(default_factory=set)
    keeps_gradients: bool = False
    uses_cudnn: bool = False
    starts: list[int] = field(default_factory=list)  # the texts in each pass through the model
    obstacle: Obstacle | None = None  # why the events cannot be trusted
    error: str = ""

    @property
    def peak(self) -> int:
        return max(accumulate((size for _, size in self.events), initial=0))


def record(call: Callable[[], object], *, computes: bool = False) -> Recording:
    """With `computes`, the arithmetic is done too, and an exception of the call's is raised."""
    tracer = _Tracer(computes)
    with _modules_restored(), torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"):
        try:
            with tracer:
                call()
        except Exception as error:
            if not tracer.found.obstacle:
                if computes:
                    raise
                tracer.found.obstacle, tracer.found.error = "untraceable", str(error)
    tracer.found.events = tracer.found.events.copy()  # tensors that outlive the call add no more
    return tracer.found


@contextmanager
def _modules_restored() -> Iterator[None]:
    """A module may keep a tensor for its next call, and a traced one has no values."""
    saved: dict[int, tuple[dict[str, Any], dict[str, Any]]] = {}

    def save(module: torch.nn.Module, _: object) -> None:
        for attributes in vars(module), module._buffers:
            saved.setdefault(id(attributes), (attributes, dict(attributes)))

    try:
        with register_module_forward_pre_hook(save):
            yield
    finally:
        for attributes, before in saved.values():
            attributes.clear()
            attributes.update(before)


class _Traced(Tensor):
    """Stands for a tensor that depends on the weights. The `held` one is usually on "meta"."""

    held: Tensor
    on_read: Callable[[], object]

    @staticmethod
    def __new__(cls, inner: Tensor, device: torch.device, on_read: Callable[[], object]) -> Any:
        layout = inner.shape, inner.stride(), inner.storage_offset()
        made: Any = Tensor._make_wrapper_subclass(cls, *layout, dtype=inner.dtype, device=device)
        made.held, made.on_read = inner, on_read
        return made

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in (Tensor.numpy, Tensor.tolist):  # these two never reach the dispatcher
            with torch._C.DisableTorchFunctionSubclass():
                return func(*args, **(kwargs or {}))
        args[0].on_read()
        with torch._C._DisableTorchDispatch():
            if not (inner := args[0].held).is_meta:
                return func(inner.detach().cpu())
            zero = func(torch.zeros((), dtype=inner.dtype))
        if func is Tensor.numpy:
            return np.zeros(inner.shape, zero.dtype)
        return reduce(lambda row, size: [row] * size, reversed(inner.shape), zero)

    @classmethod
    def __torch_dispatch__(cls, *_: Any, **__: Any) -> Any:
        raise RuntimeError("This tensor was kept from a simulation, and has no values.")


class _Tracer(TorchDispatchMode):
    def __init__(self, computes: bool) -> None:
        super().__init__()
        self.found, self._computes, self._has_read = Recording(), computes, False
        self._made = weakref.WeakSet[torch.UntypedStorage]()
        self._first_weight: torch.UntypedStorage | None = None

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), _COMPOSITE):
            with self:  # inference mode leaves these whole, which would hide their own tensors
                return func._op_dk(_COMPOSITE, *args, **kwargs)
        if func is aten.lift_fresh.default:  # made from Python's or NumPy's values
            self._count(args[0])
        inputs = _tensors([args, kwargs])
        traced = [each for each in inputs if isinstance(each, _Traced)]
        kept = [
            e for e in inputs if type(e) is not _Traced and e.untyped_storage() not in self._made
        ]
        for each in kept:
            self.found.weights.setdefault(each.untyped_storage(), each)
        if func.is_view or func is aten._unsafe_view.default:
            return self._wrapped(func, args, kwargs, _inner) if traced else func(*args, **kwargs)

        weights = [e for e in kept if e.is_floating_point() and (e.ndim > 1 or e.requires_grad)]
        self._note(func, inputs, traced, weights)
        target = _tensors(kwargs.get("out", args[:1])) if func._schema.is_mutable else []
        if target and type(target[0]) is not _Traced:
            is_unknown = (traced or weights) and not self._computes
            if is_unknown or any(each is target[0] for each in kept):
                return target[0]
            return func(*_mapped(_inner, args), **_mapped(_inner, kwargs))
        if not (traced or weights or self._is_large(func, args, kwargs)):
            return self._made_by(func, args, kwargs)
        if torch.Tag.data_dependent_output in func.tags:
            self._read()
            if not self._computes:
                return 0 if func is aten._local_scalar_dense.default else False
        convert = _inner_or_copy if self._computes else _shape_only
        if func is aten.index.Tensor:  # a mask's values decide the shape
            args, convert = (convert(args[0]), args[1]), _inner
        result = self._wrapped(func, args, kwargs, convert)
        if torch.Tag.inplace_view in func.tags:
            return return_and_correct_aliasing(func, args, kwargs, result)
        return target[0] if target else result

    def _wrapped(self, func: Any, args: Any, kwargs: Any, convert: Callable[..., Tensor]) -> Any:
        devices = (each.device for each in _tensors(args) if each.ndim and not each.is_meta)
        device = kwargs.get("device") or next(devices, torch.device("cpu"))
        if "device" in kwargs and not self._computes:
            kwargs = kwargs | {"device": "meta"}
        result = self._made_by(func, _mapped(convert, args), _mapped(convert, kwargs))
        return _mapped(lambda each: _Traced(each, device, self._read), result)

    def _made_by(self, func: Any, args: Any, kwargs: Any) -> Any:
        result = _mapped(self._count, func(*args, **kwargs))
        self.found.float_types |= {e.dtype for e in _tensors(result) if e.is_floating_point()}
        return result

    def _is_large(self, func: Any, args: Any, kwargs: Any) -> bool:
        """Such as a mask for every pair of tokens. Token IDs are never too large to compute."""
        on_meta = kwargs | {"device": "meta"} if "device" in kwargs else kwargs
        with suppress(RuntimeError):  # its values decide its shape
            results = _tensors(func(*_mapped(_shape_only, args), **_mapped(_shape_only, on_meta)))
            return any(e.nbytes > _LARGE and (e.ndim > 2 or e.is_floating_point()) for e in results)
        return False

    def _note(self, func: Any, inputs: list[Any], traced: list[Any], weights: list[Any]) -> None:
        found = self.found
        if not weights:
            return
        found.keeps_gradients |= torch.is_grad_enabled() and any(e.requires_grad for e in weights)
        found.uses_cudnn |= any(name in func.name() for name in _CUDNN)
        self._first_weight = self._first_weight or weights[0].untyped_storage()
        is_first = weights[0].untyped_storage() is self._first_weight
        if is_first and not traced:  # it starts again, on other texts
            self._has_read = False
            if func is aten.embedding.default and inputs[1].ndim == 2:
                found.starts.append(len(inputs[1]))
        elif is_first and func is aten.embedding.default:
            found.obstacle = "generates"
        elif self._has_read:
            found.obstacle = found.obstacle or "branches"
        if found.obstacle:
            raise RuntimeError("The simulation cannot follow this function.")

    def _read(self) -> None:
        self._has_read = True

    def _count(self, tensor: Tensor) -> Tensor:
        storage, events = tensor.untyped_storage(), self.found.events
        if storage not in self._made and storage not in self.found.weights:
            self._made.add(storage)
            if size := storage.nbytes():
                weakref.finalize(storage, events.append, (len(events), -size)).atexit = False
                events.append((len(events), size))
        return tensor


def _inner(tensor: Tensor) -> Tensor:
    return tensor.held if isinstance(tensor, _Traced) else tensor


def _inner_or_copy(tensor: Tensor) -> Tensor:
    """Batch normalisation changes its running means without saying so."""
    return _inner(tensor) if isinstance(tensor, _Traced) or tensor.ndim != 1 else tensor.clone()


def _shape_only(tensor: Tensor) -> Tensor:
    if isinstance(tensor, _Traced):
        return tensor.held
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")


# torch's own tree functions make reference cycles, which would delay the frees being recorded.
def _mapped(function: Callable[[Tensor], object], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(function, each) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_mapped(function, each) for each in value)
    return function(value) if isinstance(value, Tensor) else value


def _tensors(value: Any) -> list[Tensor]:
    found: list[Any] = []
    _mapped(found.append, value)
    return found
