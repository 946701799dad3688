"""The estimated time of a user's model, from its profile."""

import random
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from small_models import TEXTS, bert, encoder, llama, tokenizer

import seglab
from seglab.runs.saved_runs import save_runs
from seglab.runs.simulating import simulate_rows
from seglab.simulation import clock
from seglab.simulation.cards import CARDS
from seglab.simulation.footprints import Workload
from seglab.simulation.profile import Operation, Path, Profile, Tensor, Widths
from seglab.simulation.profiled_footprint import ProfiledFootprint
from seglab.text.batches import Padding
from seglab.views.runs.plan import plan_view

DF = pd.DataFrame({"text": TEXTS[:12]})
ANY_WIDTH = Widths((1, 2, 512), (1, 2, 512))
NETWORKS = {
    "fused": bert,
    "eager": lambda: bert(attn_implementation="eager"),
    "bfloat16": lambda: bert().bfloat16(),
    "grouped-query": llama,
}


def profile_of(function):
    return seglab.simulate(DF, model=function).settings.model.footprint.profile


@cache
def footprint(name):
    return ProfiledFootprint(replace(profile_of(encoder(NETWORKS[name]())), widths=ANY_WIDTH))


def work_of(of, lengths, size):
    return Workload(of, Padding(np.array(lengths), np.arange(0, len(lengths), size)))


def estimate(of, lengths, size, card="T4"):
    return clock.estimate(work_of(of, lengths, size), CARDS[card])


def assert_is_sound(found):
    low, high = found.range
    assert 0 < low < found.seconds < high < np.inf
    assert sum(found.parts.values()) == pytest.approx(found.seconds)
    assert min(found.parts.values()) >= -1e-9 * found.seconds
    assert 0 <= found.gpu_busy <= 1 and 0 <= found.padding_seconds <= found.gpu_seconds
    assert all(each.text("zh-TW") for each in [found.message, *found.caveats])


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("texts", [TEXTS[:4], [TEXTS[0]] * 4], ids=["padded", "unpadded"])
def test_launches_and_waits_are_near_the_stubs(gpu, stub, name, texts):
    function = encoder(network := NETWORKS[name](), pool=lambda states: states[:, 0].cpu())
    df = pd.DataFrame({"text": texts})
    expected = seglab.simulate(df, model=function, card=gpu.probe.card).estimate
    network.cuda()
    function(texts)
    before = stub()
    function(texts)
    launches, waits = (stub()[each] - before[each] for each in ("launches", "waits"))
    network.cpu()
    assert expected.launches == pytest.approx(launches, rel=0.1)
    assert expected.waits == waits


@pytest.mark.parametrize("name", NETWORKS)
def test_any_load_has_a_sound_estimate_and_more_rows_never_take_less(name):
    chance = random.Random(0)
    for _ in range(15):
        size, card = chance.choice([1, 2, 7, 64, 1000]), chance.choice(list(CARDS))
        lengths = [chance.choice([1, 9, chance.randint(1, 512)]) for _ in range(200)]
        found = estimate(footprint(name), lengths, size, card)
        assert_is_sound(found)
        fewer = estimate(footprint(name), lengths[: chance.randint(1, 199)], size, card)
        assert fewer.seconds <= found.seconds


def test_small_batches_starve_the_gpu_and_large_ones_fill_it():
    alone, batched = (estimate(footprint("eager"), [400] * 512, size) for size in (1, 256))
    assert alone.limit == "launches" and alone.gpu_busy < 0.3
    assert batched.limit == "memory" and batched.gpu_busy > 0.9
    assert alone.launches == 256 * batched.launches and not batched.counts_host_work


def test_attention_follows_the_kernel_that_the_gpu_would_choose():
    t4, a100 = (estimate(footprint("bfloat16"), [300] * 64, 64, each) for each in ("T4", "A100"))
    assert t4.unmeasured == ("type",) and a100.unmeasured == ("attention",)
    assert t4.launches > a100.launches + 2 * 10
    assert not estimate(footprint("eager"), [300] * 64, 64).unmeasured


def test_the_share_of_padding_follows_the_tokens():
    assert estimate(footprint("fused"), [50] * 64, 8).padding_seconds == pytest.approx(0)
    assert estimate(footprint("fused"), range(1, 65), 1).padding_seconds == pytest.approx(0)
    found = estimate(footprint("fused"), [400] + [40] * 255, 256)
    assert 0.75 < found.padding_seconds / found.gpu_seconds < 1


def test_padding_to_a_fixed_width_is_counted():
    fixed = ProfiledFootprint(profile_of(encoder(bert(), padding="max_length")))
    lengths = list(fixed.profile.widths.lengths) * 20
    found, usual = (estimate(each, lengths, 1000) for each in (fixed, footprint("fused")))
    share = found.padding_seconds / found.gpu_seconds
    assert share > 0.8 and found.gpu_seconds > 2 * usual.gpu_seconds
    needed = usual.gpu_seconds - usual.padding_seconds
    assert share == pytest.approx(1 - needed / found.gpu_seconds, abs=0.03)


@pytest.mark.parametrize(
    ("options", "widths"),
    [
        ({"padding": True}, (7, 20)),
        ({"padding": True, "pad_to_multiple_of": 8}, (8, 24)),
        ({"padding": "max_length", "max_length": 32}, (32, 32)),
    ],
)
def test_the_share_of_padding_is_of_the_width_that_the_model_pads_to(options, widths):
    network, tokenize, lengths = bert(), tokenizer(), [5, 7, 8, 20]
    df = pd.DataFrame({"text": ["好" * length for length in lengths]})

    @torch.inference_mode()
    def encode(texts):
        return network(**tokenize(texts, return_tensors="pt", **options))[0][:, 0]

    model, expected = seglab.Model(encode), 1 - sum(lengths) / (2 * sum(widths))
    assert seglab.simulate(df, model=model, batch_size=2).padding == pytest.approx(expected)
    run = seglab.run(df, model=model, batch_size=2, check_rows=0, device="cpu")
    assert run.padding == pytest.approx(expected)
    assert "4 inputs" in plan_view(run.rows, run.settings, "en")


def test_features_of_one_size_are_not_padding():
    layer = torch.nn.Linear(500, 500)

    @torch.no_grad()
    def function(texts):
        return layer(torch.tensor([[float(len(each))] * 500 for each in texts]))

    assert seglab.simulate(DF, model=function, batch_size=1).padding == 0
    assert seglab.simulate(DF, model=function).estimate.padding_seconds == pytest.approx(0)


def test_a_read_for_each_text_waits_for_each_text():
    encode = encoder(bert())
    functions = encode, lambda texts: [each[0].item() for each in encode(texts)]
    without, reading = (seglab.simulate(DF, model=each).estimate for each in functions)
    assert reading.waits == without.waits + len(DF)


def test_a_saved_run_has_the_same_estimate(tmp_path):
    run = seglab.run(DF, model=encoder(bert()), device="cpu", check_rows=0)
    [opened] = seglab.load_runs(save_runs([run], tmp_path / "runs.json"))
    ours, its = (simulate_rows(e.rows, e.settings, CARDS["L4"]).estimate for e in (run, opened))
    assert ours == its and ours.seconds > 0


def test_a_profile_with_odd_numbers_still_has_a_sound_estimate():
    """A saved run can hold any numbers that its types allow."""
    pick = random.Random(0).choice
    attention = next(e.attention for e in footprint("fused").profile.operations if e.attention)

    def formula():
        return tuple(pick([0, 0, 1, -1, 1e-300, 0.3, 2.0**62, -(2.0**62)]) for _ in range(6))

    def operation():
        kind = pick(["matmul", "attention", "convolution", "read", "allocation", "other"])
        name, dtype = pick(["bmm", "lift_fresh", "embedding", "nonzero"]), pick(["float16", "?"])
        call = pick([None, None, attention])
        return Operation(
            name, kind, dtype, formula(), formula(), formula(), (Tensor(formula(), 1),), call
        )

    for _ in range(150):
        paths = [Path(tuple(operation() for _ in range(pick([0, 1, 5, 40])))) for _ in range(2)]
        widths = Widths((0, 3, 9), tuple(pick([0, 3, 9, 2**62]) for _ in range(3)))
        odd = ProfiledFootprint(Profile((), widths, *paths))
        work, card = work_of(odd, [1, 3, 3, 3, 9, 20], pick([1, 2, 6])), pick(list(CARDS.values()))
        assert_is_sound(clock.estimate(work, card))
        assert all(0 <= e.start <= e.end < np.inf for e in clock.timeline(work, card).spans)


def test_tensors_made_for_each_text_before_the_model_are_the_hosts():
    table = torch.nn.Embedding(99, 8)

    @torch.inference_mode()
    def embed(texts):
        each = [torch.tensor([ord(character) % 99 for character in text]) for text in texts]
        return table(torch.nn.utils.rnn.pad_sequence(each, batch_first=True))[:, 0]

    few, many = (
        seglab.simulate(rows, model=embed, strategy="all_at_once").estimate for rows in (DF[:6], DF)
    )
    assert (many.launches, many.waits) == (few.launches, few.waits) and many.waits == 1


def test_sorting_is_not_advised_for_a_model_that_pads_to_one_width():
    table = torch.nn.Embedding(99, 8)

    @torch.inference_mode()
    def embed(texts):
        ids = [[ord(character) % 99 for character in text.ljust(300)] for text in texts]
        return table(torch.tensor(ids)).sum(1)

    run = seglab.run(DF, model=embed, batch_size=4)
    assert run.padding > 0.2 and "sorting would" not in seglab.report(run, card=None)._page()
