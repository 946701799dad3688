"""Simulating a user's function from its profile, against torch's own allocator where it matters."""

import dataclasses
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import torch
from small_models import TEXTS, architectures, bert, encoder, saved, tokenizer
from torch import nn

import seglab
from seglab import SeglabError, SeglabWarning
from seglab.models.profiling.operations import attention_step
from seglab.simulation.allocator import Allocator
from seglab.simulation.attention import attend, kernel_for
from seglab.simulation.cards import CARDS, LARGE_WORKSPACE, WORKSPACE, Card
from seglab.sizes import GIB, MIB

pytestmark = pytest.mark.filterwarnings("ignore:.*truncation drops")

DF = pd.DataFrame({"text": TEXTS[:12]})
LONG = seglab.sample().head(40)
# The first batch of ten has no padding, and the second has.
MIXED = pd.DataFrame({"text": [f"{'好' * 300}{n}" for n in range(10)] + TEXTS[:9] + ["好" * 290]})
TYPES = torch.float32, torch.float16, torch.bfloat16


def assert_close(expected, found):
    allocated, reserved = found.memory.peak_allocated, found.memory.peak_reserved
    assert abs(expected.peak_allocated - allocated) <= 0.05 * allocated
    assert abs(expected.peak_reserved - reserved) <= 0.1 * reserved + 20 * MIB


@pytest.mark.parametrize(("number", "name"), list(enumerate(architectures(0))))
def test_against_torchs_own_counters(gpu, number, name):
    """Each in one of the types. benchmarks/own_models.py has them all."""
    network = architectures(128)[name]().to(TYPES[(number + 2) % 3])
    model = seglab.Model(encoder(network))
    expected = seglab.simulate(MIXED, model=model, batch_size=10, card=gpu.probe.card)
    network.cuda()
    assert_close(expected, seglab.run(MIXED, model=model, batch_size=10, check_rows=0))
    network.cpu()


@pytest.mark.parametrize(
    "score",
    [
        lambda logits: logits[:, :-1].log_softmax(-1).amax(-1),
        lambda logits: logits.transpose(1, 2).log_softmax(1).amax(1),
        lambda logits: logits.logsumexp(-1),
        lambda logits: logits.softmax(-1, dtype=torch.float32).amax(-1),
        lambda logits: (logits > 0).sum(-1),
    ],
)
def test_scratch_inside_an_operator_is_counted(gpu, score):
    network = nn.Sequential(nn.Embedding(2000, 8), nn.Linear(8, 4000)).half()

    @torch.no_grad()
    def model(texts):
        ids = torch.ones(len(texts), max(map(len, texts)), dtype=int)
        return score(network(ids.to(network[0].weight.device)))[:, 0]

    expected = seglab.simulate(MIXED, model=model, batch_size=10, card=gpu.probe.card)
    network.cuda()
    assert_close(expected, seglab.run(MIXED, model=model, batch_size=10, check_rows=0))
    network.cpu()


def test_a_profile_made_on_the_gpu_holds_for_another_gpu(gpu):
    network = bert(width=128).bfloat16()
    model = encoder(network)
    on_cpu = [seglab.simulate(MIXED, model=model, card=each).memory.peaks for each in ("T4", "L4")]
    network.cuda()
    on_gpu = [seglab.simulate(MIXED, model=model, card=each).memory.peaks for each in ("T4", "L4")]
    network.cpu()
    assert on_cpu[0].allocated > 1.3 * on_cpu[1].allocated
    for ours, theirs in zip(on_cpu, on_gpu, strict=True):
        assert ours.allocated == pytest.approx(theirs.allocated, rel=0.01)


def test_attention_takes_torchs_kernel_and_memory(gpu):
    pick, capability = random.Random(0).choice, gpu.probe.card.capability
    for _ in range(60):
        dtype, width, length = pick(TYPES), pick([26, 28, 64, 160]), pick([96, 101])
        query, key, value = (
            torch.zeros(4, length, heads, width, dtype=dtype, device="cuda").transpose(1, 2)
            for heads in [6, *[pick([6, 6, 2])] * 2]
        )
        options = {"enable_gqa": key.shape[1] < 6, "is_causal": pick([True, False])}
        if not options["is_causal"] and (kind := pick([None, torch.bool, dtype])):
            options["attn_mask"] = torch.ones(4, 1, length, length, dtype=kind, device="cuda")
        chosen = nn.attention.SDPBackend(torch._fused_sdp_choice(query, key, value, **options))
        if chosen.name == "CUDNN_ATTENTION":  # which the simulation takes for a fused kernel
            continue
        for _ in range(2):  # the first may take a workspace
            output = None
            torch.cuda.reset_peak_memory_stats()
            before = torch.cuda.memory_stats()["requested_bytes.all.current"]
            output = nn.functional.scaled_dot_product_attention(query, key, value, **options)
        taken = torch.cuda.memory_stats()["requested_bytes.all.peak"] - before
        settings, shape = attention_step(0, output, query, key, value, **options).attention
        assert chosen.name.lower().startswith(kernel_for(settings, capability))
        attend(pool := Allocator(), settings, shape, capability)
        assert pool.peak_allocated == pytest.approx(taken, rel=0.05), settings


def in_bfloat16(device):
    return encoder(bert(width=128).to(device, torch.bfloat16), padding="max_length"), LONG.head(16)


def one_chinese_row(device):
    embed, widen = nn.Embedding(9, 64).to(device), nn.Linear(64, 8192).to(device)

    @torch.no_grad()
    def encode(texts):
        width = max(len(each.split()) if each.isascii() else len(each) for each in texts)
        return widen(embed(torch.ones(len(texts), width, dtype=int, device=device))).amax(1)[:, :4]

    texts = [f"a wonderful meal {n} " * 22 for n in range(200)]
    return encode, pd.DataFrame({"text": [*texts[:30], "好" * 400, *texts[30:]]})


def kept_on_the_gpu(device, keep=lambda states: states):
    store = []

    def pool(states):
        store.append(keep(states))
        return states[:, 0].cpu()

    encode = encoder(bert(width=128).to(device), padding="max_length", pool=pool)
    return encode, pd.DataFrame({"text": TEXTS * 4})


TOO_LARGE = in_bfloat16, one_chinese_row, kept_on_the_gpu
LIMIT = {"batch_size": 16, "memory_limit": "112 MiB"}


@pytest.mark.filterwarnings("ignore:The function keeps")
@pytest.mark.parametrize("make", TOO_LARGE)
def test_what_would_run_out_does_not_fit(make):
    model, df = make("cpu")
    assert not seglab.simulate(df, model=model, card="T4", **LIMIT).fits


@pytest.mark.filterwarnings("ignore:The function keeps")
@pytest.mark.parametrize("make", TOO_LARGE)
def test_and_it_does_run_out(gpu, make):
    model, df = make("cuda")
    if make is in_bfloat16 and gpu.probe.card.capability >= (8, 0):
        pytest.skip("this GPU fuses attention in bfloat16")
    assert seglab.run(df, model=model, check_rows=0, **LIMIT).failure.kind == "out_of_memory"


def test_kept_tensors_are_pointed_out_and_counted_over_batches_that_a_summary_leaves_out():
    model, df = kept_on_the_gpu("cpu")
    with pytest.warns(SeglabWarning, match="keeps tensors"):
        found = seglab.simulate(df, model=model, batch_size=2)
    kept = found.memory.after.allocated - found.memory.before.allocated
    assert found.memory.chosen and kept == pytest.approx(400 * 512 * 128 * 4, rel=0.01)


@pytest.mark.parametrize("keep", [lambda s: s.cpu(), lambda s: s[:, 0].numpy(), lambda s: None])
def test_what_is_kept_on_the_host_takes_nothing_from_the_gpu(keep):
    model, df = kept_on_the_gpu("cpu", keep)
    found = seglab.simulate(df, model=model, card="T4", **LIMIT)
    assert found.fits and found.memory.after.allocated == found.memory.before.allocated


def test_the_last_batchs_tensors_count_while_a_model_holds_them():
    held = {}
    holding = encoder(bert(), pool=lambda s: held.update(last=s.repeat(1, 1, 50)) or s[:, 0])
    found, plain = (seglab.simulate(LONG, model=each) for each in (holding, encoder(bert())))
    assert found.peak_allocated - plain.peak_allocated > 1.5 * 40 * 400 * 32 * 50 * 4
    assert found.memory.after.allocated == found.memory.before.allocated


def test_work_on_another_thread_gets_no_figure():
    encode, more = encoder(bert()), nn.Linear(32, 4).requires_grad_(False)
    with ThreadPoolExecutor(1) as pool:
        for model in (
            lambda texts: pool.submit(encode, texts).result(),
            lambda texts: pool.submit(encode, texts).result().mean(1),
            lambda texts: pool.submit(lambda x: more(x).tolist(), encode(texts)).result(),
        ):
            with pytest.raises(SeglabError, match=r"cannot be simulated.*another thread"):
                seglab.simulate(DF, model=model)


@pytest.mark.filterwarnings("ignore:Gradients are on")
def test_a_backward_pass_gets_no_figure_and_is_named():
    encode = encoder(bert(), gradients=True)

    def with_gradients(texts):
        (vectors := encode(texts)).sum().backward()
        return vectors.detach()

    with pytest.raises(SeglabError, match=r"cannot be simulated.*backward pass"):
        seglab.simulate(DF, model=with_gradients)


def test_no_false_fits_around_a_caps_edge(gpu):
    network = bert(width=128).bfloat16()
    model, card = seglab.Model(encoder(network)), gpu.probe.card
    sizes = {
        cap: seglab.simulate(LONG, model=model, memory_limit=cap, card=card).largest_batch_size
        for cap in (80 * MIB, 96 * MIB, 140 * MIB)
    }
    network.cuda()
    for cap, size in sizes.items():
        run = seglab.run(LONG, model=model, batch_size=size, memory_limit=cap, check_rows=0)
        assert not run.failure
    network.cpu()


def test_on_cuda_a_name_runs_out_recovers_and_leaves_no_trace(gpu, tmp_path):
    before = seglab.run(DF, check_rows=0).memory.peak_allocated
    many = pd.concat([LONG] * 4)
    model = seglab.Model(saved(tmp_path))
    seglab.run(DF, model=model)  # so that it is watched on the GPU next time
    runs = seglab.compare(
        many,
        model=model,
        strategies=["all_at_once", "chunked"],
        batch_size=4,
        memory_limit="64M",
        check_rows=2,
    )
    assert runs[0].failure.needed > 64 * MIB and runs[1].check.passed
    assert seglab.run(DF, check_rows=0).memory.peak_allocated == before
    with pytest.raises(SeglabError, match="are on cpu, but the run is on cuda:0"):
        seglab.run(DF, model=encoder(bert()))


@pytest.mark.parametrize("sort", [False, True])
def test_no_size_above_the_largest_fits_and_the_margin_is_named(sort):
    model, many = seglab.Model(encoder(bert(width=128))), pd.concat([LONG] * 2)

    def simulated(size):
        return seglab.simulate(many, model=model, card="128M", batch_size=size, sort=sort)

    size = simulated(1).largest_batch_size
    assert 64 * MIB < 1.1 * simulated(size).peak_reserved + 20 * MIB <= 128 * MIB
    assert simulated(size).fits and not any(simulated(n).fits for n in range(size + 1, 81))
    assert "the margin for error decides" in repr(simulated(size + 1))
    assert "would not fit" in repr(simulated(80))
    assert "weights" in seglab.report(simulated(size))._repr_html_()


def test_a_models_own_memory_picks_its_largest_batch():
    """monpa's formula has a term for each sentence, and would pick the many short texts."""
    texts = ["好" * 60] * 4 + [f"{n:02}" for n in range(50)]
    batches = [range(4), range(4, 54)]
    found = seglab.simulate(
        pd.DataFrame({"text": texts}), model=encoder(bert()), strategy=lambda _: batches
    )
    assert found._work.largest(found.card) == found.memory.peak_batch == 0


def test_weights_that_a_call_does_not_use_are_counted():
    network = bert()
    before = seglab.simulate(DF, model=encoder(network)).peak_allocated
    network.spare = nn.Linear(2048, 2048, bias=False)
    assert seglab.simulate(DF, model=encoder(network)).peak_allocated == before + 16 * MIB


def test_gradients_are_pointed_out_and_counted():
    network = bert(width=256)
    with pytest.warns(SeglabWarning, match="Gradients are on"):
        kept = seglab.simulate(LONG, model=encoder(network, gradients=True))
    assert kept.peak_allocated > 1.5 * seglab.simulate(LONG, model=encoder(network)).peak_allocated


def test_the_workspace_follows_the_compute_capability_and_not_the_name():
    assert Card.of("NVIDIA H20", 90 * GIB, (9, 0)).workspace[0] == LARGE_WORKSPACE
    assert Card.of("Quadro RTX 5000", 16 * GIB, (7, 5)).workspace[0] == WORKSPACE
    assert CARDS["H100"].workspace > CARDS["A100"].workspace == CARDS["T4"].workspace


def test_a_profile_is_plain_data_with_each_operations_arithmetic():
    model = seglab.Model(encoder(bert(width=64)), tokenizer=tokenizer())
    profile = seglab.simulate(DF, model=model).settings.model.footprint.profile
    assert json.loads(json.dumps(dataclasses.asdict(profile)))["weights"] == list(profile.weights)

    def flops(kind):
        chosen = [each.flops for each in profile.padded.operations if each.kind == kind]
        return [sum(each) for each in zip(*chosen, strict=True)]

    # Two layers of twelve square matrices for each token, and the pooler's one for each text.
    assert flops("matmul") == [0, 0, 0, 2 * 64**2, 2 * 2 * 12 * 64**2, 0]
    assert flops("attention") == [0, 0, 0, 0, 0, 2 * 4 * 64]
    lookup = next(each for each in profile.padded.operations if each.name == "embedding")
    assert lookup.bytes_moved == (0, 0, 0, 0, 8 + 2 * 4 * 64, 0)
