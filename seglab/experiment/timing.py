"""One timed pass over the data. The clock runs only while a batch does."""

import gc
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from seglab.engine.devices import CatchOutOfMemory, out_of_memory_error
from seglab.engine.monpa_adapter import import_seconds, move_monpa_off_the_gpu
from seglab.engine.tagger import unload_taggers
from seglab.experiment.context import MEASURING, RunContext
from seglab.experiment.forecast import process_bytes
from seglab.experiment.probes import Probe, Watched
from seglab.experiment.records import Failure, MeasuredBatch, MemoryTrace, SentenceWords
from seglab.experiment.settings import Settings
from seglab.experiment.strategies import Segmented, Strategy, Work
from seglab.progress import Progress, Steps
from seglab.text.batches import Integers, Padding
from seglab.text.rows import Rows
from seglab.wording import Message

_WARM_UP = ["實驗室先用這幾句話暖機，載入模型與啟動裝置的時間才不會算進測量結果。"] * 4
_cold_starts: dict[tuple[bool, bool, str], float] = {}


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


class _Attempt(NamedTuple):
    """One batch, which has no words if memory ran out."""

    segmented: Segmented
    out_of_memory: bool
    seconds: float
    cpu_seconds: float
    watched: Watched


def segment(rows: Rows, settings: Settings, context: RunContext) -> Iterator[Segmented]:
    """Segments one batch each time that it is advanced."""
    plan, limit = settings.plan(rows), settings.memory_limit
    return settings.definition.segment(
        Work(rows.sentences, plan, context.device, context.dictionary, limit)
    )


def warm_up(strategy: Strategy, context: RunContext) -> float:
    """Ready the model, and return what doing so cost the first time: the cold start.

    On CUDA, that model is then the only one of seglab's and monpa's on the card.
    """
    settings = Settings.of(strategy.name, len(_WARM_UP), False, None)
    batches = segment(Rows.of(pd.Series([_WARM_UP])), settings, context)
    with MEASURING, CatchOutOfMemory():
        loading = import_seconds()
        if context.probe.kind == "cuda":
            _clear_the_card(context.device)
        started = context.timer()
        next(batches)
        model = strategy.uses_engine, strategy.is_draft, str(context.device)
        return _cold_starts.setdefault(model, loading + context.clock() - started)
    raise out_of_memory_error(context.device)


def _clear_the_card(device: torch.device) -> None:
    """Takes off what earlier runs left, so that no run's figures depend on them."""
    unload_taggers(device)
    move_monpa_off_the_gpu()
    gc.collect()
    # Private, and absent from a CPU build. Each thread that has run a product holds a workspace.
    getattr(torch._C, "_cuda_clearCublasWorkspaces", lambda: None)()
    torch.cuda.empty_cache()


def timed_pass(rows: Rows, settings: Settings, context: RunContext, title: Message) -> Steps[Pass]:
    """Yields before each batch. The caller has warmed the model up."""
    probe, limit, forecast = context.probe, settings.memory_limit, settings.definition.forecast
    plan = settings.plan(rows)
    padding = plan.padding(rows.model_lengths)
    before = probe.start_afresh()
    tensors = forecast(padding) if forecast else np.zeros_like(plan.starts)
    failure = _foreseen_failure(tensors, padding, probe, limit) if forecast else None
    runnable = None if not failure else 0 if failure.kind == "refused" else failure.batch

    words: list[list[str]] = [[] for _ in rows.sentences]
    batch_of_sentence = [0] * len(words)
    batches: list[MeasuredBatch] = []
    work = np.repeat(padding.longest, padding.sizes)[np.argsort(plan.order)]  # by sentence
    done, total, seconds, cpu_seconds = 0, int(work.sum()), 0.0, 0.0

    def progress() -> Steps[None]:
        if done < total and len(batches) != runnable:
            key = "run.batch_of" if forecast else "run.batch"
            stage = Message(key, title=title, batch=len(batches) + 1, batches=len(plan))
            yield Progress(stage, done, total, seconds)

    yield from progress()
    attempts = _attempts(segment(rows, settings, context), context, limit)
    for number, attempt in enumerate(islice(attempts, runnable)):
        numbers = sorted({at for at, _ in attempt.segmented}) or plan[number].tolist()
        longest = max(numbers, key=rows.lengths.__getitem__)
        shape = len(numbers), int(rows.lengths[longest]), rows.row_of_sentence[longest]
        peak, after = attempt.watched.peak, attempt.watched.after
        batches.append(MeasuredBatch(*shape, attempt.seconds, peak, after))
        seconds, cpu_seconds = seconds + attempt.seconds, cpu_seconds + attempt.cpu_seconds
        if attempt.out_of_memory:
            needed = int(tensors[number])
            failure = Failure("out_of_memory", number, len(numbers), needed, limit or probe.total)
            break
        if limit and probe.kind != "cuda" and peak.allocated > limit:
            failure = Failure("over_limit", number, len(numbers), peak.allocated, limit)
            break
        for at, part in attempt.segmented:
            words[at] += part
            batch_of_sentence[at] = number
        done += int(work[numbers].sum())
        yield from progress()

    trace = MemoryTrace(probe.kind, probe.total, before, tuple(batches))
    if failure:
        return Pass(cpu_seconds, trace, (), (), failure)
    return Pass(cpu_seconds, trace, tuple(map(tuple, words)), tuple(batch_of_sentence), None)


def _attempts(
    batches: Iterator[Segmented], context: RunContext, limit: int | None
) -> Iterator[_Attempt]:
    """Runs each batch under the clock and the probe."""
    while True:
        segmented: Segmented = []
        with MEASURING, context.probe.watch(limit) as watched:
            started, cpu_started = context.clock(), time.process_time()
            with CatchOutOfMemory() as out_of_memory:
                try:
                    segmented = next(batches)
                except StopIteration:
                    return
            seconds, cpu_seconds = context.clock() - started, time.process_time() - cpu_started
        if out_of_memory.caught:
            gc.collect()
            watched.after = context.probe.start_afresh()
        yield _Attempt(segmented, out_of_memory.caught, seconds, cpu_seconds, watched)


def _foreseen_failure(
    tensors: Integers, padding: Padding, probe: Probe, limit: int | None
) -> Failure | None:
    """CUDA fails safely by itself. Elsewhere the system would kill the kernel, so look ahead."""
    if probe.kind == "cuda":
        return None
    sizes, over = padding.sizes, np.flatnonzero(tensors > (limit or np.inf))
    reached = int(over[0]) if len(over) else len(sizes)
    needs, available = process_bytes(padding)[:reached], probe.available()
    if reached and needs.max() > available:
        worst = int(needs.argmax())
        return Failure("refused", worst, int(sizes[worst]), int(needs[worst]), available)
    if limit and len(over):
        return Failure("over_limit", reached, int(sizes[reached]), int(tensors[reached]), limit)
    return None
