"""A strategy is one entry in the table and one name in the wording. The rest follows."""

from dataclasses import replace

import pandas as pd
import pytest
from headless import HeadlessPanel

import seglab
from seglab.cli import main
from seglab.runs import models
from seglab.runs.strategies import CHUNKED, STRATEGIES
from seglab.wording import entries

DF = pd.DataFrame({"text": ["今天天氣很好", "謝謝"]})


def by_character(texts, conditions):
    yield list(enumerate(map(list, texts)))


@pytest.fixture
def add(monkeypatch):
    def add(is_exact=True, **changes):
        model = models.MONPA._replace(segment=by_character, is_exact=is_exact)
        strategy = replace(CHUNKED, name="chars", colour="#123456", model=model, **changes)
        monkeypatch.setitem(STRATEGIES, "chars", strategy)
        monkeypatch.setitem(entries("run"), "chars", {"en": "by character", "zh-TW": "逐字"})

    return add


def test_it_reaches_the_panel_the_charts_the_styles_the_code_and_saved_runs(add, in_tmp):
    add()
    panel = HeadlessPanel(seglab.Lab(DF, device="cpu"))
    panel.click("by character")
    panel.set("batch size", 1)
    panel.click("Run", "Code")
    assert panel.lab.result.words.tolist() == [list(text) for text in DF.text]
    assert "1. by character 1" in panel.text
    assert 'strategy="chars", batch_size=1' in panel.text
    assert "fill: #123456" in panel.html
    [run] = seglab.load_runs(seglab.save_runs(panel.lab.runs, "runs.json"))
    assert "sl-strategy-chars::before { background: #123456" in seglab.report(run)._repr_html_()
    panel.lab.close()


@pytest.mark.parametrize("included", [True, False])
def test_compare_all_runs_it_if_the_table_says_so(add, included):
    add(in_compare_all=included)
    assert ("chars" in [run.strategy for run in seglab.compare(DF)]) == included


@pytest.mark.parametrize("must_equal_cut", [True, False])
def test_other_words_are_a_fault_only_if_it_must_equal_cut(add, must_equal_cut, capsys):
    add(is_exact=must_equal_cut)
    assert main(["compare", "--rows", "1", "--strategy", "chars"]) == must_equal_cut
    said = "0 of 1 row equals cut" if must_equal_cut else "words agree with cut"
    assert said in capsys.readouterr().out
    page = seglab.report(seglab.compare(DF, strategies="chars"))._repr_html_()
    assert ('role="alert"' in page) == must_equal_cut


@pytest.mark.parametrize("model", [models.MONPA_CUT, models.ENGINE])
@pytest.mark.parametrize("name", ["per_row", "chunked"])
def test_any_model_takes_any_strategys_batches(name, model, reviews, monkeypatch):
    options = {"strategy": name, "batch_size": 3, "sort": True}
    usual = seglab.run(reviews, check_rows=0, **options)
    monkeypatch.setitem(STRATEGIES, name, replace(STRATEGIES[name], model=model))
    assert seglab.run(reviews, check_rows=0, **options).sentences.equals(usual.sentences)
    simulated = seglab.simulate(reviews, **options).memory.batches
    assert [each.sentences for each in simulated] == [
        each.sentences for each in usual.memory.batches
    ]
