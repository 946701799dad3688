"""A second column in the panel."""

import shlex

import pandas as pd
import pytest
from small_models import TEXTS, saved

import seglab
from seglab.cli import main

MENU = "paired with"
DF = pd.DataFrame({"query": TEXTS[:3], "passage": TEXTS[3:6], "other": TEXTS[6:9]})


def echo(given):
    return [repr(each) for each in given]


def pairs(df, first, second):
    return list(zip(df[first], df[second], strict=True))


def test_the_menu_is_only_for_a_users_model(open_lab, cell):
    panel = open_lab(DF, "query")
    cell("def echo(given): return [repr(each) for each in given]")
    assert MENU not in panel
    panel.click("your model")
    assert MENU not in panel
    panel["from the notebook"].label = "echo"
    assert panel[MENU].options == ("(none)", "passage", "other") and panel[MENU].index == 0
    panel[MENU].label = "passage"
    assert "3 rows · 3 pairs" in panel.text
    panel.click("Run", "Result")
    assert "paired with passage" in panel.text and f"‖ {TEXTS[3][:10]}" in panel.text
    assert panel.lab.result.outputs.tolist() == echo(pairs(DF, "query", "passage"))
    assert panel.lab.result.drop(columns="outputs").equals(DF)

    panel.click("Words")
    assert MENU not in panel and "pairs" not in panel.text
    panel.click("Batching", "monpa", "Run")
    assert MENU not in panel and panel.lab.runs[-1].check.passed
    panel.click("your model")
    panel["column"].label = "passage"
    assert panel[MENU].label == "query"
    panel.click("Run")
    assert panel.lab.result.outputs.tolist() == echo(pairs(DF, "passage", "query"))
    assert panel.lab.table.pair.fillna("").tolist() == ["passage", "", "query"]


def test_a_tuning_is_outdated_by_another_pair_unless_it_is_monpas(open_lab):
    panel = open_lab(DF, "query", pair="passage", model=echo, page="tune", card=None)
    panel.set("seconds", 2)
    panel.click("Find the best way", "monpa", "Find the best way", "your model")
    assert "paired with passage" in panel.text and "Outdated" not in panel.text
    panel[MENU].label = "other"
    assert "Outdated" in panel.text and "paired with passage" in panel.text
    panel.click("monpa")
    assert "Outdated" not in panel.text and "paired with" not in panel.text
    panel.click("your model")
    panel[MENU].label = "passage"
    assert "Outdated" not in panel.text


def test_a_table_read_again_keeps_its_pair_or_says_that_it_has_gone(open_lab):
    DF.to_csv("a.csv", index=False)
    panel = open_lab("a.csv", "query", pair="passage", model=echo)
    DF[["passage", "other", "query"]].to_csv("a.csv", index=False)
    panel.enter("path")
    panel.click("Run")
    assert panel.lab.result.outputs.tolist() == echo(pairs(DF, "query", "passage"))
    DF.rename(columns={"passage": "id"})[["id", "other", "query"]].to_csv("a.csv", index=False)
    panel.enter("path")
    assert panel[MENU].label == "(none)" and "“passage” can no longer be paired" in panel.text
    panel[MENU].label = "other"
    panel.click("Sample")
    assert panel[MENU].label == "(none)"


def test_the_code_and_the_command_reproduce_the_run(open_lab, in_tmp, capsys):
    DF.rename(columns={"passage": '-a "b"'}).to_csv("a.csv", index=False)
    panel = open_lab("a.csv", "query", pair='-a "b"', model=saved(in_tmp / "m"), rows=2, copies=2)
    panel.click("Run", "Code")
    [ours], names = panel.lab.runs, {}
    exec(panel.code, names)
    assert names["run"].sentences.sentence.tolist() == pairs(DF[:2], "query", "passage") * 2
    assert names["run"].outputs.tolist() == panel.lab.result.outputs.tolist()
    panel.click("command")
    capsys.readouterr()
    assert main([*shlex.split(panel.code)[3:], "--json"]) == 0
    (in_tmp / "runs.json").write_text(capsys.readouterr().out, "utf-8")
    assert seglab.load_runs("runs.json")[0].rows.sentences == ours.rows.sentences


def test_runs_on_a_sample_open_with_their_pair(open_lab, in_tmp):
    panel = open_lab(None, "title", pair="text", model=echo, rows=2)
    panel.click("Run")
    opened = open_lab(seglab.save_runs(panel.lab.runs, "runs.json"), model=echo)
    assert opened[MENU].label == "text" and "paired with text" in opened.text


def test_a_column_that_cannot_be_paired_changes_nothing(open_lab):
    panel = open_lab(DF.assign(other=[{1}] * 3), "query", pair="passage", model=echo)
    panel[MENU].label = "other"
    assert "which is not text" in panel.text and panel[MENU].label == "passage"


@pytest.mark.parametrize("tab", ["runs", "words", "memory", "code"])
def test_a_stray_row_among_pairs_is_named_and_nothing_runs(open_lab, tab):
    df = pd.DataFrame({"text": [["甲", "乙"], ["丙", "丁"], ["戊"]]})
    panel = open_lab(df, model=echo, tab=tab)
    assert MENU not in panel and "but row 2 holds 1 text" in panel.text
    assert "but row 2 holds 1 text" in panel.click("Run", "Tune")
    panel.click("this CPU", "Find the best way")
    assert not panel.lab.runs and "but row 2 holds 1 text" in panel.text


def test_the_whole_column_decides_what_a_pair_is_on_both_pages(open_lab):
    two, three = ["甲", "乙"], ["丙", "丁", "戊"]
    panel = open_lab(pd.DataFrame({"text": [two, three, three]}), model=echo, rows=1)
    panel.click("Run")
    assert panel.lab.runs[0].rows.sentences == ("甲", "乙")
    panel = open_lab(pd.DataFrame({"text": [two, two, three]}), model=echo, rows=1)
    assert "but row 2 holds 3 texts" in panel.text
    assert "but row 2 holds 3 texts" in panel.click("Tune")
