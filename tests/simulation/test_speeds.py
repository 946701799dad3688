"""Each GPU's rates. benchmarks/gpu_rates.py holds them to published times."""

from itertools import product
from typing import get_args

import pytest

from seglab.simulation.cards import CARDS, Card, find_card
from seglab.simulation.schedule import KernelKind, Kernels
from seglab.simulation.speeds import RATES, known_rates, rates_for
from seglab.wording import Message


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("Tesla T4", "T4"),
        ("NVIDIA L4", "L4"),
        ("NVIDIA A100-SXM4-40GB", "A100"),
        ("NVIDIA H100 80GB HBM3", "H100"),
        ("NVIDIA L40S", None),
        ("NVIDIA L40", None),
        ("NVIDIA T400", None),
        ("NVIDIA RTX A1000", None),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", None),
    ],
)
def test_a_real_gpu_is_known_by_its_name_or_borrows_a_t4s_rates(name, model):
    assert known_rates(Card(name, 1)) is RATES.get(model)
    assert rates_for(Card(name, 1)).name == (model or "T4")


def test_every_named_gpu_has_rates_and_a_size_has_none():
    assert list(RATES) == list(CARDS) and not known_rates(find_card("8 GiB"))


def test_whatever_widens_the_range_says_so():
    types = "float32", "float16", "bfloat16", "float64", "int8"
    for rates, kind, dtype in product(RATES.values(), get_args(KernelKind), types):
        cost = rates.cost(Kernels(1, 1e6, 1e8, kind, dtype))
        assert (cost.doubt > 1) == bool(cost.unmeasured)
        assert not cost.unmeasured or Message(f"clock.unmeasured_{cost.unmeasured}").text("zh-TW")


@pytest.mark.parametrize(
    ("gpu", "kind", "dtype", "unmeasured"),
    [
        ("T4", "matmul", "float16", None),
        ("T4", "matmul", "bfloat16", "type"),
        ("T4", "other", "bfloat16", None),
        ("L4", "batched_matmul", "float16", "type"),
        ("A100", "matmul", "bfloat16", None),
        ("A100", "matmul", "float64", "type"),
        ("A100", "convolution", "float32", "convolution"),
        ("H100", "matmul", "float32", None),
        ("H100", "other", "float32", "memory"),
    ],
)
def test_what_nobody_published_is_named(gpu, kind, dtype, unmeasured):
    assert RATES[gpu].cost(Kernels(1, 1e6, 1e8, kind, dtype)).unmeasured == unmeasured


@pytest.mark.parametrize("rates", RATES.values(), ids=RATES)
def test_narrow_heads_reach_a_lower_rate_and_are_limited_by_memory(rates):
    def cost(width):  # of a billion FLOP in scores of 200 by 200
        moved = 4 * (200 + 2 * width) * 1e9 / (2 * 200 * width)
        return rates.cost(Kernels(1, moved, 1e9, "batched_matmul"))

    narrow, wide = cost(25), cost(128)
    assert narrow.memory > narrow.arithmetic
    assert narrow.memory > 1.5 * max(wide.arithmetic, wide.memory)
