import io
import json

import pandas as pd
import pytest

from seglab.files.writing import Output, save
from seglab.text.filters import WordFilter

TABLE = pd.DataFrame(
    {
        "words": [["貓", "的", " 貓", " ", "，", "~~"], [], ["好", "貓", "😡", "的"]],
        "pos": [["Na", "DE", "Na", "FW", "COMMA", "FW"], [], ["VH", "Nb", "EMOJI", "DE"]],
    }
)


def counted(keep, columns=1):
    stream = io.BytesIO()
    notes = save(TABLE.iloc[:, :columns], Output(stream, "jsonl", keep), word_columns=columns)
    rows = [tuple(json.loads(line).values()) for line in stream.getvalue().splitlines()]
    assert bool(notes) == (not rows)
    return rows


def test_commonest_first_without_blanks():
    assert counted(WordFilter()) == [
        ("貓", 3),
        ("的", 2),
        ("，", 1),
        ("~~", 1),
        ("好", 1),
        ("😡", 1),
    ]


def test_stop_words_and_punctuation():
    keep = WordFilter.of([" 的 "], "", punctuation=False)
    assert counted(keep) == [("貓", 3), ("好", 1), ("😡", 1)]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("N*", [("貓", "Na", 2), ("貓", "Nb", 1)]),
        ("nb，VH", [("好", "VH", 1), ("貓", "Nb", 1)]),
        ("N", []),
    ],
)
def test_tags(tags, expected):
    assert counted(WordFilter.of([], tags, punctuation=True), columns=2) == expected
