import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from folders import STORED

from seglab import SeglabError
from seglab.cli import main
from seglab.engine.dictionary import Dictionary, Entry
from seglab.engine.rules import Rules
from seglab.files.reading import open_table
from seglab.files.writing import FORMATS, Output, format_of
from seglab.job.cells import CellSegmenter, TaggedWords
from seglab.job.checkpoint import SUFFIX, VERSION, Identity, open_checkpoint
from seglab.job.to_file import WORDS, segment_to_file
from seglab.progress import finish
from seglab.text.filters import WordFilter

FIXTURE = STORED / f"job{SUFFIX}"
pytestmark = pytest.mark.usefixtures("small_chunks")


def job(source, out, told=None, **settings):
    output = Output(out, format_of(out))
    tell = lambda message: told is None or told.append(message.key)  # noqa: E731
    return segment_to_file(
        open_table(source).chunks, None, CellSegmenter(**settings), output, tell=tell
    )


def stepped_halfway(steps):
    next(progress for progress in steps if progress.share > 0.4)
    return steps


@pytest.mark.parametrize("extension", FORMATS.values())
def test_a_stopped_job_resumes_to_the_same_bytes(reviews_csv, tmp_path, extension):
    whole, out, told = tmp_path / f"whole{extension}", tmp_path / f"out{extension}", []
    assert finish(job(reviews_csv, whole, pos=True)).computed == 40
    stepped_halfway(job(reviews_csv, out, pos=True)).close()
    assert not out.exists()
    assert 0 < finish(job(reviews_csv, out, told, pos=True)).computed <= 24
    assert told == ["job.resuming"]
    assert out.read_bytes() == whole.read_bytes()
    assert set(tmp_path.iterdir()) == {reviews_csv, whole, out}


@pytest.mark.parametrize(
    "flags", [[], pytest.param(["--draft"], marks=pytest.mark.slow)], ids=["exact", "draft"]
)
def test_a_killed_command_resumes_to_the_same_bytes(tmp_path, capsys, engine_input, flags):
    source, whole, out = (tmp_path / name for name in ("in.txt", "whole.csv", "out.csv"))
    source.write_text("".join(f"第{number}天很好\n" for number in range(400)), encoding="utf-8")
    # In chunks of a row or two, so that a small job is long enough to be caught midway.
    script = (
        "import sys, seglab.cli, seglab.job.to_file as job;"
        "job._CHUNK_CHARACTERS = 50; sys.exit(seglab.cli.main())"
    )
    partial = tmp_path / "out.csv.seglab-partial"
    command = ["cut", str(source), *flags, "-o"]
    with subprocess.Popen([sys.executable, "-c", script, *command, out]) as process:
        while process.poll() is None and not (partial.exists() and partial.stat().st_size > 1000):
            time.sleep(0.005)
        process.kill()
    assert partial.exists() and not out.exists()

    assert main([*command, str(out)]) == 0
    assert "Resuming" in capsys.readouterr().err
    assert 0 < len(engine_input) < 390
    assert main([*command, str(whole)]) == 0
    assert out.read_bytes() == whole.read_bytes()
    assert set(tmp_path.iterdir()) == {source, whole, out}


@pytest.mark.parametrize("fills_the_disk", ["notes", "text"])
def test_a_full_disk_loses_nothing(tmp_path, fills_the_disk):
    """Long notes make the output reach the limit first; many texts, the checkpoint."""
    resource = pytest.importorskip("resource")
    source, whole, out = (tmp_path / name for name in ("in.csv", "whole.csv", "out.csv"))
    notes = "0" * 200 * (fills_the_disk == "notes")
    pd.DataFrame({"notes": notes, "text": [f"第{n}天" for n in range(150)]}).to_csv(source)
    finish(job(source, whole))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000 if notes else 17_000, limits[1]))
    try:
        with pytest.raises(SeglabError, match="no room"):
            finish(job(source, out))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not out.exists()
    assert 0 < finish(job(source, out)).computed < 150
    assert out.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize(
    "settings",
    [
        {"pos": True},
        {"draft": True},
        {"keep": WordFilter(punctuation=False)},
        {"rules": Rules(clean=True)},
        {"rules": Rules(wrapped=True)},
        {"rules": Rules(Dictionary([Entry("氣很")]))},
    ],
)
def test_changed_settings_start_over(reviews_csv, tmp_path, settings):
    told = []
    stepped_halfway(job(reviews_csv, tmp_path / "out.csv")).close()
    assert finish(job(reviews_csv, tmp_path / "out.csv", told, **settings)).computed == 40
    assert told == ["job.settings_changed"]


def test_a_changed_input_starts_over(reviews_csv, tmp_path):
    told = []
    stepped_halfway(job(reviews_csv, tmp_path / "out.csv")).close()
    reviews_csv.write_bytes(reviews_csv.read_bytes().replace("第39天".encode(), "第39年".encode()))
    assert finish(job(reviews_csv, tmp_path / "out.csv", told)).computed == 40
    assert told == ["job.input_changed"]


def test_a_damaged_checkpoint_starts_over(reviews_csv, tmp_path):
    told = []
    (tmp_path / f"out.csv{SUFFIX}").write_bytes(b"not a database" * 100)
    assert finish(job(reviews_csv, tmp_path / "out.csv", told)).computed == 40
    assert told == ["job.damaged_checkpoint"]


def test_a_second_job_leaves_the_first_alone(reviews_csv, tmp_path):
    first = stepped_halfway(job(reviews_csv, tmp_path / "out.csv"))
    with pytest.raises(SeglabError, match="Another job"):
        finish(job(reviews_csv, tmp_path / "out.csv", pos=True))
    finish(first)
    assert len(pd.read_csv(tmp_path / "out.csv")) == 40


def test_a_repeat_in_a_later_chunk_is_not_segmented_again(tmp_path, engine_input):
    (tmp_path / "in.txt").write_text("甲\n乙\n" * 50, encoding="utf-8")
    assert finish(job(tmp_path / "in.txt", tmp_path / "out.csv")).rows == 100
    assert engine_input == [("甲",), ("乙",)]


def test_version_1_opens(tmp_path):
    with open_checkpoint(Path(shutil.copy(FIXTURE, tmp_path)), WORDS) as checkpoint:
        saved = []
        assert checkpoint.begin(Identity("", ""), saved.append) is None
        assert saved == [("texts", "settings")]
        assert checkpoint.rows_done == 1
        found = checkpoint.find([("今天很好",), ("明天",)])
    assert found == {("今天很好",): TaggedWords(["今天", "很", "好"], ["Nd", "Dfa", "VH"])}


def test_a_newer_version_is_refused_and_kept(reviews_csv, tmp_path):
    path = Path(shutil.copy(FIXTURE, tmp_path / f"out.csv{SUFFIX}"))
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"PRAGMA user_version = {VERSION + 1}")
    with pytest.raises(SeglabError, match="newer seglab"):
        finish(job(reviews_csv, tmp_path / "out.csv"))
    assert path.exists()


@pytest.mark.parametrize("keeps_its_stamp", [False, True])
@pytest.mark.parametrize("change", ["shrinks", "swaps its columns"])
def test_an_input_saved_again_between_the_passes(
    reviews_csv, tmp_path, monkeypatch, change, keeps_its_stamp
):
    if keeps_its_stamp:  # as an open file, or a coarse clock, does
        monkeypatch.setattr("seglab.files.source._stamp", lambda path: (0, 0))
    steps = job(reviews_csv, tmp_path / "out.csv")
    next(progress for progress in steps if progress.stage.key == "job.loading")
    df = pd.read_csv(reviews_csv)
    (df.head(1) if change == "shrinks" else df[["text", "id"]]).to_csv(reviews_csv, index=False)
    with pytest.raises(SeglabError, match="changed"):
        finish(steps)
    assert {path.name for path in tmp_path.iterdir()} <= {"reviews.csv", f"out.csv{SUFFIX}"}


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        ("天氣", b"\xff" * 6),
        ('[["第', b"{{{{{{"),
        ("cuts", b"c\xffts"),
        ("rows_done", b"rows_gone"),
    ],
)
def test_bad_bytes_in_a_checkpoint_start_the_job_over(reviews_csv, tmp_path, part, damage):
    whole, out, told = tmp_path / "whole.csv", tmp_path / "out.csv", []
    finish(job(reviews_csv, whole))
    stepped_halfway(job(reviews_csv, out)).close()
    saved = Path(f"{out}{SUFFIX}")
    saved.write_bytes(saved.read_bytes().replace(part.encode(), damage))
    Path(f"{saved}-journal").write_bytes(bytes(512))
    finish(job(reviews_csv, out, told))
    assert told == ["job.damaged_checkpoint"]
    assert out.read_bytes() == whole.read_bytes()
    assert set(tmp_path.iterdir()) == {reviews_csv, whole, out}


def test_a_job_that_skipped_blank_lines_resumes_as_one_that_keeps_them(tmp_path):
    source, out, told = tmp_path / "in.txt", tmp_path / "out.txt", []
    source.write_text("".join(f"第{number}天很好\n\n" for number in range(40)), encoding="utf-8")
    stepped_halfway(job(source, out)).close()
    chunks = open_table(source).with_blank_lines().chunks
    finish(segment_to_file(chunks, None, CellSegmenter(), Output(out, "text"), tell=told.append))
    assert [each.key for each in told] == ["job.resuming"]
    assert len(out.read_text("utf-8").splitlines()) == 80


@pytest.mark.parametrize(
    ("longer", "outcome"), [("珍珠奶茶", "resuming"), ("天氣很好", "settings_changed")]
)
def test_a_job_that_ranked_words_as_listed_resumes_unless_that_matters(
    reviews_csv, tmp_path, longer, outcome
):
    out, told = tmp_path / "out.csv", []
    as_listed = Dictionary([Entry("天氣", 0), Entry(longer, 0)])
    stepped_halfway(job(reviews_csv, out, rules=Rules(as_listed))).close()
    finish(job(reviews_csv, out, told, rules=Rules(Dictionary([Entry("天氣"), Entry(longer)]))))
    assert told == [f"job.{outcome}"]


def test_a_change_of_match_starts_over(reviews_csv, tmp_path):
    told, dictionary = [], Dictionary([Entry("氣很")])
    stepped_halfway(job(reviews_csv, tmp_path / "out.csv", rules=Rules(dictionary))).close()
    finish(job(reviews_csv, tmp_path / "out.csv", told, rules=Rules(dictionary, "gentle")))
    assert told == ["job.settings_changed"]


@pytest.mark.parametrize(
    ("rules", "text", "is_revised"),
    [
        (Rules(clean=True), "體溫３７度", True),
        (Rules(), "體溫３７度，成長-3%", False),
        (Rules(Dictionary([Entry("小米 14")]), "gentle", clean=True), "小米 14", True),
        (Rules(Dictionary([Entry("小米")]), "gentle", clean=True), "小米 14", False),
        (Rules(Dictionary([Entry("小米")]), "gentle"), "小米" * 200, False),
    ],
)
def test_a_job_resumes_no_words_that_an_earlier_release_gave_otherwise(rules, text, is_revised):
    segmenter = CellSegmenter(rules=rules)
    now = segmenter.fingerprints(segmenter.revisions(text))
    assert (now != segmenter.fingerprints()) == is_revised


def test_a_job_that_dropped_a_numbers_marks_as_punctuation_starts_over():
    segmenter = CellSegmenter(keep=WordFilter(punctuation=False))
    assert segmenter.revisions("成長-3%") and not segmenter.revisions("成長，3")
