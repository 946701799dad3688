"""A user's model, their data and their process are left as they were."""

import copy
import gc
import random
import shelve
import sqlite3
import sys
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from headless import HeadlessPanel
from small_models import TEXTS, bert, encoder
from torch import nn

import seglab
from seglab import SeglabError

DF = pd.DataFrame({"text": TEXTS[:40]})


class Network(nn.Module):
    """A masked mean. `middle` is given the embedded tokens."""

    def __init__(self, middle=None):
        super().__init__()
        self.embed, self.middle = (
            nn.Embedding(5000, 16),
            nn.Identity() if middle is None else middle,
        )

    @torch.no_grad()
    def forward(self, texts):
        rows = [torch.tensor([ord(each) % 4999 + 1 for each in text]) for text in texts]
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = (ids > 0)[..., None]
        return (self.middle(self.embed(ids)) * mask).sum(1) / mask.sum(1)


class GrowingTable(nn.Module):
    """Fills its table of positions as far as the longest text so far."""

    def __init__(self):
        super().__init__()
        self.register_buffer("rates", torch.rand(16))
        self.register_buffer("table", torch.zeros(512, 16), persistent=False)
        self.filled = 0

    def forward(self, states):
        if (length := states.shape[1]) > self.filled:
            self.filled = length
            self.table[:length] = torch.sin(torch.arange(length)[:, None] * self.rates)
        return states + self.table[:length]


class TableByLength(nn.Module):
    def __init__(self):
        super().__init__()
        self.positions, self.known = nn.Embedding(512, 16), {}

    def forward(self, states):
        if (length := states.shape[1]) not in self.known:
            self.known[length] = self.positions(torch.arange(length))
        return states + self.known[length]


def cached(function, store):
    def with_cache(texts):
        if new := [each for each in dict.fromkeys(texts) if each not in store]:
            store.update(zip(new, np.asarray(function(new)), strict=True))
        return torch.tensor(np.stack([store[each] for each in texts]))

    return with_cache


def indexing(function, store):
    def index(texts):
        store.update(zip(texts, vectors := np.asarray(function(texts)), strict=True))
        return vectors

    return index


def marking_first(function, store):
    """Takes a text for done as soon as it has seen it."""

    def index(texts):
        new = [each for each in dict.fromkeys(texts) if each not in store]
        store.update(dict.fromkeys(new, np.zeros(16, np.float32)))
        if new:
            store.update(zip(new, np.asarray(function(new)), strict=True))
        return np.stack([store[each] for each in texts])

    return index


def forgiving(function, store):
    def index(texts):
        try:
            vectors = np.asarray(function(texts))
        except:  # noqa: E722
            vectors = np.zeros((len(texts), 16), np.float32)
        store.update(zip(texts, vectors, strict=True))
        return vectors

    return index


def storing_finally(function, store):
    def index(texts):
        vectors = np.zeros((len(texts), 16), np.float32)
        try:
            vectors = np.asarray(function(texts))
        finally:
            store.update(zip(texts, vectors, strict=True))
        return vectors

    return index


def simulate(model):
    try:
        seglab.simulate(DF, model=model, batch_size=7).largest_batch_size  # noqa: B018
    except SeglabError as error:
        assert "cannot be simulated" in str(error)
    return []


def in_the_lab(model):
    panel = HeadlessPanel(lab := seglab.Lab(DF, model=model, device="cpu", rows=40))
    panel.click("Run")
    lab.close()
    assert lab.runs
    return lab.runs


def tune(model):
    assert seglab.tune(DF, model=model, device="cpu", seconds=2).check.cause in (None, "cache")
    return []


WAYS = [
    simulate,
    lambda model: [seglab.run(DF, model=model, device="cpu")],
    lambda model: seglab.compare(DF, model=model, device="cpu"),
    tune,
    in_the_lab,
]
WRAPPERS = [cached, indexing, marking_first, forgiving, storing_finally]


@pytest.mark.parametrize("seed", range(25))
def test_every_value_is_true_and_the_model_is_as_before(seed, in_tmp):
    """Each way in meets each wrapper once, around a random model and further wrappers."""
    pick = random.Random(seed)
    torch.manual_seed(seed)
    network = Network(pick.choice([nn.Identity, GrowingTable, TableByLength])()).eval()
    truth = dict(zip(DF.text, copy.deepcopy(network)(list(DF.text)).numpy(), strict=True))
    state, given, seen = copy.deepcopy(network.state_dict()), [], []

    def recorded(texts):
        given.extend(texts)
        seen.extend(zip(texts, vectors := network(texts), strict=True))
        return vectors.clone()

    model, stores = recorded, []
    for wrap in [*pick.sample(WRAPPERS, pick.randrange(2)), WRAPPERS[seed % 5]]:
        stores.append({})
        model = wrap(model, stores[-1])
    with warnings.catch_warnings(action="ignore", category=seglab.SeglabWarning):
        runs = WAYS[seed // 5](model)

    assert seen and set(given) <= truth.keys()
    seen += [pair for store in stores for pair in store.items()]
    seen += [pair for run in runs for pair in zip(DF.text, run.outputs, strict=True)]
    seen += zip(DF.text, network(list(DF.text)), strict=True)
    assert all(np.allclose(vector, truth[text], atol=1e-5) for text, vector in seen)
    assert all(torch.equal(state[key], each) for key, each in network.state_dict().items())


def test_vectors_cached_on_disk_are_true(tmp_path):
    network = Network().eval()
    with shelve.open(str(tmp_path / "vectors")) as store:
        run = seglab.run(DF, model=cached(network, store), device="cpu")
        assert all(np.allclose(store[each], network([each])[0], atol=1e-5) for each in DF.text)
    assert "a cache of results" in str(run.model.simulation_notes[0])


def in_step(network, state):
    def index(texts):
        state.setdefault("texts", []).extend(texts)
        vectors = network(texts)
        state.setdefault("vectors", []).extend(vectors)
        return vectors

    return index, lambda: len(state["texts"]) == len(state["vectors"])


def replacing(network, state):
    state.update(dict.fromkeys(DF.text, 0))

    def index(texts):
        for each in set(texts):
            del state[each]
        vectors = network(texts)
        for each in texts:
            state[each] = 1
        return vectors

    return index, lambda: len(state) == len(DF)


def in_a_database(network, state):
    (database := sqlite3.connect(":memory:")).execute("create table vectors (text)")
    database.executemany("insert into vectors values (?)", [[each] for each in DF.text])

    def forget(texts):
        database.executemany("delete from vectors where text = ?", [[each] for each in texts])

    def index(texts):
        forget(texts)
        vectors = network(texts)
        database.executemany("insert into vectors values (?)", [[each] for each in set(texts)])
        return vectors

    return index, lambda: len(database.execute("select * from vectors").fetchall()) == len(DF)


def evaluating(network, state):
    def encode(texts):
        network.eval()
        vectors = network(texts)
        network.train()
        return vectors

    return encode, lambda: network.training


def hooking(network, state):
    def encode(texts):
        handle = network.embed.register_forward_hook(lambda *_: None)
        vectors = network(texts)
        handle.remove()
        return vectors

    return encode, lambda: not network.embed._forward_hooks


def locking(network, state):
    lock = threading.Lock()

    def encode(texts):
        assert lock.acquire(blocking=False)
        vectors = network(texts)
        lock.release()
        return vectors

    return encode, lambda: not lock.locked()


def without_gradients(network, state):
    def encode(texts):
        torch.set_grad_enabled(False)
        vectors = network(texts)
        torch.set_grad_enabled(True)
        return vectors

    return encode, torch.is_grad_enabled


def switching(network, state):
    def encode(texts):
        network.side = "left"
        vectors = network(texts)
        network.side = "right"
        return vectors

    return encode, lambda: network.side == "right"


@pytest.mark.parametrize(
    "make",
    [in_step, replacing, in_a_database, evaluating, hooking, locking, without_gradients, switching],
)
def test_a_function_that_a_stop_would_leave_half_done_is_never_stopped(make):
    network = Network()
    function, is_whole = make(network, {})
    model = seglab.Model(function)
    for _ in range(2):
        found = seglab.simulate(DF, model=model)
        assert is_whole() and not model._model._study.first.can_stop
    assert found.memory.peaks == seglab.simulate(DF, model=network).memory.peaks


def test_such_a_function_needs_a_tokenizer_if_its_tokens_are_not_characters():
    network = Network()
    function, _ = in_step(lambda texts: network([each[::2] for each in texts]), {})
    with pytest.raises(SeglabError, match=r"cannot be stopped safely.*its tokenizer"):
        seglab.simulate(DF, model=function)
    assert seglab.simulate(DF, model=seglab.Model(function, tokenizer=lambda text: text[::2])).fits


def test_lists_of_its_own_and_changes_on_one_side_let_a_function_be_stopped():
    network, log = Network(), []

    def encode(texts):
        halves, found = [], {}
        for at, each in enumerate(texts):
            halves.append(each.strip()[::2])
            found[at] = None
        print(f"{len(texts)} texts")
        for at, vector in enumerate(network(halves)):
            found[at] = vector
        log.extend(texts)
        return list(found.values())

    run = seglab.run(DF, model=encode, device="cpu")
    assert run.rows.model_lengths.tolist() == [len(each.strip()[::2]) for each in DF.text]


def test_a_table_filled_on_demand_still_gets_a_figure():
    assert seglab.simulate(DF, model=Network(GrowingTable()).eval()).fits


class OverTokens(nn.Module):
    def __init__(self, norm):
        super().__init__()
        self.norm = norm

    def forward(self, states):
        return self.norm(states.transpose(1, 2)).transpose(1, 2)


class RunningMean(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.zeros(16))

    def forward(self, states):
        if self.training:
            self.mean = 0.9 * self.mean + 0.1 * states.mean((0, 1))
        return states - self.mean


@pytest.mark.parametrize(
    "make",
    [
        lambda: OverTokens(nn.BatchNorm1d(16)),
        lambda: OverTokens(nn.InstanceNorm1d(16, track_running_stats=True)),
        lambda: nn.utils.parametrizations.spectral_norm(nn.Linear(16, 16)),
        RunningMean,
        lambda: torch.compile(OverTokens(nn.BatchNorm1d(16)), backend="eager"),
    ],
)
def test_a_model_whose_buffers_would_be_trained_is_refused_before_they_change(make, in_tmp):
    network = Network(make())
    before = copy.deepcopy(network.state_dict())
    for way in seglab.run, seglab.compare, seglab.simulate, seglab.tune:
        with pytest.raises(SeglabError, match=r"training mode.*model\.eval\(\)"):
            way(DF, model=network)
    panel = HeadlessPanel(lab := seglab.Lab(DF, model=network))
    panel.click("Run")
    assert "model.eval()" in panel.text and not lab.runs
    lab.close()
    assert all(torch.equal(before[key], each) for key, each in network.state_dict().items())
    assert seglab.run(DF, model=network.eval(), device="cpu").check.passed


def test_training_on_another_thread_or_only_for_long_texts_is_refused_too():
    network, plain = Network(OverTokens(nn.BatchNorm1d(16))), Network()
    before = copy.deepcopy(network.state_dict())

    def for_long_texts(texts):
        return plain(texts) + (network(texts) if max(map(len, texts)) > 30 else 0)

    with ThreadPoolExecutor(1) as pool:
        for model in for_long_texts, lambda texts: pool.submit(network, texts).result():
            with pytest.raises(SeglabError, match="BatchNorm1d is in training mode"):
                seglab.run(DF, model=model, device="cpu")
    assert all(torch.equal(before[key], each) for key, each in network.state_dict().items())


def test_a_kept_model_is_refused_once_it_is_put_in_training_mode():
    model = seglab.Model(network := Network(OverTokens(nn.BatchNorm1d(16))).eval())
    seglab.simulate(DF, model=model)
    network.train()
    with pytest.raises(SeglabError, match="BatchNorm1d is in training mode"):
        seglab.run(DF, model=model, device="cpu")
    assert network.middle.norm.num_batches_tracked == 0


@pytest.mark.parametrize("is_warm", [False, True])
def test_a_compiled_model_is_timed_compiled_and_stays_so(is_warm):
    compiled_calls = []

    def backend(graph, _):
        return lambda *inputs: (compiled_calls.append(len(inputs)), graph(*inputs))[1]

    torch.compiler.reset()
    network = Network(torch.compile(RunningMean().eval(), backend=backend, dynamic=True))
    if is_warm:
        network(TEXTS[:3])
    assert "without torch.compile" in repr(seglab.report(seglab.simulate(DF, model=network)))
    compiled_calls.clear()
    seglab.run(DF, model=network, device="cpu", batch_size=4, check_rows=0)
    assert len(compiled_calls) >= 10
    compiled_calls.clear()
    network(TEXTS[:3])
    assert len(compiled_calls) == 1


def settings():
    hooks = nn.modules.module._global_forward_pre_hooks, nn.modules.module._global_forward_hooks
    return (
        list(warnings.filters),
        gc.isenabled(),
        gc.get_threshold(),
        [len(each) for each in hooks],
        torch._C._len_torch_dispatch_stack(),
        torch._C._len_torch_function_stack(),
        sys.getprofile(),
    )


def test_nothing_reaches_another_thread_or_outlives_the_call():
    network = Network().eval()
    seglab.simulate(DF, model=network)  # torch adds warning filters as it imports its parts
    before, norm, draws, seen = settings(), nn.BatchNorm1d(4), [], []
    is_in_call, may_go_on = threading.Semaphore(0), threading.Lock()

    def model(texts):  # lets the other thread take a step in the middle of each call
        may_go_on.acquire()
        is_in_call.release()
        with may_go_on:
            return network(texts)

    def work():
        seglab.simulate(DF, model=model)
        seglab.run(DF, model=model, device="cpu")
        seen.append(settings())

    (worker := threading.Thread(target=work)).start()
    while worker.is_alive():
        if is_in_call.acquire(timeout=0.01):
            draws.append(float(norm(drawn := torch.randn(8, 4)).detach().sum() + drawn[0, 0]))
            seen.append(settings())
            may_go_on.release()
    assert len(set(draws)) == len(draws) == norm.num_batches_tracked > 50
    assert len(seen) == len(draws) + 1 and all(each == before for each in [*seen, settings()])


def test_what_the_garbage_collector_runs_is_not_the_functions_doing():
    """Dask and hypothesis time each collection, and any object can have a finalizer."""
    encode, log, thresholds = encoder(bert()), [], gc.get_threshold()

    def timing(phase, _):
        log.append(phase)

    gc.set_threshold(5)  # so that it collects both before and after the model
    gc.callbacks.append(timing)
    callbacks = list(gc.callbacks)
    try:
        assert seglab.run(DF, model=encode, check_rows=0).rows.unit == "tokens"
        assert gc.callbacks == callbacks and log
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(timing)


def test_the_random_state_is_untouched_and_the_model_is_let_go():
    network = Network().eval()
    seed, alive = torch.get_rng_state(), weakref.ref(network.embed.weight)
    assert seglab.simulate(DF, model=network).fits and torch.equal(seed, torch.get_rng_state())
    del network
    gc.collect()
    assert alive() is None
