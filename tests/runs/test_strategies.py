"""A strategy is one entry in the table and one name in the wording. The rest follows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from headless import HeadlessPanel

import seglab
from seglab.cli import main
from seglab.models.engine import ENGINE
from seglab.models.monpa import MONPA_CUT, Monpa
from seglab.runs.settings import Settings
from seglab.runs.strategies import CHUNKED, STRATEGIES
from seglab.text.batches import Plan
from seglab.views.monpa_script import batching
from seglab.wording import entries

DF = pd.DataFrame({"text": ["今天天氣很好", "謝謝"]})


class ByCharacter(Monpa):
    def run_batch(self, texts, context, memory_limit=None):
        yield list(enumerate(map(tuple, texts)))


@pytest.fixture
def add(monkeypatch):
    def add(is_exact=True, **changes):
        monkeypatch.setattr(ByCharacter, "is_exact", is_exact)
        changes.setdefault("model_for", lambda _: ByCharacter())
        strategy = replace(CHUNKED, name="chars", colour="#123456", **changes)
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


def test_it_may_reorder_and_gets_only_its_own_options_and_no_other_strategys_code(add, reviews):
    def backwards(rows, *, batch_size):
        order = np.arange(len(rows.sentences))[::-1]
        return Plan(order, np.arange(0, len(order), batch_size))

    add(plan=backwards, model_for=lambda model: model)
    run = seglab.run(reviews, strategy="chars", batch_size=3, sort=True, max_tokens=9)
    assert run.check.equal_rows == 8 and run.sentences.batch.tolist() == [3, 3, 2, 2, 2, 1, 1, 1]
    assert run.settings.chosen == {"batch_size": 3}
    with pytest.raises(seglab.SeglabError, match="no code with monpa alone for “by character”"):
        batching(run.settings, "")
    panel = HeadlessPanel(seglab.Lab(DF, device="cpu", strategy="chars", tab="code"))
    assert "batch size" in panel and "sort by length" not in panel and "monpa only" not in panel
    panel.lab.close()


@pytest.mark.parametrize("name", ["cut", "fast", "draft"])
def test_a_name_that_stands_for_another_model_has_no_code_with_cut_batch(name):
    with pytest.raises(seglab.SeglabError, match="no code"):
        batching(Settings.of(name), "")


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


@pytest.mark.parametrize("model", [MONPA_CUT, ENGINE])
@pytest.mark.parametrize("name", ["per_row", "chunked"])
def test_any_model_takes_any_strategys_batches(name, model, reviews, monkeypatch):
    options = {"strategy": name, "batch_size": 3, "sort": True}
    usual = seglab.run(reviews, check_rows=0, **options)
    monkeypatch.setitem(STRATEGIES, name, replace(STRATEGIES[name], model_for=lambda _: model))
    assert seglab.run(reviews, check_rows=0, **options).sentences.equals(usual.sentences)
    simulated = seglab.simulate(reviews, **options).memory.batches
    assert [each.sentences for each in simulated] == [
        each.sentences for each in usual.memory.batches
    ]
