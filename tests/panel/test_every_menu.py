"""Every option of every menu, on every page. `open_lab` fails a test on an unexpected error."""

import pandas as pd
import pytest

import seglab
from seglab.panel.controls import Menu

# The buttons that bring every menu into view, page by page.
WALK = [
    *["reading options", "Sample", "DataFrame", "File"],
    *["Batching", "more", "Memory", "Result", "Export words", "Word counts", "yours"],
    *["Tune", "your model", "Batching", "Tune", "monpa"],
    *["Words", "Side by side", "Compare on the data", "Score", "Dictionary", "Suggest entries"],
    *["Vocabulary", "Last run"],
]


@pytest.fixture
def made(monkeypatch):
    """The list of every menu that has been made."""
    found, make = [], Menu.__init__

    def note(menu, *arguments):
        make(menu, *arguments)
        found.append(menu.widget)

    monkeypatch.setattr(Menu, "__init__", note)
    return found


def pick_each_option(panel, menu):
    """Ends on the option that it began with."""
    first = menu.label
    for label in [*(each for each in menu.options if each != first), first]:
        if label in menu.options:  # a choice can change the list
            menu.set_state({"index": menu.options.index(label)})
            assert "Something unexpected" not in panel.text, (menu.description, label)


def test_every_option_of_every_menu(open_lab, in_tmp, cell, made):
    texts = pd.DataFrame({"text": [f"肥宅{n}號喝珍奶" for n in range(25)], "other": "早安"})
    with pd.ExcelWriter("book.xlsx") as book:
        for sheet in "一月", "二月":
            texts.to_excel(book, sheet_name=sheet, index=False)
    texts.to_csv("texts.csv", index=False)
    (in_tmp / "gold.txt").write_text("今天 天氣 很 好\n", encoding="utf-8")
    (in_tmp / "seglab-files").mkdir()
    (in_tmp / "seglab-files" / "dictionary.txt").write_text("肥宅 100 Na\n", encoding="utf-8")
    cell("import pandas; one = two = pandas.DataFrame({'text': ['珍奶好喝'] * 3})")
    cell("def each_alone(texts): return [[at] for at in range(len(texts))]")
    cell("def count(texts): return [len(each) for each in texts]")
    runs = [seglab.run(texts, strategy=each, device="cpu") for each in ("fast", "chunked")]
    panel, picked = open_lab("book.xlsx", runs=runs, page="tokenizer"), []

    def pick_in_view():
        while menu := next((e for e in panel.visible() if e in made and e not in picked), None):
            picked.append(menu)
            pick_each_option(panel, menu)

    pick_in_view()
    panel.enter("path", "texts.csv")
    for label in WALK:
        panel.click(label)
        if label == "your model":
            panel["from the notebook"].label = "count"
        if label == "Score":
            panel.enter("gold words", "gold.txt")
            panel.click("Score them")
        pick_in_view()
    missed = {menu.description for menu in made if menu not in picked and len(menu.options) != 1}
    assert not missed
