from playwright.sync_api import expect


def test_from_a_sentence_to_an_entry_that_works_on_the_batching_page(open_panel):
    panel = open_panel(
        "import pandas as pd, seglab\n"
        "seglab.Lab(pd.DataFrame({'text': ['小明白天在家寫作業。']}), page='words')"
    )
    panel.field("type here").fill("")
    panel.field("type here").press_sequentially("他們在家讀書")
    panel.shows("pronoun (他們)")
    panel.click("Side by side")
    panel.shows("jieba")
    panel.click("Compare on the data")
    panel.shows("of difference, commonest first")
    panel.wait_until_idle()

    (panel.folder / "gold.txt").write_text("今天 天氣 很 好\n小明 白天 在 家\n", encoding="utf-8")
    panel.click("Score")
    panel.upload("Upload gold words", panel.folder / "gold.txt")
    expect(panel.field("gold words")).to_have_value("seglab-files/gold.txt")
    panel.click("Score them")
    panel.shows("Accuracy against speed")
    panel.wait_until_idle()

    panel.click("Dictionary")
    panel.field("word").fill("白天")
    panel.click("Add it")
    panel.shows("Its entry changes 1.")
    panel.wait_until_idle()
    for button in ("Batching", "fast", "Run"):
        panel.click(button)
    panel.shows("dictionary.txt")
    panel.wait_until_idle()
    panel.click("Result")
    expect(panel.root.locator(".sl-chip:visible", has_text="白天")).to_have_text("白天")
