"""The panel's dtype and max length."""

import pandas as pd
import pytest
from small_models import TEXTS, bert, encoder, saved

import seglab


@pytest.fixture
def df():
    return pd.DataFrame({"text": [(TEXTS[0] * 9)[:30], TEXTS[1][:5], TEXTS[2][:9]]})


def test_the_controls_set_what_runs_and_the_code_reproduces_it(open_lab, df, in_tmp):
    panel = open_lab(df, model=saved(in_tmp / "mine"), batch_size=2)
    panel.click("more")
    panel["dtype"].label = "float16"
    panel.set("max length", "12")
    assert "max length drops 18 tokens from 1 text" in panel.text
    panel.click("Compare all")
    table = panel.lab.table
    assert table.dtype.notna().tolist() == [False, True, False, True]
    assert table.max_length.fillna(0).tolist() == [0, 12, 0, 12]
    assert table.cause.iloc[-1] == "max_length" and table.dropped_tokens.iloc[-1] == 18
    assert "not in 2 of 4 runs" in panel.text and "18 tokens dropped" in panel.text
    assert "chunked 2, float16, max length 12, against the model as given" in panel.text
    assert "as given" in panel.click("Result") and "與原本的模型相比" in panel.click("中文")

    panel.click("EN", "Memory", "Code")
    names = {"df": df}
    exec(panel.code, names)
    assert names["run"].outputs.tolist() == panel.lab.result.outputs.tolist()
    assert names["run"].model.key == panel.lab.runs[-1].model.key

    panel.set("max length", "")
    panel.click("Run")
    assert "The results differ by no more than rounding." in panel.text
    panel.click("this CPU")
    assert "against the model as given (measured on the CPU)" in panel.text
    panel.click("monpa")
    assert "dtype" not in panel and "max length" not in panel


@pytest.mark.parametrize(
    ("typed", "said"), [("many", "whole number"), ("999", "512 tokens at most")]
)
def test_nothing_runs_with_a_limit_that_cannot_be_set(open_lab, df, in_tmp, typed, said):
    panel = open_lab(df, model=saved(in_tmp / "mine"))
    panel.click("more")
    panel.set("max length", typed)
    assert said in panel.text
    panel.click("Run")
    assert not panel.lab.runs
    panel.set("max length", "64")
    panel.click("Run")
    assert said not in panel.text and panel.lab.table.max_length.tolist() == [64]


def test_a_function_has_a_type_and_no_limit(open_lab, df):
    panel = open_lab(df, model=encoder(bert()), dtype="bfloat16")
    panel.click("more", "Run")
    assert panel["dtype"].label == "bfloat16" and "max length" not in panel
    assert "To measure what chunked 32, bfloat16 saves, use Compare all" in panel.text
    for model in None, encoder(bert()):
        with pytest.raises(seglab.SeglabError, match="max_length"):
            seglab.Lab(df, model=model, max_length=8, device="cpu")
