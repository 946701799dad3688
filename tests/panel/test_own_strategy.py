"""Functions and token budgets in the panel."""

import pytest

import seglab


def sizes(run):
    return [batch.sentences for batch in run.memory.batches]


def test_each_run_takes_the_function_as_it_is_now(open_lab, df, cell):
    panel = open_lab(df)
    assert "Write a function in a cell" in panel.click("yours") and "function" not in panel
    cell("from os import remove\ndef two(a, b): ...\ndef mine(s): return [range(N), range(N, 3)]")
    assert panel["function"].options == ("choose…", "mine")
    panel["function"].label = "mine"
    assert "`def mine(s)" in panel.text and "NameError" in panel.text
    for code in "N = 1", "N = 2", "def mine(s): yield range(len(s))":
        cell(code)
        panel.click("Run")
    assert [*map(sizes, panel.lab.runs)] == [[1, 2], [2, 1], [3]]
    assert "1 batch ·" in panel.text

    cell("del mine")
    assert "no longer has a function mine" in panel.click("Run")
    assert panel.lab.table.name.tolist() == ["mine"] * 3


def test_the_code_tab_names_it_and_its_scripts_run(open_lab, df, cell):
    mine = cell("def mine(sentences): return [[2, 0], [1]]\nmine")
    panel = open_lab(df, strategies=[mine])
    panel.click("Run", "Code")
    names = {"df": df, "mine": mine}
    exec(panel.code, names)
    panel.click("monpa only")
    exec(panel.code, names)
    assert names["run"].words.tolist() == names["words"] == panel.lab.result.words.tolist()
    assert sizes(names["run"]) == [2, 1] and "command" not in panel


def test_compare_all_adds_the_given_functions_and_saves_under_a_name(open_lab, df):
    panel = open_lab(df, strategies=["chunked", lambda s: [range(3)], lambda s: [[0], [1, 2]]])
    panel.click("Compare all", "Memory", "Save and open")
    panel.set("name", "<B1001>")
    panel.click("Runs as JSON")
    saved = seglab.load_runs("seglab-files/runs.json")
    assert sorted(run.strategy for run in saved) == ["chunked", "lambda", "lambda′"]
    assert "&lt;B1001&gt;: lambda" in open_lab(runs=saved).html


def test_the_controls_show_which_limits_apply(open_lab, df):
    panel = open_lab(df, max_tokens=60)
    assert "batch size" not in panel and "2 batches" not in panel.click("Run")
    panel["limit each batch by"].label = "both"
    panel.set("batch size", 2)
    panel.set("max tokens", 500)
    panel.click("Run")
    assert [*map(sizes, panel.lab.runs)] == [[1, 1, 1], [2, 1]]
    again = open_lab(df, runs=panel.lab.runs[-1])
    assert (again["batch size"].value, again["max tokens"].value) == (2, 500)


@pytest.mark.parametrize("is_given", [True, False])
def test_a_function_redefined_with_another_signature_never_runs_its_old_code(
    open_lab, df, cell, is_given
):
    mine = cell("def mine(s): return [range(len(s))]\nmine")
    panel = open_lab(df, strategies=[mine] if is_given else [])
    panel.click("yours")
    panel["function"].label = "mine"
    cell("def mine(s, size): return [range(len(s))]")
    panel.click("Run")
    assert "missing 1 required positional argument: 'size'" in panel.text and not panel.lab.runs


def test_the_menu_has_whatever_the_notebook_can_call_with_one_argument(open_lab, df, cell):
    panel = open_lab(df)
    panel.click("yours")
    cell("""from functools import cache, partial
class Chunks:
    def __call__(self, s, size=2): return [range(len(s))[at:][:size] for at in range(0, 3, size)]
class Broken:
    def __call__(self, s): ...
    def __getattribute__(self, name): raise RuntimeError
pairs, broken = Chunks(), Broken()
method, ones, cached = pairs.__call__, partial(pairs, size=1), cache(lambda s: [])""")
    assert panel["function"].options == ("choose…", "pairs", "method", "ones", "cached")
    panel["function"].label = "pairs"
    panel.click("Run")
    assert sizes(panel.lab.runs[0]) == [2, 1]
