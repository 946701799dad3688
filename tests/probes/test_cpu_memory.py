import json
import re
import time

import pandas as pd
import pytest
import torch

import seglab
from seglab.probes import device_probes as probes
from seglab.probes import tensor_watch
from seglab.simulation import cpu_formula
from seglab.sizes import MIB


def run(df, **options):
    return seglab.run(df, device="cpu", check_rows=0, **options)


def test_the_peak_follows_the_batch_size_whatever_ran_before(long_rows):
    large, small = run(long_rows, batch_size=8), run(long_rows, batch_size=2)
    assert large.memory.kind == "cpu"
    assert large.memory.peak_allocated == pytest.approx(4 * small.memory.peak_allocated, rel=0.1)
    assert large.memory.after.allocated == 0
    needed = cpu_formula.tensor_bytes(large.settings.padding(large.rows)).max()
    assert large.memory.peak_allocated == pytest.approx(needed, rel=0.1)


def test_the_peak_names_its_batch_and_longest_row():
    memory = run(pd.DataFrame({"text": ["甲", "乙", "丙", "丁" * 150, "戊"]}), batch_size=2).memory
    assert memory.peak_batch == 1
    assert (memory.batches[1].longest_row, memory.batches[1].longest) == (3, 150)


def test_the_engines_workers_are_counted(long_rows):
    feed_forward = 100 * 1200 * 4  # one sentence's widest tensor, which only a worker holds
    assert run(long_rows, strategy="fast").memory.peak_allocated > 3 * feed_forward


@pytest.mark.parametrize("private_functions", [True, False])
def test_the_probe_sees_a_tensor_that_is_gone_again(private_functions, monkeypatch):
    if not private_functions:
        monkeypatch.delattr(torch.autograd, "_enable_profiler_legacy")
    assert tensor_watch.allocator_reports() == private_functions
    with probes.CpuProbe().watch(None) as watched:
        torch.ones(5 * MIB).view(-1, 2).add_(1)
        kept = torch.ones(MIB)
    assert watched.peak.allocated == pytest.approx(20 * MIB, abs=100)
    assert watched.after.allocated == kept.nbytes
    assert watched.peak.reserved >= watched.after.reserved > 0


def test_a_cap_stops_all_at_once_but_not_chunked_or_fast():
    df = pd.DataFrame({"text": ["好"] * 15 + ["今天天氣很好，" * 28]})
    failed = run(df, strategy="all_at_once", memory_limit="64 MiB")
    assert (failed.failure.kind, failed.failure.sentences) == ("over_limit", 16)
    assert failed.failure.needed > failed.failure.room == 64 * MIB
    assert failed.characters_per_second is None
    with pytest.raises(seglab.SeglabError, match="The lab stopped batch 1"):
        failed.words  # noqa: B018
    for strategy in ("chunked", "fast"):
        passed = run(df, strategy=strategy, batch_size=4, memory_limit="64 MiB")
        assert passed.failure is None
        assert passed.memory.peak_allocated < 64 * MIB


def test_batches_before_the_cap_is_reached_are_kept():
    df = pd.DataFrame({"text": [["甲", "乙"], ["好" * 200] * 16]})
    failed = run(df, strategy="per_row", memory_limit="64 MiB", repeats=2)
    assert (failed.failure.batch, len(failed.memory.batches), len(failed.times)) == (1, 1, 1)


def test_a_batch_that_would_kill_the_process_is_refused(long_rows, monkeypatch):
    monkeypatch.setattr(probes, "available_ram", lambda: 20 * MIB)
    with pytest.raises(seglab.SeglabError, match=r"Not started.*8 sentences.*only 20 MiB"):
        run(long_rows, strategy="all_at_once")
    refused, fast = seglab.compare(long_rows, strategies=["all_at_once", "fast"], device="cpu")
    assert (refused.failure.kind, refused.memory.batches) == ("refused", ())
    assert fast.check.equal_rows == 8


def test_a_run_that_never_started_shows_no_peak(in_tmp):
    df = pd.DataFrame({"text": ["好" * 200] * 16})
    failed = run(df, strategy="all_at_once", memory_limit="64 MiB")
    lab = seglab.Lab(runs=failed, device="cpu")
    assert lab.table[["peak_reserved", "peak_allocated"]].isna().all(axis=None)
    [saved] = json.loads(seglab.save_runs(failed, "runs.json").read_bytes())["runs"]
    assert saved["summary"]["peak_reserved"] is saved["summary"]["peak_allocated"] is None
    report = seglab.report(failed, card=None)
    for text in repr(failed.memory), repr(report), report._repr_html_():
        assert not re.search(r"\b0 MiB", text)
    lab.close()


@pytest.mark.parametrize(
    ("folder", "limit", "usage", "cache"),
    [
        ("", "memory.max", "memory.current", "inactive_file"),
        ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
    ],
    ids=["cgroup v2", "cgroup v1"],
)
def test_a_containers_limit_counts(tmp_path, folder, limit, usage, cache):
    group = tmp_path / folder
    group.mkdir(exist_ok=True)
    (group / usage).write_text("700\n")
    (group / "memory.stat").write_text(f"anon 500\n{cache} 50\n")
    (group / limit).write_text("1000\n")
    assert probes.available_ram(tmp_path) == 350
    (group / limit).write_text("max\n")
    assert probes.available_ram(tmp_path) > MIB


def test_memory_now_is_labelled_as_the_cpus():
    before = seglab.memory(device="cpu")
    held = torch.ones(25 * MIB)
    assert seglab.memory(device="cpu").allocated - before.allocated > 0.9 * held.nbytes
    assert repr(before).startswith("CPU memory")


def test_an_apple_gpus_peak_is_sampled():
    class Mps:
        allocated, seen = 1, 0

        def recommended_max_memory(self):
            return 100

        def driver_allocated_memory(self):
            return 60

        def current_allocated_memory(self):
            allocated = self.allocated
            self.seen = max(self.seen, allocated)
            return allocated

    mps = Mps()
    with probes.MpsProbe(mps).watch(None) as watched:
        mps.allocated = 50
        while mps.seen < 50:
            time.sleep(0.001)
        mps.allocated = 2
    assert (watched.peak, watched.after) == ((60, 50), (60, 2))
