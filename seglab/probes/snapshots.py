"""A real GPU's pool, from torch's own snapshots of its allocator."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from seglab.engine.devices import memory_held
from seglab.simulation import footprints
from seglab.simulation.allocator import Pool, Use
from seglab.simulation.cards import Card
from seglab.simulation.memory_trace import NOTHING, Reading

_MODELS = footprints.MONPA, footprints.ENGINE, footprints.DRAFT


def uses_now(device: torch.device, card: Card) -> dict[int, Use]:
    """The use of each live block, by address. seglab's own blocks are known by their sizes."""
    live = [each for blocks in _segments(device) for each in blocks if each["state"] != "inactive"]
    sizes = {block["requested_size"] for block in live}
    own = Counter[int]()
    for model in _MODELS:
        if max(model.weights) in sizes:  # it is loaded
            own.update(model.weights)
    if own or card.workspace[0] in sizes:  # a workspace outlasts a model that moved to the CPU
        own.update(card.workspace)
    uses: dict[int, Use] = {}
    for block in live:
        size = block["requested_size"]
        own[size] -= 1
        use: Use = "workspace" if size in card.workspace else "weights"
        uses[block["address"]] = use if own[size] >= 0 else "user"
    return uses


def pool_now(device: torch.device, uses: dict[int, Use]) -> Pool:
    """The device's pool. A live block that is not in `uses` counts as a batch's tensor."""

    def use(block: dict[str, Any]) -> Use:
        return "free" if block["state"] == "inactive" else uses.get(block["address"], "tensor")

    return tuple(tuple((each["size"], use(each)) for each in some) for some in _segments(device))


def users_pool(device: torch.device, card: Card) -> Pool:
    """What would stay if seglab's models were unloaded and the cache were emptied."""
    uses: dict[int, Use] = {
        at: use if use == "user" else "free" for at, use in uses_now(device, card).items()
    }
    return tuple(each for each in pool_now(device, uses) if any(use != "free" for _, use in each))


class PeakWatcher(TorchFunctionMode):
    """Takes a snapshot after each operation that leaves more allocated or reserved than before."""

    def __init__(self, device: torch.device, uses: dict[int, Use]) -> None:
        super().__init__()
        self._device, self._uses, self._most = device, uses, NOTHING
        self.most_allocated: Pool = ()
        self.most_reserved: Pool = ()

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        now = Reading(*memory_held(self._device))
        if now.allocated > self._most.allocated:
            self.most_allocated = pool_now(self._device, self._uses)
        if now.reserved > self._most.reserved:
            self.most_reserved = pool_now(self._device, self._uses)
        self._most = Reading(*map(max, now, self._most))
        return result


def _segments(device: torch.device) -> list[list[dict[str, Any]]]:
    """The blocks of each segment."""
    return [
        each["blocks"] for each in torch.cuda.memory_snapshot() if each["device"] == device.index
    ]
