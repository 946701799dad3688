"""A user's model in the panel."""

import threading
import time

import numpy as np
import pytest
from small_models import bert, encoder, saved

import seglab
from seglab.panel import notebook, section

USE_IT = "Use it on the Batching page"


def test_a_function_hides_what_is_monpas_and_follows_its_cell(open_lab, df, cell):
    panel = open_lab(df, strategy="fast")
    panel.click("Run")
    cell("def count(texts): return [len(each) for each in texts]")
    assert "name above" in panel.click("your model")
    panel["from the notebook"].label = "count"
    panel.click("more", "Run", "Result")
    for label in "fast", "draft", "user dictionary", "▸ Export words", "part-of-speech tags":
        assert label not in panel
    assert "same as one at a time" in panel.text and "monpa.cut" not in panel.text
    assert panel.lab.result.outputs.tolist() == df.text.str.len().tolist()

    cell("def count(texts): return texts[1:]")
    panel.click("Run")
    assert "count returned 1 result for 2 texts" in panel.text and "Nothing was run" in panel.text
    assert panel.lab.table.model.tolist() == ["monpa", "count"]
    panel.click("Memory", "Code", "Save and open", "Report as HTML", "Runs as JSON", "Vocabulary")
    panel.click("Batching", "monpa", "fast", "Run")
    assert "3 of 3 rows equal cut" in panel.text


def test_a_name_that_fails_keeps_the_model_and_the_code_reproduces_the_run(open_lab, df, in_tmp):
    panel = open_lab(df, model=saved(in_tmp / "mine"), batch_size=2)
    panel.set("Hugging Face name or folder", "./missing")
    assert "Could not load the model ./missing" in panel.text
    panel.click("Run", "Code")
    assert panel["Hugging Face name or folder"].value == "./missing"
    assert "mine is still the model in use" in panel.text
    names = {"df": df}
    exec(panel.code, names)
    assert names["run"].outputs.tolist() == panel.lab.result.outputs.tolist()
    assert "monpa only" not in panel
    panel.click("every row")
    exec(panel.code, names)
    assert "batch_size=2" in panel.code and "sort=False" in panel.code
    assert names["applied"]["outputs"].tolist() == names["run"].outputs.tolist()
    panel.set("Hugging Face name or folder", "")
    assert panel["Hugging Face name or folder"].value.endswith("mine")
    assert "still the model" not in panel.text


def test_a_model_is_listed_once_defined_and_never_runs_its_old_code(open_lab, df, cell):
    panel = open_lab(df)
    panel.click("your model")
    cell("def count(texts): return [len(each) for each in texts]")
    panel["from the notebook"].label = "count"
    cell("def count(texts, unit): return [len(each) for each in texts]")
    panel.click("Run")
    assert "missing 1 required positional argument: 'unit'" in panel.text and not panel.lab.runs


def test_a_model_changed_in_place_is_checked_afresh_and_can_be_tuned(open_lab, reviews):
    network = bert().train()
    panel = open_lab(reviews, model=encoder(network))
    assert "Dropout is left on" in panel.click("Run")
    network.eval()
    panel.click("Run", "Tune", "this CPU")
    assert [run.check.passed for run in panel.lab.runs] == [False, True]
    panel.set("seconds", 2)
    assert "are the same as one at a time" in panel.click("Find the best way")
    assert USE_IT in panel and "Outdated" not in panel.text
    network.half()
    panel.click("Batching", "Run", "Tune")
    assert USE_IT not in panel and "Outdated" in panel.text


def test_each_model_keeps_its_own_tuning(open_lab, df):
    panel = open_lab(
        df, model=seglab.Model(lambda texts: texts, name="echo"), page="tune", card=None
    )
    panel.set("seconds", 2)
    panel.click("Find the best way")
    echos = panel.text
    panel.click("monpa")
    assert USE_IT not in panel and "echo" not in panel.text
    panel.click("Find the best way")
    assert USE_IT in panel and "model monpa" in panel.text
    panel.click("your model")
    assert USE_IT in panel and panel.text == echos and "model echo" in echos


def test_a_tuning_holds_if_its_cell_is_only_run_again_and_is_not_used_after_an_edit(
    open_lab, df, cell
):
    cell(source := "def count(texts): return [len(each) for each in texts]")
    panel = open_lab(df, page="tune", card=None)
    panel.click("your model")
    panel["from the notebook"].label = "count"
    panel.set("seconds", 2)
    panel.click("Find the best way")
    cell(source)
    panel.click("Tune")
    assert USE_IT in panel and "Outdated" not in panel.text
    cell(source.replace("len(each)", "2 * len(each)"))
    panel.click(USE_IT)
    assert USE_IT not in panel and "Outdated" in panel.text


def test_a_run_names_its_model_beside_any_other(open_lab, df, cell):
    panel = open_lab(df, batch_size=4)
    panel.click("Run")
    assert "(monpa)" not in panel.text
    panel.click("your model")
    assert "Run 1 chunked 4 (monpa)" in panel.text
    cell("def count(texts): return [len(each) for each in texts]")
    panel["from the notebook"].label = "count"
    panel.click("Run", "Run")
    cell("def count(texts): return [2 * len(each) for each in texts]")
    panel.click("Run")
    assert list(panel["showing"].options) == [
        "1. chunked 4 (monpa)",
        "2. chunked 4 (count v1)",
        "3. chunked 4 (count v1)",
        "4. chunked 4 (count v2)",
    ]
    assert panel.lab.table.model.tolist() == ["monpa", "count v1", "count v1", "count v2"]


@pytest.mark.parametrize(("card", "said"), [("64M", "is {size}."), ("T4", "All 63 fit")])
def test_the_largest_size_is_the_simulations(open_lab, card, said):
    panel = open_lab(card=card)
    size = seglab.simulate(seglab.sample().head(30), card=card).largest_batch_size
    assert said.format(size=size) in panel.click("largest that fits")
    assert panel["batch size"].value == size


def test_the_table_of_results_is_in_the_labs_language(open_lab, df):
    panel = open_lab(df, model=lambda texts: np.ones((len(texts), 2)), tab="words")
    panel.click("Run")
    assert "[1, 1] of shape [2]" in panel.text
    panel.click("中文")
    assert "[1, 1]，形狀為 [2]" in panel.text and "shape" not in panel.text


def test_the_controls_call_the_model_no_more_and_its_padding_is_in_tokens(open_lab, reviews):
    encode, calls = encoder(bert()), []
    seglab.Lab(reviews, model=lambda texts: calls.append(texts)).close()
    assert not calls  # until it is displayed
    panel = open_lab(reviews, model=lambda texts: calls.append(texts) or encode(texts), card="64M")
    made = len(calls)
    panel.set("batch size", 3)
    panel.set("sort by length", True)
    panel.click("more", "Memory", "Code", "largest that fits")
    assert len(calls) == made and " tokens" in panel.text and "in characters" not in panel.text


def test_the_margin_is_named_where_it_decides(open_lab):
    panel = open_lab(model=encoder(bert(width=128)), card="96M")
    assert "room left for an error of 10% and 20 MiB" in panel.click("largest that fits")
    assert "fits" in panel.text and "not fit" not in panel.text
    panel.set("batch size", panel["batch size"].value + 1)
    assert "within the margin for error" in panel.text and "may not fit" in panel.text


def test_opening_on_an_endless_function_can_be_cancelled(open_lab, df, monkeypatch):
    monkeypatch.setattr(notebook, "can_use_threads", lambda: True)
    monkeypatch.setattr(section, "_GRACE_SECONDS", 0.01)
    has_begun = threading.Event()

    def endless(texts):
        has_begun.set()
        while True:
            time.sleep(0.001)

    panel = open_lab(df, model=endless)
    assert has_begun.wait(60)
    [job] = (each for each in threading.enumerate() if each.name == "seglab job")
    panel.click("Cancel")
    job.join(60)
    assert not job.is_alive() and "has not yet run on these rows" in panel.text
    assert not panel["Run"].disabled and "Cancel" not in panel


def test_where_there_are_no_threads_the_stop_button_does_it(open_lab, df):
    def interrupted(texts):
        raise KeyboardInterrupt

    panel = open_lab(df, model=interrupted)
    assert "Stopped" in panel.text and not panel["Run"].disabled


def test_a_variable_that_is_no_longer_a_model_does_not_run_its_old_code(open_lab, df, cell):
    cell("def count(texts): return [len(each) for each in texts]")
    panel = open_lab(df)
    panel.click("your model")
    panel["from the notebook"].label = "count"
    cell("count = 3")
    assert "name above" in panel.click("Run") and not panel.lab.runs
