import io
import json

import pandas as pd
import pytest
import tokenizers

from seglab import tokens


def test_the_starter_is_what_training_gives(bpe):
    trained = tokens.train()
    assert (trained.name, trained.vocab_size) == (bpe.name, 400)
    assert json.loads(trained.spec) == json.loads(bpe.spec)


def test_training_on_chinese_makes_its_words_tokens():
    trained = tokens.train(pd.Series(["天氣", None, " ", "天氣"]), vocab_size=5000)
    assert [token.label for token in tokens.stages(trained, "天氣").tokens] == ["天氣"]
    assert trained.name == "bpe-263"  # five merges, and then no pair is left


@pytest.mark.parametrize("size", [257, 400.5, "400", 10**9])
def test_a_vocabulary_size_that_cannot_be(refused, size):
    assert refused(tokens.train, vocab_size=size) == "tokens.bad_vocab_size"


def test_training_on_nothing(refused):
    assert refused(tokens.train, [None, " "]) == "tokens.no_text"


def test_a_saved_file_opens_in_the_library_and_as_the_same_tokenizer(texts, tmp_path):
    trained = tokens.train(texts)
    path = trained.save(tmp_path / "tokenizer.json")
    library = tokenizers.Tokenizer.from_file(str(path))
    assert library.encode(texts[0]).ids == tokens.stages(trained, texts[0]).ids
    for source in (path, str(path), path.parent, io.BytesIO(path.read_bytes())):
        assert tokens.load(source).fingerprint == trained.fingerprint


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor(bpe, encoding):
    text = json.dumps(json.loads(bpe.spec), indent=2).replace("\n", "\r\n")
    assert tokens.load(io.BytesIO(text.encode(encoding))).fingerprint == bpe.fingerprint


@pytest.mark.parametrize(
    ("content", "key"),
    [
        (b"", "stored.not_json"),
        (b'{"model": {"type": "BPE", "voc', "stored.not_json"),
        ('{"字": 1}'.encode("big5"), "stored.not_utf8"),
        (b"[1]", "tokens.not_a_tokenizer"),
        (b'{"do_lower_case": true}', "tokens.not_a_tokenizer"),
        (b'{"model": {"type": "BPE"}}', "tokens.broken"),
        (b'{"model": {"type": "BPE", "vocab": {"a": 0}, "merges": ["a b"]}}', "tokens.broken"),
        (b'{"model": {"type": "WordLevel", "vocab": {}, "unk_token": "?"}}', "tokens.broken"),
        (b'{"version": "2.0", "model": {}}', "tokens.saved_by_1"),
    ],
)
def test_a_broken_file(refused, content, key):
    assert refused(tokens.load, io.BytesIO(content)) == key


def test_a_missing_file_is_not_looked_for_on_the_hub(refused):
    assert refused(tokens.load, "nowhere/tokenizer.json") == "reading.missing"


def test_a_name_while_offline(refused, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert refused(tokens.load, "openai-community/gpt2") == "tokens.hub_unreachable"


def test_saving_where_it_cannot_be(bpe, refused, tmp_path):
    assert refused(bpe.save, tmp_path) == "writing.folder"
    assert not list(tmp_path.parent.glob("*.seglab-partial"))


def test_a_bare_vocabulary_asks_for_the_whole_tokenizer(refused, in_tmp):
    (in_tmp / "vocab.txt").write_text("[PAD]\n[UNK]\n")
    assert refused(tokens.load, "vocab.txt") == "tokens.only_a_vocabulary"
