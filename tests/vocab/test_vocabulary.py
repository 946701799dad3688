import json

import pytest
from folders import STORED

from seglab.vocab import Field, Vocab

VERSION_1 = STORED / "vocab-with-eos.json"


def test_version_1_opens():
    field = Field(eos_token="<eos>")
    field.vocab = Vocab.load(VERSION_1)
    assert field.vocab.itos == ["<unk>", "<pad>", "<eos>", "我", "茶"]
    assert field.vocab.freqs == {"我": 3, "茶": 2, "愛": 1}
    assert field.process([["我", "愛"]]).flatten().tolist() == [3, 0, 2]


@pytest.mark.parametrize("unk_token", ["<unk>", "[UNK]", None])
def test_awkward_words_survive(tmp_path, unk_token):
    field = Field(unk_token=unk_token)
    field.build_vocab([["台灣", "", " ", '"\\\n', "\ud83d", "😀", "\u2028", "\ufeff", "\0"]])
    field.vocab.save(tmp_path / "v.json")
    assert Vocab.load(tmp_path / "v.json") == field.vocab


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("stored.newer", {"version": 2}),
        ("not_a_vocabulary", {"format": "other"}),
        ("stored.damaged", {"version": "1"}),
        ("stored.damaged", {"itos": ["<unk>", "a", "a"]}),
        ("stored.damaged", {"itos": ["<unk>", ["a"]]}),
        ("stored.damaged", {"freqs": {"a": "many"}}),
        ("stored.damaged", {"unk_token": "?"}),
    ],
)
def test_a_changed_file_is_explained(tmp_path, refusal, key, change):
    path = tmp_path / "v.json"
    path.write_text(json.dumps(json.loads(VERSION_1.read_bytes()) | change))
    refusal(key, Vocab.load, path)


def test_a_cut_file_and_a_missing_folder_are_explained(tmp_path, refusal):
    (tmp_path / "v.json").write_bytes(VERSION_1.read_bytes()[:40])
    refusal("stored.not_json", Vocab.load, tmp_path / "v.json")
    refusal("writing.no_folder", Vocab.load(VERSION_1).save, tmp_path / "absent" / "v.json")
