"""A draft in the lab: never equal and never failed, but so many words in agreement."""

import monpa
import pandas as pd
import pytest

import seglab
from seglab.engine.kernels import has_fast_int8
from seglab.models.check import Check, Difference

pytestmark = pytest.mark.skipif(not has_fast_int8(), reason="needs AVX2")
DF = seglab.sample().head(4)


@pytest.fixture
def panel(open_lab):
    panel = open_lab(DF)
    panel.click("draft")
    return panel


def test_agreement_counts_cuts_words_and_leaves_out_blanks():
    ours, theirs = ("闊葉", "林", "很", "美"), ("闊", "葉林", " ", "很", "美")
    check = Check(1, 1, (Difference(0, 0, "闊葉林 很美", ours, theirs, "differs", "draft"),), 10)
    assert (check.agreeing_words, check.agreement) == (8, 0.8)
    assert repr(check) == "<8 of 10 words agree with cut>"


def test_a_run_shows_its_agreement_and_differences_shows_the_rest(panel):
    assert "int8 and 7 of the model's 8 layers" in panel.text
    panel.click("Run", "Result")
    [run] = panel.lab.runs
    words = sum(bool(word.strip()) for each in run.rows.sentences for word in monpa.cut(each))
    assert f"{run.check.agreeing_words:,} of {words:,} words agree with cut" in panel.text
    assert 0.95 < run.check.agreement == panel.lab.table.agreement[1] < 1
    assert "sl-marked" in panel.html and f"≈ {run.check.agreement:.1%}" in panel.text
    assert "equal cut" not in panel.text and 'role="alert"' not in panel.html
    [opened] = seglab.load_runs(seglab.save_runs(run, "runs.json"))
    assert opened.check == run.check


def test_a_draft_with_cuts_very_words_is_still_not_called_equal():
    run = seglab.run(pd.DataFrame({"text": ["今天天氣很好。"]}), strategy="draft", device="cpu")
    assert repr(run.check) == "<5 of 5 words agree with cut>"
    assert "✓" not in seglab.report(run)._repr_html_()


def test_checking_every_row_later_still_counts_words(panel):
    panel.click("more")
    panel.set("check", "nothing")
    panel.click("Run", "Result", "Check every row")
    assert "words agree with cut" in panel.text


def test_the_code_and_both_exports_keep_the_mode(panel, in_tmp):
    drafted = seglab.segment(DF, draft=True, device="cpu").words.tolist()
    assert drafted != seglab.segment(DF, device="cpu").words.tolist()
    panel.click("Run", "Code", "every row")
    assert "draft=True" in panel.code
    panel.click("Result", "Export words")
    panel.set("format", "JSON Lines")
    panel.set("parts of speech", True)
    panel.click("Export the shown run")
    panel.set("as a draft", True)
    panel.click("Segment all 4 rows to a file")
    written = [pd.read_json(path, lines=True).words.tolist() for path in in_tmp.rglob("*.jsonl")]
    assert written == [drafted, drafted]


def test_a_processor_without_fast_int8_is_named(panel, monkeypatch):
    monkeypatch.setattr("seglab.engine.tagger.has_fast_int8", lambda: False)
    panel.click("fast", "draft")
    assert "no fast int8 on this processor" in panel.text
