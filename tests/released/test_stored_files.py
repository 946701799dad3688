"""What a released seglab stored opens whole. Each format's own tests cover damage and the rest."""

import json
import pickle
import shutil

import pytest
from folders import STORED

import seglab
from seglab import tokens
from seglab.cli import main
from seglab.vocab import Vocab

EXPECTED = json.loads((STORED / "expected.json").read_bytes())


def document(path):
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("name", ["runs.json", "d10b444/runs.json", "d10b444/runs-stub-cuda.json"])
def test_saved_runs(name):
    path = STORED / name
    runs, expected = seglab.load_runs(path), document(path.with_name("expected.json"))[path.name]
    assert [run.strategy for run in runs] == expected["strategies"]
    assert [run.seconds for run in runs] == expected["seconds"]
    assert [run.memory.peak_allocated for run in runs] == expected["peak_allocated"]
    assert [run.failure is not None for run in runs] == expected["failed"]
    assert runs[0].words.tolist() == expected["first_words"]
    assert f"Run {len(runs)} " in seglab.report(runs)._repr_html_()


def test_saved_runs_of_version_2():
    path = STORED / "ebc4ad1" / "runs.json"
    runs, expected = seglab.load_runs(path), document(path.with_name("expected.json"))[path.name]
    assert expected == {
        "names": [run.name for run in runs],
        "strategies": [run.strategy for run in runs],
        "seconds": [run.seconds for run in runs],
        "peak_allocated": [run.memory.peak_allocated for run in runs],
        "padding": [run.padding for run in runs],
        "passed": [run.check.passed for run in runs],
        "first_words": runs[0].words.tolist(),
    }
    assert all("Run 1 " in seglab.report(run)._repr_html_() for run in runs)


@pytest.mark.parametrize("path", sorted(STORED.rglob("runs*.json")), ids=lambda path: path.name)
def test_runs_saved_again_lose_no_value(path, tmp_path):
    before = saved_runs(path)
    again = saved_runs(seglab.save_runs(seglab.load_runs(path), tmp_path / "a"))
    assert again["version"] == 3 >= before.pop("version")
    for old, new in zip(before["runs"], again["runs"], strict=True):
        if old["failure"]:  # its message may change, and its peaks were once written as 0
            assert old.pop("summary").keys() <= new["summary"].keys()
    assert_holds(again, before)


def saved_runs(path):
    """Its document, with only the type of each estimate, which is worked out again on opening."""
    found = document(path)
    for summary in (run["summary"] for run in found["runs"]):
        summary |= {name: type(summary[name]) for name in summary if name.startswith("estimated_")}
    return found


def assert_holds(new, old):
    """Every value of `old` is in its place in `new`, which may have more keys."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


def test_the_newest_version_of_saved_runs_is_written_as_its_sample_is(tmp_path):
    """If this fails, the format has changed, and needs a new version with a migration."""
    path = STORED / "runs-version-3.json"
    again = seglab.save_runs(seglab.load_runs(path), tmp_path / "a")
    assert saved_runs(again) == saved_runs(path)


USERDICT = "--userdict", str(STORED / "jobs" / "userdict.txt")


@pytest.mark.parametrize(
    ("name", "texts", "flags", "resumes"),
    [
        ("dc6eb6a-pos", "in", ["--pos"], True),
        ("dc6eb6a-clean", "in", ["--clean"], False),  # that release cleaned in another way
        ("d10b444-plain", "in", [], True),
        ("d10b444-plain", "in", ["--counts"], False),  # counts were not cleaned
        ("d10b444-plain", "in", ["--counts", "--no-clean"], True),
        ("d10b444-clean-wrapped", "in", ["--clean", "--wrapped"], True),
        ("ebc4ad1-clean-signs", "signs", ["--clean"], False),  # a number lost its sign
        ("ebc4ad1-forced", "signs", USERDICT, False),  # the default was forced
        ("ebc4ad1-forced", "signs", [*USERDICT, "--match", "forced"], True),
        ("ebc4ad1-forced-long", "long", [*USERDICT, "--match", "forced"], False),  # other sentences
    ],
)
def test_a_stopped_job_ends_as_a_new_one_would(
    name, texts, flags, resumes, in_tmp, engine_input, capsys
):
    def cut(output):
        assert main(["cut", str(STORED / "jobs" / f"{texts}.txt"), "-o", output, *flags]) == 0
        return (in_tmp / output).read_bytes()

    shutil.copy(STORED / "jobs" / f"{name}.seglab-resume", "resumed.csv.seglab-resume")
    resumed = cut("resumed.csv")
    assert (len(engine_input) <= 6, "Starting over" not in capsys.readouterr().err) == (
        resumes,
    ) * 2
    assert resumed == cut("new.csv")


def test_a_pickled_segmenter_keeps_its_modes():
    segmenter = pickle.loads((STORED / "d10b444" / "segmenter.pickle").read_bytes())
    text, words = document(STORED / "d10b444" / "expected.json")["segmenter.pickle"].values()
    assert segmenter.cut(text) == words
    assert (segmenter._draft, segmenter._match, segmenter._clean) == (True, "gentle", True)


def test_a_pickled_segmenter_with_a_forced_dictionary_stays_forced():
    segmenter = pickle.loads((STORED / "ebc4ad1" / "segmenter.pickle").read_bytes())
    text, words = document(STORED / "ebc4ad1" / "expected.json")["segmenter.pickle"].values()
    assert segmenter.cut(text) == words


def test_a_pickled_segmenter_keeps_its_dictionary():
    segmenter = pickle.loads((STORED / "segmenter.pickle").read_bytes())
    text, words = EXPECTED["segmenter.pickle"].values()
    assert segmenter.cut(text) == words
    assert ("牛肉麵店", "Nc") in segmenter.pseg(text)


def test_a_vocabulary_and_a_pickled_field(tmp_path):
    vocab = Vocab.load(STORED / "vocab.json")
    field = pickle.loads((STORED / "field.pickle").read_bytes())
    assert vocab.itos == EXPECTED["vocab.json and field.pickle"]["itos"]
    assert field.vocab == vocab
    ids = field.process([field.preprocess("今天很冷")])
    assert field.denumericalize(ids) == [["今天", "很", "<unk>"]]
    vocab.save(tmp_path / "vocab.json")
    assert document(tmp_path / "vocab.json") == document(STORED / "vocab.json")


def test_a_tokenizer_and_its_snapshot(tmp_path):
    saved = STORED / "ids_snapshot.json"
    check = tokens.verify(tokens.load(STORED / "tokenizer.json"), saved)
    assert (check.identical, check.checked_texts) == (True, len(document(saved)["ids"]))
    assert document(tokens.load_snapshot(saved).save(tmp_path / "ids.json")) == document(saved)


def test_saved_runs_of_a_function_and_of_a_budget():
    own, budget = seglab.load_runs(STORED / "runs-version-2.json")
    assert (own.name, own.strategy, own.sentences.batch.tolist()) == ("B1001", "mine", [2, 1, 2])
    assert (own.padding, budget.sentences.batch.tolist()) == (4 / 22, [1, 1, 2])
    assert "chunked ≤12 tokens" in repr(seglab.report(own, budget))


def test_saved_runs_of_version_3_have_a_profile_or_say_why_not():
    _, profiled, recurrent = seglab.load_runs(STORED / "runs-version-3.json")
    assert "simulated L4" in repr(seglab.report(profiled, card="L4"))
    assert "a recurrent layer" in seglab.report(recurrent)._repr_html_()
