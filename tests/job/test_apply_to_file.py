"""`seglab.apply` and `seglab apply` with an output: its formats, and resuming."""

import json
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers
from folders import STORED
from small_models import TEXTS, bert, saved

import seglab
from seglab import SeglabError, SeglabWarning
from seglab.cli import main
from seglab.files.writing import Output, format_of
from seglab.job.applying import job, to_file
from seglab.job.applying.starting import Request
from seglab.job.applying.stored import decoded, encoded
from seglab.job.checkpoint import SUFFIX, Codec, Identity, open_checkpoint
from seglab.job.survey import chunks_of
from seglab.progress import finish
from seglab.runs.options import Options

pytestmark = pytest.mark.filterwarnings("error::seglab.SeglabWarning")
SMALL_BATCHES = Options(max_tokens=200, sort=True)


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(job, "WINDOW_ROWS", 40)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("model"), transformers.AutoModel)


@pytest.fixture(scope="module")
def embed(folder):
    return seglab.Model(folder)


@pytest.fixture(scope="module")
def df():
    """With repeats, in one window and across windows."""
    texts = TEXTS[:90] + random.Random(0).choices(TEXTS[:90], k=30)
    random.Random(0).shuffle(texts)
    return pd.DataFrame({"id": [f"{n:03}" for n in range(120)], "text": texts})


def steps(df, out, told=None, **request):
    request = Request(**{"column": "text", "device": "cpu", "options": SMALL_BATCHES} | request)
    tell = lambda message: told is None or told.append(message.key)  # noqa: E731
    return to_file.apply_to_file(chunks_of(df), request, Output(out, format_of(out)), tell=tell)


def stop(steps, share=0.5):
    next(each for each in steps if each.stage.key == "job.rows_done" and each.share >= share)
    steps.close()


def lengths(texts):
    return [float(len(text)) for text in texts]


def written(results, path):
    """The file for a model that gives these results."""
    by_text = {f"第{at}": each for at, each in enumerate(results)}
    model = lambda texts: [by_text[text] for text in texts]  # noqa: E731
    return seglab.apply(pd.DataFrame({"text": [*by_text]}), model=model, output=path, check_rows=0)


# Formats.


def test_a_csv_becomes_parquet_with_vectors_of_a_fixed_size(df, folder, embed, tmp_path, capsys):
    df.to_csv(source := tmp_path / "in.csv", index=False, encoding="utf-16")
    assert main(["apply", str(source), "--model", folder, "-o", str(tmp_path / "a.parquet")]) == 0
    assert "Finished 120 rows of “text”" in capsys.readouterr().err
    out = seglab.apply(source, model=embed, output=tmp_path / "b.parquet")
    assert out.read_bytes() == (tmp_path / "a.parquet").read_bytes()
    assert pq.read_schema(out).field("outputs").type == pa.list_(pa.float32(), 32)
    result = pd.read_parquet(out)
    assert result[["id", "text"]].values.tolist() == df.values.tolist()
    in_memory = seglab.apply(source, model=embed)["outputs"]
    assert np.array_equal(np.stack(result["outputs"]), np.stack(in_memory))
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "a.parquet", "b.parquet"}


def test_a_row_with_no_text_gets_a_vector_of_nan_and_the_index_is_kept(tmp_path):
    df = pd.DataFrame({"text": [None] * 50 + ["甲", "乙丙"]}, pd.Index(range(5, 57), name="id"))
    model = lambda texts: torch.tensor([[len(e), 1.0] for e in texts]).half()  # noqa: E731
    with pytest.warns(SeglabWarning, match="50 rows have no text, and got a vector of NaN"):
        out = seglab.apply(df, "text", model=model, output=tmp_path / "a.parquet")
    assert pq.read_schema(out).field("outputs").type == pa.list_(pa.float32(), 2)
    result = pd.read_parquet(out)
    expected = [[np.nan] * 2] * 50 + [[1, 1], [2, 1]]
    assert np.array_equal(np.stack(result["outputs"]), expected, equal_nan=True)
    assert result["id"].tolist() == df.index.tolist()


@dataclass
class Entity:
    score: float  # in alphabetical order, into which an older pyarrow sorts them
    word: str


@pytest.mark.parametrize(
    ("results", "kind", "expected"),
    [
        ([[0.1, 0.2], [0.3, 0.4]], pa.list_(pa.float64(), 2), None),
        ([np.ones(1, "f"), np.ones(2, "f")], pa.list_(pa.float32()), [[1], [1, 1]]),
        ([[0.5], [], [1, 2.5]], pa.list_(pa.float64()), None),
        ([np.eye(2), np.ones((1, 2))], None, [[[1, 0], [0, 1]], [[1, 1]]]),
        ([torch.tensor(0.5), np.float32(2)], pa.float64(), [0.5, 2]),
        ([torch.tensor([1, 2]), (3,)], pa.list_(pa.int64()), [[1, 2], [3]]),
        (["好", None], pa.string(), None),
        (
            [[]] * 50 + [[Entity(np.float32(0.5), "台北")]],
            pa.list_(pa.struct({"score": pa.float64(), "word": pa.string()})),
            [[]] * 50 + [[{"word": "台北", "score": 0.5}]],
        ),
    ],
)
def test_each_kind_of_result_keeps_its_values(results, kind, expected, tmp_path):
    column = pq.read_table(written(results, tmp_path / "a.parquet"))["outputs"]
    assert column.to_pylist() == (expected or results) and column.type == (kind or column.type)
    lines = written(results, tmp_path / "a.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["outputs"] for line in lines] == (expected or results)


def test_an_output_that_looks_like_a_formula_stays_text(tmp_path):
    with pytest.warns(SeglabWarning, match="'"):
        out = written(["=1+1", [-0.5, 1.0]], tmp_path / "a.csv")
    assert pd.read_csv(out)["outputs"].tolist() == ["'=1+1", "[-0.5, 1.0]"]
    sheet = seglab.load(written(["=1+1", [-0.5, 1.0]], tmp_path / "a.xlsx"))
    assert sheet["outputs"].tolist() == ["=1+1", "[-0.5, 1.0]"]


@pytest.mark.parametrize("name", ["text", 0, ("review", "text")])
def test_the_column_is_the_dataframes_whatever_the_file_calls_it(name, tmp_path):
    df = pd.DataFrame({name: ["甲乙丙", "丁戊己庚"]}, pd.Index(["子", "丑"], name="text"))
    out = seglab.apply(df, name, model=lengths, output=tmp_path / "a.parquet")
    assert pd.read_parquet(out).values.tolist() == [["子", "甲乙丙", 3], ["丑", "丁戊己庚", 4]]


def test_a_column_that_parquet_cannot_hold_becomes_text(tmp_path):
    df = pd.DataFrame({"text": ["甲", "乙丙"], "bin": pd.cut([1, 3], [0, 2, 4])})
    with pytest.warns(SeglabWarning, match="bin"):
        out = seglab.apply(df, "text", model=lengths, output=tmp_path / "a.parquet")
    assert pd.read_parquet(out)["bin"].tolist() == ["(0, 2]", "(2, 4]"]


def test_what_a_file_cannot_hold_is_refused_before_the_job(tmp_path):
    with pytest.raises(SeglabError, match=r"row 1, .*type object"):
        written([1, object()], tmp_path / "a.parquet")
    with pytest.raises(SeglabError, match="Plain text cannot hold"):
        written([1, 2], tmp_path / "a.txt")
    assert not list(tmp_path.iterdir())


def test_the_input_is_never_written_over(reviews_csv, capsys):
    before = reviews_csv.read_bytes()
    with pytest.raises(SeglabError, match="overwrite an input"):
        seglab.apply(reviews_csv, model=lengths, output=reviews_csv)
    assert main(["apply", str(reviews_csv), "-o", str(reviews_csv)]) == 2
    assert reviews_csv.read_bytes() == before


def test_the_command_names_its_own_flag_when_the_check_fails(df, folder, tmp_path, capsys):
    df.to_csv(source := tmp_path / "in.csv", index=False)
    command = ["apply", str(source), "--model", folder, "--max-length", "8"]
    assert main(command) == 2
    assert "--check-rows 0" in capsys.readouterr().err
    assert main([*command, "--check-rows", "0", "--no-sort", "--to", "jsonl"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [json.loads(line)["id"] for line in lines] == df["id"].tolist()


# Resuming.


@pytest.mark.parametrize("seed", range(4))
def test_stops_at_any_moments_end_with_the_same_bytes(df, embed, tmp_path, seed):
    chance = random.Random(seed)
    name = f"out.{chance.choice(['parquet', 'jsonl', 'csv'])}"
    whole, out, told = tmp_path / f"whole-{name}", tmp_path / name, []
    assert finish(steps(df, whole, model=embed)).computed == 90
    for share in sorted(chance.random() for _ in range(2)):
        stop(steps(df, out, model=embed), share)
    assert not out.exists()
    assert finish(steps(df, out, told, model=embed)).computed < 90
    assert told == ["apply.resuming"] and out.read_bytes() == whole.read_bytes()
    assert set(tmp_path.iterdir()) == {whole, out}


KILLED = """
import os, random, signal, sys, threading
import transformers, seglab.cli
from seglab.job.applying import job, resuming

job.WINDOW_ROWS, resuming._SAVE_SECONDS = 40, 0
seed, *command = sys.argv[1:]
chance, add = random.Random(int(seed)), resuming.SavedResults.add

def add_and_die(*arguments):
    global left
    if not (left := left - 1):
        threading.Timer(chance.random() / 500, os.kill, (os.getpid(), signal.SIGKILL)).start()
    add(*arguments)

transformers.AutoTokenizer, transformers.BertModel
for _ in range(3):  # a fork imports nothing again
    left = chance.randint(2, 5)
    if not (child := os.fork()):
        resuming.SavedResults.add = add_and_die
        os._exit(seglab.cli.main(command))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_kills_at_seeded_moments_end_with_the_same_bytes(df, folder, tmp_path, capsys, seed):
    source, whole, out = (tmp_path / name for name in ("in.csv", "whole.parquet", "out.parquet"))
    df.to_csv(source, index=False)
    command = ["apply", str(source), "--model", folder, "--device", "cpu", "--max-tokens", "100"]
    killed = [sys.executable, "-c", KILLED, str(seed), *command, "-o", out]
    said = subprocess.run(killed, capture_output=True, encoding="utf-8")
    assert (said.returncode, said.stderr.count("Resuming")) == (0, 2), said.stderr
    assert main([*command, "-o", str(out)]) == 0
    assert "Resuming" in capsys.readouterr().err
    assert main([*command, "-o", str(whole)]) == 0
    assert out.read_bytes() == whole.read_bytes()
    assert set(tmp_path.iterdir()) == {source, whole, out}


@pytest.mark.parametrize("fills_the_disk", ["the output", "the checkpoint"])
def test_a_full_disk_loses_nothing(df, embed, tmp_path, fills_the_disk):
    resource = pytest.importorskip("resource")
    whole, out = tmp_path / "whole.jsonl", tmp_path / "out.jsonl"
    finish(steps(df, whole, model=embed))
    limits, size = resource.getrlimit(resource.RLIMIT_FSIZE), whole.stat().st_size
    is_output = fills_the_disk == "the output"
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - 99 if is_output else 30_000, limits[1]))
    try:
        with pytest.raises(SeglabError, match="no room"):
            finish(steps(df, out, model=embed))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not out.exists()
    computed = finish(steps(df, out, model=embed)).computed
    assert computed == 0 if is_output else 0 < computed < 90
    assert out.read_bytes() == whole.read_bytes()


def test_another_model_revision_or_option_starts_over(df, folder, tmp_path):
    revised = shutil.copytree(folder, tmp_path / "revised" / Path(folder).name)
    network = bert()
    torch.nn.init.ones_(network.encoder.layer[1].output.dense.bias)
    network.save_pretrained(revised)
    changes = [
        {"model": revised},
        {"model": lengths},
        {"dtype": "bfloat16"},
        {"max_length": 400},
        {"check_rows": 0},
    ]
    for change in changes:
        out, told = tmp_path / "out.parquet", []
        stop(steps(df, out, model=folder))
        assert finish(steps(df, out, told, **{"model": folder} | change)).computed == 90, change
        assert told == ["apply.settings_changed"]


def test_other_batches_resume_only_if_they_were_checked(df, tmp_path):
    out, other = tmp_path / "out.csv", Options(batch_size=3)
    for check_rows, outcome in ("auto", "apply.resuming"), (0, "apply.settings_changed"):
        stop(steps(df, out, model=lengths, check_rows=check_rows))
        finish(steps(df, out, told := [], model=lengths, check_rows=check_rows, options=other))
        assert told == [outcome]


def test_a_change_that_only_the_results_show_starts_over(df, tmp_path):
    (factor := tmp_path / "factor").write_text("1")
    model = lambda texts: [len(e) * float(factor.read_text()) for e in texts]  # noqa: E731
    stop(steps(df, out := tmp_path / "out.csv", model=model))
    factor.write_text("1.5")
    finish(steps(df, out, told := [], model=model))
    assert told == ["apply.results_changed"]
    assert pd.read_csv(out)["outputs"].tolist() == (df.text.str.len() * 1.5).tolist()


@pytest.mark.parametrize("kind", [pd.Series, np.array, torch.tensor])
def test_one_changed_number_that_few_rows_meet_starts_over(df, tmp_path, kind):
    weights = kind(np.ones(1000))
    model = lambda texts: [len(e) * float(weights[len(e)]) for e in texts]  # noqa: E731
    stop(steps(df, out := tmp_path / "out.csv", model=model))
    weights[997] = 2
    finish(steps(df, out, told := [], model=model))
    assert told == ["apply.settings_changed"]


def test_starting_over_loses_no_work_until_the_job_ends(df, tmp_path):
    out, told = tmp_path / "out.csv", []
    vectors = lambda texts: [np.full(200, len(e), "f") for e in texts]  # noqa: E731
    edited = lambda texts: vectors(list(texts))  # noqa: E731
    other = lambda texts: [-each for each in vectors(texts)]  # noqa: E731
    stop(steps(df, out, model=vectors), 0.8)
    stop(steps(df, out, told, model=edited), 0.1)
    stop(steps(df, out, told, model=other, keep_finished=True), 0.1)
    assert told == ["apply.settings_changed", "apply.results_changed"]
    stop(steps(df, out, told := [], model=vectors), 0.8)
    stop(steps(df, out, told, model=edited, keep_finished=True), 0.8)
    assert finish(steps(df, out, told, model=edited)).computed < 25
    assert told == ["apply.resuming"] * 3 and list(tmp_path.iterdir()) == [out]
    firsts = [json.loads(each)[0] for each in pd.read_csv(out)["outputs"]]
    assert firsts == df.text.str.len().tolist()


def test_an_empty_earlier_checkpoint_hides_no_start_over(df, tmp_path):
    stop(steps(df, out := tmp_path / "out.csv", model=lengths))
    Path(f"{out}{SUFFIX}-earlier").touch()  # as going back to earlier results can leave it
    finish(steps(df, out, told := [], model=lambda texts: [-each for each in lengths(texts)]))
    assert told == ["apply.settings_changed"]


def test_a_random_model_resumes_unchecked(df, tmp_path):
    model = lambda texts: [random.random() for _ in texts]  # noqa: E731
    stop(steps(df, out := tmp_path / "out.csv", model=model, check_rows=0))
    finish(steps(df, out, told := [], model=model, check_rows=0))
    assert told == ["apply.resuming"]


def test_a_function_that_holds_an_opaque_object_resumes(df, tmp_path):
    def made(session):
        return lambda texts: lengths(texts) if session else []

    first, second = (np.random.default_rng(0) for _ in range(2))  # at two addresses
    stop(steps(df, out := tmp_path / "out.csv", model=made(first)))
    finish(steps(df, out, told := [], model=made(second)))
    assert told == ["apply.resuming"]


def test_after_a_row_raises_it_can_be_deleted_and_no_finished_row_runs_again(tmp_path):
    texts = [f"第{n}天" for n in range(2000)]
    source, out, seen = tmp_path / "in.csv", tmp_path / "out.csv", []

    def model(texts):
        seen.extend(texts)
        return [1 / (text != "第1899天") * len(text) for text in texts]

    pd.DataFrame({"text": texts}).to_csv(source, index=False)
    with pytest.raises(SeglabError, match=r"(?s)row 1900, '第1899天'.*finished rows are kept"):
        seglab.apply(source, model=model, output=out)
    pd.DataFrame({"text": ["新的一列", *texts[:1899], *texts[1900:]]}).to_csv(source, index=False)
    seen.clear()
    with pytest.warns(SeglabWarning, match="saved for 1,880 rows"):
        seglab.apply(source, model=model, output=out)
    result = pd.read_csv(out)
    assert len(set(seen)) < 200 and result["outputs"].tolist() == result.text.str.len().tolist()


def test_a_damaged_checkpoint_or_one_of_words_starts_over(df, tmp_path):
    out = tmp_path / "out.csv"
    shutil.copy(STORED / f"job{SUFFIX}", checkpoint := Path(f"{out}{SUFFIX}"))
    stop(steps(df, out, told := [], model=lambda texts: [{"n": len(e)} for e in texts]))
    checkpoint.write_bytes(checkpoint.read_bytes().replace(b'{"n"', b"\xff\xff\xff\xff"))
    finish(steps(df, out, told, model=lambda texts: [{"n": len(e)} for e in texts]))
    assert told == ["apply.settings_changed", "job.damaged_checkpoint"]


def test_an_input_that_changes_before_it_is_written_gives_no_file(tmp_path):
    df = pd.DataFrame({"text": ["甲", "乙丙"]})
    running = steps(df, tmp_path / "out.csv", model=lengths)
    next(each for each in running if each.stage.key == "job.rows_done" and each.share == 1)
    df.loc[0, "text"] = "丁"
    with pytest.raises(SeglabError, match="input changed"):
        finish(running)
    assert not (tmp_path / "out.csv").exists()


def test_version_1_opens(tmp_path):
    path = Path(shutil.copy(STORED / f"outputs{SUFFIX}", tmp_path))
    with open_checkpoint(path, Codec(encoded, decoded)) as checkpoint:
        assert checkpoint.begin(Identity("", ""), lambda saved: None) is None
        vector, label = checkpoint.find([("今天很好",), ("天氣", "今天很冷")]).values()
    assert (vector.tolist(), vector.dtype) == ([0.5, -1.0], np.float32)
    assert label == {"label": "好", "score": 0.25}


def test_a_job_moves_from_the_gpu_to_the_cpu(gpu, df, folder, tmp_path):
    out, whole, told = tmp_path / "out.parquet", tmp_path / "whole.parquet", []
    stop(steps(df.head(30), out, model=folder, device="cuda"))
    finish(steps(df.head(30), out, told, model=folder))
    finish(steps(df.head(30), whole, model=folder))
    vectors = (np.stack(pd.read_parquet(each)["outputs"]) for each in (out, whole))
    assert told == ["apply.resuming"] and np.allclose(*vectors, atol=1e-4)
