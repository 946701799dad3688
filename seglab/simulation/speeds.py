"""How fast each GPU and each host is. `benchmarks/gpu_rates.py` fits the rates."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from seglab.simulation.cards import DEFAULT_CARD, Card
from seglab.simulation.schedule import Amounts, Kernels

KERNEL_SECONDS = 2e-6  # that even the smallest kernel keeps a GPU busy for
_UNMEASURED_DOUBT = 2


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
    """What a GPU achieves in a second, which is far below its data sheet."""

    name: str
    bytes_moved: float
    flops: Mapping[str, float]  # by type

    def cost(self, kernels: Kernels) -> Cost:
        memory = kernels.bytes_moved / self.bytes_moved
        if kernels.kind == "other":
            return Cost(0, memory)
        arithmetic = kernels.flops / self.flops.get(kernels.dtype, self.flops["float32"])
        if kernels.kind == "attention":
            return Cost(arithmetic, memory, _UNMEASURED_DOUBT, "attention")
        return Cost(arithmetic, memory)


RATES = {
    "T4": Rates("T4", 236e9, {"float32": 3.92e12, "float16": 21e12}),
    "L4": Rates("L4", 234e9, {"float32": 8.76e12}),
    "A100": Rates("A100", 1357e9, {"float32": 15.2e12, "float16": 125e12}),
    "H100": Rates("H100", 2980e9, {"float32": 48e12}),
}


class HostSpeed(NamedTuple):
    """The CPU that drives a GPU.

    Attributes:
        launch, wait: Seconds for each. A wait first lasts until the GPU has caught up.
        own_work: Its time for work such as tokenizing, as a multiple of the usual host's.
    """

    launch: float
    wait: float
    own_work: float


FAST_HOST = HostSpeed(15e-6, 10e-6, 0.5)
USUAL_HOST = HostSpeed(30e-6, 20e-6, 1)
SLOW_HOST = HostSpeed(50e-6, 35e-6, 2)
RANGE = 0.8, 1.25  # times the fast host's time, and the slow host's


def known_rates(card: Card) -> Rates | None:
    """Those of the GPU's model, such as a T4's for "Tesla T4"."""
    return next((RATES[word] for word in re.split(r"\W", card.name) if word in RATES), None)


def rates_for(card: Card) -> Rates:
    return known_rates(card) or RATES[DEFAULT_CARD]
