"""A real card's pool, pictured from torch's own snapshots, in a pass that is not timed."""

from collections.abc import Callable, Collection
from contextlib import nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from seglab.engine.devices import CatchOutOfMemory
from seglab.experiment.allocator import Pool, Pools, Use
from seglab.experiment.context import MEASURING, RunContext
from seglab.experiment.records import Run
from seglab.experiment.simulation import LARGE_WORKSPACE, LT_WORKSPACE, WORKSPACE
from seglab.experiment.timing import segment, warm_up
from seglab.progress import Progress, Steps
from seglab.wording import Message


def measure_pools(run: Run, context: RunContext) -> Steps[Pools]:
    """Repeats a CUDA run. Whatever is on the card before its first batch counts as weights."""
    stage, device = Message("simulation.picturing"), context.device
    yield Progress(stage)
    warm_up(run.settings.definition, context)
    context.probe.start_afresh()
    at_rest = {
        address for blocks in _segments(device) for address, each in blocks if _is_live(each)
    }
    watcher, peak_batch = _PeakWatcher(device, at_rest), run.memory.peak_batch
    batches = segment(run.rows, run.settings, context)
    for number in range(len(run.memory.batches)):
        yield Progress(stage, number, len(run.memory.batches))
        with (
            MEASURING,
            context.probe.watch(run.settings.memory_limit),
            CatchOutOfMemory(),
            watcher if number == peak_batch else nullcontext(),
        ):
            next(batches, None)
    after = _pool(device, at_rest)
    context.probe.start_afresh()
    return Pools(watcher.pool, after, _pool(device, at_rest))


class _PeakWatcher(TorchFunctionMode):
    """Takes a snapshot after each operation that leaves more allocated than any before it."""

    def __init__(self, device: torch.device, at_rest: Collection[int]) -> None:
        super().__init__()
        self._device, self._at_rest, self._most = device, at_rest, 0
        self.pool: Pool = ()

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if (allocated := torch.cuda.memory_allocated(self._device)) > self._most:
            self._most, self.pool = allocated, _pool(self._device, self._at_rest)
        return result


def _segments(device: torch.device) -> list[list[tuple[int, dict[str, Any]]]]:
    """The blocks of each segment, with their addresses."""
    return [
        [(block["address"], block) for block in each["blocks"]]
        for each in torch.cuda.memory_snapshot()
        if each["device"] == device.index
    ]


def _is_live(block: dict[str, Any]) -> bool:
    return bool(block["state"] != "inactive")


def _pool(device: torch.device, at_rest: Collection[int]) -> Pool:
    def use(address: int, block: dict[str, Any]) -> Use:
        if not _is_live(block):
            return "free"
        if address not in at_rest:
            return "tensor"
        is_workspace = block["requested_size"] in (WORKSPACE, LARGE_WORKSPACE, LT_WORKSPACE)
        return "workspace" if is_workspace else "weights"

    return tuple(
        tuple((block["size"], use(address, block)) for address, block in blocks)
        for blocks in _segments(device)
    )
