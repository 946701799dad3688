"""A strategy's memory and time on a simulated GPU. It needs no GPU, and for monpa no torch."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from seglab.device_kinds import KINDS
from seglab.models.choosing import as_model, prepare
from seglab.runs.options import options_in
from seglab.runs.own_strategy import Batcher
from seglab.runs.records import Cost, Run
from seglab.runs.settings import Settings, require_change
from seglab.runs.strategies import strategy_for
from seglab.simulation import clock
from seglab.simulation.allocator import Pools
from seglab.simulation.cards import DEFAULT_CARD, Card, find_card
from seglab.simulation.estimate import Estimate, Timeline
from seglab.simulation.footprints import CannotSimulate, Workload
from seglab.simulation.forecast import forecast, picture
from seglab.simulation.largest_size import largest_size
from seglab.simulation.memory_trace import MemoryTrace
from seglab.text.batches import Integers, Padding
from seglab.text.columns import text_columns
from seglab.text.rows import Rows
from seglab.wording import Message

_MOST_REMEMBERED = 32  # for each table, since a page draws the same few again and again


@dataclass(frozen=True, eq=False)
class Simulation:
    """A run in a fresh process with only its model loaded. Sizes are in bytes."""

    settings: Settings
    card: Card
    memory: MemoryTrace
    unit: str  # of the lengths, as `Rows` names it
    _work: Workload
    _lengths_as_given: Integers  # with no `max_length`

    @property
    def fits(self) -> bool:
        return self.memory.fits

    @property
    def peak_reserved(self) -> int:
        return self.memory.peak_reserved

    @property
    def peak_allocated(self) -> int:
        return self.memory.peak_allocated

    @cached_property
    def estimate(self) -> Estimate | None:
        """Its time, or None if it does not fit."""
        return clock.estimate(self._work, self.card) if self.fits else None

    @cached_property
    def cut_estimate(self) -> Estimate:
        """The time of the model's reference, on one sentence at a time."""
        lengths = self._lengths_as_given
        alone = Padding(lengths, np.arange(len(lengths)))
        return clock.estimate(Workload(self.settings.model.reference.footprint, alone), self.card)

    @cached_property
    def timeline(self) -> Timeline:
        return clock.timeline(self._work, self.card)

    @property
    def seconds(self) -> float | None:
        return self.estimate.seconds if self.estimate else None

    @property
    def seconds_range(self) -> tuple[float, float] | None:
        return self.estimate.range if self.estimate else None

    @property
    def gpu_busy(self) -> float | None:
        """The share of `seconds` in which the GPU works, from 0 to 1."""
        return self.estimate.gpu_busy if self.estimate else None

    @property
    def remarks(self) -> list[Message]:
        model = self.settings.model
        found = [*model.warnings, *model.simulation_notes, *model.margin_notes]
        change = model.key.change
        return [*found, Message("change.not_checked", change=change)] if change else found

    @property
    def batches(self) -> int:
        """The number of batches that the strategy gives its model."""
        return len(self._work.padding.starts)

    @property
    def lengths(self) -> Padding:
        return self._work.footprint.as_padded(self._work.padding)

    @property
    def padding(self) -> float:
        """The share of the tokens that is padding, from 0 to 1."""
        return self.lengths.share

    @cached_property
    def largest_batch_size(self) -> int:
        """The largest "chunked" size that fits with the same order, cap and GPU, or 0."""
        model = self.settings.model  # "chunked" is monpa's, in place of the engine's
        footprint = (model.reference if model.chooses_batches else model).footprint
        return largest_size(self._work._replace(footprint=footprint), self.card)

    @cached_property
    def pools(self) -> Pools:
        """Replays the run to picture it."""
        return picture(self._work, self.card, self.memory)

    def messages(self) -> list[Message]:
        """Whether it fits and, if so, how long it takes."""
        if not (estimate := self.estimate):
            return [self.memory.message]
        return [self.memory.message, Message("clock.takes", time=estimate.message)]

    def __repr__(self) -> str:
        said = " ".join(map(str, self.messages()))
        name = self.settings.with_change(self.settings.strategy_name)
        return f"<Simulation of {name}: {said}>"


_remembered: WeakKeyDictionary[Rows, dict[tuple[Settings, Card], Simulation]] = WeakKeyDictionary()


def simulate(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    pair: Hashable | None = None,
    strategy: str | Batcher = "chunked",
    model: object = None,
    dtype: object = None,
    max_length: int | None = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    sort: bool = False,
    memory_limit: int | str | None = None,
    card: str | int = DEFAULT_CARD,
) -> Simulation:
    """The GPU memory and time that a run would take. It needs no GPU, and does not run monpa.

    >>> simulate(pd.DataFrame({"text": ["好" * 200] * 3000}), strategy="all_at_once").fits
    False

    Args:
        batch_size: Sentences a batch for "chunked". By default 100, as on CUDA.
        pair, strategy, model, dtype, max_length, max_tokens, sort, memory_limit: As in `run`.
        card: "T4", "L4", "A100", "H100", or the memory that torch can use, such as "8 GiB".

    A model of your own is really run on a few small batches. If it cannot be simulated from
    them, as in generation, a `SeglabError` says why.
    """
    options = options_in(locals())
    found, texts = find_card(card), text_columns(df, column, pair)
    chosen = as_model(model, dtype=dtype, max_length=max_length)
    rows, prepared = prepare(chosen, chosen.rows_of(*texts))
    usual = KINDS["cuda"].batch_size
    settings = Settings.of(
        strategy_for(strategy, rows), prepared, usual_batch_size=usual, **options
    )
    require_change(prepared, [settings])
    return simulate_rows(rows, settings, found)


def simulate_rows(rows: Rows, settings: Settings, card: Card) -> Simulation:
    rows.require_text()
    known = _remembered.setdefault(rows, {})
    if not (found := known.pop((settings, card), None)):
        work = settings.workload(rows)
        as_given = rows.limited_to(None).model_lengths
        found = Simulation(settings, card, forecast(work, card), rows.unit, work, as_given)
    known[settings, card] = found
    if len(known) > _MOST_REMEMBERED:
        del known[next(iter(known))]
    return found


def simulate_uncapped(rows: Rows, settings: Settings, card: Card) -> Simulation:
    """Simulates the settings without their cap, which was set for another device."""
    return simulate_rows(rows, replace(settings, memory_limit=None), card)


def simulated_on(card: Card, run: Run) -> Run:
    """The run with its memory and time on `card`, if it can be simulated."""
    try:
        found = simulate_uncapped(run.rows, run.settings, card)
        given = simulate_uncapped(run.rows.limited_to(None), run.settings.as_given, card)
    except CannotSimulate:
        return run
    return replace(
        run,
        simulated=found.memory,
        estimate=found.estimate,
        cut_estimate=found.cut_estimate,
        simulated_as_given=Cost(given.memory, (), given.estimate) if given is not found else None,
    )


def shown_on(card: str | int | Card | None, runs: Sequence[Run]) -> list[Run]:
    """The runs, each simulated on `card` unless it was measured on CUDA.

    If one cannot be simulated, as with autocast, those that it is compared with stay as measured.
    """
    found = None if card is None else find_card(card)
    shown = [simulated_on(found, e) if found and e.memory.kind != "cuda" else e for e in runs]
    measured = [run for run in shown if run.model.is_changed and not run.simulated]
    return [
        run if any(map(run.is_comparable_to, measured)) else simulated
        for run, simulated in zip(runs, shown, strict=True)
    ]
