"""How `seglab doctor --gpu` judges a time. tests/cli/test_commands.py runs the whole check."""

from dataclasses import replace

import pandas as pd
import pytest

import seglab
from seglab.runs.gpu_check import _time
from seglab.runs.simulating import simulate_rows
from seglab.simulation.cards import CARDS, Card


@pytest.fixture(scope="module")
def run():
    return seglab.run(pd.DataFrame({"text": ["今天天氣很好"]}), device="cpu", check_rows=0)


@pytest.mark.parametrize(("times", "word"), [(0.1, "outside"), (1, "inside"), (10, "outside")])
def test_a_time_outside_its_range_is_only_a_warning(run, times, word):
    estimate = simulate_rows(run.rows, run.settings, CARDS["T4"]).estimate
    outcome = _time(replace(run, times=(times * estimate.seconds,)), CARDS["T4"])
    assert outcome.passed == (word == "inside") and not outcome.required
    assert outcome.found.text("en").endswith(
        f"{word} the estimate of {estimate.message.text('en')}"
    )


def test_a_borrowed_speed_and_a_missing_estimate_are_explained(run):
    assert "a T4's speed" in _time(run, Card("NVIDIA L40S", 2**35)).found.text("en")
    outcome = _time(run, Card("Tesla T4", 2**20))
    assert "no estimate" in outcome.found.text("en") and not (outcome.passed or outcome.required)
