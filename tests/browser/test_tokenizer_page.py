import json
import re

from playwright.sync_api import expect

NOTEBOOK = """
import os, pandas, seglab
os.environ["SEGLAB_CACHE"] = "cache"
seglab.Lab(pandas.DataFrame({"text": ["今天天氣很好。", "夜市的雞排很好吃。"]}), page="tokenizer")
"""


def test_type_train_and_read_the_stages_and_the_speeds(open_panel, tmp_path):
    panel = open_panel(NOTEBOOK)
    stages = panel.root.locator(".sl-token-stages td")
    panel.field("type here").fill("ＯＫ，天氣")  # no Enter: it follows each key
    expect(stages.nth(1)).to_have_text("ok,天氣")
    expect(stages.nth(3).locator(".sl-owner")).to_have_text(["天", "氣"])

    def lit_characters():
        return stages.first.locator(".sl-letter").evaluate_all(
            """letters => letters.filter(
                each => getComputedStyle(each).getPropertyValue('--sl-lit') != 'transparent'
            ).map(each => each.textContent)"""
        )

    stages.nth(3).locator(".sl-traced").last.focus()
    assert lit_characters() == ["氣"]
    stages.nth(3).locator(".sl-traced").first.hover()
    assert lit_characters() == ["Ｏ", "氣"]

    panel.pick("on", "your data")
    panel.click("Train")
    panel.shows("ran out of pairs")
    expect(stages.nth(3)).not_to_contain_text("E5")
    panel.shows("the decoded text equals the text, or its normalised form")

    panel.click("Speed")
    panel.click("Time it")
    panel.shows(re.compile(r"decode_batch(\s+[\d.,]+){4}"))
    panel.shows("Single and batch IDs agree")

    broken = tmp_path / "tokenizer.json"
    broken.write_text(json.dumps({"model": {"type": "BPE"}})[:-3])
    panel.click("Open")
    panel.upload("Upload tokenizer.json", broken)
    panel.shows("tokenizer.json is not valid JSON at line 1")

    panel.click("Save tokenizer.json")
    panel.shows("Saved seglab-files")
    panel.field("name or path").fill("seglab-files/tokenizer-2.json")
    panel.field("name or path").press("Enter")
    expect(panel.root.locator("b", has_text="tokenizer-2.json")).to_be_visible()
