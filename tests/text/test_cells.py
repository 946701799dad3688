import numpy as np
import pandas as pd
import pytest

from seglab import SeglabError
from seglab.text.cells import cells_of, texts_of


@pytest.mark.parametrize(
    ("cell", "texts"),
    [
        (pd.NaT, []),
        (np.float32("nan"), []),
        (np.int64(7), ["7"]),
        (2024.0, ["2024"]),
        (3.5, ["3.5"]),
        ("2.0", ["2.0"]),
        ("nan", ["nan"]),
        ("甲".encode(), ["甲"]),
        (np.array(["甲", "乙"]), ["甲", "乙"]),
        (["甲", [None, 2]], ["甲", "2"]),
    ],
)
def test_a_cell_as_text(cell, texts):
    assert texts_of(cell) == texts


@pytest.mark.parametrize(
    ("cell", "advice"), [({"a": "甲"}, "dict"), ({"甲"}, "set"), ("甲".encode("big5"), "decode")]
)
def test_a_cell_that_is_not_text_is_refused(cell, advice):
    with pytest.raises(SeglabError, match=advice):
        texts_of(cell)


@pytest.mark.parametrize("table", [pd.DataFrame({"text": ["甲"]}), {"text": ["甲"]}])
def test_a_table_is_not_mistaken_for_its_column_names(table):
    with pytest.raises(SeglabError, match="one column"):
        cells_of(table)
