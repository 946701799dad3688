import datetime as dt
import io
import json
from dataclasses import fields, replace
from decimal import Decimal
from functools import reduce
from operator import getitem

import pandas as pd
import pytest
from folders import STORED

import seglab
from seglab.runs.records import Run
from seglab.runs.saved_runs import load_runs, runs_to_json, save_runs
from seglab.wording import LANGUAGES

# Three real CPU runs: chunked with a dictionary that it ignores, fast, and one over its limit.
FIXTURE = STORED / "runs-with-dictionary.json"


@pytest.fixture(scope="module")
def run(awkward_rows):
    return seglab.run(awkward_rows.to_frame("內容"), batch_size=2, device="cpu", repeats=2)


def opened(content):
    return load_runs(io.BytesIO(content if isinstance(content, bytes) else content.encode()))


def refusal(content):
    with pytest.raises(seglab.SeglabError) as caught:
        opened(content)
    message = caught.value.message
    assert all(message.text(lang) for lang in LANGUAGES)
    return message


def changed(path, value, fixture=FIXTURE):
    document = json.loads(fixture.read_bytes())
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return json.dumps(document)


def test_a_run_comes_back_whole_and_marked_as_recorded(run, tmp_path):
    [loaded] = seglab.load_runs(seglab.save_runs(run, tmp_path / "我的 runs.json"))
    assert loaded.recorded and not run.recorded
    for name in {field.name for field in fields(Run)} - {"rows", "recorded"}:
        assert getattr(loaded, name) == getattr(run, name), name
    pd.testing.assert_series_equal(loaded.words, run.words)
    pd.testing.assert_frame_equal(loaded.sentences, run.sentences)
    assert runs_to_json(loaded) == runs_to_json(run)


def test_version_1_opens():
    chunked, fast, capped = load_runs(FIXTURE)
    assert chunked.machine.versions["monpa"] == "0.3.3"
    assert chunked.words["a"] == ["今天", "天氣", "很", "好", "。"]
    assert [(each.row, each.cause) for each in chunked.check.differences] == [("a", "dictionary")]
    assert fast.check.passed and fast.rows is chunked.rows
    assert capped.failure.kind == "over_limit"


def test_a_run_from_a_gpu_opens_without_one(run):
    on_gpu = replace(
        run, machine=replace(run.machine, device="cuda:0"), memory=replace(run.memory, kind="cuda")
    )
    [loaded] = opened(runs_to_json(on_gpu))
    assert (loaded.machine.device, loaded.memory.kind) == ("cuda:0", "cuda")


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7, 7, 2**63 + 1, 0, 1, 2], name="id"),
        pd.Index(["a", 1, None, 2.5, ("b", 2), "\ud800"], dtype=object, tupleize_cols=False),
        pd.Index([0.5, float("nan"), float("inf"), 1, 2, 3]),
        pd.Index([dt.date(2024, 1, 2), Decimal("1.10"), b"\xff", pd.NA, pd.NaT, True]),
        pd.MultiIndex.from_product([["甲", "乙"], [1, 2, 3]], names=["書", None]),
        pd.date_range("2024-03-01", periods=6, tz="Asia/Taipei"),
        pd.period_range("2024-01", periods=6, freq="M"),
        pd.timedelta_range("1s", periods=6),
        pd.interval_range(0, 6),
    ],
    ids=lambda index: index.inferred_type,
)
def test_any_index_comes_back(run, index):
    [loaded] = opened(runs_to_json(replace(run, rows=replace(run.rows, index=index))))
    assert list(map(repr, loaded.words.index)) == list(map(repr, index))
    assert loaded.words.index.names == index.names


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_output_redirected_on_windows_opens(encoding):
    text = FIXTURE.read_text(encoding="utf-8").replace("\n", "\r\n")
    assert opened(text.encode(encoding))[0].words["a"][0] == "今天"


@pytest.mark.parametrize(
    "content",
    [b"", b"text\nhello", b"[1]", b'{"cells": []}', b"\xff\x00\x89PNG", b"[" * 100_000],
    ids=len,
)
def test_another_kind_of_file(content):
    assert refusal(content).key == "stored.not_runs"


@pytest.mark.parametrize("within_a_character", [False, True])
def test_a_file_cut_short(within_a_character):
    data = FIXTURE.read_bytes()
    message = refusal(data[: data.index("今".encode()) + within_a_character])
    assert message.key == "stored.not_json"


def test_a_file_saved_again_as_big5():
    assert refusal(FIXTURE.read_text(encoding="utf-8").encode("big5")).key == "stored.not_utf8"


def test_a_newer_version():
    assert "version 4" in str(refusal(changed(["version"], 4)))


@pytest.mark.parametrize(
    ("path", "value", "where"),
    [
        (["version"], "1", "version"),
        (["runs", 0, "times"], [], "runs[0].times"),
        (["runs", 0, "times", 0], float("nan"), "runs[0].times[0]"),
        (["runs", 1, "data"], 9, "runs[1].data"),
        (["runs", 1, "machine"], {}, "runs[1].machine.device"),
        (["runs", 0, "settings", "strategy"], "magic", "runs[0].settings.strategy"),
        (["runs", 0, "sentence_words"], [["少"]], "runs[0].sentence_words"),
        (["data", 0, "index", "labels", 0], {"timestamp": ["soon", None]}, "data[0].index"),
    ],
)
def test_damage_is_named_by_its_place(path, value, where):
    assert refusal(changed(path, value)).fields["where"] == where


def paths(value, path=()):
    """To every value, and within a list to its first."""
    if isinstance(value, dict):
        return [found for key in value for found in paths(value[key], (*path, key))] + [path]
    if isinstance(value, list) and value:
        return [*paths(value[0], (*path, 0)), path]
    return [path]


def test_whichever_value_of_a_profile_is_wrong_the_file_is_refused_or_can_be_simulated():
    fixture = STORED / "runs-version-3.json"
    [profile] = json.loads(fixture.read_bytes())["profiles"]
    operations, first = profile["padded"]["operations"], ("profiles", 0)
    at = next(at for at, each in enumerate(operations) if each["attention"])
    places = paths(profile, first) + paths(operations[at], (*first, "padded", "operations", at))
    simulated = 0
    for path in [*places, ("runs", 1, "profile")]:
        for value in (None, -1, 0, 10**6, 1e18, "x", []):
            try:
                runs = opened(changed(path, value, fixture))
            except seglab.SeglabError as error:
                assert error.message.key == "stored.damaged"
                continue
            simulated += (
                json.loads(runs_to_json(runs))["runs"][1]["summary"]["simulated_card"] == "T4"
            )
    assert simulated > 20


def test_whichever_value_is_wrong_the_file_is_refused_or_usable():
    outcomes = set()
    for path in paths(json.loads(FIXTURE.read_bytes()))[:-1]:
        for value in (None, -1, 10**6, "x", [], {}):
            try:
                runs = opened(changed(path, value))
            except seglab.SeglabError as error:
                outcomes.add(error.message.key)
                continue
            assert len(opened(runs_to_json(runs))) == len(runs)
            assert all(repr(run) and (run.failure or len(run.sentences)) for run in runs)
    assert outcomes == {"stored.damaged", "stored.not_runs", "stored.newer"}


def test_a_failed_save_leaves_what_was_there(run, tmp_path):
    old = tmp_path / "runs.json"
    old.write_text("earlier")
    with pytest.raises(seglab.SeglabError, match="not DataFrame"):
        save_runs(run.sentences, old)
    with pytest.raises(seglab.SeglabError, match="no folder"):
        save_runs(run, tmp_path / "missing" / "runs.json")
    with pytest.raises(seglab.SeglabError, match="is a folder"):
        save_runs(run, tmp_path)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(old, "earlier")]
