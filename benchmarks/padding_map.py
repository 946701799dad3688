"""How soon the Batching page redraws its map, on 100,000 sentences.

    python benchmarks/padding_map.py

Each time is from the settings to the new HTML, so the browser's painting is left out.
"""

import sys
import time
from statistics import median

import numpy as np
import pandas as pd

from seglab.runs.settings import Settings
from seglab.text.rows import Rows
from seglab.views.runs.plan import plan_view

SENTENCES, ROUNDS, MOST_SECONDS = 100_000, 7, 0.2
SETTINGS = {
    "per row": Settings.of("per_row"),
    "all at once": Settings.of("all_at_once"),
    "chunked 8": Settings.of("chunked", batch_size=8),
    "chunked 8, sorted": Settings.of("chunked", batch_size=8, sort=True),
}


def redraw_seconds(rows, settings):
    started = time.perf_counter()
    plan_view(rows, settings, "en")
    return time.perf_counter() - started


if __name__ == "__main__":
    lengths = np.random.default_rng(0).integers(1, 201, SENTENCES)
    rows = Rows.of(pd.Series(["字" * length for length in lengths]))
    rounds = [[redraw_seconds(rows, each) for each in SETTINGS.values()] for _ in range(ROUNDS)]
    medians = [median(times) for times in zip(*rounds, strict=True)]
    print("| Strategy | Milliseconds |\n|---|--:|")
    for name, seconds in zip(SETTINGS, medians, strict=True):
        print(f"| {name} | {seconds * 1000:.0f} |")
    sys.exit(max(medians) > MOST_SECONDS)
