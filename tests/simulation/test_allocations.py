"""The simulation's tensors against the record that torch's own allocator keeps."""

from contextlib import contextmanager

import monpa
import numpy as np
import pytest
import torch

from seglab.engine import ties
from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.tagger import tagger_for
from seglab.models.engine import DRAFT, ENGINE
from seglab.models.monpa import MONPA, MONPA_CUT
from seglab.models.warm_up import warm_up
from seglab.probes.snapshots import pool_now, uses_now
from seglab.simulation.allocations import engine_batch, monpa_batch
from seglab.simulation.loading import after_loading
from seglab.sizes import MIB


class Log:
    """Stands in for an allocator. Each entry is a tensor's size and the bytes then alive."""

    def __init__(self, smallest=1):
        self.entries, self._alive, self._smallest = [], 0, smallest

    def allocate(self, size):
        if size < self._smallest:
            return 0
        self._alive += size
        self.entries.append((size, self._alive))
        return size

    def free(self, *sizes):
        self._alive -= sum(sizes)


@contextmanager
def recording(log):
    torch.cuda.memory._record_memory_history(context=None, clear_history=True)
    try:
        yield
        events = torch.cuda.memory._snapshot()["device_traces"][0]
    finally:
        torch.cuda.memory._record_memory_history(None)
    live = {}
    for event in events:
        if event["action"] == "alloc":
            live[event["addr"]] = log.allocate(event["size"])
        elif event["action"] == "free_completed":
            log.free(live.pop(event["addr"], 0))


@pytest.mark.parametrize(("sentences", "characters"), [(1, 5), (1, 200), (2, 1), (3, 37), (8, 120)])
def test_monpa_makes_these_tensors_in_this_order_and_keeps_them_as_long(gpu, sentences, characters):
    warm_up(MONPA, gpu)
    real, simulated = Log(), Log()
    with real_monpa(gpu.device), recording(real):
        monpa.cut_batch(["好" * characters] + ["好"] * (sentences - 1))
    monpa_batch(simulated, sentences, characters + 2)
    repeated = 2 * max(0, sentences - 3)  # two single numbers for each further sentence
    assert simulated.entries + simulated.entries[-2:] * (repeated // 2) == real.entries


@pytest.mark.parametrize(
    ("lengths", "capacity"),
    [([200], 64 * MIB), ([90] * 3 + [40], 8 * MIB), ([120] * 26 + [50] * 10, 32 * MIB)],
)
@pytest.mark.parametrize("draft", [False, True], ids=["exact", "draft"])
def test_the_engine_makes_these_tensors(gpu, lengths, capacity, draft, monkeypatch):
    monkeypatch.setattr(ties, "MARGINS", np.zeros(256))
    smallest = 64 * max(sum(lengths), 4096 * draft)  # leaves out those of a few bytes a token
    real, simulated, tagger = Log(smallest), Log(smallest), tagger_for(gpu.device, draft=draft)
    tagger.paths(["好"], pos=True, capacity=capacity)  # takes this thread's workspace
    with recording(real):
        tagger.paths(["好" * (length - 2) for length in lengths], pos=True, capacity=capacity)
    engine_batch(simulated, lengths, capacity, draft)
    assert simulated.entries == real.entries


@pytest.mark.parametrize("users", [[], [3 * MIB, 700, 40 * MIB, MIB]], ids=["empty", "in use"])
@pytest.mark.parametrize("model", [MONPA_CUT, MONPA, ENGINE, DRAFT], ids=repr)
def test_a_loaded_model_lies_block_for_block_as_simulated(gpu, model, users):
    held = [torch.empty(size // 4, device="cuda") for size in users]
    expected = after_loading(model.footprint.load, gpu.probe.room()).pool
    warm_up(model, gpu)
    gpu.probe.start_afresh()
    real = pool_now(gpu.device, uses_now(gpu.device, gpu.probe.card))

    def layout(pool):
        return sorted([(size, use == "free") for size, use in segment] for segment in pool)

    assert layout(real) == layout(expected)
    del held
