"""A run's pool on a real GPU, pictured in a pass that is not timed."""

from contextlib import nullcontext

from seglab.engine.devices import CatchOutOfMemory
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.probes.snapshots import PeakWatcher, pool_now, uses_now
from seglab.probes.turns import MEASURING
from seglab.progress import Progress, Steps
from seglab.runs.records import Run
from seglab.runs.timing import run_batches
from seglab.simulation.allocator import Pool, Pools, bytes_in
from seglab.simulation.cards import Card
from seglab.simulation.forecast import forecast, picture
from seglab.wording import Message


def measure_pools(run: Run, context: RunContext) -> Steps[Pools]:
    """Repeats a run that was measured on CUDA, to take snapshots of its memory pool."""
    assert context.probe.card
    stage, device = Message("simulation.picturing"), context.device
    yield Progress(stage)
    warm_up(run.model, context)
    context.probe.start_afresh()
    uses = uses_now(device, context.probe.card)
    reserved = [batch.peak.reserved for batch in run.memory.batches]
    watcher = PeakWatcher(device, uses)
    watched = run.memory.peak_batch, reserved.index(max(reserved))
    batches = run_batches(run.rows, run.settings, context)
    for number in range(len(run.memory.batches)):
        yield Progress(stage, number, len(run.memory.batches))
        with (
            MEASURING,
            context.probe.watch(run.settings.memory_limit),
            CatchOutOfMemory(),
            watcher if number in watched else nullcontext(),
        ):
            next(batches, None)
    after = pool_now(device, uses)
    context.probe.start_afresh()
    emptied = pool_now(device, uses)
    return Pools(
        watcher.most_allocated, after, emptied, watcher.most_reserved, _needed(run, context)
    )


def _needed(run: Run, context: RunContext) -> Pool:
    """The simulated pool that gave the figure for what a batch needed, if it ran out."""
    if not (run.failure and run.failure.needed and isinstance(card := context.probe.room(), Card)):
        return ()
    work = run.settings.workload(run.rows)
    pool = picture(work, card, forecast(work, card)).needed
    return pool if bytes_in(pool) == run.failure.needed else ()  # the GPU may hold more by now
