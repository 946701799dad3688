from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seglab.runs.settings import Settings
from seglab.simulation.cpu_formula import tensor_bytes
from seglab.sizes import MIB
from seglab.text.rows import Rows
from seglab.tuning.samples import sample_batches, tokens
from seglab.tuning.ways import WAYS, sizes_to_try


def rows_of(lengths):
    return Rows.of(pd.Series(["字" * length for length in lengths]))


@pytest.mark.parametrize(
    ("speeds", "size"),
    [
        ({8: [1990] * 3, 16: [2000] * 3}, 8),
        ({8: [1920] * 3, 16: [2000] * 3}, 16),
        ({8: [1700, 1920, 2100], 16: [1800, 2000, 2200]}, 8),  # the same gap, inside the noise
        ({8: [900, 1800, 2700], 16: [1000, 2000, 3000]}, 16),  # no noise excuses a tenth
        ({8: [2000], 16: "out_of_memory"}, 8),
    ],
)
def test_the_smallest_size_within_noise_of_the_fastest(made_up, speeds, size):
    assert made_up(speeds).batch_size == size


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.lists(st.floats(1, 1e6), min_size=1, max_size=5), min_size=1, max_size=8))
def test_the_choice_is_never_far_behind_nor_larger_than_the_fastest(made_up, curves):
    sweep = made_up({2**power: speeds for power, speeds in enumerate(curves)}).sweep
    assert sweep.choice.speed >= 0.95 * sweep.fastest.speed
    assert sweep.choice.batch_size <= sweep.fastest.batch_size


STATUSES = "racing", "slower", "no_time", "no_headroom", "out_of_memory"
NOISY = st.lists(st.floats(500, 1500), max_size=4)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    NOISY.filter(bool),
    st.lists(st.tuples(st.sampled_from(WAYS), NOISY, st.sampled_from(STATUSES)), max_size=8),
)
def test_no_verdict_or_sentence_contradicts_the_final_figures(made_up, first, others):
    others = [each for each in others if each[1] or each[2] not in ("racing", "slower")]
    others.sort(key=lambda each: WAYS.index(each[0]))
    speeds = {(way, 100 * n): found or status for n, (way, found, status) in enumerate(others, 1)}
    base, statuses = made_up({1: first, **speeds}), ["racing", *(each[2] for each in others)]
    trials = tuple(replace(e, status=s) for e, s in zip(base.sweep.trials, statuses, strict=True))
    sweep = replace(base.sweep, trials=trials)
    tuning = replace(base, sweep=sweep, chosen=sweep.choice, plain=sweep.plain_choice)
    chosen, top = tuning.chosen, max(trial.speed for trial in trials)
    named = {str(name): trial for trial in trials for name in (trial.name, trial.label)}
    said = {each.key.removeprefix("tune."): each.fields for each in tuning.messages()}

    for trial in trials:
        if sweep.outcome(trial) == "slower":
            assert trial.speed < chosen.speed
        elif sweep.outcome(trial) in ("level", "chosen"):
            assert trial.speed >= 0.95 * sweep.fastest.speed
    if chosen.way == "plain":
        assert tuning.options == {
            "batch_size": tuning.batch_size,
            "max_tokens": None,
            "sort": False,
        }
    else:
        assert sweep.leader("plain").speed < 0.95 * chosen.speed and "beats_plain" in said
    if "fastest" in said:
        assert chosen.speed == top
    elif fields := said.get("within_noise") or said.get("simpler"):
        assert named[str(fields["fastest"])].speed == top
        assert trials.index(chosen) < trials.index(sweep.fastest)
    else:
        faster = named[str(said["faster_ruled_out"]["way"])]
        assert faster.speed == top > chosen.speed and faster.is_ruled_out
    assert ("does_not_pay" in said) == (tuning.times_cut < 1.1)
    for key, reasons in ("held_by_time", STATUSES[2:3]), ("held_by_memory", STATUSES[3:]):
        if key in said:
            held = named[str(said[key]["way"])]
            assert held.status in reasons and not held.speeds


@pytest.mark.parametrize(
    ("by_size", "by_budget", "options"),
    [
        (1040, 1050, (8, None, False)),
        (1500, 1550, (16, None, True)),
        (1500, 1600, (None, 512, True)),
        (1030, 1070, (None, 512, True)),  # level with both, so sorting alone would gain nothing
    ],
)
def test_the_simplest_way_that_is_level_with_the_fastest(made_up, by_size, by_budget, options):
    speeds = {8: 1000, ("sorted", 16): by_size, ("budget", 512): by_budget}
    tuning = made_up({key: [speed] * 3 for key, speed in speeds.items()})
    assert tuning.options == dict(zip(["batch_size", "max_tokens", "sort"], options, strict=True))
    assert tuning.batch_size == 8


def test_it_says_where_batching_does_not_pay(made_up):
    assert "Batching does not pay" in repr(made_up({1: [900], 8: [1050]}))
    assert "1,000 rows is 5 min. It was the fastest. It runs at 2.00× a loop over cut." in repr(
        made_up({1: [900], 8: [2000]})
    )


def test_it_points_to_the_fast_engine_only_where_that_wins(made_up):
    assert "fast engine runs at 3.0×" in repr(made_up({8: [2000]}, fast=6000))
    assert "fast engine" not in repr(made_up({8: [2000]}, fast=2000))


@pytest.mark.parametrize(
    ("sentences", "usable", "sizes"),
    [
        (1, None, [1]),
        (9, None, [1, 2, 4, 8]),
        (12, None, [1, 2, 4, 8, 12]),
        (64, 160 * MIB, [1, 2, 4, 8, 16, 28, 64]),
        (3000, None, [2**power for power in range(11)]),
    ],
)
def test_sizes_to_try(sentences, usable, sizes):
    rows = rows_of([200] * sentences)

    def fits(shape):
        return not usable or tensor_bytes(shape.batches(rows))[0] <= usable

    assert sizes_to_try(rows, fits) == sizes


@pytest.mark.parametrize("turn", range(4))
def test_a_sample_keeps_the_spread_of_lengths_in_data_that_is_in_order(turn):
    padding = Settings.of("chunked", batch_size=4).padding(rows_of([5] * 900 + [200] * 100))
    work = tokens(padding)
    batches = sample_batches(padding, work.sum() / 25, turn)
    assert sorted(padding.longest[batches]) == [5] * 9 + [200]
    assert batches != sample_batches(padding, work.sum() / 25, turn + 1)
