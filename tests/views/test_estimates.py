"""A simulated GPU's time in reports, and one chart at a time."""

import html
import re
from dataclasses import replace

import pandas as pd
import pytest
from folders import ROOT
from PIL import Image

import seglab
from seglab import SeglabError
from seglab.cli import main
from seglab.views import CHARTS

FILE = ROOT / "assets" / "runs.json"


@pytest.fixture(scope="module")
def runs():
    """cut, per row, all at once, chunked 32 and fast, as measured on a CPU."""
    return seglab.load_runs(FILE)


def text_of(report):
    page = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", str(report._page()))
    return " ".join(html.unescape(page).split())


def test_the_tile_names_the_least_memory_among_the_fastest_and_sets_the_engine_apart(runs):
    tile = text_of(seglab.report(runs)).split("best way to batch")[1].split("least memory")[0]
    assert re.search(r"T4, estimated chunked 32 · about [\d.]+ s \([\d.]+ to [\d.]+\)", tile)
    assert f"{runs[3].seconds:.1f} s measured on the CPU · level with all at once" in tile
    assert "another engine: fast · about" in tile


def test_the_engines_sentence_names_no_other_run_as_the_best(runs):
    assert text_of(seglab.report(runs, shown=5)).count("best") == 1


def test_a_run_that_failed_here_keeps_its_estimate_and_its_cross():
    df = seglab.sample().head(10)
    made = [seglab.run(df, batch_size=size, check_rows=1) for size in (1, 2)]
    made.append(seglab.run(df, strategy="all_at_once", memory_limit="64 MiB"))
    text = text_of(seglab.report(made))
    assert re.search(r"estimated all at once · about [^✕]+ ✕ over the cap on the CPU", text)
    assert "3. all at once · ✕ CPU" in text
    smaller = text_of(seglab.report(made[:2], shown=1))
    assert "is level with no batching" in smaller and "so try a larger size" in smaller


def test_a_run_with_wrong_words_is_not_the_best():
    df = pd.DataFrame({"text": ["週末我們去陽明山賞花"] * 3})
    with pytest.warns(seglab.SeglabWarning):
        made = seglab.compare(df, strategies=["cut", "all_at_once"], userdict=["山賞"])
    assert made[1].has_wrong_outputs and "estimated cut · about" in text_of(seglab.report(made))


def test_the_sentence_says_why_and_agrees_with_the_table(runs):
    text = text_of(seglab.report(runs, shown=4))
    times = re.search(r"“chunked 32” runs at about (\S+) the speed of cut, because the CPU", text)
    assert re.search(rf"4 chunked 32 about [^≈]+≈{times[1]}", text)
    assert "It is level with “all at once”, and needs 256 MiB against" in text


def test_a_run_that_would_not_fit_has_no_estimate_and_is_never_the_best(runs):
    report = seglab.report(runs, card="128 MiB")
    assert re.search(r"all at once +— +— +\S+ +△ would not fit", repr(report))
    assert "estimated per row · about" in text_of(report)
    assert "takes a T4's" in text_of(report) and "takes a T4's" in repr(report)


def test_measurements_alone_have_no_estimate(runs):
    on_cuda = [replace(run, memory=replace(run.memory, kind="cuda")) for run in runs]
    for report in seglab.report(runs, card=None), seglab.report(on_cuda):
        assert not re.search(r"estimate|about \d|≈", text_of(report) + repr(report))
        assert "<pattern" not in report._page()
    assert "<pattern" in seglab.report(runs)._page()  # hatched bars


def test_an_estimate_has_no_third_digit(runs):
    text = text_of(seglab.report(runs))
    figures = re.findall(r"(?:about |≈| to )([\d.,]+\d)", text)
    assert len(figures) > 20
    assert all(len(re.sub(r"\D", "", each).strip("0")) <= 2 for each in figures)


def test_single_charts_share_a_size_and_have_their_own_titles(runs, tmp_path):
    report = seglab.report(runs, shown=4)
    assert len({Image.open(report.save(tmp_path / "a.png", chart=e)).size for e in CHARTS}) == 1
    titles = "Time of each", "Memory of chunked 32", "Padding of chunked 32", "the pool", "timeline"
    for chart, title in zip(CHARTS, titles, strict=True):
        drawn = report.save(tmp_path / "a.svg", chart=chart).read_text("utf-8")
        assert [each for each in titles if each in drawn] == [title]


def test_simulations_give_the_same_charts_with_no_run(tmp_path):
    both = [seglab.simulate(seglab.sample(), batch_size=8, card=each) for each in ("T4", "L4")]
    drawn = {
        chart: seglab.report(both, shown=1).save(tmp_path / "a.svg", chart=chart).read_text("utf-8")
        for chart in CHARTS
    }
    assert "chunked 8 · T4" in drawn["time"] and "chunked 8 · L4" in drawn["time"]
    assert "chunked 8, T4" in drawn["timeline"]


@pytest.mark.parametrize(
    ("options", "chart", "name", "said"),
    [
        ({}, "speed", "a.png", "timeline"),
        ({}, "time", "a.html", ".png"),
        ({"shown": 6}, "time", "a.png", "shown"),
        ({"card": None}, "pool", "a.png", "seglab.simulate"),
        ({"card": "128 MiB", "shown": 3}, "timeline", "a.png", "would not fit"),
    ],
)
def test_a_chart_that_cannot_be_drawn_says_why(runs, tmp_path, options, chart, name, said):
    with pytest.raises(SeglabError, match=said):
        seglab.report(runs, **options).save(tmp_path / name, chart=chart)
    assert not (tmp_path / name).exists()


def test_the_command_draws_the_same_chart(runs, tmp_path, capsys):
    flags = "report", str(FILE), "--shown", "2", "--chart", "padding"
    assert main([*flags, "-o", str(tmp_path / "a.svg")]) == 0
    ours = seglab.report(runs, shown=2).save(tmp_path / "b.svg", chart="padding")
    assert (tmp_path / "a.svg").read_bytes() == ours.read_bytes()
    assert main(list(flags)) and "Add -o" in capsys.readouterr().err
