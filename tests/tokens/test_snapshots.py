import io
import json

import pytest
from folders import STORED

from seglab import tokens


def test_a_saved_snapshot_verifies(bpe, texts, tmp_path):
    path = tokens.snapshot(bpe, [*texts, None, texts[0]]).save(tmp_path / "ids.json")
    check = tokens.verify(bpe, path)
    assert (check.identical, check.checked_texts) == (True, 4)


def test_a_changed_tokenizer_fails_at_the_first_token_that_differs(bpe, edited):
    saved = tokens.snapshot(bpe, ["the text", "the Text"])
    check = tokens.verify(edited(normalizer={"type": "NFKC"}), saved)
    [difference] = check.differences
    assert (check.identical, check.equal_texts) == (False, 1)
    assert (difference.text, difference.position) == ("the Text", 2)
    assert (difference.expected_token, difference.found_token) == (" text", " ")


def test_ids_that_end_early_differ(bpe):
    ids = tokens.stages(bpe, "a").ids
    [difference] = tokens.verify(bpe, io.BytesIO(json.dumps({"a": ids[:-1]}).encode())).differences
    assert (difference.expected_id, difference.found_token) == (None, "[SEP]")


@pytest.mark.parametrize("name", ["snapshot.json", "snapshot-plain.json"])
def test_both_stored_forms_open(bpe, name):
    check = tokens.verify(bpe, STORED / name)
    assert (check.identical, check.checked_texts) == (True, 2)


@pytest.mark.parametrize(
    ("document", "key"),
    [
        ({"seglab_snapshot": 2}, "stored.newer"),
        ({"seglab_snapshot": 1, "ids": {}}, "stored.damaged"),
        ({}, "tokens.not_a_snapshot"),
        ([[1]], "tokens.not_a_snapshot"),
        ({"a": ["1"]}, "tokens.not_a_snapshot"),
    ],
)
def test_what_is_not_a_snapshot(refused, document, key):
    assert refused(tokens.load_snapshot, io.BytesIO(json.dumps(document).encode())) == key
