import os
import socket
import threading
import time

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers
from small_models import saved

import seglab
from seglab.cli import main
from seglab.job import cluster as cluster_module
from seglab.job import segmenting_on_dask
from seglab.job.applying import runner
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
    assert list(map(list, pd.read_parquet(tmp_path)["words"])) == [["甲"], []]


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


def test_two_workers_give_the_vectors_of_one_machine(client, df, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_TASK_TOKENS", 100)
    folder = saved(tmp_path / "model", transformers.AutoModel)
    df.to_csv(source := tmp_path / "in.csv", index=False)
    command = ["apply", str(source), "--model", folder, "--max-tokens", "100", "-o"]
    there, here = tmp_path / "there.parquet", tmp_path / "here.parquet"
    with distributed.get_task_stream(client) as tasks:
        assert main([*command, str(there), "--scheduler", client.scheduler.address]) == 0
    assert len({each["worker"] for each in tasks.data}) == 2
    assert main([*command, str(here)]) == 0
    lazy = seglab.apply(dd.from_pandas(df, npartitions=4), "text", model=folder)
    expected = pd.read_parquet(here)
    for result in pd.read_parquet(there), client.compute(lazy).result():
        assert result["text"].tolist() == df["text"].tolist()
        assert np.allclose(
            *(np.stack(e["outputs"].tolist()) for e in (result, expected)), atol=1e-5
        )


def test_a_worker_unpacks_a_model_once_though_its_copy_is_sent_again(client):
    parcel, worker = cluster_module.Parcel([]), min(client.nthreads())

    def use(parcel):
        parcel.open().append(1)
        return len(parcel.open())

    uses = [client.submit(use, parcel, workers=[worker], pure=False).result() for _ in range(3)]
    assert uses == [1, 2, 3]


def test_a_row_that_raises_on_a_worker_is_named(client):
    df = pd.DataFrame({"text": [f"第{n}天" for n in range(3000)]})
    model = lambda texts: [len(text) / (text != "第2345天") for text in texts]  # noqa: E731
    with pytest.raises(seglab.SeglabError, match="row 2345, '第2345天'") as stopped:
        seglab.apply(df, model=model, scheduler=client.scheduler.address)
    assert 2345 not in stopped.value.finished.index
    with pytest.raises(seglab.SeglabError, match="row 2345, '第2345天'"):
        client.compute(seglab.apply(dd.from_pandas(df, npartitions=3), model=model)).result()


def test_the_check_is_of_the_workers_results(client, df):
    here = os.getpid()
    model = lambda texts: [len(text) + (os.getpid() != here) for text in texts]  # noqa: E731
    with pytest.raises(seglab.SeglabError, match="not started"):
        seglab.apply(df, "text", model=model, scheduler=client.scheduler.address)


@pytest.mark.parametrize(
    ("result", "kind"),
    [
        (lambda text: np.full(3, len(text), "f"), pa.list_(pa.float32(), 3)),
        (lambda text: {"n": len(text)}, pa.struct({"n": pa.int64()})),
        (lambda text: text, pa.string()),
    ],
)
def test_lazy_outputs_go_to_parquet_in_their_own_type(result, kind, tmp_path):
    df = pd.DataFrame({"id": range(6), "text": [None, None, "甲", "乙丙", "丁", "戊己庚"]})
    lazy, seen = dd.from_pandas(df, chunksize=2), set()

    def model(texts):
        seen.update(texts)
        return [result(text) for text in texts]

    applied = seglab.apply(lazy[lazy["id"] != 4], model=model)
    assert seen == {"甲", "乙丙"}
    applied.to_parquet(tmp_path)
    outputs = pq.read_table(tmp_path)["outputs"]
    assert outputs.type == kind and len(outputs) == 5
    for read in pd.read_parquet(tmp_path), dd.read_parquet(tmp_path).compute():
        assert np.array_equal(read["outputs"].iloc[4], result("戊己庚"))


def test_lazy_outputs_whose_type_is_unknown_say_how_to_write_them(tmp_path):
    lazy = dd.from_pandas(pd.DataFrame({"text": ["甲", "乙", "丙丁"]}), chunksize=2)
    with pytest.warns(seglab.SeglabWarning, match="schema"):
        applied = seglab.apply(lazy, model=lambda texts: [list(text[1:]) for text in texts])
    applied.to_parquet(tmp_path, schema={"outputs": pa.list_(pa.string())})
    assert list(map(list, pd.read_parquet(tmp_path)["outputs"])) == [[], [], ["丁"]]


def test_a_model_that_cannot_be_sent(client, df):
    lock = threading.Lock()
    model = lambda texts: [len(text) + lock.locked() for text in texts]  # noqa: E731
    with pytest.raises(seglab.SeglabError, match="cannot be pickled"):
        seglab.apply(df, "text", model=model, scheduler=client.scheduler.address)


def test_a_lazy_output_that_the_first_rows_type_cannot_hold_is_refused():
    lazy = dd.from_pandas(pd.DataFrame({"text": ["甲", "乙", "丙丁", "戊"]}), chunksize=2)
    counts = lambda texts: [dict.fromkeys("nm"[: len(e)], ord(e[0])) for e in texts]  # noqa: E731
    with pytest.raises(seglab.SeglabError, match="same keys"):
        seglab.apply(lazy, model=counts).compute()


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
