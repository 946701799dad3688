"""One timed pass over the data. The clock runs only while a batch does."""

import gc
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from seglab.engine.devices import CatchOutOfMemory
from seglab.models.base import BatchOutputs
from seglab.models.ram_guard import KeptMemory, bytes_needed
from seglab.probes.context import RunContext
from seglab.probes.device_probes import Watched
from seglab.probes.turns import MEASURING
from seglab.progress import Progress, Steps
from seglab.runs.settings import Settings
from seglab.simulation.cards import Host, Room
from seglab.simulation.footprints import Workload
from seglab.simulation.forecast import forecast_if_known
from seglab.simulation.memory_trace import Failure, MemoryTrace, TracedBatch
from seglab.text.rows import Rows
from seglab.wording import Message


@dataclass(frozen=True)
class Pass:
    cpu_seconds: float
    memory: MemoryTrace
    outputs: tuple[Any, ...]  # by sentence
    batch_of_sentence: tuple[int, ...]

    @property
    def failure(self) -> Failure | None:
        return self.memory.failure

    @property
    def seconds(self) -> float:
        return sum(batch.seconds for batch in self.memory.batches)


class _Attempt(NamedTuple):
    """One batch, which has no outputs if memory ran out."""

    outputs: BatchOutputs
    out_of_memory: bool
    seconds: float
    cpu_seconds: float
    watched: Watched


def run_batches(rows: Rows, settings: Settings, context: RunContext) -> Iterator[BatchOutputs]:
    """Runs one batch each time that it is advanced, and gives outputs by sentence number."""
    for batch in settings.plan(rows):
        numbers = batch.tolist()
        texts = [rows.sentences[at] for at in numbers]
        for part in settings.model.run_batch(texts, context, settings.memory_limit):
            yield [(numbers[at], output) for at, output in part]


def timed_pass(rows: Rows, settings: Settings, context: RunContext, title: Message) -> Steps[Pass]:
    """Runs and measures every batch, and yields before each. The model must be warmed up."""
    probe, limit, plan = context.probe, settings.memory_limit, settings.plan(rows)
    padding, is_planned = settings.padding(rows), not settings.model.chooses_batches
    failure, batch_needs = yield from _foreseeing(rows, settings, context)
    runnable = None  # how many batches may start, if not all
    if failure:
        runnable = 0 if failure.kind == "refused" else failure.batch
    before = probe.start_afresh()
    kept = KeptMemory(probe, before, batch_needs) if batch_needs else None

    outputs: dict[int, Any] = {}
    count = len(rows.sentences)
    batch_of_sentence = [0] * count
    batches: list[TracedBatch] = []
    work = np.repeat(padding.longest, padding.sizes)[np.argsort(plan.order)]  # by sentence
    done, total, seconds, cpu_seconds, reached = 0, int(work.sum()), 0.0, 0.0, 0

    def progress() -> Steps[None]:
        if done < total and len(batches) != runnable:
            key = "run.batch_of" if is_planned else "run.batch"
            stage = Message(key, title=title, batch=len(batches) + 1, batches=len(plan))
            yield Progress(stage, done, total, seconds)

    yield from progress()
    attempts = _attempts(run_batches(rows, settings, context), context, limit)
    for number, attempt in enumerate(islice(attempts, runnable)):
        # The engine runs out only on a single sentence: the next one.
        failed = plan[number] if is_planned else plan.order[min(reached, count - 1) :][:1]
        numbers = sorted({at for at, _ in attempt.outputs}) or failed.tolist()
        longest = max(numbers, key=rows.model_lengths.__getitem__)
        shape = len(numbers), int(rows.model_lengths[longest]), rows.row_of_sentence[longest]
        peak, after = attempt.watched.peak, attempt.watched.after
        batches.append(TracedBatch(*shape, attempt.seconds, peak, after))
        seconds, cpu_seconds = seconds + attempt.seconds, cpu_seconds + attempt.cpu_seconds
        if attempt.out_of_memory:
            failure = _ran_out(settings.workload(rows), probe.room(), number, len(numbers))
            break
        if limit and not probe.card and peak.allocated > limit:
            failure = Failure("over_limit", number, len(numbers), peak.allocated, limit)
            break
        for at, part in attempt.outputs:
            outputs[at] = outputs[at] + part if at in outputs else part
            batch_of_sentence[at] = number
        done, reached = done + int(work[numbers].sum()), reached + len(numbers)
        if kept and done < total:
            share = max(done / total, reached / count)
            if refusal := kept.failure(share, number, len(numbers)):
                failure = refusal
                break
        yield from progress()

    trace = MemoryTrace(probe.kind, probe.total, before, tuple(batches), limit, failure)
    if failure:
        return Pass(cpu_seconds, trace, (), ())
    # The engine yields nothing for a sentence that has no words.
    by_sentence = tuple(outputs.get(at, ()) for at in range(count))
    return Pass(cpu_seconds, trace, by_sentence, tuple(batch_of_sentence))


def _foreseeing(
    rows: Rows, settings: Settings, context: RunContext
) -> Steps[tuple[Failure | None, int]]:
    """On a CPU, the failure of a batch that must not start because it would exhaust the RAM.

    If the model has a `ram_guard`, it also gives the most bytes that any other batch will need.
    """
    probe, guard = context.probe, settings.model.ram_guard
    if probe.card:
        return None, 0
    probe.start_afresh()
    work, host = settings.workload(rows), probe.room()
    assert isinstance(host, Host)
    failure = forecast_if_known(work, host).failure
    if not guard or (failure and (failure.kind == "refused" or not failure.batch)):
        return failure, 0

    def measure(texts: Sequence[str]) -> int:
        before = probe.start_afresh()
        attempt = next(_attempts(settings.model.run_batch(texts, context), context, None))
        # What stays after one text is set-up, such as weights that were read from the disk.
        return bytes_needed(probe.start_afresh() if len(texts) == 1 else before, attempt.watched)

    padding = work.only(range(failure.batch)).padding if failure else work.padding
    texts = [rows.sentences[at] for at in settings.plan(rows).order.tolist()]
    refusal, batch_needs = yield from guard.rehearsing(padding, texts, host, measure)
    return refusal or failure, batch_needs


def _ran_out(work: Workload, room: Room, batch: int, sentences: int) -> Failure:
    """The failure of a batch. It has the memory needed only if the forecast fails there too."""
    foreseen = forecast_if_known(work, room).failure
    needed = foreseen.needed if foreseen and foreseen.batch == batch else 0
    return work.out_of_memory(room, batch, sentences, needed)


def _attempts(
    batches: Iterator[BatchOutputs], context: RunContext, limit: int | None
) -> Iterator[_Attempt]:
    """Runs each batch under the clock and the probe."""
    while True:
        outputs: BatchOutputs = []
        with MEASURING, context.probe.watch(limit) as watched:
            started, cpu_started = context.clock(), time.process_time()
            with CatchOutOfMemory() as out_of_memory:
                try:
                    outputs = next(batches)
                except StopIteration:
                    return
            seconds, cpu_seconds = context.clock() - started, time.process_time() - cpu_started
        if out_of_memory.caught:
            gc.collect()
            watched.after = context.probe.start_afresh()
        yield _Attempt(outputs, out_of_memory.caught, seconds, cpu_seconds, watched)
