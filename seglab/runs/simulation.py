"""A strategy's memory on a simulated GPU. It needs no GPU and no torch."""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from seglab.device_kinds import KINDS
from seglab.memory_usage.allocator import Pools
from seglab.memory_usage.cards import DEFAULT_CARD, Card, find_card
from seglab.memory_usage.forecast import Workload, forecast, picture
from seglab.memory_usage.trace import MemoryTrace
from seglab.runs.own_strategy import Batcher
from seglab.runs.records import Run
from seglab.runs.settings import Settings, for_rows, require_text
from seglab.runs.strategies import CHUNKED
from seglab.text.batches import Padding
from seglab.text.columns import text_column
from seglab.text.rows import Rows

_MOST_REMEMBERED = 32  # for each table, since a page draws the same few again and again
_NEIGHBOURS = 3  # gaps can stop one size and spare the next, so these many in a row must fit


@dataclass(frozen=True, eq=False)
class Simulation:
    """A fresh process with only one model loaded. Sizes are in bytes."""

    settings: Settings
    card: Card
    memory: MemoryTrace
    _work: Workload

    @property
    def fits(self) -> bool:
        return self.memory.fits

    @property
    def peak_reserved(self) -> int:
        return self.memory.peak_reserved

    @property
    def peak_allocated(self) -> int:
        return self.memory.peak_allocated

    @property
    def batches(self) -> int:
        """How many the strategy gives its model."""
        return len(self._work.padding.starts)

    @property
    def padding(self) -> float:
        """Its share of the tokens, from 0 to 1."""
        return 0.0 if self.settings.model.chooses_batches else self._work.padding.share

    @cached_property
    def largest_batch_size(self) -> int:
        """For "chunked" on the same sentences, order, cap and GPU. 0 if no size fits."""
        lengths = self._work.padding.lengths

        @cache
        def fails(size: int) -> bool:
            padding = Padding(lengths, np.arange(0, len(lengths), size))
            work = Workload(CHUNKED.model.footprint, padding, self._work.cap)
            return not forecast(work, self.card).fits

        size = bisect_left(range(1, len(lengths) + 1), True, key=fails)
        while any(map(fails, range(size, max(0, size - _NEIGHBOURS), -1))):
            size -= 1
        return size

    @cached_property
    def pools(self) -> Pools:
        """Replays the run to picture it. After a failure, the peak is as far as it got."""
        return picture(self._work, self.card, self.peak_allocated)

    def __repr__(self) -> str:
        return f"<Simulation of {self.settings.strategy_name}: {self.memory.message}>"


_remembered: WeakKeyDictionary[Rows, dict[tuple[Settings, Card], Simulation]] = WeakKeyDictionary()


def simulate(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    strategy: str | Batcher = "chunked",
    batch_size: int | None = None,
    max_tokens: int | None = None,
    sort: bool = False,
    memory_limit: int | str | None = None,
    card: str | int = DEFAULT_CARD,
) -> Simulation:
    """The GPU memory that a run would take. It needs no GPU, and does not run the model.

    >>> simulate(pd.DataFrame({"text": ["好" * 200] * 3000}), strategy="all_at_once").fits
    False

    Args:
        batch_size: Sentences a batch for "chunked". By default 100, as on CUDA.
        strategy, max_tokens, sort, memory_limit: As `run` takes them.
        card: "T4", "L4", "A100", "H100", or the memory that torch can use, such as "8 GiB".
    """
    if batch_size is None and max_tokens is None:
        batch_size = KINDS["cuda"].batch_size
    rows, found = Rows.of(text_column(df, column)), find_card(card)
    settings = Settings.of(for_rows(strategy, rows), batch_size, sort, memory_limit, max_tokens)
    return simulate_rows(rows, settings, found)


def simulate_rows(rows: Rows, settings: Settings, card: Card) -> Simulation:
    require_text(rows)
    known = _remembered.setdefault(rows, {})
    if not (found := known.pop((settings, card), None)):
        work = settings.workload(rows)
        found = Simulation(settings, card, forecast(work, card), work)
    known[settings, card] = found
    if len(known) > _MOST_REMEMBERED:
        del known[next(iter(known))]
    return found


def simulate_uncapped(rows: Rows, settings: Settings, card: Card) -> Simulation:
    """For settings that are meant for another device, which is what their cap applies to."""
    return simulate_rows(rows, replace(settings, memory_limit=None), card)


def shown_on(card: str | int | Card | None, runs: Sequence[Run]) -> list[Run]:
    """The runs, each with its memory simulated on `card` unless it was measured on CUDA."""
    found = None if card is None else find_card(card)
    return [
        replace(run, simulated=simulate_uncapped(run.rows, run.settings, found).memory)
        if found and run.memory.kind != "cuda"
        else run
        for run in runs
    ]
