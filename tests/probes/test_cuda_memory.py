"""Measuring, caps and failures on torch's own CUDA allocator."""

import ctypes
import platform
import runpy
from unittest.mock import patch

import pandas as pd
import pytest
import torch
from folders import ROOT

import seglab
from seglab.engine.devices import CatchOutOfMemory
from seglab.progress import finish
from seglab.runs.pools import measure_pools
from seglab.runs.settings import Settings
from seglab.runs.simulating import simulate_rows
from seglab.runs.strategies import strategy_choices
from seglab.simulation import cpu_formula
from seglab.simulation.allocator import bytes_in
from seglab.sizes import GIB, MIB
from seglab.text.rows import Rows

MANY_SHORT = pd.DataFrame({"text": ["今天天氣很好。"] * 400})  # about 170 MiB at once


@pytest.mark.parametrize("strategy", [each for each in strategy_choices() if each != "draft"])
def test_every_exact_strategy_equals_cut(gpu, reviews, strategy):
    run = seglab.run(reviews.head(3), strategy=strategy)
    assert (run.machine.device, run.memory.kind, run.check.equal_rows) == ("cuda:0", "cuda", 3)
    assert run.settings.batch_size == (100 if strategy == "chunked" else None)


def test_peaks_are_the_runs_own_and_read_at_their_height(gpu, long_rows):
    large, small = (seglab.run(long_rows, batch_size=size, check_rows=0) for size in (8, 4))
    rises = [run.memory.peak_allocated - run.memory.before.allocated for run in (large, small)]
    needed = cpu_formula.tensor_bytes(large.settings.padding(large.rows)).max()
    assert rises == pytest.approx([needed, needed / 2], rel=0.2)
    assert small.memory.before.reserved < large.memory.after.reserved
    assert large.memory.after.allocated == large.memory.before.allocated > 8 * MIB
    assert large.memory.after.reserved == large.memory.peak_reserved


def test_a_cap_is_real_and_is_lifted_afterwards(gpu):
    torch.cuda.set_per_process_memory_fraction(0.75)  # the user's own
    limit = seglab.memory().reserved + 128 * MIB
    failed = seglab.run(MANY_SHORT, strategy="all_at_once", memory_limit=limit)
    assert (failed.failure.kind, failed.failure.room) == ("out_of_memory", limit)
    assert failed.memory.before.reserved < failed.memory.peak_reserved <= limit
    assert failed.memory.after.allocated == failed.memory.before.allocated
    assert failed.memory.after.reserved == seglab.memory().reserved < failed.memory.peak_reserved
    assert torch.cuda.get_per_process_memory_fraction() == pytest.approx(0.75)
    assert seglab.run(MANY_SHORT.head(40), batch_size=20, memory_limit=limit).check.equal_rows == 40


def test_memory_now(gpu):
    before = seglab.memory()
    held = torch.ones(MIB, device="cuda")
    now = seglab.memory()
    assert now.allocated - before.allocated == held.nbytes
    assert now.free == now.reserved - now.allocated
    assert repr(now).startswith("GPU memory on cuda:0")


@pytest.mark.parametrize(("cap", "count"), [("128 MiB", 17), ("96 MiB", 12), ("96 MiB", 13)])
def test_long_sentences_at_the_edge_of_a_cap(gpu, cap, count):
    df = pd.DataFrame({"text": ["好" * 200] * count})
    simulation = seglab.simulate(
        df, memory_limit=cap, card="H100" if "H100" in gpu.probe.name else "T4"
    )
    failed = seglab.run(df, memory_limit=cap, check_rows=0).failure
    assert not (simulation.fits and failed)
    assert failed or simulation.largest_batch_size >= count - 2


def test_a_seeded_sweep_of_caps_agrees_with_the_simulation(gpu):
    found, _ = runpy.run_path(ROOT / "benchmarks" / "fits.py")["sweep"](cases=1, seed=3)
    assert found["fitted"] and found["ran out"]
    assert found["false fits"] == found["too early"] == found["peaks off"] == 0


def test_a_failure_names_the_cap_and_what_the_allocator_needs(gpu, in_tmp):
    failed = seglab.run(MANY_SHORT, strategy="all_at_once", memory_limit="128 MiB")
    roomy = seglab.run(MANY_SHORT, strategy="all_at_once", check_rows=0)
    assert failed.failure.needed == roomy.memory.peak_reserved
    assert "more than the cap of 128 MiB. Use chunked with a smaller" in repr(failed)
    [opened] = seglab.load_runs(seglab.save_runs(failed, "runs.json"))
    assert opened.failure == opened.memory.failure == failed.failure


def test_the_users_own_fraction_is_a_cap_too(gpu):
    torch.cuda.set_per_process_memory_fraction(100.5 * MIB / gpu.probe.total)
    assert "more than the cap of 100 MiB" in repr(seglab.run(MANY_SHORT, strategy="all_at_once"))


@pytest.mark.parametrize("free", [4 * MIB, 64 * MIB], ids=["for the model", "for the batch"])
def test_the_users_tensors_are_named_if_they_leave_no_room(fill_gpu, free):
    held = fill_gpu(free)
    with pytest.raises(seglab.SeglabError, match=r"Your own tensors hold .* Delete them") as error:
        seglab.run(MANY_SHORT, strategy="all_at_once").words  # noqa: B018
    assert "GPU has for torch" in str(error.value) and "smaller" not in str(error.value)
    held.clear()
    assert seglab.run(MANY_SHORT.head(40), strategy="all_at_once").check.equal_rows == 40


def test_the_forecast_counts_the_users_tensors_under_a_cap(gpu):
    held = torch.empty(100 * MIB, dtype=torch.uint8, device="cuda")
    settings, rows = (
        Settings.of("chunked", batch_size=100, memory_limit="160 MiB"),
        Rows.of(MANY_SHORT.text),
    )
    foreseen = simulate_rows(rows, settings, gpu.probe.room()).memory.failure
    assert seglab.run(MANY_SHORT, memory_limit="160 MiB").failure == foreseen
    assert (foreseen.limit, foreseen.own_tensors) == ("cap", held.nbytes)
    assert "smaller" not in str(foreseen.message)


def test_another_program_is_named_if_it_fills_the_gpu(gpu, stub):
    runtime, address = ctypes.CDLL(None), ctypes.c_void_p()
    runtime.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(gpu.probe.available() - 64 * MIB))
    try:
        failed = seglab.run(MANY_SHORT, strategy="all_at_once")
    finally:
        runtime.cudaFree(address)
    assert failed.failure.limit == "gpu" and 60 * MIB < failed.failure.room <= 64 * MIB
    assert "Other programs hold" in repr(failed) and "smaller" not in repr(failed)


@pytest.mark.filterwarnings("ignore:.*halved")
def test_an_engine_with_no_room_for_a_sentence_is_a_result(gpu, long_rows):
    held = torch.empty(40 * MIB, dtype=torch.uint8, device="cuda")
    draft, chunked = seglab.compare(
        long_rows, strategies=["draft", "chunked"], batch_size=1, memory_limit="72 MiB"
    )
    assert (draft.failure.sentences, draft.failure.own_tensors) == (1, held.nbytes)
    assert chunked.check.equal_rows == 8


def test_the_gpu_is_synchronised_on_both_sides_of_each_batch(gpu, reviews):
    with patch("torch.cuda.synchronize", wraps=torch.cuda.synchronize) as synchronize:
        seglab.run(reviews, batch_size=2, check_rows=0)
    assert synchronize.call_count >= 2 * 4


def test_a_runs_figures_do_not_depend_on_what_ran_before(gpu, long_rows):
    def figures():
        runs = seglab.compare(long_rows.head(3), check_rows=0)
        return [
            (run.memory.before, run.memory.peak_reserved, run.memory.peak_allocated) for run in runs
        ]

    first = figures()
    assert figures() == first
    assert first[0][0].allocated < first[-1][0].allocated, "the engine has more weights"


def test_fast_works_under_the_lowest_cap(gpu, long_rows):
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
def test_a_driver_that_spills_is_capped_at_the_free_memory(
    gpu, monkeypatch, system, release, is_capped
):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "release", lambda: release)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (GIB // 2, GIB))
    with gpu.probe.watch(None), CatchOutOfMemory() as out_of_memory:
        torch.empty(GIB, dtype=torch.uint8, device="cuda")
    assert out_of_memory.caught == is_capped
    assert torch.cuda.get_per_process_memory_fraction() == 1


def test_the_pool_is_pictured_from_torchs_snapshots(gpu, long_rows):
    run = seglab.run(long_rows, batch_size=4, check_rows=0)
    peak, after, emptied, *_ = finish(measure_pools(run, gpu))
    in_use = bytes_in(peak, "weights", "workspace", "tensor")
    assert in_use == pytest.approx(run.memory.peak_allocated, rel=0.1)
    assert (bytes_in(after), bytes_in(after, "tensor")) == (run.memory.peak_reserved, 0)
    assert bytes_in(emptied) == run.memory.before.reserved
    assert bytes_in(emptied, "weights") / MIB == 8.8115234375
    assert bytes_in(emptied, "workspace") >= 8_519_680


def test_a_run_on_the_cpu_leaves_the_gpus_forecast_as_it_was(gpu, reviews):
    seglab.run(reviews.head(2), device="cuda")
    before = gpu.probe.room().pool
    seglab.run(reviews.head(2), device="cpu")  # monpa's weights leave, and the workspace stays
    assert gpu.probe.room().pool == before
