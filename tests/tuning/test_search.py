from dataclasses import replace
from itertools import groupby

import pandas as pd
import pytest
import torch

import seglab
from seglab.probes.device_probes import CpuProbe
from seglab.sizes import MIB


def statuses(tuning):
    return {trial.batch_size: trial.status for trial in tuning.sweep.trials if trial.way == "plain"}


def keys(tuning):
    return [message.key for message in tuning.messages()]


def test_it_finds_the_peak_of_the_curve_in_turns_and_within_the_budget(tune_by_clock):
    stages, sweeps = [], []
    tuning = tune_by_clock(
        lambda size: 1 + size**2 / 16,  # least for each sentence at 4
        ["今天天氣"] * 64,
        watch=lambda progress: stages.append(str(progress.stage)),
        on_sweep=sweeps.append,
    )
    assert tuning.batch_size == 4
    assert 0 < tuning.seconds <= 2
    assert tuning.batching_pays
    assert tuning.forecast_seconds == pytest.approx(16 * 2 * 0.02, rel=0.05)
    assert tuning.check.equal_rows == tuning.check.checked_rows > 0
    assert statuses(tuning)[1] == "slower"
    assert max(statuses(tuning)) < 64, "the climb stops once the sizes only get slower"

    turns = [stage for stage, _ in groupby(stages) if stage.endswith(("size 2", "size 4"))]
    assert turns[:4] == [
        "Round 1: batch size 2",
        "Round 1: batch size 4",
        "Round 2: batch size 4",
        "Round 2: batch size 2",
    ]
    assert {trial.way for trial in tuning.sweep.trials} == {"plain"}
    assert "tune.same_lengths" in keys(tuning)
    assert not sweeps[0].trials and sweeps[-1].trials, "the curves fill in as it goes"


def test_the_limit_counts_the_longest_sentences_that_no_sample_met(tune_by_clock):
    tuning = tune_by_clock(
        lambda size: 0.7, ["早安"] * 200 + ["今天天氣很好。" * 28], memory_limit="64 MiB"
    )
    assert tuning.batch_size == 8
    assert 40 * MIB < tuning.plain.forecast <= 0.8 * 64 * MIB
    assert tuning.plain.peak < 10 * MIB, "in this order, the long row is alone in the last batch"
    assert statuses(tuning)[16] == "no_headroom"
    assert tuning.options["max_tokens"], "a budget keeps the long row apart, so more fit a batch"
    assert not tuning.options["sort"], "they are in order already"
    assert 5 * MIB < tuning.peak_memory <= 0.8 * 64 * MIB


@pytest.mark.parametrize("position", [0, 149])
def test_each_sizes_peak_is_the_real_jobs_though_no_sample_met_the_long_row(
    tune_by_clock, position
):
    texts = ["早安"] * 149
    texts.insert(position, "好" * 199)
    tuning = tune_by_clock(lambda size: 0.7, texts, memory_limit="128 MiB")
    [trial] = [each for each in tuning.sweep.trials if str(each.label) == "size 16"]
    run = seglab.run(pd.DataFrame({"text": texts}), batch_size=16, check_rows=0, device="cpu")
    assert trial.peak == pytest.approx(run.memory.peak_allocated, rel=0.02)


def test_a_size_that_runs_out_of_memory_is_marked_and_the_rest_go_on(tune_by_clock):
    def cost(size):
        if size > 4:
            raise MemoryError
        return 3

    tuning = tune_by_clock(cost)
    assert (tuning.batch_size, statuses(tuning)[8]) == (4, "out_of_memory")


def test_a_size_that_could_kill_the_process_never_starts(tune_by_clock, monkeypatch):
    monkeypatch.setattr(CpuProbe, "available", lambda self: 12 * MIB)
    started = []
    tuning = tune_by_clock(lambda size: started.append(size) or 3)
    assert (tuning.batch_size, statuses(tuning)[8], max(started)) == (4, "refused", 4)


def test_a_full_machine_gets_an_error_with_a_remedy(tune_by_clock, monkeypatch):
    monkeypatch.setattr(CpuProbe, "available", lambda self: 1000)
    with pytest.raises(seglab.SeglabError, match="free some memory"):
        tune_by_clock(lambda size: 3)


def test_one_stall_does_not_drop_the_best_size(tune_by_clock):
    stalls = [4]
    tuning = tune_by_clock(
        lambda size: 1.2 + (stalls.pop() if size == 8 and stalls else 0), ["早安"] * 8
    )
    assert not stalls
    assert tuning.batch_size == 8


def test_too_short_a_budget_still_gives_an_answer_marked_as_rough(tune_by_clock):
    tuning = tune_by_clock(lambda size: 30)
    assert tuning.batch_size == 1
    assert {"tune.rough", "tune.held_by_time"} <= set(keys(tuning))


def test_a_sweep_that_ends_early_says_why(tune_by_clock):
    tuning = tune_by_clock(lambda size: 1, texts=["早安"])
    assert "after 1 of its 2 s, since the others had dropped out" in repr(tuning)
    assert "It stopped after" not in repr(replace(tuning, seconds=1.9))


def test_one_sentence_among_empty_rows_on_the_real_clock():
    tuning = seglab.tune(pd.DataFrame({"內容": [None, "早安", ""]}), seconds=2, device="cpu")
    assert tuning.batch_size == 1
    assert not tuning.batching_pays
    assert "Use batch size 1" in repr(tuning)


@pytest.mark.parametrize(
    ("texts", "options", "key"),
    [
        *(
            (["早安"], {"seconds": bad}, "tune.bad_seconds")
            for bad in (0, "60", None, float("nan"))
        ),
        (["早安"], {"memory_limit": "lots"}, "common.bad_memory_limit"),
        ([" ", None], {}, "run.no_text"),
    ],
)
def test_bad_arguments(texts, options, key):
    with pytest.raises(seglab.SeglabError) as caught:
        seglab.tune(pd.DataFrame({"text": texts}), "text", device="cpu", **options)
    assert caught.value.message.key == key


def test_on_cuda_a_limit_counts_reserved_memory_and_is_lifted_afterwards(gpu, tune_by_clock):
    tuning = tune_by_clock(lambda size: 4, device="cuda", memory_limit="64 MiB")
    assert tuning.sweep.kind == "cuda"
    assert 9 * MIB < tuning.peak_memory <= 0.8 * 64 * MIB, "the weights count too"
    assert tuning.check.passed
    assert torch.cuda.get_per_process_memory_fraction() == 1
