"""The simulation against torch's own allocator, at and around the edge of each cap.

    python benchmarks/fits.py [CASES] [SEED]

It needs CUDA, or the stub. It exits with 1 if "fits" is ever wrong, if "does not fit" comes more
than 2 sentences and 5% early, or if a peak is out by more than 2% and 2 MiB.
"""

import random
import sys
import warnings
from collections import Counter

import pandas as pd

import seglab
from seglab.probes.context import RunContext
from seglab.runs.settings import Settings
from seglab.runs.simulating import simulate_rows
from seglab.sizes import MIB
from seglab.text.rows import Rows

TEXT = "".join(seglab.sample()["text"]).replace(" ", "")


def table(lengths, pick, per_row=1):
    starts = (pick.randrange(len(TEXT) - 200) for _ in lengths)
    texts = [TEXT[start : start + length] for start, length in zip(starts, lengths, strict=True)]
    rows = [texts[at : at + per_row] for at in range(0, len(texts), per_row)]
    return pd.DataFrame({"text": rows})


def simulated(df, cap, strategy="chunked", batch_size=1, sort=False):
    settings = Settings.of(strategy, batch_size=batch_size, sort=sort, memory_limit=cap)
    return simulate_rows(Rows.of(df["text"]), settings, RunContext.on("cuda").probe.room())


def trial(df, cap, **options):
    """The simulation and the measured memory of one run."""
    expected = simulated(df, cap, **options).memory
    with warnings.catch_warnings(action="ignore"):  # the engine says when it halves
        return expected, seglab.run(df, memory_limit=cap, check_rows=0, **options).memory


def trials(pick):
    """One cap and one kind of text: the sizes around its edge, and then another strategy."""
    cap, longest = pick.randrange(64, 200, 2) * MIB, pick.choice([8, 30, 70, 120, 170, 200])
    edge = simulated(table([longest] * 400, pick), cap).largest_batch_size
    shortest = pick.choice([1, longest])
    lengths = [pick.randint(shortest, longest) for _ in range(2 * edge + 3)]
    df, sort = table(lengths, pick), pick.random() < 0.5
    edge = simulated(df, cap, sort=sort).largest_batch_size
    for size in range(max(1, edge), edge + 2):
        yield *trial(df, cap, batch_size=size, sort=sort), False
    # Past the slack, a size that is said not to fit must really fail.
    yield *trial(df, cap, batch_size=edge + 1 + max(2, edge // 20), sort=sort), True
    strategy = pick.choice(["cut", "per_row", "all_at_once", "fast", "fast", "draft"])
    count = pick.choice([edge, edge + 1, len(lengths)]) or 1
    yield *trial(table(lengths[:count], pick, edge or 1), cap, strategy=strategy), False


def sweep(cases=40, seed=0):
    """How many runs had each outcome, and the largest difference between two peaks."""
    found, worst, pick = Counter(), 0, random.Random(seed)
    for _ in range(cases):
        for expected, measured, is_past_slack in trials(pick):
            found["fitted" if measured.fits else "ran out"] += 1
            found["false fits"] += expected.fits and not measured.fits
            found["early"] += measured.fits and not expected.fits
            found["too early"] += measured.fits and not expected.fits and is_past_slack
            if expected.fits and measured.fits:
                pairs = list(zip(expected.peaks, measured.peaks, strict=True))
                found["peaks off"] += any(abs(a - b) > 0.02 * b + 2 * MIB for a, b in pairs)
                worst = max(worst, *(abs(a - b) for a, b in pairs))
    return found, worst


if __name__ == "__main__":
    found, worst = sweep(*map(int, sys.argv[1:]))
    print(RunContext.on("cuda").probe.name, dict(found), f"worst peak off by {worst / MIB:.2f} MiB")
    sys.exit(found["false fits"] + found["too early"] + found["peaks off"] > 0)
