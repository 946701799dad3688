import re

from playwright.sync_api import expect

from seglab.wording import say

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
    panel.click("Find the best way")
    panel.shows("The memory limit 'lots' is not a size")
    panel.wait_until_idle()

    panel.type("memory limit", "64 MiB")
    panel.type("seconds", 6)
    panel.click("Find the best way")
    expect(panel.root.locator(":scope:has(.sl-progress) .sl-chart")).to_have_count(2)
    panel.shows("under the limit of 64 MiB")
    panel.wait_until_idle()
    size, budget = re.search(
        r"Use batch(?: size (\d+)|es of up to (\S+))", panel.root.inner_text()
    ).groups()

    panel.click("Charts as SVG")
    panel.shows("Saved seglab-files")
    saved = panel.folder / "seglab-files" / "tuning-speed.svg"
    assert (f"use size {size}" if size else f"use ≤{budget}") in saved.read_text(encoding="utf-8")

    panel.click("Use it on the Batching page")
    field = panel.field("batch size, typed" if size else say("batching.max_tokens", "en"))
    expect(field).to_have_value(size or budget.replace(",", ""))
    panel.click("more")
    expect(panel.field("memory cap")).to_have_value("64MiB")
