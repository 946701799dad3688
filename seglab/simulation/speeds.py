"""How fast each GPU and each host is. `benchmarks/gpu_rates.py` fits the rates."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from seglab.simulation.cards import DEFAULT_CARD, Card
from seglab.simulation.schedule import Amounts, Floats, Kernels

KERNEL_SECONDS = 2e-6  # that even the smallest kernel keeps a GPU busy for
_DOUBT = 2  # for a kernel or a type with no published time
_MEMORY_DOUBT = 1.2  # for a memory rate that was taken from a data sheet
_FUSED_SHARE = 0.5  # of a linear layer's rate, so that the doubt reaches that rate and no further


class Cost(NamedTuple):
    """The seconds that some kernels' arithmetic and their bytes would each take alone.

    Attributes:
        doubt: The factor by which they may be out either way, where nothing was measured.
        unmeasured: What that is, as the end of a key in `clock.toml`.
    """

    arithmetic: Amounts
    memory: Amounts
    doubt: float = 1
    unmeasured: str | None = None


class Rates(NamedTuple):
    """What a GPU achieves in a second, which is far below its data sheet.

    Attributes:
        flops: Of a linear layer, by type.
        batched_flops, batched_bytes: Of a batched matrix multiplication in float32. Its matrices
            are small, so its arithmetic hides little of its bytes, and the two times add up.
        unmeasured: The types, and "memory", whose rates follow from a data sheet.
    """

    name: str
    bytes_moved: float
    flops: Mapping[str, float]
    batched_flops: float
    batched_bytes: float
    unmeasured: tuple[str, ...]

    def cost(self, kernels: Kernels) -> Cost:
        memory = kernels.bytes_moved / self.bytes_moved
        if kernels.kind == "other":
            if "memory" in self.unmeasured:
                return Cost(0, memory, _MEMORY_DOUBT, "memory")
            return Cost(0, memory)

        rate = self.flops.get(kernels.dtype, self.flops["float32"])
        arithmetic = kernels.flops / rate
        if kernels.kind == "attention":
            return Cost(arithmetic / _FUSED_SHARE, memory, _DOUBT, "attention")
        if kernels.kind == "convolution":
            return Cost(arithmetic, memory, _DOUBT, "convolution")
        if kernels.kind == "batched_matmul":
            arithmetic, memory = self._batched(kernels, rate / self.flops["float32"], memory)
        if kernels.dtype in self.unmeasured or kernels.dtype not in self.flops:
            return Cost(arithmetic, memory, _DOUBT, "type")
        return Cost(arithmetic, memory)

    def _batched(self, kernels: Kernels, speed_up: float, least: Amounts) -> tuple[Floats, Floats]:
        """A batched multiplication's times for arithmetic and for bytes.

        They add up, and the clock counts only the longer one. So that one is given as their sum.
        """
        arithmetic = kernels.flops / (self.batched_flops * speed_up)
        memory = kernels.bytes_moved / self.batched_bytes
        both, is_arithmetic = np.maximum(arithmetic + memory, least), arithmetic > memory
        return np.where(is_arithmetic, both, arithmetic), np.where(is_arithmetic, memory, both)


def _by_type(float32: float, float16: float, bfloat16: float, float64: float) -> dict[str, float]:
    """FLOP a second by type, from TFLOP/s."""
    rates = {"float32": float32, "float16": float16, "bfloat16": bfloat16, "float64": float64}
    return {dtype: rate * 1e12 for dtype, rate in rates.items()}


_BUT_FLOAT32 = "float16", "bfloat16", "float64"
# Fitted to times published by NeuSight and by NVIDIA. docs/performance.md has the credit.
_FITTED = [
    Rates("T4", 236e9, _by_type(3.92, 19.1, 3.92, 0.25), 5.45e12, 227e9, ("bfloat16", "float64")),
    Rates("L4", 234e9, _by_type(8.76, 35.5, 35.5, 0.47), 17.1e12, 226e9, _BUT_FLOAT32),
    Rates("A100", 1350e9, _by_type(15.2, 133, 133, 15.2), 33.1e12, 471e9, ("float64",)),
    Rates(
        "H100", 2910e9, _by_type(48.1, 422, 422, 48.1), 89.4e12, 1450e9, (*_BUT_FLOAT32, "memory")
    ),
]
RATES = {each.name: each for each in _FITTED}


class HostSpeed(NamedTuple):
    """The CPU that drives a GPU.

    Attributes:
        launch, wait: Seconds for each. A wait first lasts until the GPU has caught up.
        own_work: Its time for work such as tokenizing, as a multiple of the usual host's.
    """

    launch: float
    wait: float
    own_work: float


# Launches took 17 and 45 µs on the two hosts that were fitted. No time of a wait was published.
FAST_HOST = HostSpeed(15e-6, 10e-6, 0.5)
USUAL_HOST = HostSpeed(30e-6, 20e-6, 1)
SLOW_HOST = HostSpeed(50e-6, 35e-6, 2)
RANGE = 0.8, 1.25  # times the fast host's time, and the slow host's


def known_rates(card: Card) -> Rates | None:
    """The rates of the GPU's model, such as a T4's for "Tesla T4". A MIG slice has none."""
    words = re.split(r"\W", card.name)
    return None if "MIG" in words else next((RATES[e] for e in words if e in RATES), None)


def rates_for(card: Card) -> Rates:
    return known_rates(card) or RATES[DEFAULT_CARD]
