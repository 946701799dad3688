"""A run of a user's model on a CPU is refused before it can fill the RAM."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
from small_models import TEXTS, Wrapped, bert, encoder
from torch import nn

import seglab
from seglab import SeglabError
from seglab.probes import device_probes as probes
from seglab.sizes import MIB

ROOM = 600 * MIB
MANY = pd.DataFrame({"text": TEXTS * 30})


@pytest.fixture(autouse=True)
def small_machine(monkeypatch):
    """The process may grow by `ROOM`. Growing further would have killed it."""
    seglab.simulate(MANY.head(2), model=encoder(bert()))  # torch imports more on first use
    probe, peaks = probes.CpuProbe(), []
    ceiling, read_peak = probe.start_afresh().reserved + ROOM, probes._read_high_water
    monkeypatch.setattr(
        probes, "available_ram", lambda: ceiling - psutil.Process().memory_info().rss
    )
    monkeypatch.setattr(probes, "_read_high_water", lambda: peaks.append(read_peak()) or peaks[-1])
    yield
    assert max(peaks, default=0) < ceiling


def run(model, df=MANY, **options):
    return seglab.run(df, model=model, device="cpu", check_rows=0, **options)


def fast_path():
    layer = nn.TransformerEncoderLayer(32, 2, 8192, batch_first=True).eval()
    return encoder(bert(), pool=lambda states: layer(states)[:, 0])


def not_torch():
    return lambda texts: np.ones((len(texts), max(map(len, texts)), 4096)).sum((1, 2))


def every_pair():
    return lambda texts: np.ones((len(texts), len(texts), 64)).sum((1, 2))


def numpy_after_torch():
    return encoder(bert(), pool=lambda states: np.tile(states.numpy(), 256).sum((1, 2)))


def profiled():
    return encoder(bert(), pool=lambda states: states.repeat(1, 1, 256).sum((1, 2)))


@pytest.mark.parametrize("make", [fast_path, not_torch, every_pair, numpy_after_torch, profiled])
def test_a_batch_too_large_is_refused_and_a_small_one_runs(make):
    with pytest.raises(SeglabError, match="Not started: a batch of 3,000"):
        run(model := make(), strategy="all_at_once")
    assert len(run(model, MANY.head(200), batch_size=64).outputs) == 200


def test_one_text_far_longer_than_the_rest_is_refused():
    df = pd.DataFrame({"text": ["好" * length for length in (10, 300, 700, 1500, 20_000)]})
    with pytest.raises(SeglabError, match="Not started: a batch of 1 "):
        run(
            lambda texts: [np.ones((len(each), len(each))).sum() for each in texts],
            df,
            batch_size=1,
        )


def test_one_long_text_is_no_obstacle_to_a_function_that_needs_nothing():
    df = pd.DataFrame({"text": [*TEXTS, "好" * 300_000]})
    assert run(lambda texts: [len(each) for each in texts], df).outputs.iloc[-1] == 300_000


def test_counting_tokens_runs_no_large_batch_of_a_function_that_cannot_be_stopped():
    encode, sizes = profiled(), []

    def tidy(texts):
        try:
            return encode(texts)
        finally:
            sizes.append(len(texts))

    assert len(run(tidy, MANY.head(100), batch_size=1).outputs) == 100 and max(sizes) <= 5


def test_a_batch_that_takes_half_of_the_room_runs():
    assert len(run(encoder(Wrapped(nn.LSTM(8, 8), 8)), strategy="all_at_once").outputs) == 3000
    half = run(lambda texts: np.ones((len(texts), 13_000)).sum(1), strategy="all_at_once")
    assert half.memory.peak_reserved - half.memory.before.reserved > 0.4 * ROOM


def wide_results():
    return encoder(bert(), pool=lambda states: states[:, 0].repeat(1, 4096))


def wide_objects():
    return lambda texts: [each.encode() * (2**19 // len(each)) for each in texts]


def own_store():
    store = []
    return lambda texts: [store.append(np.ones(2**16)) for _ in texts]


@pytest.mark.parametrize("make", [wide_results, wide_objects, own_store])
def test_results_that_would_fill_the_ram_stop_the_run(make, tmp_path):
    with pytest.raises(SeglabError, match=r"the results.* would take [\d.]+ GiB"):
        run(make())
    [stopped] = seglab.compare(MANY, model=make(), strategies="chunked", device="cpu")
    [opened] = seglab.load_runs(seglab.save_runs(stopped, tmp_path / "runs.json"))
    assert "Run fewer rows" in seglab.report(opened)._repr_html_()


def test_a_profile_refuses_large_results_before_the_first_batch():
    [stopped] = seglab.compare(MANY, model=wide_results(), strategies="chunked", device="cpu")
    assert stopped.failure.kept == 3000 * 32 * 4096 * 4 and not stopped.memory.batches


def test_memory_that_a_threads_heap_has_to_spare_hides_no_growth():
    """The panel runs its jobs on a thread, and glibc keeps up to 64 MiB at the end of its heap."""

    def work():
        for _ in range(3):  # the first raises the size from which glibc maps a block on its own
            np.ones(30 * MIB, np.uint8)
        run(every_pair(), strategy="all_at_once")

    with ThreadPoolExecutor(1) as pool, pytest.raises(SeglabError, match="Not started"):
        pool.submit(work).result()
