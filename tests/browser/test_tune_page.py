import re

from playwright.sync_api import expect

CELL = """import pandas as pd, seglab
df = pd.DataFrame({"text": ["今天天氣很好。", "謝謝你。", "我們去台北。" * 10] * 20})
seglab.Lab(df, page="tune")"""


def test_a_sweep_fills_in_and_its_size_reaches_the_batching_page(open_panel):
    panel = open_panel(CELL)
    panel.shows("on a simulated T4")
    panel.pick("GPU", "A100")
    panel.type("memory limit", "1G")
    panel.shows("Made from simulated A100 · a memory limit of 1.00 GiB")

    panel.click("this CPU")
    panel.shows("will take turns")
    panel.type("memory limit", "lots")
    panel.click("Find the batch size")
    panel.shows("The memory limit 'lots' is not a size")
    panel.wait_until_idle()

    panel.type("memory limit", "64 MiB")
    panel.type("seconds", 6)
    panel.click("Find the batch size")
    expect(panel.root.locator(":scope:has(.sl-progress) .sl-chart")).to_have_count(2)
    panel.shows("under the limit of 64 MiB")
    panel.wait_until_idle()
    size = re.search(r"Use batch size (\d+)", panel.root.inner_text())[1]

    panel.click("Charts as SVG")
    panel.shows("Saved seglab-files")
    saved = panel.folder / "seglab-files" / "tuning-speed.svg"
    assert f"use {size}" in saved.read_text(encoding="utf-8")

    panel.click("Use it on the Batching page")
    expect(panel.field("batch size, typed")).to_have_value(size)
    panel.click("more")
    expect(panel.field("memory cap")).to_have_value("64MiB")
