import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seglab.runs.settings import Settings
from seglab.simulation.cards import CARDS
from seglab.simulation.cpu_formula import tensor_bytes
from seglab.text.batches import Padding, starts_within
from seglab.text.rows import Rows
from seglab.tuning.samples import stratified_sample, tokens
from seglab.tuning.ways import ladder, worst_shapes

MIXED = np.random.default_rng(0).lognormal(3, 0.7, 5000).astype(int).clip(1, 200).tolist()


def rows_of(lengths):
    return Rows.of(pd.Series(["字" * length for length in lengths]))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(1, 200), min_size=1, max_size=60), st.integers(1, 1000))
def test_no_order_makes_a_worse_batch_than_a_budgets_worst(lengths, budget):
    rows = rows_of(lengths)
    shapes = worst_shapes(rows, Settings.of("chunked", max_tokens=budget), CARDS["T4"])
    heaviest = max(tensor_bytes(shape.batches(rows))[0] for shape in shapes)
    for order in lengths, sorted(lengths), sorted(lengths, reverse=True):
        real = Padding(np.array(order), starts_within(np.array(order), budget))
        assert tensor_bytes(real).max() <= heaviest
        assert real.sizes.max() <= max(shape.size for shape in shapes)
    assert shapes[-1].length == max(lengths)
    for shape in shapes:
        proof = rows.model_lengths[shape.sentences(rows)]
        assert (len(proof), proof.max()) == shape


@pytest.mark.parametrize("options", [{"batch_size": 16}, {"max_tokens": 512}])
@pytest.mark.parametrize("pays_by", ["token", "sentence", "batch", "attention"])
def test_three_sorted_batches_forecast_the_whole_plan_however_a_model_pays(options, pays_by):
    padding = Settings.of("chunked", sort=True, **options).padding(rows_of(MIXED))
    work = tokens(padding)
    cost = {
        "token": work,
        "sentence": padding.sizes,
        "batch": np.ones(len(work)),
        "attention": work * (1 + padding.longest / 100),
    }[pays_by]
    samples = [stratified_sample(padding, 1, turn) for turn in range(3)]
    assert [len(each) for each in samples] == [3] * 3 and samples[0].keys() != samples[1].keys()
    for weights in samples:
        forecast = cost[list(weights)] @ list(weights.values())
        assert forecast == pytest.approx(cost.sum(), rel=0.04)


def test_rows_that_are_in_order_already_get_a_budget_and_no_sorting():
    def others(lengths):
        plain = Settings.of("chunked", batch_size=1)
        return (ladder(way, rows_of(lengths), plain, [1, 2, 4]) for way in ("sorted", "budget"))

    by_size, by_budget = others(sorted(MIXED))
    assert not by_size and by_budget and not any(each.sort for each in by_budget)
    by_size, by_budget = others(MIXED)
    assert [each.batch_size for each in by_size] == [2, 4] and by_budget[0].sort
