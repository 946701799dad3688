"""Records the tensors that any torch function makes and frees, without doing its arithmetic.

Whatever is worked out from a model's weights gets only a shape. Token IDs and masks are really
computed, so the function's own code takes its usual path.
"""

import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import accumulate
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.utils._python_dispatch import (
    TorchDispatchMode,
    _disable_current_modes,
    return_and_correct_aliasing,
)

from seglab.sizes import MIB

aten = torch.ops.aten
Obstacle = Literal["generates", "branches", "fused", "untraceable", "not_torch"]

_COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
_LARGE = 4 * MIB
_CUDNN = "convolution", "rnn"  # in an operation's name
_FUSED = "_transformer_encoder_layer_fwd", "_native_multi_head_attention", "_nested_tensor_from"
# The ways to read a tensor's values that never reach the dispatcher.
_READING = Tensor.numpy, Tensor.tolist, Tensor.__array__, Tensor.__format__, Tensor.__repr__


@dataclass(eq=False)
class Recording:
    """One call. An event is a tensor's number and its bytes, negative when it is freed."""

    events: list[tuple[int, int]] = field(default_factory=list)
    weights: tuple[int, ...] = ()  # their bytes. Keeping them would hold a GPU's memory
    largest_weight: Tensor | None = None  # a parameter, which moves with its model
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
    """With `computes`, it only watches the real call."""
    mode = _Watcher() if computes else _Tracer()
    with model_unchanged(), warnings.catch_warnings(action="ignore"):
        try:
            with mode:
                call()
        except Exception as error:
            if not mode.found.obstacle:
                mode.found.obstacle, mode.found.error = "untraceable", str(error)
    return replace(
        mode.found,
        events=mode.found.events.copy(),  # tensors that outlive the call add no more
        weights=tuple(size for each in mode.weights if (size := each.nbytes())),
        largest_weight=max(mode.weights.values(), key=lambda each: each.nbytes, default=None),
    )


@contextmanager
def model_unchanged() -> Iterator[None]:
    """Undoes what a call does to its modules: tensors that they keep, and their running means."""
    saved: dict[int, tuple[dict[str, Any], dict[str, Any]]] = {}

    def save(module: torch.nn.Module, _: object) -> None:
        if id(vars(module)) not in saved and isinstance(module._buffers, dict):  # not TorchScript
            saved.update({id(each): (each, dict(each)) for each in (vars(module), module._buffers)})
            if module.training:
                with _disable_current_modes():
                    module._buffers.update(_mapped(Tensor.clone, module._buffers))

    try:
        with register_module_forward_pre_hook(save), torch.random.fork_rng([]):
            yield
    finally:
        for attributes, before in saved.values():
            attributes.clear()
            attributes.update(before)


class _Watcher(TorchDispatchMode):
    """Sees each operation, and notes the tensors that it makes and the weights that it uses."""

    def __init__(self) -> None:
        super().__init__()
        self.found, self._made = Recording(), weakref.WeakSet[torch.UntypedStorage]()
        self.weights: dict[torch.UntypedStorage, Tensor] = {}

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), _COMPOSITE):
            if func is aten._has_compatible_shallow_copy_type.default and _traced(args):
                raise RuntimeError("it replaces the model's weights")
            with self:  # inference mode leaves these whole, which would hide their own tensors
                return func._op_dk(_COMPOSITE, *args, **(kwargs or {}))
        if any(name in func.name() for name in _FUSED):
            self._stop("fused")
        if func is aten.lift_fresh.default:  # made from Python's or NumPy's values
            self._count(args[0])
        plain = (each for each in _tensors([args, kwargs]) if not isinstance(each, _Traced))
        kept = [each for each in plain if each.untyped_storage() not in self._made]
        for each in kept:
            self.weights.setdefault(each.untyped_storage(), each)
        return self._call(func, args, kwargs or {}, kept)

    def _call(self, func: Any, args: Any, kwargs: Any, kept: list[Tensor]) -> Any:
        """`kept` are the inputs from before the call."""
        result = func(*args, **kwargs)
        if not func.is_view:
            self.found.float_types |= {e.dtype for e in _tensors(result) if e.is_floating_point()}
        return _mapped(self._count, result)

    def _count(self, tensor: Tensor) -> Tensor:
        storage, events = tensor.untyped_storage(), self.found.events
        if storage not in self._made and storage not in self.weights:
            self._made.add(storage)
            if size := storage.nbytes():
                weakref.finalize(storage, events.append, (len(events), -size)).atexit = False
                events.append((len(events), size))
        return tensor

    def _stop(self, obstacle: Obstacle) -> None:
        self.found.obstacle = obstacle
        raise RuntimeError("The simulation cannot follow this function.")


class _Tracer(_Watcher):
    """Works out only the shape of whatever depends on the weights."""

    _has_read = False  # such a tensor's values, which it was given as zeros
    _first_weight: torch.UntypedStorage | None = None

    def _call(self, func: Any, args: Any, kwargs: Any, kept: list[Tensor]) -> Any:
        traced, is_view = _traced([args, kwargs]), func.is_view or func is aten._unsafe_view.default
        weights = [e for e in kept if e.is_floating_point() and (e.ndim > 1 or e.requires_grad)]
        if weights := weights * (not is_view):
            self._note_use(func, args, weights, bool(traced))
        changed = kwargs.get("out", args[:1]) if func._schema.is_mutable else ()
        target = next(iter(_tensors(changed)), None)
        if target is not None and not isinstance(target, _Traced):
            is_skipped = traced or weights or any(each is target for each in kept)
            return target if is_skipped else func(*args, **kwargs)
        if not (traced or weights or (not is_view and _is_large(func, args, kwargs))):
            return super()._call(func, args, kwargs, kept)
        if torch.Tag.data_dependent_output in func.tags:
            self._read()
            return 0 if func is aten._local_scalar_dense.default else False

        devices = (each.device for each in _tensors(args) if each.ndim)
        device = kwargs.get("device") or next(devices, torch.device("cpu"))
        shapes = _mapped(self._count, _on_meta(func, args, kwargs))
        result = _mapped(lambda shape: _Traced(shape, device, self._read), shapes)
        if torch.Tag.inplace_view in func.tags:
            return return_and_correct_aliasing(func, args, kwargs, result)
        return result if target is None else target

    def _note_use(self, func: Any, args: Any, weights: list[Tensor], is_traced: bool) -> None:
        found, is_lookup = self.found, func is aten.embedding.default
        found.keeps_gradients |= torch.is_grad_enabled() and any(e.requires_grad for e in weights)
        found.uses_cudnn |= any(name in func.name() for name in _CUDNN)
        self._first_weight = self._first_weight or weights[0].untyped_storage()
        is_first = weights[0].untyped_storage() is self._first_weight
        if is_first and not is_traced:  # it starts again, on other texts
            self._has_read = False
            found.starts += [len(args[1])] if is_lookup and args[1].ndim == 2 else []
        elif is_first and is_lookup:
            self._stop("generates")
        elif self._has_read:
            self._stop("branches")

    def _read(self) -> None:
        self._has_read = True


class _Traced(Tensor):
    """Stands for a tensor that depends on the weights. Its `twin` is on the "meta" device."""

    twin: Tensor
    on_read: Callable[[], object]

    @staticmethod
    def __new__(cls, twin: Tensor, device: torch.device, on_read: Callable[[], object]) -> Any:
        layout = twin.shape, twin.stride(), twin.storage_offset()
        made: Any = Tensor._make_wrapper_subclass(cls, *layout, dtype=twin.dtype, device=device)
        made.twin, made.on_read = twin, on_read
        return made

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in _READING:
            with torch._C.DisableTorchFunctionSubclass():
                return func(*args, **(kwargs or {}))
        args[0].on_read()
        with _disable_current_modes():
            zero, shape = torch.zeros((), dtype=args[0].dtype, device="cpu"), args[0].shape
            if func is Tensor.tolist:  # shares its rows, or a large one would fill the memory
                value: Any = zero.item()
                return reduce(lambda row, size: [row] * size, reversed(shape), value)
            return func(zero.expand(shape), *args[1:], **(kwargs or {}))

    @classmethod
    def __torch_dispatch__(cls, *_: Any, **__: Any) -> Any:
        raise RuntimeError("This tensor was kept from a simulation, and has no values.")


def _on_meta(func: Any, args: Any, kwargs: Any) -> Any:
    def twin(tensor: Tensor) -> Tensor:
        if isinstance(tensor, _Traced):
            return tensor.twin
        if func is aten.index.Tensor and tensor is not args[0]:  # a mask's values decide the shape
            return tensor
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")

    kwargs = kwargs | {"device": "meta"} if "device" in kwargs else kwargs
    return func(*_mapped(twin, args), **_mapped(twin, kwargs))


def _is_large(func: Any, args: Any, kwargs: Any) -> bool:
    """Such as a mask for every pair of tokens. Token IDs are never too large to compute."""
    with suppress(RuntimeError):  # its values decide its shape
        results = _tensors(_on_meta(func, args, kwargs))
        return any(e.nbytes > _LARGE and (e.ndim > 2 or e.is_floating_point()) for e in results)
    return False


def _traced(value: Any) -> list[Tensor]:
    return [each for each in _tensors(value) if isinstance(each, _Traced)]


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
