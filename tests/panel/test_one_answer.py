"""Whatever a user does, every view gives one figure for one name, and one verdict."""

import html
import json
import random
import re
import threading
from pathlib import Path

import pandas as pd
import pytest

import seglab
from seglab.simulation.estimate import two_figures
from seglab.sizes import format_size
from seglab.views.formatting import ratio, seconds
from seglab.wording import say

ROWS = pd.DataFrame({"text": ["臺灣位於東亞島弧的中段" * 18, "珍珠奶茶"] * 6})
FIGURES = ("reserved", "allocated")
STRATEGIES = ("per row", "all at once", "chunked", "fast")


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", markup)).split())


def estimate_text(row):
    if pd.isna(row.estimated_seconds):
        return "—"
    scale, unit = (1, "s") if row.estimated_seconds >= 0.1 else (1000, "ms")
    names = "estimated_seconds", "estimated_seconds_low", "estimated_seconds_high"
    middle, low, high = (two_figures(scale * row[name]) for name in names)
    return f"about {middle} {unit} ({low} to {high})"


def act(panel, pick):
    """One action of those that the screen offers now."""
    choices = {
        "batch size, typed": [1, 5, 12],
        "memory cap": ["", "64M"],
        "GPU": ["T4", "H100", "64 MiB GPU"],
        "showing": panel["showing"].options if "showing" in panel else (),
        "sort by length": [True, False],
    }
    buttons = [*STRATEGIES, "simulated GPU", "this CPU", "Undo", *["Run"] * 4]
    buttons += [each.description for each in panel.visible() if "Remove" in repr(each)[:40]]
    label = pick([*(each for each in (*choices, *buttons) if each in panel), "open"])
    if label == "open":
        panel.click("Save and open")
        panel.set("open saved runs", "runs.json")
        panel.enter("open saved runs")
        panel.click("Runs")
    elif label in choices:
        panel.set(label, pick(choices[label]))
    else:
        panel.click(label)


def check_the_views(panel):
    if not panel.lab.runs:
        return
    simulates, table = "GPU" in panel, panel.lab.table
    number = int(panel["showing"].value.split(".")[0]) if "showing" in panel else 1
    row, card = table.loc[number], table.simulated_card[number]
    prefix = "simulated_" * simulates
    fits = not simulates or row.simulated_fits
    peaks = [row[f"{prefix}peak_{name}"] for name in FIGURES]
    sizes = [
        "△ would not fit" if not fits else "—" if pd.isna(n) else format_size(n) for n in peaks
    ]
    names = FIGURES if simulates else ("process memory", "live tensors")
    time = "✕ over the cap" if pd.notna(row.failure) else seconds(row.seconds, "en")
    times_cut = ratio(None if pd.isna(row.times_cut) else row.times_cut)
    first, last = time, ""
    if simulates:
        first, times_cut, last = estimate_text(row), "—", f" {time}"
        if fits:
            times_cut = f"≈{two_figures(row.estimated_times_cut)}×"

    report = panel.lab.report()
    padding = "—" if row.strategy == "fast" else f"{row.padding:.1%}"
    in_table = f"{first} {times_cut} {padding} {sizes[0]} {sizes[1]}{last}"
    in_tiles = f"{sizes[0]} {names[0]} {sizes[1]} {names[1]}" if "iB" in sizes[0] else sizes[0]
    in_chart = f"{names[1]} {sizes[1]} {names[0]} {sizes[0]}"
    page, whole = (
        panel.text.replace(say("batching.cap_on_allocated", "en"), ""),
        text_of(report._page()),
    )
    assert in_table in page and (len(table) == 1 or in_table in whole)
    assert in_table in " ".join(repr(report).split())
    if simulates and fits:
        about = first.partition(" (")[0]
        for view in page.split("3 Measure")[-1], whole:
            assert view.count(about) >= 2  # in the chart, and in the table or a tile
    for view in page, whole, repr(report):
        assert simulates or not re.search(r"estimate|about [\d.]+(×| m?s\b)", view)
    assert in_tiles in whole and (in_tiles in page or "runs compared" in page)
    assert "iB" not in sizes[0] or (in_chart in page and in_chart in whole)
    for view in page, whole, repr(report):
        assert ("simulated" in view, "process memory" in view) == (simulates, not simulates)
        results = view.split("3 Measure")[-1]  # above them is a forecast
        assert "✕" not in results or table.failure.notna().any()

    settings = panel.lab.runs[number - 1].settings
    if simulates:
        options = {"batch_size": settings.batch_size, "sort": settings.sort}
        size = card.removesuffix(" GPU")
        alone = seglab.simulate(ROWS, strategy=settings.strategy.name, card=size, **options)
        assert alone.fits == fits and (
            not fits or [alone.peak_reserved, alone.peak_allocated] == peaks
        )
        assert alone.seconds == (row.estimated_seconds if fits else None)
        if panel.lab._batching.settings == settings:
            assert not fits or first in page.split("3 Measure")[0]
            assert f"{card}: " + (f"peak reserved {sizes[0]}" if fits else "batch ") in page


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(each, marks=pytest.mark.slow) for each in range(1, 6))]
)
def test_every_view_agrees_after_any_actions(open_lab, seed):
    seglab.save_runs(seglab.run(ROWS, strategy="all_at_once", device="cpu"), "runs.json")
    panel, pick = open_lab(ROWS, card="64 MiB", check_rows=2), random.Random(seed).choice
    panel.click("more")
    for _ in range(14):
        act(panel, pick)
        check_the_views(panel)

    panel.click("Run", "Save and open", "Runs as JSON")
    saved = json.loads(Path("seglab-files/runs.json").read_bytes())["runs"]
    summaries, table = pd.DataFrame(run["summary"] for run in saved), panel.lab.table
    simulated = "simulated_peak_reserved", "simulated_fits", "estimated_seconds"
    for name in "times_cut", "peak_allocated", *simulated:
        assert list(summaries[name].fillna(-1)) == list(table[name].fillna(-1))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_two_labs_in_one_kernel_take_turns_and_keep_their_figures_and_caps(
    open_lab, device, request
):
    if device == "cuda":
        request.getfixturevalue("gpu")
    options = {"device": device, "check_rows": 0}
    capped = open_lab(ROWS, strategy="all_at_once", memory_limit="64M", **options)
    free = open_lab(ROWS, batch_size=6, repeats=2, **options)
    capped.click("Run")
    free.click("Run")

    other = threading.Thread(target=capped.click, args=["Run"])

    def start_the_other():
        if "batch 2 of" in free.text and not other.ident:
            other.start()
            while "waiting for another lab" not in capped.text:
                other.join(0.05)
                assert other.is_alive()

    with free.interrupting(start_the_other):
        free.click("Run")
    other.join()
    for panel, fails in (capped, True), (free, False):
        alone, together = panel.lab.runs
        assert bool(alone.failure) == bool(together.failure) == fails
        assert together.memory.peak_allocated == alone.memory.peak_allocated
        assert device == "cpu" or together.memory.peak_reserved == alone.memory.peak_reserved
