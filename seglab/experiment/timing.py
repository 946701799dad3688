"""One timed pass over the data. The clock runs only while a batch does."""

import gc
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seglab.engine.devices import is_out_of_memory
from seglab.experiment import forecast
from seglab.experiment.bench import MEASURING, Bench
from seglab.experiment.plan import Plan, plan_batches
from seglab.experiment.records import Batch, Failure, MemoryTrace, SentenceWords
from seglab.experiment.settings import Settings
from seglab.experiment.strategies import Segmented, segment
from seglab.progress import Progress, Steps
from seglab.text.rows import Rows
from seglab.wording import Message


@dataclass(frozen=True)
class Pass:
    cpu_seconds: float
    memory: MemoryTrace
    words: tuple[SentenceWords, ...]
    batch_of_sentence: tuple[int, ...]
    failure: Failure | None

    @property
    def seconds(self) -> float:
        return sum(batch.seconds for batch in self.memory.batches)


def timed_pass(rows: Rows, settings: Settings, bench: Bench, title: Message) -> Steps[Pass]:
    """Yields before each batch. The caller has warmed the model up."""
    plan = plan_batches(rows, settings)
    probe, limit = bench.probe, settings.memory_limit
    before = probe.start_afresh()
    planned = None if settings.strategy == "fast" else len(plan)
    stop = _foreseen_failure(plan, bench, limit) if planned else None
    failure = stop if stop and stop.kind == "refused" else None

    steps = segment(rows.sentences, plan, settings, bench)
    words: list[list[str]] = [[] for _ in rows.sentences]
    batch_of_sentence = [0] * len(words)
    batches: list[Batch] = []
    work = np.repeat(plan.padding.longest, plan.padding.sizes)[np.argsort(plan.order)]
    done, total, seconds, cpu_seconds = 0, int(work.sum()), 0.0, 0.0
    while not failure:
        number = len(batches)
        if stop and stop.batch == number:
            failure = stop
            break
        if done < total:
            key = "run.batch_of" if planned else "run.batch"
            yield Progress(
                Message(key, title=title, batch=number + 1, batches=planned), done, total, seconds
            )

        with MEASURING, probe.watch(limit) as watched:
            started, cpu_started = bench.clock(), time.process_time()
            segmented = _advance(steps)
            elapsed, cpu_elapsed = bench.clock() - started, time.process_time() - cpu_started
        if segmented == []:
            break

        numbers = plan[number] if segmented is None else sorted({at for at, _ in segmented})
        longest = max(numbers, key=rows.lengths.__getitem__)
        shape = len(numbers), int(rows.lengths[longest]), rows.row_of_sentence[longest]
        if segmented is None:
            gc.collect()
            watched.after = probe.start_afresh()
            needed = int(forecast.tensor_bytes(plan.padding)[number])
            failure = Failure("out_of_memory", number, len(numbers), needed, limit or probe.total)
        elif limit and probe.kind != "cuda" and watched.peak.allocated > limit:
            failure = Failure("over_limit", number, len(numbers), watched.peak.allocated, limit)
        batches.append(Batch(*shape, elapsed, watched.peak, watched.after))
        for at, part in segmented or ():
            words[at] += part
            batch_of_sentence[at] = number
        done, seconds, cpu_seconds = (
            done + int(work[numbers].sum()),
            seconds + elapsed,
            cpu_seconds + cpu_elapsed,
        )

    trace = MemoryTrace(probe.kind, probe.total, before, tuple(batches))
    if failure:
        return Pass(cpu_seconds, trace, (), (), failure)
    return Pass(cpu_seconds, trace, tuple(map(tuple, words)), tuple(batch_of_sentence), None)


def _advance(steps: Iterator[Segmented]) -> Segmented | None:
    """The next batch; empty at the end; None if memory ran out."""
    try:
        return next(steps, [])
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        return None  # keeping the error would keep its traceback, and with it the tensors


def _foreseen_failure(plan: Plan, bench: Bench, limit: int | None) -> Failure | None:
    """CUDA fails safely by itself. Elsewhere the system would kill the kernel, so look ahead."""
    if bench.probe.kind == "cuda":
        return None
    tensors, sizes = forecast.tensor_bytes(plan.padding), plan.padding.sizes
    over = np.flatnonzero(tensors > (limit or np.inf))
    reached = int(over[0]) if len(over) else len(plan)
    needs, room = forecast.process_bytes(plan.padding)[:reached], bench.probe.available()
    if reached and needs.max() > room:
        worst = int(needs.argmax())
        return Failure("refused", worst, int(sizes[worst]), int(needs[worst]), room)
    if limit and len(over):
        return Failure("over_limit", reached, int(sizes[reached]), int(tensors[reached]), limit)
    return None
