"""Each test with a `card` runs on a simulated one, and under `-m gpu` on a real one."""

import platform

import pandas as pd
import pytest
import torch
from simulated_cuda import simulated_cuda

import seglab
from seglab.experiment import forecast
from seglab.experiment.context import RunContext
from seglab.experiment.pools import measure_pools
from seglab.experiment.strategies import strategy_choices
from seglab.progress import finish
from seglab.sizes import GIB, MIB

MANY_SHORT = pd.DataFrame({"text": ["今天天氣很好。"] * 400})  # about 170 MiB at once


@pytest.mark.parametrize("strategy", [each for each in strategy_choices() if each != "draft"])
def test_every_exact_strategy_equals_cut(card, reviews, strategy):
    run = seglab.run(reviews.head(3), strategy=strategy)
    assert (run.machine.device, run.memory.kind, run.check.equal_rows) == ("cuda:0", "cuda", 3)
    assert run.settings.batch_size == (100 if strategy == "chunked" else None)


def test_peaks_are_the_runs_own_and_read_at_their_height(card, long_rows):
    large, small = (seglab.run(long_rows, batch_size=size, check_rows=0) for size in (8, 4))
    rises = [run.memory.peak_allocated - run.memory.before.allocated for run in (large, small)]
    needed = forecast.tensor_bytes(large.settings.padding(large.rows)).max()
    assert rises == pytest.approx([needed, needed / 2], rel=0.2)
    assert small.memory.before.reserved < large.memory.after.reserved
    assert large.memory.after.allocated == large.memory.before.allocated > 8 * MIB
    assert large.memory.after.reserved == large.memory.peak_reserved


def test_a_cap_is_real_and_is_lifted_afterwards(card):
    torch.cuda.set_per_process_memory_fraction(0.75)  # the user's own
    limit = seglab.memory().reserved + 128 * MIB
    failed = seglab.run(MANY_SHORT, strategy="all_at_once", memory_limit=limit)
    assert (failed.failure.kind, failed.failure.room) == ("out_of_memory", limit)
    assert failed.memory.before.reserved < failed.memory.peak_reserved <= limit
    assert failed.memory.after.allocated == failed.memory.before.allocated
    assert failed.memory.after.reserved == seglab.memory().reserved < failed.memory.peak_reserved
    assert torch.cuda.get_per_process_memory_fraction() == pytest.approx(0.75)
    assert seglab.run(MANY_SHORT.head(40), batch_size=20, memory_limit=limit).check.equal_rows == 40


def test_memory_now(card):
    before = seglab.memory()
    held = torch.ones(MIB, device="cuda")
    now = seglab.memory()
    assert now.allocated - before.allocated == held.nbytes
    assert now.free == now.reserved - now.allocated
    assert repr(now).startswith("GPU memory on cuda:0")


def test_a_full_card_is_a_result_and_the_next_run_works():
    with simulated_cuda(total=64 * MIB):
        failed = seglab.run(MANY_SHORT, strategy="all_at_once")
        assert "Out of memory in batch 1: 400 sentences" in repr(failed)
        assert failed.failure.room == failed.memory.total == 64 * MIB
        assert seglab.run(MANY_SHORT, strategy="fast").check.equal_rows == 400


def test_a_card_with_no_room_for_the_model_is_an_error_with_a_remedy(reviews):
    with simulated_cuda(total=4 * MIB), pytest.raises(seglab.SeglabError, match='device="cpu"'):
        seglab.run(reviews)


def test_the_card_is_synchronised_on_both_sides_of_each_batch(reviews):
    with simulated_cuda() as card:
        seglab.run(reviews, batch_size=2, check_rows=0)
    assert card.synchronizations >= 2 * 4


def test_a_runs_figures_do_not_depend_on_what_ran_before(card, long_rows):
    def figures():
        runs = seglab.compare(long_rows.head(3), check_rows=0)
        return [
            (run.memory.before, run.memory.peak_reserved, run.memory.peak_allocated) for run in runs
        ]

    first = figures()
    assert figures() == first
    assert first[0][0].allocated < first[-1][0].allocated, "the engine has more weights"


def test_fast_works_under_the_lowest_cap(long_rows):
    with simulated_cuda():
        run = seglab.run(long_rows, strategy="fast", memory_limit="64 MiB")
    assert run.check.equal_rows == 8 and run.memory.peak_reserved <= 64 * MIB


@pytest.mark.parametrize(
    ("system", "release", "is_capped"),
    [
        ("Windows", "11", True),
        ("Linux", "6.6-microsoft-WSL2", True),
        ("Linux", "6", False),
    ],
)
def test_a_driver_that_spills_is_capped_at_the_free_memory(monkeypatch, system, release, is_capped):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "release", lambda: release)
    with simulated_cuda(total=GIB) as card:
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (GIB // 2, GIB))
        with RunContext.on("cuda").probe.watch(None):
            reserved = card.pool.reserved
            assert card.pool.limit == (reserved + GIB // 2 if is_capped else GIB)
        assert card.fraction == 1
        monkeypatch.undo()


def test_the_pool_is_pictured_from_torchs_snapshots(card, long_rows):
    run = seglab.run(long_rows, batch_size=4, check_rows=0)
    peak, after, emptied = finish(measure_pools(run, RunContext.on("cuda")))

    def total(pool, *uses):
        return sum(size for segment in pool for size, use in segment if use in uses or not uses)

    in_use = total(peak, "weights", "workspace", "tensor")
    assert in_use == pytest.approx(run.memory.peak_allocated, rel=0.1)
    assert (total(after), total(after, "tensor")) == (run.memory.peak_reserved, 0)
    assert total(emptied) == run.memory.before.reserved
    assert total(emptied, "weights") / MIB == 8.8115234375
    assert total(emptied, "workspace") >= 8_519_680
