"""Matrix multiplication on a CPU: the quickest kernel for float32, and a draft's for int8."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from seglab.engine.weights import Affine

Linear = Callable[[Tensor], Tensor]
Kernel = Callable[[Affine], Linear]
T = TypeVar("T")

_TRIAL_TOKENS = 256
# Columns of the weight per sparse pass: 1,200 rows of this width stay in a 512 KiB L2 cache.
_BLOCK = 80
# The inputs in int8 lie between -8 and 8, or between 0 and 8 after the ReLU. These steps are
# fixed, so that no token changes another's rounding, and are powers of two, which divide exactly.
_STEP, _RELU_STEP, _ZERO = 1 / 16, 1 / 32, 128
# Without VNNI, products are summed in pairs in 16 bits, which a weight of 8 bits could overflow.
_LARGEST_WEIGHT = 63


def blas(linear: Affine) -> Linear:
    weight = linear.weight.T.contiguous()
    return lambda x: torch.addmm(linear.bias, x, weight)


def onednn(linear: Affine) -> Linear:
    """Prepacked weights, through private operators. Twice as fast as MKL on some processors."""
    packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight, _TRIAL_TOKENS)
    return lambda x: torch.ops.mkldnn._linear_pointwise(x, packed, linear.bias, "none", [], "")


def after_relu(dense: Linear) -> Linear:
    return lambda x: dense(x.relu_())


def sparse_after_relu(linear: Affine) -> Linear:
    """`linear(relu(x))` as a weighted sum of weight rows, which skips the zeros."""
    outputs, inputs = linear.weight.shape
    # Whole cache lines in each row of each block.
    padded = F.pad(linear.weight.T, (0, -outputs % 16))
    blocks = [block.contiguous() for block in padded.split(_BLOCK, dim=1)]

    def product(x: Tensor) -> Tensor:
        flat = x.numpy().reshape(-1)
        active = np.flatnonzero(flat > 0)  # numpy scans several times faster than torch.nonzero
        values = torch.from_numpy(flat.take(active, mode="wrap"))
        starts = np.searchsorted(active, np.arange(0, flat.size, inputs))
        columns = active.astype(np.int32)
        columns -= columns // inputs * inputs
        bags = torch.from_numpy(columns), torch.from_numpy(starts.astype(np.int32))
        sums = [
            F.embedding_bag(bags[0], block, bags[1], mode="sum", per_sample_weights=values)
            for block in blocks
        ]
        return torch.cat(sums, dim=1)[:, :outputs].add_(linear.bias)

    return product


def int8(linear: Affine) -> Linear:
    """Multiplies in integers, whose sums are the same in any order and so in any batch."""
    product = _of_bytes(linear, _STEP, _ZERO)
    return lambda x: product(_to_bytes(x))


def int8_feed_forward(expand: Affine, contract: Affine) -> tuple[Linear, Linear]:
    """The two multiplications around the ReLU. The activations between them stay in int8."""
    first = _of_bytes(expand, _STEP, _ZERO, relu=True)
    return lambda x: first(_to_bytes(x)), _of_bytes(contract, _RELU_STEP, 0)


@cache
def has_fast_int8() -> bool:
    """Whether this is an x86 processor with AVX2 or later, and torch's int8 result is right."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    linear = Affine(torch.ones(16, 64, dtype=torch.float32), torch.ones(16, dtype=torch.float32))
    trial = _trial_input(linear)
    try:
        return torch.allclose(int8(linear)(trial), F.linear(trial, *linear), rtol=0.05)
    except (AttributeError, RuntimeError, TypeError):  # as in `fastest_kernel`
        return False


def _of_bytes(linear: Affine, step: float, zero: int, *, relu: bool = False) -> Linear:
    scales = linear.weight.abs().amax(dim=1).clamp_min(1e-12) / _LARGEST_WEIGHT
    rounded = (linear.weight / scales[:, None]).round().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(rounded, None)
    weight = packed, scales, torch.zeros_like(scales, dtype=torch.int64), linear.bias
    output = (_RELU_STEP, 0, None, "relu") if relu else (1.0, 0, torch.float32, "none")
    return lambda x: torch.ops.onednn.qlinear_pointwise(x, step, zero, *weight, *output, [], "")


def _to_bytes(x: Tensor) -> Tensor:
    steps = torch.add(x.new_tensor(_ZERO + 0.5), x, alpha=1 / _STEP).clamp_(0, 255)
    # numpy converts several times faster than torch.
    return torch.from_numpy(steps.numpy().astype(np.uint8, order="C"))


def fastest_kernel(linear: Affine) -> Kernel:
    """The quickest dense kernel that this torch has and that gets `linear` right."""
    trial = _trial_input(linear)
    expected = F.linear(trial, *linear)
    working: dict[Kernel, Linear] = {blas: blas(linear)}
    try:
        candidate = onednn(linear)
        if torch.allclose(candidate(trial), expected, atol=1e-4):
            working[onednn] = candidate
    except (AttributeError, RuntimeError, TypeError):
        pass  # a build without oneDNN, or one whose private operators have changed
    return _race(working, trial)


def fastest_after_relu(linear: Affine, kernel: Kernel, densities: Sequence[float]) -> list[Linear]:
    """For each share of positive inputs, the quicker of the dense and the sparse kernel."""
    both = {product: product for product in (after_relu(kernel(linear)), sparse_after_relu(linear))}
    uniform = _trial_input(linear)
    return [_race(both, uniform - (1 - density)) for density in densities]


def _trial_input(linear: Affine) -> Tensor:
    shape = _TRIAL_TOKENS, linear.weight.shape[1]
    return torch.from_numpy(np.random.default_rng(0).random(shape, dtype=np.float32))


def _race(products: dict[T, Linear], trial: Tensor) -> T:
    best = dict.fromkeys(products, float("inf"))
    for _ in range(4):
        for name, product in products.items():
            started = time.perf_counter()
            product(trial)
            best[name] = min(best[name], time.perf_counter() - started)
    return min(best, key=best.__getitem__)
