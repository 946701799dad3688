"""Lesson 5, done in order in a notebook, with its wrong function on the way."""

import nbformat
from folders import ROOT

import seglab
from seglab.cli import main


def source(beginning, *, solved=False):
    cells = nbformat.read(ROOT / "docs/solutions/5-your-own-strategy.ipynb", 4).cells
    found = (cell for cell in cells if bool(cell.metadata) == solved)
    return next(cell.source for cell in found if cell.source.startswith(beginning))


def test_the_lesson(open_panel, tmp_path):
    panel = open_panel(source("SOURCE"), source("def in_order"), source("df ="))
    panel.click("yours")
    panel.pick("function", "in_order")
    panel.shows("in_order left out 7 sentences, starting with position 56")
    panel.click("Run")
    panel.shows("Nothing was run")

    panel.execute(source("def in_order", solved=True))
    panel.click("Run")
    panel.shows("8 batches · 28.7% padding")
    panel.shows("Run 1 in_order")
    panel.shows("30 of 30 rows equal cut")
    for number, name, batches, peak in (
        (2, "by_length", "8 batches · 5.4%", 62),
        (3, "by_budget", "7 batches", 63),
    ):
        panel.wait_until_idle()
        panel.execute(source(f"def {name}", solved=True))
        panel.pick("function", name)
        panel.shows(batches)
        panel.click("Run")
        panel.shows(f"Run {number} {name}")
        panel.shows(f"{peak} MiB allocated")
    panel.wait_until_idle()
    panel.click("Code")
    panel.shows("strategy=by_budget")

    title = panel.root.get_by_text("7 batches").first.text_content()
    panel.click("chunked")
    panel.shows("2 batches")
    panel.pick("limit each batch by", "max tokens")
    panel.type("max tokens", 1600)
    panel.root.get_by_text("sort by length").click()
    panel.shows(title)

    for cell in source("def mine", solved=True), source("simulation"), source("NAME"):
        panel.execute(cell)
    sheet = tmp_path / "marks.csv"
    assert main(["report", str(panel.folder / "B1001.json"), "-o", str(sheet), "--card=128M"]) == 0
    [row] = seglab.load(sheet).to_dict("records")
    assert (row["name"], row["batches"], row["simulated_fits"]) == ("B1001", "12", "True")
    assert f"{float(row['padding']):.1%}" == "3.7%"
    assert row["reported_check"] == "100 of 100 rows equal cut"
