"""The host's own work for monpa and for the engine, which is what a GPU would leave to it.

    OMP_NUM_THREADS=1 python benchmarks/host_work.py [CORPUS]

It needs no GPU: each network runs once, and its results then stand in for it. The figures, rounded,
are the constants of `monpa_schedule.py` and `engine_schedule.py`.
"""

import argparse
import time
from collections import defaultdict
from unittest.mock import patch

import numpy as np
import torch

import seglab
from seglab.engine import gpu_batches, ties
from seglab.engine.monpa_adapter import real_monpa
from seglab.engine.padded_encoder import lay_out
from seglab.engine.tagger import tagger_for
from seglab.sizes import DEFAULT_MEMORY_LIMIT
from seglab.text.columns import text_column
from seglab.text.rows import Rows

CPU = torch.device("cpu")
SIZES, LENGTHS = (1, 4, 16, 64), (10, 50, 200)
ROUNDS = 15
TERMS = {
    "monpa: `model.to` and tokenizing": ("batch", "token"),
    "monpa: assembling words": ("token",),
    "Engine: splitting, ids and layout": ("batch", "sentence", "token"),
    "Engine: the host's Viterbi": ("position", "token"),
    "Engine: looking for near ties, and assembling words": ("batch", "sentence", "token"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="paragraphs (default: the built-in sample)")
    parser.add_argument("--column")
    args = parser.parse_args()
    df = seglab.load(args.corpus) if args.corpus else seglab.sample()
    sentences = list(Rows.of(text_column(df, args.column)).sentences)
    batches = [[each[:most] for each in sentences[:size]] for size in SIZES for most in LENGTHS]

    seconds = defaultdict(list)
    for batch in batches:
        for name, found in zip(TERMS, [*monpa_work(batch), *engine_work(batch)], strict=True):
            seconds[name].append(found)
    print("| Work | Microseconds for each | Worst error of the fit |\n|---|---|--:|")
    for name, terms in TERMS.items():
        costs, error = fit([amounts(batch) for batch in batches], terms, seconds[name])
        cells = ", ".join(f"{term} {1e6 * cost:.3g}" for term, cost in costs.items())
        print(f"| {name} | {cells} | {error:.0%} |")

    tokens, (examined, settled) = amounts(sentences)["token"], near_ties(sentences)
    print(f"\nIn {tokens:,} tokens, {examined} sentences had a near tie; {settled} were settled.")


def amounts(batch):
    tokens = [len(sentence) + 2 for sentence in batch]
    return {"batch": 1, "sentence": len(batch), "token": sum(tokens), "position": max(tokens)}


def fit(batches, terms, seconds):
    """Each term's cost, by least squares on the relative error, and the worst such error."""
    table = np.array([[each[term] for term in terms] for each in batches]) / np.c_[seconds]
    costs = np.linalg.lstsq(table, np.ones(len(table)), rcond=None)[0]
    return dict(zip(terms, costs, strict=True)), np.abs(table @ costs - 1).max()


def least_time(work):
    return min(around(work, [])[0] for _ in range(ROUNDS))


def around(work, moments):
    """The CPU time of each part of the work, between the `moments` that it notes."""
    moments[:] = [time.process_time()]
    work()
    return np.diff([*moments, time.process_time()])


def before_and_after(work, owner, method):
    """The least time that the work takes before it calls a method, and after."""
    real, results, moments = getattr(owner, method), [], []

    def stand_in(*arguments):
        moments.append(time.process_time())
        if not results:
            results.append(real(*arguments))
        return results[0]

    with patch.object(owner, method, stand_in):
        return np.min([around(work, moments) for _ in range(ROUNDS + 1)], axis=0)


def monpa_work(batch):
    with real_monpa(CPU) as monpa:
        return before_and_after(lambda: monpa.cut_batch(batch), monpa._model, "forward")


@torch.inference_mode()
def engine_work(batch):
    tagger, segmenter = tagger_for(CPU), seglab.Segmenter(device="cpu")
    ids = sorted(map(tagger.alphabet.ids, batch), key=len, reverse=True)
    lengths, capacity = [len(each) for each in ids], gpu_batches.capacity(DEFAULT_MEMORY_LIMIT, 0)
    emissions = tagger.encoder(ids)
    lattice = tagger.host_viterbi(emissions, lengths)
    with (
        patch.object(tagger, "capacity", lambda limit: capacity),
        patch.object(tagger, "_forward", lambda lengths: lambda emissions: lattice),
        patch.object(tagger, "_encode", lambda *_: torch.zeros(1, 1)),
        patch.object(ties, "MARGINS", np.zeros_like(ties.MARGINS)),
    ):
        before, after = before_and_after(lambda: segmenter.cut_batch(batch), tagger, "_encode")
    layout = least_time(lambda: lay_out(ids, capacity, draft=False))
    return before + layout, least_time(lambda: tagger.host_viterbi(emissions, lengths)), after


def near_ties(sentences):
    """How many sentences have a near tie, and how many of those could move a word boundary."""
    real, verdicts = ties.rival_moves_a_boundary, []

    def noting(*arguments):
        verdicts.append(real(*arguments))
        return verdicts[-1]

    with patch.object(ties, "rival_moves_a_boundary", noting):
        seglab.Segmenter(device="cpu").cut_batch(sentences)
    return len(verdicts), sum(verdicts)


if __name__ == "__main__":
    main()
