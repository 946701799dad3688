"""The engine's estimated time on a simulated GPU, and which Viterbi the estimate favours.

python benchmarks/engine_estimates.py
"""

from math import inf
from unittest.mock import patch

import numpy as np
import pandas as pd

import seglab
from seglab.engine import gpu_batches
from seglab.simulation import clock
from seglab.simulation.cards import find_card
from seglab.simulation.estimate import two_figures
from seglab.simulation.footprints import DRAFT, ENGINE, Workload
from seglab.simulation.speeds import RATES
from seglab.text.batches import Padding

TARGET = 15  # times `cut`, on a T4, for the article's load
STRATEGIES = "cut", "fast", "draft"
LENGTHS = 20, 200


def like_the_articles():
    """100 rows of 7 sentences, which have 147 characters on average."""
    lengths = np.random.default_rng(0).integers(105, 190, (100, 7))
    return pd.DataFrame({"text": ["".join("字" * (n - 1) + "。" for n in row) for row in lengths]})


def speeds(df):
    """A cell for each strategy, and how many times as fast as `cut` the exact engine is."""
    cut, *ours = (seglab.simulate(df, strategy=each).estimate for each in STRATEGIES)
    ratios = [cut.seconds / each.seconds for each in ours]
    cells = [f"{e.about}, {two_figures(ratio)}×" for e, ratio in zip(ours, ratios, strict=True)]
    return [str(cut.about), *cells], ratios[0]


def most_for_the_host(footprint, card, length):
    """The most sentences of this length for which the host's Viterbi is the quicker."""

    def seconds(count, threshold):
        work = Workload(footprint, Padding.of_sizes(np.full(count, length), [count]))
        with patch.object(gpu_batches, "MOST_DECODED_ON_HOST", threshold):
            return clock.estimate(work, find_card(card)).seconds

    wins = (count for count in range(1, 100) if seconds(count, inf) <= seconds(count, 0))
    return max(wins, default=0)


if __name__ == "__main__":
    loads = {f"The sample, {rows} rows": seglab.sample().head(rows) for rows in (30, 100)}
    print("| On a T4 | `cut` | `fast` | `draft` |\n|---|--:|--:|--:|")
    for name, df in (loads | {"Like the article's": like_the_articles()}).items():
        cells, ratio = speeds(df)
        print("|", " | ".join([name, *cells]), "|")
    print(f"\nThe target of {TARGET}× is {'met' if ratio >= TARGET else 'missed'}.\n")

    print("| The host's Viterbi wins up to | Exact | Draft |\n|---|--:|--:|")
    for card in RATES:
        found = ([most_for_the_host(each, card, n) for n in LENGTHS] for each in (ENGINE, DRAFT))
        print(f"| {card} |", " | ".join(f"{min(each)} to {max(each)}" for each in found), "|")
    print(f"\nThe engine gives it up to {gpu_batches.MOST_DECODED_ON_HOST} sentences.")
