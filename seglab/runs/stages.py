"""Where the time goes, for monpa and for the engine. The marks cost time, so no run has them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

import numpy as np

from seglab.engine.devices import CatchOutOfMemory, out_of_memory_error, release_cache
from seglab.engine.stages import end_stage, marking_monpa_stages, on_stage_end
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.probes.turns import MEASURING
from seglab.progress import Progress, Steps
from seglab.runs.settings import Settings
from seglab.runs.strategies import CHUNKED, FAST
from seglab.runs.timing import run_batches
from seglab.simulation.forecast import forecast
from seglab.text.rows import Rows
from seglab.text.sentences import split_sentences
from seglab.wording import Message

STAGES = ("splitting", "ids", "encoder", "viterbi", "assembly")


@dataclass(frozen=True)
class StageTimes:
    """Seconds by stage, over one sample of `rows` rows."""

    rows: int
    characters: int
    settings: Settings  # how monpa was run
    monpa: Mapping[str, float]
    fast: Mapping[str, float]


def time_stages(rows: Rows, settings: Settings, context: RunContext) -> Steps[StageTimes]:
    """Times a sample. In place of the engine or a user's function, monpa runs chunked as usual."""
    rows.require_text()
    limit = settings.memory_limit
    if settings.model.chooses_batches or settings.strategy.own:
        settings = Settings.of(CHUNKED, batch_size=context.kind.batch_size, memory_limit=limit)
    sample = _sample_that_fits(rows, settings, context)
    monpa = yield from _time(
        sample, settings, context, partial(marking_monpa_stages, context.device)
    )
    fast = yield from _time(sample, Settings.of(FAST, memory_limit=limit), context, nullcontext)
    return StageTimes(len(sample), sample.characters, settings, monpa, fast)


def _sample_that_fits(rows: Rows, settings: Settings, context: RunContext) -> Rows:
    characters = context.kind.stage_characters
    while True:
        sample = _start_of(rows.take(rows.sample(characters=characters)), characters)
        if forecast(settings.workload(sample), context.probe.room()).fits:
            return sample
        if len(sample.sentences) == 1:
            raise out_of_memory_error(context.device)
        characters = sample.characters * 3 // 4


def _start_of(rows: Rows, characters: int) -> Rows:
    """The first sentences, up to so many characters: a single row can be a whole book."""
    count = max(1, int(np.searchsorted(rows.lengths.cumsum(), characters, side="right")))
    bounds = tuple(min(bound, count) for bound in rows.bounds)
    return Rows(rows.index, rows.column, rows.sentences[:count], bounds)


def _time(
    rows: Rows,
    settings: Settings,
    context: RunContext,
    marks: Callable[[], AbstractContextManager[object]],
) -> Steps[dict[str, float]]:
    stage = Message("stages.timing", title=settings.title)
    yield Progress(stage)
    warm_up(settings.model, context)
    seconds = dict.fromkeys(STAGES, 0.0)

    # A run starts from sentences, so the rows are put together to be split once more.
    texts = ["".join(rows.sentences[span.start : span.stop]) for span in rows.spans]
    with _stopwatch(seconds, context):
        for text in texts:
            split_sentences(text)
        end_stage("splitting")

    batches = run_batches(rows, settings, context)
    done: set[int] = set()
    while True:
        yield Progress(stage, len(done), len(rows.sentences), sum(seconds.values()))
        with CatchOutOfMemory() as out_of_memory, MEASURING, marks(), _stopwatch(seconds, context):
            batch = next(batches, None)
            end_stage("assembly")
        if out_of_memory.caught:
            release_cache(context.device)
            raise out_of_memory_error(context.device)
        if batch is None:
            return seconds
        done.update(number for number, _ in batch)


@contextmanager
def _stopwatch(seconds: dict[str, float], context: RunContext) -> Iterator[None]:
    last = context.clock()

    def add(stage: str) -> None:
        nonlocal last
        now = context.clock()
        seconds[stage] += now - last
        last = now

    listening = on_stage_end.set(add)
    try:
        yield
    finally:
        on_stage_end.reset(listening)
