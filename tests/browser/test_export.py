import json

import seglab

CELL = """import pandas as pd, seglab
df = pd.DataFrame({"id": ["007", "008", "009"], "text": ["天氣很好😡", "=1+1", "今天的天氣。"]})
seglab.Lab(df)"""


def test_a_run_and_then_every_row_reach_a_file(open_panel):
    panel = open_panel(CELL)
    files = panel.folder / "seglab-files"
    panel.type("rows", 2)
    panel.shows("first 2 of")
    panel.click("Run")
    panel.shows("Run 1")
    panel.wait_until_idle()
    panel.click("Result")
    panel.click("Export words")
    panel.shows("Forecast: about")
    panel.wait_until_idle()

    panel.click("Export the shown run")
    panel.shows("This is part of the data: the first 2 of 3 rows.")
    part = seglab.load(files / "df-words-first-2-rows.xlsx")
    assert part["id"].tolist() == ["007", "008"]
    assert "".join(json.loads(part["words"][1])) == part["text"][1] == "=1+1"

    panel.click("Word counts")
    panel.pick("format", "JSON Lines")
    panel.field("clean").check()
    panel.type("stop words", "的 很")
    panel.click("Segment all 3 rows to a file")
    panel.shows("It covers the whole data, 3 rows.")
    counts = dict(seglab.load(files / "df-counts.jsonl").to_numpy())
    assert (counts["天氣"], counts["😡"]) == (2, 1)
    assert not counts.keys() & {"的", "很", "。"}
