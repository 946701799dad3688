from dataclasses import replace

import pandas as pd
import pytest

import seglab
from seglab.models.check import Check, Difference
from seglab.runs.settings import Settings
from seglab.simulation.memory_trace import Failure
from seglab.views import fonts, images
from seglab.views.runs.insight import insight
from seglab.views.runs.memory_charts import memory_chart, trace_points
from seglab.views.runs.summary import runs_summary
from seglab.views.runs.words import differences_table


@pytest.fixture(scope="module")
def run():
    texts = ["好", "今天天氣很好，我們去陽明山賞花。"] * 2
    return seglab.run(pd.DataFrame({"text": texts}), batch_size=2, device="cpu")


def timed(run, *times, **changes):
    """As if `cut` took one second."""
    return replace(run, times=times, cut_speed=run.rows.characters, **changes)


def said(run, *others):
    return str(insight(run, [*others, run]).message)


def test_the_sentence_follows_the_figures(run):
    assert "ran at 2.0× the speed of cut" in said(timed(run, 0.5))
    assert "slower than not batching at all (0.50× cut)" in said(timed(run, 2))
    assert "about as fast as cut" in said(timed(run, 1.02))
    assert "sorting would cut the padding to 0.0%" in said(run)
    assert "do not pay" in said(timed(run, 2, settings=Settings.of("chunked", batch_size=100)))


def test_overlapping_times_are_too_close_to_call(run):
    rival = timed(run, 1.0, 1.2, 1.4, settings=Settings.of("per_row"))
    assert "too close to call" in said(timed(run, 0.8, 0.9, 1.1), rival)
    assert "too close to call" not in said(timed(run, 0.7, 0.8, 0.9), rival)
    elsewhere = replace(rival, machine=replace(run.machine, name="another"))
    assert "too close to call" not in said(timed(run, 0.8, 0.9, 1.1), elsewhere)


def compared(*runs):
    return runs_summary(dict(enumerate(runs, 1)), 1, "en", compares=True).striptags()


def test_a_run_is_never_too_close_to_call_with_its_own_repeat(run):
    repeats = timed(run, 1.0), timed(run, 1.01)
    assert "too close" not in compared(*repeats)
    rival = timed(run, 1.02, settings=Settings.of("per_row"))
    assert "too close to call with per row" in compared(*repeats, rival)


def test_a_comparison_counts_the_runs_that_failed_apart(run):
    failed = replace(run, failure=Failure("over_limit", 0, 2, 2**27, 2**26))
    text = compared(run, run, failed)
    assert "3 runs compared, of which 2 finished" in text and "in all 2 runs" in text


def test_a_draft_points_to_the_rest_only_if_there_is_one(run):
    draft = timed(run, 0.5, settings=Settings.of("draft"), check=Check(4, 4, cut_word_count=20))
    assert "100.0%" in said(draft) and "the rest" not in said(draft)
    other = Difference(0, 0, "之一", ("之", "一"), ("之一",), "differs", "draft")
    assert "the rest" in said(replace(draft, check=Check(4, 4, (other,), 20)))


def test_each_batch_has_a_peak_and_an_end_and_grouping_keeps_the_highest(run):
    points = trace_points(run.memory)
    assert len(points) == 1 + 2 * 2
    assert points[-1, 0] == pytest.approx(run.seconds)
    first = run.memory.batches[0]
    spike = replace(first, peak=first.peak._replace(allocated=10**9))
    points = trace_points(replace(run.memory, batches=(first,) * 4321 + (spike,) + (first,) * 999))
    assert len(points) <= 301
    assert points[:, 2].max() == 10**9


def test_lost_text_is_shown_where_it_was_lost(run):
    lost = Difference(0, 0, "原因之一。", ("原因", "之一", "。"), ("原因",), "cut_lost", "dropped")
    page = differences_table(replace(run, check=Check(4, 4, (lost,))), "en")
    assert 'sl-lost">之一。<' in page
    assert "monpa dropped text" in page


def test_a_report_needs_no_network_or_script(run, tmp_path):
    page = seglab.report([run, run], lang="zh-TW").save(tmp_path / "r.html").read_text("utf-8")
    assert "seglab 報告" in page
    assert "4 列中 4 列與 cut 相同" in page
    assert run.machine.versions["torch"] in page
    assert not any(sign in page for sign in ("<script", "<link", " src=", "@import"))
    with pytest.raises(seglab.SeglabError, match="no runs"):
        seglab.report([])


def test_without_a_chinese_font_a_png_is_refused_with_the_remedy(run, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "chinese_font", lambda: None)
    with pytest.raises(seglab.SeglabError, match="fonts-noto-cjk"):
        images.save_figures([memory_chart(run.memory, run.settings, "zh-TW")], tmp_path / "zh.png")
    images.save_figures([memory_chart(run.memory, run.settings, "zh-TW")], tmp_path / "zh.svg")
    images.save_figures([memory_chart(run.memory, run.settings, "en")], tmp_path / "en.png")
    assert {path.name for path in tmp_path.iterdir()} == {"zh.svg", "en.png"}
