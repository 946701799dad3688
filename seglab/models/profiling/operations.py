"""What a torch operator does: its kind, its arithmetic and the bytes that it moves."""

from functools import cache
from math import prod
from typing import Any

import torch
from torch import Tensor

from seglab.models.profiling.recordings import Step
from seglab.simulation.attention import Shape
from seglab.simulation.profile import AttentionOptions, Kind

_MATMULS = {"mm", "addmm", "bmm", "baddbmm", "addbmm", "mv", "addmv", "dot", "_addmm_activation"}
_LOOKUPS = {"embedding", "index", "index_select", "gather"}  # they read only what they return
_ATTENTION_ARGUMENTS = "query", "key", "value", "attn_mask", "dropout_p", "is_causal"
_WANT_CONTIGUOUS = {
    "_softmax",
    "_log_softmax",
    "native_layer_norm",
    "_fused_rms_norm",
    "cumsum",
    "median",
    "topk",
}
_TEMPORARIES = {"logsumexp": 1, "multinomial": 1, "_euclidean_dist": 2}  # of their input's size
READS = {"_local_scalar_dense", "equal", "allclose"}
COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd


def tensors_in(value: Any) -> list[Tensor]:
    """The tensors in nested lists and dicts.

    torch's own tree functions make reference cycles, which would delay the frees on record.
    """
    if isinstance(value, Tensor):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [tensor for each in value for tensor in tensors_in(each)]
    return []


def is_dense(tensor: Tensor) -> bool:
    return tensor.layout == torch.strided and not (tensor.is_nested or tensor.is_quantized)


def is_plain(tensor: Tensor) -> bool:
    """Whether it is dense, and of no subclass that could hide what it does."""
    return type(tensor) in (Tensor, torch.nn.Parameter) and is_dense(tensor)


def is_new(output: Tensor, inputs: list[Tensor]) -> bool:
    """Whether it has a storage of its own, as a view does not."""
    return all(output.untyped_storage() is not each.untyped_storage() for each in inputs)


@cache
def is_composite(func: Any) -> bool:
    """Whether torch runs it by calling other operators."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    if func.namespace != "aten" or not torch._C._dispatch_has_kernel(func.name()):
        return False
    return has_kernel(func.name(), COMPOSITE) and not has_kernel(func.name(), "CPU")


def step_of(site: int, name: str, inputs: list[Tensor], outputs: list[Tensor]) -> Step:
    kind = _kind(name)
    flops = numbers = sum(each.numel() for each in outputs)
    moved = sum(map(_bytes, inputs + outputs))
    if kind == "matmul":
        flops = 2 * numbers * inputs[1 if "add" in name else 0].shape[-1]
    elif kind == "convolution":
        flops = 2 * numbers * prod(inputs[1].shape[1:])
    elif kind == "allocation":
        flops = moved = 0
    elif name in _LOOKUPS:
        moved += sum(map(_bytes, outputs)) - _bytes(inputs[0])
    return Step(site, name, kind, _dtype((outputs or inputs)[0]), flops, moved)


def scratch_bytes(name: str, inputs: list[Tensor], outputs: list[Tensor]) -> int:
    """What an operator's CUDA kernel allocates and frees again, which no mode sees."""
    if not (inputs and outputs):
        return 0
    first = inputs[0]
    size = first.numel() * first.element_size()
    if name == "sum" and first.dtype != outputs[0].dtype and not first.is_floating_point():
        return first.numel() * outputs[0].element_size()
    copy = size if name in _WANT_CONTIGUOUS and not first.is_contiguous() else 0
    counters = first.numel() if name == "topk" else 0  # at most
    return copy + counters + size * _TEMPORARIES.get(name, 0)


def read_step(site: int, name: str, tensor: Tensor) -> Step:
    """For a copy to the host, which waits for a GPU."""
    return Step(site, name, "read", _dtype(tensor), bytes_moved=_bytes(tensor))


def changed_by(func: Any, name: str, args: Any, kwargs: Any) -> list[Tensor]:
    """The tensors that an operator is about to write to."""
    arguments = func._schema.arguments
    given = dict(zip((each.name for each in arguments), args, strict=False)) | kwargs
    if "batch_norm" in name and given.get("training"):  # its schema does not say so
        return tensors_in([given.get("running_mean"), given.get("running_var")])
    written = (each.name for each in arguments if each.alias_info and each.alias_info.is_write)
    return tensors_in([given.get(each) for each in written])


def attention_step(site: int, output: Tensor, *args: Any, **kwargs: Any) -> Step:
    """For a call of `scaled_dot_product_attention` with these arguments."""
    given = dict(zip(_ATTENTION_ARGUMENTS, args, strict=False)) | kwargs
    query, key, value, mask = (given.get(name) for name in _ATTENTION_ARGUMENTS[:4])
    assert query is not None and key is not None and value is not None
    inputs, has_heads = tensors_in([query, key, value, mask]), query.ndim == key.ndim == 4
    options = AttentionOptions(
        dtype=_dtype(output),  # which autocast may have chosen
        heads=query.shape[1] if has_heads else 1,
        key_heads=key.shape[1] if has_heads else 1,
        head_width=query.shape[-1],
        value_width=value.shape[-1],
        mask="none" if mask is None else "bool" if mask.dtype == torch.bool else "float",
        is_causal=bool(given.get("is_causal")),
        has_dropout=bool(given.get("dropout_p")),
        keeps_gradients=output.requires_grad,
        strided=(_is_strided(query), _is_strided(key), _is_strided(value)),
        can_fuse=has_heads and all(1 in (each.stride(-1), each.shape[-1]) for each in inputs),
        allows_flash=torch.backends.cuda.flash_sdp_enabled(),
        allows_efficient=torch.backends.cuda.mem_efficient_sdp_enabled(),
    )
    shape = Shape(
        batch=prod(output.shape[:-2]) // options.heads,
        queries=query.shape[-2],
        keys=key.shape[-2],
        mask_rows=0 if mask is None else prod(mask.shape[:-1]),
    )
    flops = 2 * prod(output.shape[:-1]) * shape.keys * (options.head_width + options.value_width)
    moved = sum(map(_bytes, [*inputs, output]))
    return Step(
        site, "attention", "attention", options.dtype, flops, moved, attention=(options, shape)
    )


def _kind(name: str) -> Kind:
    if name in _MATMULS:
        return "matmul"
    if name in READS:
        return "read"
    if name.endswith("convolution"):
        return "convolution"
    return "allocation" if "empty" in name or name == "lift_fresh" else "other"


def _is_strided(tensor: Tensor) -> bool:
    """Whether its batch and its heads cannot be viewed as one dimension."""
    if tensor.ndim != 4 or 1 in tensor.shape[:2]:
        return False
    return tensor.stride(0) != tensor.shape[1] * tensor.stride(1)


def _bytes(tensor: Tensor) -> int:
    """The bytes that reading it takes. An expanded dimension is read once."""
    sizes = (size for size, stride in zip(tensor.shape, tensor.stride(), strict=True) if stride)
    return tensor.element_size() * prod(sizes)


def _dtype(tensor: Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")
