"""The simulation's tensors against traces of the real code, which here runs on the CPU."""

import weakref

import monpa
import numpy as np
import pytest
import torch
from simulated_cuda import simulated_cuda
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from seglab.engine import gpu_batches, ties
from seglab.engine.monpa_adapter import copy_model, real_monpa
from seglab.engine.tagger import tagger_for
from seglab.experiment.allocations import (
    DRAFT_WEIGHTS,
    ENGINE_WEIGHTS,
    MONPA_WEIGHTS,
    engine_batch,
    monpa_batch,
)
from seglab.experiment.simulation import LT_WORKSPACE, WORKSPACE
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


class Trace(TorchDispatchMode):
    """Logs each new storage, apart from those of single numbers."""

    def __init__(self, log):
        super().__init__()
        self._log = log

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        is_from_a_list = func is torch.ops.aten.lift_fresh.default
        old = set() if is_from_a_list else {id(each) for each in storages([args, kwargs])}
        for storage in storages(result, least_dimensions=1):
            if id(storage) not in old:
                weakref.finalize(storage, self._log.free, self._log.allocate(storage.nbytes()))
        return result


def storages(nested, least_dimensions=0):
    tensors = (each for each in tree_leaves(nested) if isinstance(each, torch.Tensor))
    return [each.untyped_storage() for each in tensors if each.dim() >= least_dimensions]


@pytest.mark.parametrize(("sentences", "characters"), [(1, 5), (1, 200), (2, 1), (3, 37), (8, 120)])
def test_monpa_makes_these_tensors_in_this_order_and_keeps_them_as_long(sentences, characters):
    real, simulated = Log(), Log()
    batch = ["好" * characters] + ["好"] * (sentences - 1)
    with real_monpa(torch.device("cpu")), Trace(real):
        monpa.cut_batch(batch)
    monpa_batch(simulated, sentences, characters + 2)
    assert simulated.entries == real.entries


@pytest.mark.parametrize(
    ("lengths", "capacity"),
    [([200], 64 * MIB), ([90] * 3 + [40], 8 * MIB), ([60] * 30 + [50] * 10, 32 * MIB)],
)
@pytest.mark.parametrize("draft", [False, True], ids=["exact", "draft"])
def test_the_engine_makes_these_tensors_on_a_gpu(lengths, capacity, draft, monkeypatch):
    monkeypatch.setattr(gpu_batches, "_DRAFT_TOKENS", 256)  # a CPU is slow in float16
    monkeypatch.setattr(ties, "MARGINS", np.zeros(256))
    smallest = 64 * sum(lengths)  # leaves out those of a few bytes a token
    real, simulated = Log(smallest), Log(smallest)
    with simulated_cuda() as card:
        tagger, pool = tagger_for(torch.device("cuda", 0), draft=draft), card.pool
        card.pool = real
        tagger.paths(["好" * (length - 2) for length in lengths], pos=True, capacity=capacity)
        card.pool = pool
    engine_batch(simulated, lengths, capacity, draft)
    assert simulated.entries == real.entries


@pytest.mark.parametrize(
    ("draft", "weights"), [(False, ENGINE_WEIGHTS), (True, DRAFT_WEIGHTS)], ids=["exact", "draft"]
)
def test_the_weights_are_the_models_own(draft, weights, monkeypatch):
    monkeypatch.setattr(gpu_batches, "_DRAFT_TOKENS", 16)
    network = copy_model().network
    assert tuple(each.nbytes for each in network.parameters()) == MONPA_WEIGHTS
    with simulated_cuda() as card:
        tagger_for(torch.device("cuda", 0), draft=draft)
        held = [size for segment in card.pool.pool() for size, use in segment if use != "free"]
    rounded = (-(-size // 512) * 512 for size in (*weights, WORKSPACE, LT_WORKSPACE))
    assert sorted(held) == sorted(rounded)
