"""A run's pool on a real GPU, pictured in a pass that is not timed."""

from contextlib import nullcontext

from seglab.engine.devices import CatchOutOfMemory
from seglab.memory_usage.allocator import Pools
from seglab.memory_usage.snapshots import PeakWatcher, pool_now, uses_now
from seglab.progress import Progress, Steps
from seglab.runs.context import MEASURING, RunContext
from seglab.runs.records import Run
from seglab.runs.timing import segment, warm_up
from seglab.wording import Message


def measure_pools(run: Run, context: RunContext) -> Steps[Pools]:
    """Repeats a run that was measured on CUDA."""
    assert context.probe.card
    stage, device = Message("simulation.picturing"), context.device
    yield Progress(stage)
    warm_up(run.settings.model, context)
    context.probe.start_afresh()
    uses = uses_now(device, context.probe.card)
    watcher, peak_batch = PeakWatcher(device, uses), run.memory.peak_batch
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
    after = pool_now(device, uses)
    context.probe.start_afresh()
    return Pools(watcher.pool, after, pool_now(device, uses))
