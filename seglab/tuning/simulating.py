"""Tuning for a simulated GPU: each trial's time comes from the clock, and nothing is run."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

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
from seglab.text.rows import Rows
from seglab.tuning.answer import HEADROOM
from seglab.tuning.simulated_records import (
    SimulatedTrial,
    SimulatedTuning,
    best_plain,
    past_the_bend,
)
from seglab.tuning.ways import (
    WAYS,
    Shape,
    ladder,
    longest_batch,
    sizes_to_try,
    why_only_plain,
    worst_shapes,
)

_ENDLESS = 2**60  # bytes, so that a size that does not fit still shows what it needs


def simulate_tuning(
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
        trials = _trials(rows, model, card, limit)
    except CannotSimulate as error:
        why = error.message.fields["why"]
        raise CannotSimulate("tune.no_profile", name=model.name, why=why) from None
    # Replaying a whole job is slow, so only the choices are. Earlier batches can leave gaps.
    while (plain := best_plain(trials)) and (chosen := past_the_bend(trials)):
        failing = (e for e in (plain, chosen) if not simulate_rows(rows, e.settings, card).fits)
        if not (refused := next(failing, None)):
            break
        trials[trials.index(refused)] = replace(refused, status="refused")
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
        plain=plain,
        only_plain=why_only_plain(rows, model),
        job_peak=simulate_rows(rows, chosen.settings, card).peak_reserved,
        cut=clock.estimate(Settings.of(BASELINE, model).workload(rows.limited_to(None)), card),
        fast=_engine_estimate(rows, model, card, limit),
        seconds=time.perf_counter() - started,
    )


def _trials(rows: Rows, model: BaseModel, card: Card, limit: int | None) -> list[SimulatedTrial]:
    """Each way from its smallest size up, as far as the first that leaves no headroom."""
    room = card.limit(limit)
    allowed = min(HEADROOM * room, model.footprint.margin.within(room))

    @cache
    def peak_of(shape: Shape) -> int:
        work = Workload(model.footprint, shape.batches(rows))
        return forecast(work, card._replace(usable=_ENDLESS)).demand

    def climbing(rising: Iterable[Settings]) -> Iterator[SimulatedTrial]:
        for settings in rising:
            peak = max(map(peak_of, worst_shapes(rows, settings, card)))
            padding = settings.plan(rows).padding(rows.model_lengths)
            yield SimulatedTrial(
                settings,
                clock.estimate(Workload(model.footprint, padding, limit), card),
                peak,
                "fits" if peak <= allowed else "no_headroom",
                mean_size=float(padding.sizes.mean()),
            )
            if peak > allowed:
                return

    sizes = sizes_to_try(rows, lambda shape: peak_of(shape) <= allowed)
    chunked = Settings.of(CHUNKED, model, batch_size=1, memory_limit=limit)
    return [trial for way in WAYS for trial in climbing(ladder(way, rows, chunked, sizes))]


def _engine_estimate(
    rows: Rows, model: BaseModel, card: Card, limit: int | None
) -> Estimate | None:
    """The time of `fast`, if it can run. It splits its batches, so one sentence must fit."""
    if not FAST.model_for(model):
        return None
    work = Settings.of(FAST, model, memory_limit=limit).workload(rows)
    alone = Workload(work.footprint, longest_batch(rows, 1).batches(rows), limit)
    return clock.estimate(work, card) if forecast(alone, card).fits else None
