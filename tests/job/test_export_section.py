import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import seglab
from seglab.experiment.bench import Bench
from seglab.panel import notebook
from seglab.panel.data import from_frame
from seglab.panel.desk import Desk, Entry
from seglab.panel.export_section import ExportSection
from seglab.panel.screen import Screen

pytestmark = pytest.mark.usefixtures("in_tmp")


@pytest.fixture
def open_tab(monkeypatch):
    """Gives the tab for a table, with a run of its first `limit` rows if that is given."""
    monkeypatch.setattr(notebook, "can_use_threads", lambda: False)
    screen = Screen("en")

    def build(df, limit=None, copies=1):
        data = from_frame(df, limit or 1)
        desk = Desk(screen, data, Bench.on("cpu"), lambda name: None, batch_size=8, copies=copies)
        if limit:
            run = seglab.run(desk.workload.texts.to_frame(), strategy="fast", device="cpu")
            desk.add(Entry(run, desk.bench, desk.workload))
        tab = ExportSection(desk)
        tab._format.set("jsonl")
        tab.refresh()
        return tab

    yield build
    screen.close()


def rows_in(name):
    return [json.loads(line) for line in Path("seglab-files", name).read_bytes().splitlines()]


def test_part_of_the_data_says_so_and_keeps_its_index_and_columns(open_tab):
    df = pd.DataFrame({"text": ["今天很好", "甲"], "words": [1, 2]}, pd.Index([7, 8], name="id"))
    tab = open_tab(df, limit=1, copies=3)
    tab._run_button.click()
    assert rows_in("df-words-first-1-rows.jsonl") == [
        {"id": 7, "text": "今天很好", "words": 1, "words_2": ["今天", "很", "好"]}
    ]
    assert "the first 1 of 2 rows" in tab.notice.widget.value
    assert "words_2" in tab.notice.widget.value
    assert list(df.columns) == ["text", "words"]


def test_counts_by_tag_segment_the_runs_rows_again(open_tab):
    tab = open_tab(pd.DataFrame({"text": ["今天天氣很好。", "天氣很好。", "天氣"]}), limit=2)
    tab._kind.set("counts")
    tab._stop_words.value, tab._tags.value = "今天、的", "N*"
    assert "segmented again" in tab._run_line.widget.value
    tab._run_button.click()
    assert rows_in("df-counts-first-2-rows.jsonl") == [{"word": "天氣", "pos": "Na", "count": 2}]


def test_the_whole_job_needs_no_run_and_overwrites_nothing(open_tab):
    tab = open_tab(pd.DataFrame([["1", "甲"], ["2", None]], columns=[0, 0]))
    assert tab._run_button.disabled
    assert "Forecast" in tab._all_line.widget.value
    assert not Path("seglab-files").exists()
    tab._all_button.click()
    tab._all_button.click()
    expected = [{"0": "1", "0_2": "甲", "words": ["甲"]}, {"0": "2", "0_2": None, "words": []}]
    assert rows_in("df-words.jsonl") == rows_in("df-words-2.jsonl") == expected


def test_a_forecast_is_not_shown_for_other_data(open_tab):
    tab = open_tab(pd.DataFrame({"text": ["甲"], "title": ["a"]}))
    tab._desk.data = replace(tab._desk.data, position=1)
    tab.screen.set_busy(True)
    tab.refresh()
    assert tab._all_line.widget.value == ""


def test_the_same_button_resumes(open_tab, reviews, small_chunks, engine_input, monkeypatch):
    tab = open_tab(seglab.load(reviews))
    with monkeypatch.context() as patch:
        watch = tab._watch
        patch.setattr(tab, "_watch", lambda at: (at.share > 0.4 and tab.cancel(), watch(at)))
        tab._all_button.click()
    assert "The same button resumes" in tab._all_line.widget.value
    engine_input.clear()
    tab._all_button.click()
    assert "Resuming" in tab.notice.widget.value
    assert 0 < len(engine_input) <= 24
    assert len(rows_in("df-words.jsonl")) == 40
    assert "Forecast" in tab._all_line.widget.value
