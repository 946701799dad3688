"""Kernel launches and waits for the GPU, for one batch of the sample. It needs the stub.

tools/stub_cuda/run .venv-cuda/bin/python benchmarks/launches.py
"""

from importlib import import_module

import seglab
from seglab.engine.devices import resolve_device
from seglab.engine.monpa_adapter import real_monpa
from seglab.text.rows import Rows

SIZES = 4, 32, 100


def monpa_cut_batch(texts):
    with real_monpa(resolve_device("cuda")) as monpa:
        return monpa.cut_batch(texts)


def counted(cut_batch, texts):
    counts = import_module("arithmetic").counts  # the stub loads it after torch
    cut_batch(texts[:1])  # loads the model
    before = counts()
    cut_batch(texts)
    return " | ".join(f"{counts()[name] - before[name]:,}" for name in ("launches", "waits"))


if __name__ == "__main__":
    sentences = list(Rows.of(seglab.sample()["text"]).sentences)
    ways = {
        "`monpa.cut_batch`": monpa_cut_batch,
        "Exact": seglab.Segmenter(device="cuda").cut_batch,
        "Draft": seglab.Segmenter(device="cuda", draft=True).cut_batch,
    }
    print("| |", *(f"Launches, {size} sentences | Waits |" for size in SIZES))
    for name, way in ways.items():
        print(f"| {name} |", *(f"{counted(way, sentences[:size])} |" for size in SIZES))
