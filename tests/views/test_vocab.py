import re
from html import unescape
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seglab
from seglab.views.fonts import chinese_font
from seglab.views.images import save_figures
from seglab.views.vocab.charts import top_words_chart
from seglab.views.vocab.grids import batch_grids
from seglab.views.vocab.summary import look_up, vocabulary_tiles
from seglab.vocab import BucketIterator, Dataset, Field
from seglab.vocab.corpus import WordCoverage
from seglab.wording import LANGUAGES

ROWS = [["我", "愛", "茶", "3"], ["我", "愛"], ["我", "3"]]


def built(rows=ROWS, min_freq=2, **options):
    field = Field(**options)
    field.build_vocab(rows, min_freq=min_freq)
    return field


def reported_batches(field, rows, batch_size, lang="en"):
    dataset = Dataset.from_dataframe(pd.DataFrame({"text": rows}), {"text": field})
    batches = BucketIterator(dataset, batch_size, shuffle=False)
    html = seglab.report(batches, lang=lang)._repr_html_()
    assert batches.epoch == 0
    return html


def text_of(html):
    return " ".join(unescape(re.sub(r"<style.*?</style>|<[^>]+>", " ", html, flags=re.S)).split())


def grids_of(html):
    def cells(row, name):
        return [text_of(cell) for cell in re.findall(f"<{name}\\b.*?</{name}>", row, re.S)]

    grids = {
        name: [cells(row, "td") for row in body.split("</tr>")[:-1]]
        for name, body in re.findall(r'<tbody data-grid="(\w+)">(.*?)</tbody>', html, re.S)
    }
    return {"positions": cells(re.search("<thead>.*</thead>", html)[0], "th")[1:], **grids}


@pytest.mark.parametrize(("batch_first", "shape"), [(True, "[2, 4]"), (False, "[4, 2]")])
def test_the_three_grids(batch_first, shape):
    html = reported_batches(built(batch_first=batch_first, include_lengths=True), ROWS[:2], 2)
    assert grids_of(html) == {
        "positions": ["0", "1", "2", "3"],
        "padded": [["我", "愛", "茶", "3"], ["我", "愛", "<pad>", "<pad>"]],
        "ids": [["2", "4", "0", "3"], ["2", "4", "1", "1"]],
        "read_back": [["我", "愛", "<unk>", "3"], ["我", "愛", "<pad>", "<pad>"]],
    }
    text = text_of(html)
    assert f"int64 {shape}" in text
    assert "2 pads, hatched: 25.0% of this tensor · 1 unknown word" in text
    assert ("transposed" in text) != batch_first


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 60), min_size=1, max_size=9), st.booleans())
def test_a_large_batch_still_shows_where_each_row_meets_its_pads(lengths, pad_first):
    rows = [[f"w{at}" for at in range(length)] for length in lengths]
    field = built(rows, 1, pad_first=pad_first)
    grids = grids_of(batch_grids(field, rows, "en"))
    assert len(grids["positions"]) <= 21
    assert len(grids["padded"]) == min(6, len(rows))
    for shown, padded, words in zip(grids["padded"], field.pad(rows), rows, strict=False):
        assert shown == [padded[int(at)] if at else "⋯" for at in grids["positions"]]
        assert words[0 if pad_first else -1] in shown


def test_the_vocabulary_in_figures():
    field = built()
    coverage = WordCoverage.of(
        field.vocab.freqs, [["我", "愛", "茶", "貓"]], specials=field.specials
    )
    text = text_of(vocabulary_tiles(coverage, field.vocab, "en"))
    assert "vocabulary size 5 3 words + 2 special tokens" in text
    assert "training text covered 87.5% of 8 words" in text
    assert "unknown in held-out rows 50.0% 25.0% even with every word kept" in text


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("min_freq", [1, 9])
def test_one_awkward_word_stays_text(lang, min_freq):
    rows = [["<img>$a$"]]
    field = built(rows, min_freq)
    for html in (
        seglab.report(field, lang=lang)._repr_html_(),
        reported_batches(field, rows, 1, lang),
    ):
        assert "<img src" not in html
        assert "<img>$a$" in text_of(html)


def test_a_fields_report_names_the_limits_that_it_was_built_with():
    field = Field()
    field.build_vocab(ROWS, min_freq=2, max_size=5)
    assert re.search("min_freq=2.+max_size=5", repr(seglab.report(field)))
    field.vocab = built().vocab
    assert "min_freq" not in repr(seglab.report(field))


def test_padding_of_plain_and_bucketed_batches():
    text = text_of(reported_batches(built(), [["a"] * n for n in (1, 3, 1, 3)], 2))
    assert "Plain batches: 33.3% padding" in text
    assert "Bucketed by length: 0.0% padding" in text


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        (" 我 ", "我 → ID 2, seen 3 times"),
        ("茶", "茶 → ID 0 (<unk>), seen 1 time"),
        ("2", "ID 2 → 我"),
        ("3", "ID 3 → 3 · 3 → ID 3, seen 2 times"),
        ("5", "No ID 5: the last is 4"),
        ("²", "² → ID 0 (<unk>), seen 0 times"),
        ("", ""),
    ],
)
def test_look_up(query, answer):
    assert text_of(look_up(query, built().vocab, "en")) == answer


def test_a_chart_saves_with_its_words(tmp_path):
    coverage = WordCoverage.of(built([["台灣", "\0"]]).vocab.freqs, [], specials=())
    svg = save_figures([top_words_chart(coverage, "en")], tmp_path / "top.svg")
    assert {"台灣", "⟨U+0000⟩"} <= set(ElementTree.parse(svg).getroot().itertext())
    if not chinese_font():
        pytest.skip("a PNG needs a Chinese font")
    png = save_figures([top_words_chart(coverage, "zh-TW")], tmp_path / "top.png")
    assert png.read_bytes().startswith(b"\x89PNG")
