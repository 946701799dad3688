"""How soon `seglab.simulate` answers, from a DataFrame to its figures.

    python benchmarks/simulation.py

It exits with 1 if a median is over 0.3 s on the sample, or over 3 s on 100,000 sentences.
"""

import sys
import time
from statistics import median

import numpy as np
import pandas as pd

import seglab

ROUNDS = 5
OPTIONS = {
    "per row": {"strategy": "per_row"},
    "all at once": {"strategy": "all_at_once"},
    "chunked 8": {"batch_size": 8},
    "chunked 100": {},
    "chunked 100, sorted": {"sort": True},
    "fast": {"strategy": "fast"},
}


def seconds(df, options):
    started = time.perf_counter()
    repr(seglab.simulate(df, "text", **options))
    return time.perf_counter() - started


def medians(df):
    rounds = [[seconds(df, options) for options in OPTIONS.values()] for _ in range(ROUNDS)]
    return [median(times) for times in zip(*rounds, strict=True)]


if __name__ == "__main__":
    lengths = np.random.default_rng(0).integers(1, 201, 100_000)
    small = medians(seglab.sample())
    large = medians(pd.DataFrame({"text": ["字" * length for length in lengths]}))
    print("| Strategy | The sample's 100 rows | 100,000 sentences |\n|---|--:|--:|")
    for name, one, other in zip(OPTIONS, small, large, strict=True):
        print(f"| {name} | {one * 1000:.0f} ms | {other:.1f} s |")
    sys.exit(max(small) > 0.3 or max(large) > 3)
