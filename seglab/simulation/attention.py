"""The tensors inside `scaled_dot_product_attention`, which depend on the kernel that torch picks.

A fused kernel works on a few rows at a time. The "math" fallback makes the whole table of scores,
in float32. The choice follows torch's `sdp_utils.cpp`, and tests hold both to its CUDA build.
"""

from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from seglab.simulation.cards import Capability
from seglab.simulation.profile import AttentionOptions

Kernel = Literal["flash", "efficient", "math"]

BYTES = {"float64": 8, "float32": 4, "float16": 2, "bfloat16": 2}
_VOLTA, _AMPERE = (7, 0), (8, 0)
_WIDEST_FLASH_HEAD = 256
_WIDEST_HEAD_IN_REGISTERS = 128
_ALIGNMENT = 8  # numbers


class Memory(Protocol):
    def allocate(self, size: Any, /) -> Any: ...

    def free(self, *blocks: Any) -> None: ...


class Shape(NamedTuple):
    """An attention call's sizes: whole numbers, or arrays of them for many batches at once."""

    batch: Any
    queries: Any
    keys: Any
    mask_rows: Any


def kernel_for(options: AttentionOptions, capability: Capability | None) -> Kernel:
    """The kernel that torch picks on a GPU of that compute capability or, for None, on a CPU.

    >>> bert = AttentionOptions("bfloat16", 12, 12, 64, 64)
    >>> kernel_for(bert, (7, 5)), kernel_for(bert, (8, 9))
    ('math', 'flash')
    """
    is_half = BYTES[options.dtype] == 2
    may_flash = options.allows_flash and options.head_width == options.value_width
    if not options.can_fuse:
        return "math"
    if capability is None:
        return "flash" if may_flash and not options.has_dropout else "math"
    is_ampere = capability >= _AMPERE
    suits_flash = is_half and options.mask == "none" and options.head_width <= _WIDEST_FLASH_HEAD
    if may_flash and is_ampere and suits_flash:
        return "flash"

    types = ("float32", "float16", "bfloat16") if is_ampere else ("float32", "float16")
    if not options.allows_efficient or options.dtype not in types:
        return "math"
    uses_tensor_cores = is_ampere or (is_half and capability >= _VOLTA)
    alignment = 16 // BYTES[options.dtype] if uses_tensor_cores else 1
    is_aligned = options.head_width % alignment == options.value_width % alignment == 0
    return "efficient" if is_aligned and options.heads == options.key_heads else "math"


def attend(
    memory: Memory, options: AttentionOptions, shape: Shape, capability: Capability | None
) -> tuple[Any, list[Any]]:
    """Allocates and frees as the kernel does. Returns its result, and what autograd saves."""
    kernel, number = kernel_for(options, capability), BYTES[options.dtype]
    held = []
    if options.mask == "bool":  # every kernel adds a mask of floats
        held.append(memory.allocate(number * shape.mask_rows * shape.keys))
    if kernel == "math":
        result, saved = _math(memory, options, shape)
        memory.free(*held)
        return result, saved

    rows = shape.batch * options.heads * shape.queries
    width = options.value_width
    if kernel == "efficient" and options.mask != "none" and np.any(shape.keys % _ALIGNMENT):
        aligned = memory.allocate(number * shape.mask_rows * _rounded_up(shape.keys))
        memory.free(*held)
        held = [aligned]
    if kernel == "flash" and capability and width % _ALIGNMENT:
        width = _rounded_up(width)
        key_rows = shape.batch * options.key_heads * shape.keys
        held += [memory.allocate(number * each * width) for each in (rows, key_rows, key_rows)]
    result = memory.allocate(number * rows * width)
    if kernel == "efficient" and number == 2 and width > _WIDEST_HEAD_IN_REGISTERS:
        memory.free(memory.allocate(4 * rows * width))
    if kernel == "flash" or options.keeps_gradients:
        held.append(memory.allocate(4 * rows))  # each row's log-sum-exp
    if options.keeps_gradients:
        return result, held
    memory.free(*held)
    return result, []


def _math(memory: Memory, options: AttentionOptions, shape: Shape) -> tuple[Any, list[Any]]:
    new, free = memory.allocate, memory.free
    number = BYTES[options.dtype]
    exact, is_half = max(4, number), number == 2
    groups = options.heads // options.key_heads
    rows, key_rows = (shape.batch * options.heads * n for n in (shape.queries, shape.keys))
    query, key = exact * rows * options.head_width, exact * key_rows * options.head_width
    value, output = exact * key_rows * options.value_width, exact * rows * options.value_width
    cells = rows * shape.keys

    held = [new(size) for size in (query, key // groups, value // groups)] if is_half else []
    held.append(new(query))  # scaled
    if options.is_causal:
        held.append(new(exact * shape.queries * shape.keys))
    copies_query, copies_key, copies_value = options.strided
    if groups > 1:  # each head gets a copy of its group's
        held += [new(key), new(value)]
        copies_key = copies_value = False
    operands = [new(key)]  # scaled
    operands += [new(size) for size, copies in ((query, copies_query), (key, copies_key)) if copies]
    scores = new(exact * cells)
    saved = []
    if options.keeps_gradients:
        saved, operands = operands[-2:], operands[:-2]
    free(*operands)

    probabilities = new(exact * cells)
    free(new(cells), scores)  # it looks for rows that are wholly masked
    if options.has_dropout:
        chosen, dropped = new(cells), new(exact * cells)
        if options.keeps_gradients:
            saved += [chosen, probabilities]
        else:
            free(chosen, probabilities)
        probabilities = dropped
    if is_half:
        held.append(new(number * cells))
    operands = [new(value)] if copies_value else []
    result = new(output)
    if options.keeps_gradients:
        saved += [probabilities, *operands]
    else:
        free(*operands)
        held.append(probabilities)
    if is_half:
        held.append(result)
        result = new(output // 2)
    free(*held)
    return result, saved


def _rounded_up(count: Any) -> Any:
    return -(-count // _ALIGNMENT) * _ALIGNMENT
