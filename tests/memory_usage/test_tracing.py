"""Simulating any torch function."""

import copy
import gc
import weakref
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from seglab.memory_usage.tracing import record
from small_models import TEXTS, architectures, bert, encoder, saved, tokenizer

import seglab
from seglab import SeglabError, SeglabWarning
from seglab.sizes import MIB

pytestmark = pytest.mark.filterwarnings("ignore:.*truncation drops")

DF = pd.DataFrame({"text": TEXTS[:12]})
LONG = seglab.sample().head(40)


@pytest.mark.parametrize("name", architectures(0))
def test_against_torchs_own_counters(gpu, name):
    network = architectures(128)[name]()
    model = seglab.Model(encoder(network), tokenizer=tokenizer())
    sizes = {4: LONG.head(8), 40: LONG}
    card = gpu.probe.card
    simulated = [
        seglab.simulate(df, model=model, batch_size=n, card=card) for n, df in sizes.items()
    ]
    network.cuda()
    for expected, (size, df) in zip(simulated, sizes.items(), strict=True):
        found = seglab.run(df, model=model, batch_size=size, check_rows=2)
        allocated, reserved = found.memory.peak_allocated, found.memory.peak_reserved
        assert abs(expected.peak_allocated - allocated) <= 0.05 * allocated
        assert abs(expected.peak_reserved - reserved) <= 0.1 * reserved + 20 * MIB
        assert found.check.passed
    network.cpu()


def test_on_cuda_a_name_runs_out_recovers_and_leaves_no_trace(gpu, tmp_path):
    before = seglab.run(DF, check_rows=0).memory.peak_allocated
    many = pd.concat([LONG] * 4)
    model = seglab.Model(saved(tmp_path))
    seglab.run(DF, model=model)  # so that it is traced on the GPU next time
    runs = seglab.compare(
        many,
        model=model,
        strategies=["all_at_once", "chunked"],
        batch_size=4,
        memory_limit="64M",
        check_rows=2,
    )
    assert runs[0].failure.needed > 64 * MIB and runs[1].check.equal_rows == 2
    assert seglab.run(DF, check_rows=0).memory.peak_allocated == before
    with pytest.raises(SeglabError, match="are on cpu, but the run is on cuda:0"):
        seglab.run(DF, model=encoder(bert()))


@pytest.mark.parametrize("name", architectures(0))
def test_a_trace_has_the_tensors_of_the_real_call(name):
    encode = encoder(architectures(32)[name]())
    real, traced = (record(lambda: encode(TEXTS[:7]), computes=each) for each in (True, False))
    assert (
        traced.peak == real.peak > 0
        and len(traced.events) == len(real.events)
        and not traced.obstacle
    )


def test_the_largest_size_fits_with_room_for_the_error():
    model, many = encoder(bert(width=128)), pd.concat([LONG] * 3)
    size = seglab.simulate(many, model=model, card="128M").largest_batch_size
    fitting, larger = (
        seglab.simulate(many, model=model, card="128M", batch_size=each)
        for each in (size, size + 8)
    )
    assert fitting.fits and not larger.fits
    assert 64 * MIB < 1.1 * fitting.peak_reserved + 20 * MIB <= 128 * MIB
    assert "weights" in seglab.report(fitting)._repr_html_()


def test_many_batches_are_summarised_and_a_huge_one_is_scaled():
    model = encoder(bert())
    assert len(seglab.simulate(seglab.sample(), model=model, batch_size=1).memory.batches) < 33
    one, ten = (
        seglab.simulate(
            pd.concat([LONG] * copies), model=model, strategy="all_at_once", card="H100"
        )
        for copies in (12, 120)
    )
    rest = one.memory.before.allocated
    assert ten.peak_allocated - rest == pytest.approx(10 * (one.peak_allocated - rest), rel=0.05)


def test_gradients_are_pointed_out_and_counted():
    network = bert(width=512)
    with pytest.warns(SeglabWarning, match="Gradients are on"):
        kept = seglab.simulate(LONG, model=encoder(network, gradients=True))
    assert kept.peak_allocated > 1.5 * seglab.simulate(LONG, model=encoder(network)).peak_allocated


def generate():
    config = transformers.GPT2Config(vocab_size=2000, n_embd=16, n_layer=1, n_head=2)
    network, tokenize = transformers.GPT2LMHeadModel(config).eval(), tokenizer()
    return lambda texts: network.generate(
        **tokenize(texts, padding=True, return_tensors="pt"), max_new_tokens=3, pad_token_id=0
    )


def branch(is_taken):
    encode, more = encoder(bert()), torch.nn.Linear(32, 4096).requires_grad_(False)
    return lambda texts: more(found) if is_taken((found := encode(texts)).abs().max()) else found


def with_fast_path():
    layer = torch.nn.TransformerEncoderLayer(32, 2, 8, batch_first=True).eval()
    return encoder(bert(), pool=layer)


def recast():
    head = torch.nn.Linear(32, 2)
    return encoder(bert(), pool=lambda states: head.double().float()(states))


def repeat_if_positive():
    encode = encoder(bert())
    return lambda texts: (found := encode(texts)).repeat(1, 10**4 if found.max().item() else 1)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (generate, "generates text"),
        (lambda: branch(lambda largest: largest > 0), "branches"),
        (lambda: branch(lambda largest: largest.item() == 0), "branches"),
        (repeat_if_positive, "branches"),
        (with_fast_path, "set_fastpath_enabled"),
        (recast, "replaces the model's weights"),
        (lambda: lambda texts: np.ones((len(texts), 9)), "no torch arithmetic"),
        (lambda: encoder(bert(), pool=lambda s: [each[each > 0] for each in s[:, 0]]), "shapes"),
    ],
)
def test_it_gives_no_figure_where_it_cannot_know(make, said):
    model = make()
    with pytest.raises(SeglabError, match=f"cannot be simulated.*{said}"):
        seglab.simulate(DF, model=model)
    assert len(seglab.run(DF, model=model, device="cpu", check_rows=0).outputs) == len(DF)


def test_what_a_function_sets_up_or_remembers_has_real_values():
    network, remembered = cache(lambda: encoder(bert())), {}
    labels = cache(lambda: network()(["好", "壞"]))
    assert seglab.simulate(DF, model=lambda texts: network()(texts) @ labels().T).fits
    assert labels().abs().sum() > 0

    def with_memory(texts):
        for each in set(texts) - remembered.keys():
            remembered[each] = network()([each])[0].numpy()
        return [remembered[each] for each in texts]

    assert all(each.any() for each in seglab.run(DF, model=with_memory, device="cpu").outputs)


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this torch has no TorchScript")
@pytest.mark.filterwarnings("ignore:.*jit")
def test_torchscript():
    head = torch.jit.trace(torch.nn.Linear(32, 2).requires_grad_(False), torch.ones(1, 32))
    assert seglab.simulate(DF, model=encoder(bert(), pool=lambda states: head(states[:, 0]))).fits


@pytest.mark.parametrize(
    "finish",
    [
        lambda states: ["good" if each > 0 else "bad" for each in states[:, 0, 0]],
        lambda states: states.clone().unsqueeze_(1).mul_(2).numpy().mean((1, 2)),
        lambda states: states.tolist(),
        lambda states: np.argmax(np.asarray(states[:, 0]), axis=1),
        lambda states: [f"{each[0, 0]:.2f} {each[0, :2]}" for each in states],
        lambda states: [each[torch.arange(len(each)) < 3] for each in states],
    ],
)
def test_reading_the_results_is_no_obstacle(finish):
    assert seglab.simulate(DF, model=encoder(bert(), pool=finish)).fits


class Forgetful(torch.nn.Module):
    """It keeps running means, and a table that it works out when a longer batch comes."""

    def __init__(self):
        super().__init__()
        self.embed, self.norm = torch.nn.Embedding(9, 4), torch.nn.BatchNorm1d(4)
        self.table = torch.zeros(0)

    @torch.no_grad()
    def forward(self, texts):
        if len(self.table) < len(texts):
            self.table = self.embed(torch.ones(len(texts), dtype=torch.long))
        return torch.nn.functional.dropout(self.norm(self.table[: len(texts)] + 1))


def test_tracing_leaves_the_model_as_it_was_and_lets_it_go():
    network = Forgetful()
    before, seed = copy.deepcopy(network.state_dict()), torch.get_rng_state()
    assert seglab.simulate(DF, model=network).fits
    assert all(torch.equal(before[key], each) for key, each in network.state_dict().items())
    assert len(network.table) == 0 and network.training and torch.equal(seed, torch.get_rng_state())
    alive = weakref.ref(network.embed.weight)
    del network
    gc.collect()
    assert alive() is None
