import json
import os
import shutil
from itertools import accumulate, cycle

import pytest
from folders import STORED

from seglab import tokens
from seglab.views.formatting import too_close


def test_rates_come_from_the_clock_with_fresh_and_repeated_text_apart(bpe, monkeypatch):
    # Before, between and after the two passes of encode, encode_batch and decode_batch.
    clock = accumulate(cycle([0, 8, 4, 0, 2, 1, 0, 3, 3]))
    monkeypatch.setattr("seglab.tokens.stopwatch.perf_counter", lambda: next(clock))
    speed = tokens.speed(bpe, ["天氣", "很好", "天氣"], repeats=2, model=False)
    assert (speed.texts, speed.size, speed.tokens, speed.wait) == (2, 12, 16, None)
    assert speed.mb_per_second("encode_batch") == pytest.approx(6e-6)
    assert speed.tokens_per_second("encode", repeated=True) == 4
    assert (speed.batch_speedup(), speed.batch_agrees) == (4, True)


def test_threads_that_a_pipeline_turned_off_are_on_while_the_clock_runs(bpe, monkeypatch):
    seen = []

    def clock():
        seen.append(os.environ.get("TOKENIZERS_PARALLELISM"))
        return len(seen)

    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    monkeypatch.setattr("seglab.tokens.stopwatch.perf_counter", clock)
    tokens.speed(bpe, ["天氣", "很好"], repeats=1, model=False)
    assert set(seen) == {None} and os.environ["TOKENIZERS_PARALLELISM"] == "false"


def test_the_model_is_timed_on_the_same_text(bpe, texts):
    wait = tokens.speed(bpe, texts, repeats=1, device="cpu").wait
    assert (wait.characters, wait.device) == (sum(map(len, texts)), "CPU")
    assert 0 < wait.share < 1


def test_padding_is_not_counted_as_tokens(bpe, edited, texts):
    padding = {"strategy": "BatchLongest", "direction": "Right", "pad_to_multiple_of": None}
    padded = edited(padding=padding | {"pad_id": 1, "pad_type_id": 0, "pad_token": "[SEP]"})
    plain, found = (tokens.speed(each, texts, repeats=1, model=False) for each in (bpe, padded))
    assert (found.tokens, found.batch_agrees) == (plain.tokens, True)


def test_single_and_batch_ids_that_disagree_are_noticed(bpe, edited):
    random = edited(model=json.loads(bpe.spec)["model"] | {"dropout": 0.5})
    assert not tokens.speed(random, ["the tokenizer " * 50], repeats=1, model=False).batch_agrees


def test_no_rounds(bpe, texts, refused):
    assert refused(tokens.speed, bpe, texts, repeats=0) == "common.not_a_whole_number"


def test_overlapping_times_are_too_close_but_one_hiccup_is_not():
    assert too_close([1, 3, 4], [2, 5, 6], hiccups=1)
    assert not too_close([1, 2, 9], [3, 4, 5], hiccups=1)


def test_history_compares_only_speeds_on_the_same_texts(bpe, texts, cache_folder):
    shutil.copytree(STORED / "history", cache_folder / "history" / bpe.fingerprint)
    old, new = tokens.history(bpe).entries
    assert (old.version, old.snapshot.equal_texts, new.version) == ("0.23.3", 2, "1.0.0")
    assert not new.speed.has_decode_batch
    latest = tokens.speed(bpe, texts, repeats=1, model=False)
    assert tokens.history(bpe).speeds == [latest]


@pytest.mark.parametrize(
    ("content", "key"), [('{"format": 2}', "stored.newer"), ("{", "tokens.broken_history")]
)
def test_a_history_that_cannot_be_read(bpe, cache_folder, refused, content, key):
    folder = cache_folder / "history" / bpe.fingerprint
    folder.mkdir(parents=True)
    (folder / "speed-9.0.0-a.json").write_text(content)
    assert refused(tokens.history, bpe) == key


def test_a_cache_that_cannot_be_written_loses_no_result(bpe, texts, cache_folder):
    cache_folder.write_text("a file, not a folder")
    with pytest.warns(UserWarning, match="cannot be written"):
        assert tokens.speed(bpe, texts, repeats=1, model=False).texts == 4
