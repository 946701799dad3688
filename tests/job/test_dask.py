import os
import socket
import time

import pandas as pd
import psutil
import pytest
import torch

import seglab
from seglab.cli import main
from seglab.job import cluster as cluster_module
from seglab.job import segmenting_on_dask
from seglab.job.cells import CellSegmenter

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def df():
    return seglab.sample("reviews").head(48)


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit=0,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_it_stays_lazy_and_leaves_torchs_threads_alone(df, engine_input):
    threads = torch.get_num_threads()
    lazy = seglab.segment(dd.from_pandas(df, npartitions=3), "text", pos=True, clean=True)
    assert (list(lazy.columns), lazy.npartitions) == (["topic", "text", "words", "pos"], 3)
    assert not engine_input
    result = lazy.compute(scheduler="threads")
    expected = seglab.segment(df, pos=True, clean=True)
    assert all(result[name].tolist() == expected[name].tolist() for name in expected)
    assert torch.get_num_threads() == threads


def test_parquet_gets_real_lists_even_from_an_empty_partition(tmp_path):
    lazy = dd.from_pandas(pd.DataFrame({"id": [1, 2, 3], "text": ["甲", "乙", None]}), chunksize=1)
    seglab.segment(lazy[lazy["id"] != 2]).to_parquet(tmp_path)
    parts = [seglab.load(path)["words"].tolist() for path in sorted(tmp_path.iterdir())]
    assert parts == [[["甲"]], [], [[]]]


def test_the_column_must_be_named_where_types_cannot_tell(df):
    with pytest.raises(seglab.SeglabError, match="Name it"):
        seglab.segment(dd.from_pandas(df, npartitions=2))


def test_the_command_on_a_cluster(client, reviews_csv, tmp_path, monkeypatch, engine_input, capsys):
    monkeypatch.setattr(segmenting_on_dask, "_TASK_CHARACTERS", 40)
    there = ["cut", str(reviews_csv), "--scheduler", client.scheduler.address, "-o"]
    assert main([*there, str(tmp_path / "there.csv")]) == 0
    assert not engine_input
    assert main(["cut", str(reviews_csv), "-o", str(tmp_path / "here.csv")]) == 0
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert main([*there, str(tmp_path / "gpu.csv"), "--device", "cuda:99"]) == 2
    assert "no device 'cuda:99'" in capsys.readouterr().err


def test_a_worker_loads_one_model_and_uses_its_own_threads(client):
    class Reporting(CellSegmenter):
        def cut(self, cells):
            from seglab.engine import tagger, threads

            super().cut(cells)
            return threads.worker_count(), len(tagger._loaded)

    task = cluster_module._Task(Reporting().cut, [("甲",)])
    futures = [client.submit(task, pure=False) for _ in range(8)]
    assert set(client.gather(futures)) == {(2, 1)}


def test_losing_a_worker_changes_no_word(client, df, tmp_path):
    gate = tmp_path / "open"

    def held(part):
        while part.index[0] >= 24 and not gate.exists():
            (tmp_path / str(os.getpid())).touch()
            time.sleep(0.01)
        return part

    lazy = dd.from_pandas(df, npartitions=8)
    future = client.compute(seglab.segment(lazy.map_partitions(held, meta=lazy._meta), "text"))
    while not (busy := list(tmp_path.iterdir())):
        assert not future.done()
        time.sleep(0.01)
    victim = psutil.Process(int(busy[0].name))
    assert victim in psutil.Process().children(recursive=True)
    victim.kill()
    gate.touch()
    assert future.result()["words"].tolist() == seglab.segment(df)["words"].tolist()


def test_no_scheduler_at_the_address(reviews_csv, monkeypatch, capsys):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:  # ours, and never listening
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert main(["cut", str(reviews_csv), "--scheduler", address]) == 2
    assert "No Dask scheduler answers" in capsys.readouterr().err
