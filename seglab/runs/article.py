"""How the article 使用 monpa 以 GPU 做批次斷詞 reads memory, set beside the true peaks.

It runs the three strategies in turn, never empties the cache, and reads memory afterwards.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.runs.comparing import comparing
from seglab.runs.records import Run
from seglab.runs.settings import Settings
from seglab.runs.simulating import simulate_rows
from seglab.runs.timing import timed_pass
from seglab.simulation.cards import Card
from seglab.simulation.footprints import Workload
from seglab.simulation.forecast import forecast
from seglab.simulation.memory_trace import MemoryTrace, Reading
from seglab.sizes import MIB
from seglab.text.batches import Padding
from seglab.text.rows import Rows
from seglab.wording import Message

# Its figures, for 100 Wikipedia summaries on a Colab GPU, chunked by 100.
PUBLISHED_CARD = 15_110 * MIB
_WEIGHTS = round(8.8 * MIB)
PUBLISHED = {
    "per_row": (15.2, Reading(512 * MIB, _WEIGHTS)),
    "all_at_once": (4.15, Reading(4732 * MIB, _WEIGHTS)),
    "chunked": (4.16, Reading(4754 * MIB, _WEIGHTS)),
}


class Contrast(NamedTuple):
    """A strategy's true memory, and what the article's way reads. None where it did not fit."""

    settings: Settings
    memory: MemoryTrace
    afterwards: Reading | None


def simulate_as_article(rows: Rows, batch_size: int, card: Card) -> list[Contrast]:
    """Simulates the three strategies in turn, never emptying the cache, as the article did."""
    contrasts, sizes = [], list[int]()
    for settings in _strategies(batch_size):
        alone, more = simulate_rows(rows, settings, card), settings.padding(rows).sizes.tolist()
        lengths = np.resize(rows.model_lengths, sum(sizes + more))
        so_far = Workload(settings.model.footprint, Padding.of_sizes(lengths, sizes + more))
        trace = forecast(so_far, card)
        contrasts.append(Contrast(settings, alone.memory, trace.after if trace.fits else None))
        if trace.fits:
            sizes += more
    return contrasts


def measure_as_article(
    rows: Rows, batch_size: int, context: RunContext, on_run: Callable[[Run], object]
) -> Steps[list[Contrast]]:
    """Runs each strategy twice on CUDA: as the lab measures, and then as the article did."""
    runs = yield from comparing(rows, context, _strategies(batch_size), on_run=on_run)
    context.probe.start_afresh()  # as in the article's new notebook
    probe = copy(context.probe)
    probe.start_afresh = probe.now  # type: ignore[method-assign]
    unemptied = replace(context, probe=probe)
    contrasts = []
    for run in runs:
        title = Message("batching.article_pass", title=run.settings.title)
        done = yield from timed_pass(rows, run.settings, unemptied, title)
        contrasts.append(Contrast(run.settings, run.memory, None if done.failure else probe.now()))
    return contrasts


def _strategies(batch_size: int) -> list[Settings]:
    return [Settings.of(name, batch_size=batch_size) for name in PUBLISHED]
