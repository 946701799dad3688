"""How soon the panel answers a click when it holds 200 runs, against when it holds 5.

    python benchmarks/many_runs.py

It times the kernel's side of each click, with no browser, and exits with 1 if any median with 200
runs is over twice that with 5.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import seglab

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from headless import HeadlessPanel

ROUNDS = 9
COUNTS = 5, 200
CLICKS = {  # each is timed as a whole, and ends where it began
    "choose a strategy": ("per row", "chunked"),
    "switch the memory": ("this CPU", "simulated GPU"),
    "open a tab": ("Result", "Memory", "Runs"),
    "change the language": ("中文", "EN"),
    "remove a run, and undo": ("Remove run {count}", "Undo"),
}


def seconds(panel, labels, count):
    started = time.perf_counter()
    panel.click(*(label.format(count=count) for label in labels))
    return (time.perf_counter() - started) / len(labels)


if __name__ == "__main__":
    df = seglab.sample("reviews").head(30)
    made = [seglab.run(df, batch_size=size, device="cpu") for size in range(1, 26)]
    runs = [replace(made[at % len(made)]) for at in range(max(COUNTS))]
    panels = {
        n: HeadlessPanel(seglab.Lab(df, runs=runs[:n], shown=n, device="cpu")) for n in COUNTS
    }
    print("| Click | 5 runs | 200 runs | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for name, labels in CLICKS.items():
        rounds = [[seconds(panels[n], labels, n) for n in COUNTS] for _ in range(ROUNDS)]
        few, many = (median(times) for times in zip(*rounds, strict=True))
        ratios.append(many / few)
        print(f"| {name} | {few * 1000:.0f} ms | {many * 1000:.0f} ms | {ratios[-1]:.2f} |")
    sys.exit(max(ratios) > 2)
