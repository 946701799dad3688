"""The article's way of reading memory, set beside the true peaks.

It runs the three strategies in turn, never empties the cache, and reads memory afterwards.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, cast

from seglab.experiment.context import RunContext
from seglab.experiment.probes import Probe
from seglab.experiment.records import Reading, Run
from seglab.experiment.runs import comparing
from seglab.experiment.timing import timed_pass
from seglab.progress import Steps
from seglab.sizes import MIB
from seglab.text.rows import Rows
from seglab.wording import Message

# From 使用 monpa 以 GPU 做批次斷詞: 100 Wikipedia summaries on a Colab GPU, chunked by 100.
PUBLISHED_CARD = 15_110 * MIB
_WEIGHTS = round(8.8 * MIB)
PUBLISHED = {
    "per_row": (15.2, Reading(512 * MIB, _WEIGHTS)),
    "all_at_once": (4.15, Reading(4732 * MIB, _WEIGHTS)),
    "chunked": (4.16, Reading(4754 * MIB, _WEIGHTS)),
}


class Contrast(NamedTuple):
    """A run with its true peaks, and what the article's way of measuring reads."""

    run: Run
    afterwards: Reading | None  # None if it could not finish


def measure_as_article(
    rows: Rows,
    batch_size: int,
    context: RunContext,
    on_run: Callable[[Run], object] = lambda run: None,
) -> Steps[list[Contrast]]:
    runs = yield from comparing(rows, context, PUBLISHED, batch_size=batch_size, on_run=on_run)
    context.probe.start_afresh()  # as in the article's new notebook
    never_emptied = replace(context, probe=cast(Probe, _NeverEmptied(context.probe)))
    contrasts = []
    for run in runs:
        title = Message("batching.article_pass", title=run.settings.title)
        done = yield from timed_pass(rows, run.settings, never_emptied, title)
        contrasts.append(Contrast(run, None if done.failure else context.probe.now()))
    return contrasts


class _NeverEmptied:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe

    def start_afresh(self) -> Reading:
        return self._probe.now()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._probe, name)
