"""Does a job scale? Ten times the rows may take 11 times as long, and 1.2 times the memory.

python benchmarks/scale.py            # `seglab cut` on 2,000 and 20,000 distinct short rows
python benchmarks/scale.py --large    # 200,000 distinct short rows, once
python benchmarks/scale.py --model NAME --to parquet    # `seglab apply`, which may take 1.3 times
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import seglab
from seglab.files.reading import open_table
from seglab.sizes import format_size

MOST_TIME = 11
MOST_MEMORY = {"cut": 1.2, "apply": 1.3}
LARGE = 200_000


class Measured(NamedTuple):
    seconds: float
    peak: float  # resident bytes


def write_rows(path: Path, rows: int) -> int:
    """Pieces of the model-written reviews, numbered so that none repeats. Gives the characters."""
    reviews, chance = seglab.sample("reviews")["text"].tolist(), random.Random(0)
    characters = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text"])
        for number in range(rows):
            text = f"{number:06} {chance.choice(reviews)[: chance.randint(8, 24)]}"
            writer.writerow([number, text])
            characters += len(text)
    return characters


def run_job(source: Path, rows: int, args: argparse.Namespace) -> Measured:
    """The real command in a fresh process, start-up included."""
    out = source.with_name(f"out.{args.to}")
    job = ["apply", "--model", args.model] if args.model else ["cut"]
    command = [sys.executable, "-m", "seglab", *job, source, "-o", out, "--device", args.device]
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(said.decode())
    assert sum(map(len, open_table(out).chunks(1000))) == rows
    return Measured(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=2000, help="the smaller size")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--to", default="csv", choices=["csv", "xlsx", "jsonl", "parquet"])
    parser.add_argument("--model", help="a Hugging Face name or folder, for `seglab apply`")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--large", action="store_true", help=f"only {LARGE:,} rows, once")
    parser.add_argument("--quick", action="store_true", help="a smoke run")
    args = parser.parse_args()
    small = 20 if args.quick else args.rows
    # One row shows the start-up, which would otherwise flatter the ratio of the times.
    sizes = [1, LARGE] if args.large else [1, small, 10 * small]
    runs: dict[int, list[Measured]] = {rows: [] for rows in sizes}
    with tempfile.TemporaryDirectory() as folder:
        characters = {rows: write_rows(Path(folder, f"{rows}.csv"), rows) for rows in sizes}
        for _ in range(1 if args.quick or args.large else args.rounds):
            for rows in sizes:
                runs[rows].append(run_job(Path(folder, f"{rows}.csv"), rows, args))

    print("| Rows | Characters | Seconds | Rows a second | Peak memory |\n|--:|--:|--:|--:|--:|")
    for rows in sizes:
        seconds, peak = map(median, zip(*runs[rows], strict=True))
        cells = f"{rows:,}", f"{characters[rows]:,}", f"{seconds:.1f}", f"{rows / seconds:,.0f}"
        print(f"| {' | '.join(cells)} | {format_size(peak)} |")
    if args.large:
        return 0
    rounds = list(zip(*runs.values(), strict=True))
    slower = median(ten.seconds / one.seconds for _, one, ten in rounds)
    net = median((ten.seconds - up.seconds) / (one.seconds - up.seconds) for up, one, ten in rounds)
    larger = median(ten.peak / one.peak for _, one, ten in rounds)
    most_memory = MOST_MEMORY["apply" if args.model else "cut"]
    print(
        f"\nTen times the rows: {slower:.2f}× the time (at most {MOST_TIME}; {net:.2f}× without "
        f"start-up) and {larger:.2f}× the memory (at most {most_memory})."
    )
    return int(not args.quick and (slower > MOST_TIME or larger > most_memory))


if __name__ == "__main__":
    sys.exit(main())
