"""How long `seglab report` takes to mark a class, start-up included.

    python benchmarks/marking.py

It exits with 1 if 40 hand-ins, each with other batches of the sample, take 10 s or more.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

import seglab
from seglab.runs.own_strategy import OwnBatches

STUDENTS, ROUNDS = 40, 5


def hand_in(folder):
    """Marking reads only a run's batches, so all the files share one run's words and times."""
    run = seglab.run(seglab.sample(), strategy=lambda each: np.array_split(range(len(each)), 20))
    for student in range(STUDENTS):
        order = np.random.default_rng(student).permutation(len(run.rows.sentences))
        batches = np.array_split(order, 12 + student)
        own = OwnBatches.of(lambda _, batches=batches: batches, run.rows.sentences)
        settings = replace(run.settings, own=own, name=f"B{student}")
        seglab.save_runs(replace(run, settings=settings), folder / f"{student}.json")


def seconds(folder):
    started = time.perf_counter()
    command = [sys.executable, "-m", "seglab", "report", folder, "--card=128M", "-o"]
    subprocess.run([*command, folder / "marks.xlsx"], check=True, capture_output=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        hand_in(Path(name))
        times = [seconds(Path(name)) for _ in range(ROUNDS)]
    print(f"{STUDENTS} hand-ins: {median(times):.1f} s ({min(times):.1f} to {max(times):.1f})")
    sys.exit(median(times) >= 10)
