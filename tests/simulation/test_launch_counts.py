"""The schedules of monpa and the engine, against the launches and waits that the stub counts."""

from math import inf

import numpy as np
import pandas as pd
import pytest

import seglab
from seglab.engine import gpu_batches, ties
from seglab.models.warm_up import warm_up
from seglab.simulation import clock
from seglab.simulation.cards import find_card
from seglab.simulation.footprints import DRAFT, ENGINE, Workload
from seglab.text.batches import Padding
from seglab.text.characters import visible
from seglab.text.rows import Rows


def estimated_and_counted(gpu, stub, df, **options):
    """(launches, waits), twice."""
    simulation, rows = seglab.simulate(df, "text", **options), Rows.of(df["text"])
    settings, estimate = simulation.settings, simulation.estimate
    warm_up(settings.model, gpu)
    before = stub()
    for batch in settings.plan(rows):
        texts = [rows.sentences[at] for at in batch]
        list(settings.model.run_batch(texts, gpu, settings.memory_limit))
    counted = tuple(stub()[name] - before[name] for name in ("launches", "waits"))
    return (estimate.launches, estimate.waits), counted


@pytest.mark.parametrize("strategy", ["cut", "per_row", "chunked", "all_at_once"])
def test_monpa(gpu, stub, strategy):
    df = pd.concat([seglab.sample().head(1), seglab.sample("reviews").head(3)])
    options = {"batch_size": 2} if strategy == "chunked" else {}
    estimated, counted = estimated_and_counted(gpu, stub, df, strategy=strategy, **options)
    assert estimated == pytest.approx(counted, rel=0.05)


@pytest.mark.parametrize(
    ("strategy", "rows", "limit"),
    [("fast", 1, None), ("fast", 100, "80 MiB"), ("draft", 100, None)],
)
def test_the_engine(gpu, stub, monkeypatch, strategy, rows, limit):
    monkeypatch.setattr(ties, "MARGINS", np.zeros(256))  # the estimate leaves near ties out
    df = seglab.sample("reviews")["text"].head(rows).map(visible).to_frame()
    estimated, counted = estimated_and_counted(gpu, stub, df, strategy=strategy, memory_limit=limit)
    assert estimated == counted


@pytest.mark.parametrize("strategy", ["fast", "draft"])
@pytest.mark.parametrize("limit", [None, "100 MiB"])
def test_the_engines_schedule_has_the_batches_of_its_memory(strategy, limit):
    simulation = seglab.simulate(seglab.sample(), strategy=strategy, memory_limit=limit)
    work, sizes = simulation._work, [batch.sentences for batch in simulation.memory.batches]
    [schedule] = work.footprint.schedules(work, simulation.card)
    assert len(schedule.repeats) == len(sizes) and (len(sizes) > 1) == bool(limit)
    assert len(simulation.timeline.ends) == min(3, len(sizes))


@pytest.mark.parametrize("footprint", [ENGINE, DRAFT], ids=["exact", "draft"])
@pytest.mark.parametrize(
    "lengths",
    [[150] * count for count in (1, 16, 28, 29, 48, 700)] + [[20] * 60, [200] + [10] * 100],
    ids=len,
)
def test_the_engine_takes_the_viterbi_that_the_estimate_favours(footprint, lengths, monkeypatch):
    work, seconds = Workload(footprint, Padding.of_sizes(np.array(lengths), [len(lengths)])), []
    for most in gpu_batches.MOST_DECODED_ON_HOST, 0, inf:
        monkeypatch.setattr(gpu_batches, "MOST_DECODED_ON_HOST", most)
        seconds.append(clock.estimate(work, find_card("T4")).seconds)
    assert seconds[0] < 1.3 * min(seconds)
