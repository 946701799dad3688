"""What a released seglab stored opens whole. Each format's own tests cover damage and the rest."""

import json
import pickle

import pytest
from folders import STORED

import seglab
from seglab import tokens
from seglab.vocab import Vocab

EXPECTED = json.loads((STORED / "expected.json").read_bytes())


def document(path):
    return json.loads(path.read_bytes())


def test_saved_runs():
    runs, expected = seglab.load_runs(STORED / "runs.json"), EXPECTED["runs.json"]
    assert [run.strategy for run in runs] == expected["strategies"]
    assert [run.seconds for run in runs] == expected["seconds"]
    assert [run.memory.peak_allocated for run in runs] == expected["peak_allocated"]
    assert [run.failure is not None for run in runs] == expected["failed"]
    assert runs[0].words.tolist() == expected["first_words"]
    assert seglab.report(runs)._repr_html_().count("<details>") == len(runs)


@pytest.mark.parametrize("name", ["runs.json", "runs-with-dictionary.json"])
def test_runs_saved_again_lose_no_value(name, tmp_path):
    again = seglab.save_runs(seglab.load_runs(STORED / name), tmp_path / name)
    assert document(again) == document(STORED / name)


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
