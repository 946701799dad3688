"""How the article 使用 monpa 以 GPU 做批次斷詞 reads memory, set beside the true peaks.

It runs the three strategies in turn, never empties the cache, and reads memory afterwards.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from seglab.experiment.context import RunContext
from seglab.experiment.records import Reading, Run
from seglab.experiment.runs import comparing
from seglab.experiment.settings import Settings, require_text
from seglab.experiment.simulation import Card, never_emptied, simulate_rows
from seglab.experiment.timing import timed_pass
from seglab.progress import Steps
from seglab.sizes import MIB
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
    """A strategy's true peaks, and what the article's way reads. None where it did not fit."""

    settings: Settings
    peaks: Reading | None
    afterwards: Reading | None


def simulate_as_article(rows: Rows, batch_size: int, card: Card) -> list[Contrast]:
    require_text(rows)
    contenders = [Settings.of(name, batch_size, False, None) for name in PUBLISHED]
    alone = (simulate_rows(rows, settings, card) for settings in contenders)
    peaks = [
        Reading(each.peak_reserved, each.peak_allocated) if each.fits else None for each in alone
    ]
    return list(map(Contrast, contenders, peaks, never_emptied(rows, contenders, card)))


def measure_as_article(
    rows: Rows, batch_size: int, context: RunContext, on_run: Callable[[Run], object]
) -> Steps[list[Contrast]]:
    """On CUDA. Each strategy runs twice: as the lab measures, and then as the article did."""
    runs = yield from comparing(rows, context, PUBLISHED, batch_size=batch_size, on_run=on_run)
    context.probe.start_afresh()  # as in the article's new notebook
    probe = copy(context.probe)
    probe.start_afresh = probe.now  # type: ignore[method-assign]
    unemptied = replace(context, probe=probe)
    contrasts = []
    for run in runs:
        title = Message("batching.article_pass", title=run.settings.title)
        done = yield from timed_pass(rows, run.settings, unemptied, title)
        peaks = (
            None if run.failure else Reading(run.memory.peak_reserved, run.memory.peak_allocated)
        )
        contrasts.append(
            Contrast(run.settings, peaks, None if done.failure else context.probe.now())
        )
    return contrasts
