import pandas as pd
import pytest

import seglab
from seglab.engine.health import health
from seglab.text.rows import Rows


def findings(*cells):
    messages = health(Rows.of(pd.Series(cells, dtype=object)))
    return {message.key.removeprefix("job."): message.fields for message in messages}


def test_healthy_text_gets_no_remark():
    assert findings("今天天氣很好。", "好" * 200) == {}


def test_no_rows_is_a_concern():
    assert findings() == {"no_rows": {}}


def test_empty_rows():
    assert findings(None, "甲", " ", "\u200b") == {"empty_rows": {"rows": 3}}
    assert findings(None) == {"empty_rows": {"rows": 1}}


def test_rows_that_cut_would_cut_short():
    cells = ["好" * 200, "好" * 201, "好" * 100 + " " + "好" * 100, ["好" * 150, "好" * 150]]
    assert findings(*cells) == {"too_long_for_cut": {"rows": 3}}


def test_simplified_but_not_japanese_or_a_slip():
    found = findings("这个软件很难用", "国語の学校", "他看着電視說話", "我们说中文")
    assert found["simplified"] == {"rows": 2}


@pytest.mark.parametrize("name", ["encyclopaedia", "reviews"])
def test_the_samples_do_not_look_simplified(name):
    assert "simplified" not in findings(*seglab.sample(name)["text"])


def test_unknown_characters_commonest_first_and_only_visible_ones():
    assert findings("好🫠 \U0001fae8\ufe0f\U0001fae8") == {
        "unknown": {"count": 3, "examples": "\U0001fae8 🫠"}
    }


def test_half_a_flag_is_counted_but_makes_no_example():
    assert findings("好🇹🇼🇹🇼🫠") == {"unknown": {"count": 5, "examples": "🫠"}}
