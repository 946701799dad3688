import json
import re
from pathlib import Path

import pandas as pd
import pytest

import seglab


@pytest.fixture
def open_tab(open_lab):
    """Opens the tab on a table, after a run of its first `rows` if that is given."""

    def build(df, rows=None, copies=1, **options):
        panel = open_lab(df, **options)
        if rows:
            panel.set("rows", rows)
            panel.click("fast", "more")
            panel.set("data", f"×{copies}")
            panel.click("Run")
        panel.click("Result", "Export words")
        panel.set("format", "JSON Lines")
        return panel

    return build


def rows_in(name):
    return [json.loads(line) for line in Path("seglab-files", name).read_bytes().splitlines()]


def test_part_of_the_data_says_so_and_keeps_its_index_and_columns(open_tab):
    df = pd.DataFrame({"text": ["今天很好", "甲"], "words": [1, 2]}, pd.Index([7, 8], name="id"))
    panel = open_tab(df, rows=1, copies=4)
    panel.click("Export the shown run")
    assert rows_in("df-words-first-1-rows.jsonl") == [
        {"id": 7, "text": "今天很好", "words": 1, "words_2": ["今天", "很", "好"]}
    ]
    assert "This is part of the data: the first 1 of 2 rows" in panel.text
    assert "words_2" in panel.text
    assert list(df.columns) == ["text", "words"]


def test_counts_by_tag_are_of_the_runs_rows(open_tab):
    panel = open_tab(pd.DataFrame({"text": ["今天天氣很好。", "天氣很好。", "天氣"]}), rows=2)
    panel.click("Word counts")
    panel.set("stop words", "今天、的")
    panel.set("only tags", "N*")
    panel.click("Export the shown run")
    assert rows_in("df-counts-first-2-rows.jsonl") == [{"word": "天氣", "pos": "Na", "count": 2}]


def test_the_whole_job_needs_no_run_and_overwrites_nothing(open_tab):
    panel = open_tab(pd.DataFrame([["1", "甲"], ["2", None]], columns=[0, 0]))
    assert "Export the shown run" not in panel
    assert "Forecast: about" in panel.text
    assert not Path("seglab-files").exists()
    panel.click(*["Segment all 2 rows to a file"] * 2)
    expected = [{"0": "1", "0_2": "甲", "words": ["甲"]}, {"0": "2", "0_2": None, "words": []}]
    assert rows_in("df-words.jsonl") == rows_in("df-words-2.jsonl") == expected


def test_a_forecast_is_not_shown_for_other_data(open_tab):
    panel = open_tab(pd.DataFrame({"text": ["甲"], "title": ["a"]}))
    with panel.interrupting(lambda: "starting" not in panel.text):
        panel.set("column", "title")
    assert "Stopped" in panel.text
    assert "Forecast: about" not in panel.text


def test_the_same_button_resumes(open_tab, reviews_csv, small_chunks, engine_input):
    panel = open_tab(seglab.load(reviews_csv))

    def past_two_fifths():
        return int(re.search(r'"sl-track"><div style="width:(\d+)%', panel.html)[1]) > 40

    with panel.interrupting(past_two_fifths):
        panel.click("Segment all 40 rows to a file")
    assert "The same button resumes" in panel.text
    engine_input.clear()
    panel.click("Segment all 40 rows to a file")
    assert "Resuming" in panel.text
    assert 0 < len(engine_input) <= 24
    assert len(rows_in("df-words.jsonl")) == 40
    assert "Forecast: about" in panel.text


def test_the_whole_job_reads_an_edited_dictionary_or_stops_at_a_broken_one(open_tab):
    words = Path("words.txt")
    words.write_text("天天 100 NER\n", encoding="utf-8")
    panel = open_tab(pd.DataFrame({"text": ["今天天氣很好"]}), userdict=words)
    words.write_text("天氣很好 100 NER\n", encoding="utf-8")
    panel.click("Segment all 1 row to a file")
    assert rows_in("df-words.jsonl")[0]["words"] == ["今天", "天氣很好"]

    words.write_text("New York\n", encoding="utf-8")
    panel.click("Segment all 1 row to a file")
    assert "Line 1 of words.txt" in panel.text
    assert len(list(Path("seglab-files").iterdir())) == 1
    words.write_text("天氣 100 NER\n", encoding="utf-8")
    panel.click("Runs", "Result")
    assert "Line 1 of words.txt" not in panel.text


def test_the_buttons_keep_their_names_through_a_change_of_language(open_tab):
    panel = open_tab(pd.DataFrame({"text": ["甲", "乙"]}))
    panel.click("Runs", "fast", "Run", "中文", "EN", "Result")
    assert "Segment all 2 rows to a file" in panel


def test_opened_during_a_run_it_forecasts_afterwards(open_lab):
    panel = open_lab(pd.DataFrame({"text": ["甲"]}), tab="words")
    tab = panel["Export words"]
    with panel.interrupting(lambda: "warming up" in panel.text and tab.click()):
        panel.click("Run")
    assert "Forecast: about" in panel.text


def test_an_opened_runs_words_are_exported(open_tab):
    df = pd.DataFrame({"text": ["今天很好", None]}, pd.Index([7, 8], name="id"))
    panel = open_tab(seglab.save_runs(seglab.run(df), "runs.json"))
    panel.click("Export the shown run")
    assert rows_in("opened-run-words.jsonl") == [
        {"id": 7, "sentences": ["今天很好"], "words": ["今天", "很", "好"]},
        {"id": 8, "sentences": [], "words": []},
    ]


def test_an_opened_run_of_repeated_rows_counts_them_once(open_tab):
    first = open_tab(pd.DataFrame({"text": ["天氣"]}), rows=1, copies=4)
    panel = open_tab(seglab.save_runs(first.lab.runs, "runs.json"))
    panel.click("Word counts", "Export the shown run")
    assert rows_in("opened-run-counts.jsonl") == [{"word": "天氣", "count": 1}]
    assert "all 1 row" in panel.click("Vocabulary")


def test_filtered_rows(open_tab):
    panel = open_tab(pd.DataFrame({"text": ["天氣很好。"]}))
    panel.click("Rows, filtered")
    panel.set("stop words", "很")
    panel.click("Segment all 1 row to a file")
    assert rows_in("df-filtered.jsonl") == [{"text": "天氣很好。", "words": ["天氣", "好"]}]


def test_a_comma_can_be_a_stop_word_and_an_empty_result_is_told_of(open_tab):
    panel = open_tab(pd.DataFrame({"text": ["今天很好，天氣很好。"]}), rows=1)
    panel.click("Rows, filtered")
    panel.set("leave out punctuation", False)
    panel.set("stop words", "很、好 ，")
    panel.click("Export the shown run")
    assert rows_in("df-filtered.jsonl")[0]["words"] == ["今天", "天氣", "。"]
    panel.set("only tags", "noun")
    assert "The filters left no words" in panel.click("Export the shown run")
