from dataclasses import replace

import pandas as pd
import pytest

from seglab.experiment.bench import Bench
from seglab.panel import notebook
from seglab.panel.data import from_frame, from_sample
from seglab.panel.desk import Desk
from seglab.panel.screen import Screen
from seglab.panel.tune_page import TunePage


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def shown(page):
    return "".join(str(getattr(each, "value", "")) for each in descendants(page.widget))


def press(page, label):
    next(e for e in descendants(page.widget) if getattr(e, "description", "") == label).click()


@pytest.fixture
def desk(monkeypatch, tmp_path):
    monkeypatch.setattr(notebook, "can_use_threads", lambda: False)
    (tmp_path / "words.txt").write_text("天氣很好 100 NER\n", encoding="utf-8")
    data = from_frame(pd.DataFrame({"text": ["今天天氣很好"] * 2}), limit=1)
    bench = Bench.on("cpu", tmp_path / "words.txt")
    desk = Desk(Screen("en"), data, bench, lambda name: None, batch_size=77, strategy="fast")
    yield desk
    desk.screen.close()


def test_a_result_is_for_the_whole_column_and_outlives_a_stop_and_a_change_of_data(desk):
    page = TunePage(desk)
    page.seconds.value = 2
    press(page, "Find the batch size")
    assert "for the whole data, 2 rows" in shown(page)
    assert "sl-note-warn" not in shown(page), "the dictionary is left out of the check"

    def interrupted_once_drawn():
        if "Use batch size" not in shown(page):
            raise KeyboardInterrupt
        return bench.timer()

    bench = desk.bench
    desk.bench = replace(bench, timer=interrupted_once_drawn)
    press(page, "Find the batch size")
    assert "Stopped" in shown(page) and "Use batch size" in shown(page)

    desk.data = replace(desk.data, limit=2)
    page.refresh()
    assert "other data" not in shown(page)
    desk.data = from_sample("reviews", 5)
    page.refresh()
    assert "other data" in shown(page)

    press(page, "Use it on the Batching page")
    assert desk.strategy == "chunked"
    assert f"Use batch size {desk.batch_size}:" in shown(page)

    desk.screen.switch_language("zh-TW")
    assert f"建議批次大小 {desk.batch_size}" in shown(page)
