"""Gives the stub's tensors their values.

Each torch call runs for real first, with all its checks and allocations, but its kernels do
nothing. The same call then runs on the CPU, over the same memory.
"""

import ctypes
import threading

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _disable_current_modes

_IN_PLACE = {
    "__setitem__",
    "__iadd__",
    "__isub__",
    "__imul__",
    "__itruediv__",
    "__iand__",
    "__ior__",
}
_NO_VALUES = {
    "__get__",
    "__set__",
    "empty",
    "empty_like",
    "new_empty",
    "requires_grad_",
    "record_stream",
}
_READS_VALUES = {"tolist", "equal", "allclose", "__repr__", "__contains__"}
_MOVES = {"to", "cuda", "cpu"}
_MULTIPLIES = {"linear", "scaled_dot_product_attention"}


def counts():
    """Kernels launched, waits for the GPU, and copies each way, since the process began."""
    names = "launches", "waits", "copies_in", "copies_out"
    return {name: ctypes.c_long.in_dll(ctypes.CDLL(None), f"stub_{name}").value for name in names}


def _tensors(nested):  # torch's own tree functions make cycles, which would keep tensors alive
    if isinstance(nested, dict):
        nested = list(nested.values())
    if isinstance(nested, list | tuple):
        return [tensor for each in nested for tensor in _tensors(each)]
    return [nested] if isinstance(nested, Tensor) else []


def _on_host(value):
    if isinstance(value, dict):
        return {key: "cpu" if key == "device" else _on_host(each) for key, each in value.items()}
    if isinstance(value, list | tuple) and _tensors(value):
        return (list if isinstance(value, list) else tuple)(map(_on_host, value))
    if not (isinstance(value, Tensor) and value.is_cuda):
        return value
    there = value.untyped_storage()
    here = torch._C._construct_storage_from_data_pointer(
        there.data_ptr(), torch.device("cpu"), there.nbytes()
    )
    view = torch.empty(0, dtype=value.dtype, device="cpu")
    return view.set_(here, value.storage_offset(), value.shape, value.stride())


def _values(func, name, args, kwargs):
    if name in _MOVES:
        return _on_host(args[0])
    args = _on_host(args)
    if name in _MULTIPLIES:  # a CPU is slow in float16, and a GPU also adds up in float32
        args = [_widened(each) for each in args]
        kwargs = {key: _widened(each) for key, each in _on_host(kwargs).items()}
        with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]):  # the CPU has no others
            return func(*args, **kwargs)
    return func(*args, **_on_host(kwargs))


def _widened(value):
    return value.float() if isinstance(value, Tensor) and value.dtype == torch.float16 else value


class Arithmetic(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        if name in _NO_VALUES:
            return func(*args, **kwargs)
        inputs = _tensors([args, kwargs])
        on_gpu = [
            each for each in inputs if type(each) in (Tensor, torch.nn.Parameter) and each.is_cuda
        ]
        in_place = name in _IN_PLACE or (name.endswith("_") and not name.endswith("__"))
        if on_gpu and (in_place or kwargs.get("inplace") or kwargs.get("out") is not None):
            return self._in_place(func, args, kwargs)
        result = func(*args, **kwargs)
        if on_gpu and name in _READS_VALUES:
            with _disable_current_modes():
                return func(*_on_host(args), **_on_host(kwargs))
        outputs = [
            each for each in _tensors(result) if type(each) is Tensor and (on_gpu or each.is_cuda)
        ]
        given = {each.untyped_storage().data_ptr() for each in inputs} if outputs else ()
        if any(each.untyped_storage().data_ptr() not in given for each in outputs):
            with torch.no_grad(), _disable_current_modes():  # or a profile would count these too
                values = _values(func, name, args, kwargs)
                for output, value in zip(outputs, _tensors(values), strict=True):
                    if output.shape != value.shape:
                        raise NotImplementedError(
                            f"the stub cannot run {name}: values decide its shape"
                        )
                    _on_host(output).copy_(value)
        return result

    def _in_place(self, func, args, kwargs):
        targets = _tensors(args[0] if kwargs.get("out") is None else kwargs["out"])
        with torch.no_grad(), _disable_current_modes():
            before = [_on_host(each).clone() for each in targets]
        result = func(*args, **kwargs)
        with torch.no_grad(), _disable_current_modes():
            for target, value in zip(targets, before, strict=True):
                _on_host(target).copy_(value)
            func(*_on_host(args), **_on_host(kwargs))
        return result


def start():
    """In this thread, and in each that starts later."""
    Arithmetic().__enter__()
    bootstrap = threading.Thread._bootstrap_inner

    def with_arithmetic(thread):
        with Arithmetic():
            bootstrap(thread)

    threading.Thread._bootstrap_inner = with_arithmetic
