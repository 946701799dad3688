"""Tuning for a simulated GPU: each size's time comes from the clock, and nothing is run."""

import time
from collections.abc import Iterator
from dataclasses import replace

from seglab.errors import SeglabError
from seglab.models.base import BaseModel
from seglab.runs.settings import Settings
from seglab.runs.simulating import simulate_rows
from seglab.runs.strategies import BASELINE, CHUNKED, FAST
from seglab.simulation import clock
from seglab.simulation.cards import Card
from seglab.simulation.estimate import Estimate
from seglab.simulation.footprints import CannotSimulate, Workload
from seglab.simulation.forecast import forecast
from seglab.sizes import format_size, parse_memory_limit
from seglab.text.batches import Padding
from seglab.text.rows import Rows
from seglab.tuning.records import HEADROOM
from seglab.tuning.samples import sizes_to_try, worst_batch
from seglab.tuning.simulated_records import SimulatedTrial, SimulatedTuning, past_the_bend

_ENDLESS = 2**60  # bytes, so that a size that does not fit still shows what it needs


def simulate_sizes(
    rows: Rows,
    model: BaseModel,
    card: Card,
    memory_limit: int | str | None = None,
    *,
    started: float | None = None,
) -> SimulatedTuning:
    """`tune` for a prepared model. `started` is when the caller began, by `time.perf_counter`."""
    started = time.perf_counter() if started is None else started
    limit = None if memory_limit is None else parse_memory_limit(memory_limit)
    rows.require_text()
    try:
        trials = list(_trials(rows, model, card, limit))
    except CannotSimulate as error:
        why = error.message.fields["why"]
        raise CannotSimulate("tune.no_profile", name=model.name, why=why) from None
    # Replaying a whole job is slow, so only the choice is. Its earlier batches can leave gaps.
    while chosen := past_the_bend(trials):
        if (job := simulate_rows(rows, chosen.settings, card)).fits:
            break
        trials[trials.index(chosen)] = replace(chosen, status="refused")
    else:
        raise SeglabError(
            "tune.nothing_fits_card",
            card=card.name,
            needed=format_size(trials[0].peak),
            room=format_size(card.limit(limit)),
        )
    return SimulatedTuning(
        card=card,
        rows=len(rows),
        characters=rows.characters,
        trials=tuple(trials),
        chosen=chosen,
        job_peak=job.peak_reserved,
        cut=clock.estimate(Settings.of(BASELINE, model).workload(rows), card),
        fast=_engine_estimate(rows, model, card, limit),
        seconds=time.perf_counter() - started,
    )


def _trials(
    rows: Rows, model: BaseModel, card: Card, limit: int | None
) -> Iterator[SimulatedTrial]:
    """Sizes from the smallest up, as far as the first that leaves no headroom."""
    room = card.limit(limit)
    allowed = min(HEADROOM * room, model.footprint.margin.within(room))

    def peak_of(worst: Padding) -> int:
        return forecast(Workload(model.footprint, worst), card._replace(usable=_ENDLESS)).demand

    for size in sizes_to_try(rows, lambda worst: peak_of(worst) <= allowed):
        settings = Settings.of(CHUNKED, model, batch_size=size, memory_limit=limit)
        peak = peak_of(worst_batch(rows, size))
        estimate = clock.estimate(settings.workload(rows), card)
        yield SimulatedTrial(settings, estimate, peak, "fits" if peak <= allowed else "no_headroom")
        if peak > allowed:
            return


def _engine_estimate(
    rows: Rows, model: BaseModel, card: Card, limit: int | None
) -> Estimate | None:
    """The time of `fast`, if it can run. It splits its batches, so one sentence must fit."""
    if not FAST.model_for(model):
        return None
    work = Settings.of(FAST, model, memory_limit=limit).workload(rows)
    alone = Workload(work.footprint, worst_batch(rows, 1), limit)
    return clock.estimate(work, card) if forecast(alone, card).fits else None
