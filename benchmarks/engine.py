"""The fast engine against monpa, ONNX Runtime and the hardware's limit.

    python benchmarks/engine.py [CORPUS] [--short CORPUS] [--only cut onnx ...] [--quick]

The rivals take turns in each round, and a ratio is the median of the rounds' ratios.
"""

import argparse
import io
import json
import random
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from statistics import median

import numpy as np
import pandas as pd
import psutil
import torch

import seglab
from seglab.engine import kernels
from seglab.engine.dictionary import Dictionary, Entry
from seglab.engine.monpa_adapter import copy_model, real_monpa
from seglab.engine.tagger import tagger_for
from seglab.engine.threads import on_workers, worker_count
from seglab.engine.weights import LAYERS, WIDTH, Affine
from seglab.experiment.context import RunContext
from seglab.sizes import DEFAULT_MEMORY_LIMIT, format_size
from seglab.text.characters import visible
from seglab.text.columns import text_column
from seglab.text.rows import Rows

ROWS = "cut", "best", "onnx", "short", "single", "rate", "dictionary", "memory"
ENTRIES = 100_000
SINGLES = 200
PACK_TOKENS = 800
CUT_MP_SECONDS = 180


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="paragraphs (default: the built-in sample)")
    parser.add_argument("--column")
    parser.add_argument("--short", help="short sentences (default: the built-in reviews)")
    parser.add_argument("--rows", type=int, help="default: 300 on a CPU, all on a GPU")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, help="rows of the table")
    parser.add_argument("--quick", action="store_true", help="a smoke run; its figures are noise")
    parser.add_argument("--child", choices=CHILDREN, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(json.dumps(CHILDREN[args.child](json.load(sys.stdin), args.device)))
        return

    context = RunContext.on(args.device)
    on_cpu = context.device.type == "cpu"
    rows = 3 if args.quick else args.rows or (300 if on_cpu else None)
    long = sentences_of(args.corpus, args.column, "encyclopaedia", rows)
    short = sentences_of(args.short, None, "reviews", 10 if args.quick else None)
    chosen = [row for row in args.only if on_cpu or row != "onnx"]
    if "onnx" in chosen and not (find_spec("onnx") and find_spec("onnxruntime")):
        parser.error("the onnx row needs the bench extra: pip install -e '.[bench]'")
    rounds = 1 if args.quick else args.rounds

    runners = contestants(chosen, long, short, context)
    seconds = {name: [] for name in runners}
    for number in range(1, rounds + 1):
        for name, runner in runners.items():
            seconds[name].append(runner())
            print(f"round {number}: {name} {seconds[name][-1]:.2f} s", file=sys.stderr)

    machine = context.machine()
    print(f"{machine.name}, {machine.threads} threads, torch {machine.versions['torch']}.")
    print(f"{size_of(long)}; short: {size_of(short)}. Median (range) of {rounds} rounds.\n")
    print("| | Measured | Must | Aim |\n|---|---|---|---|")
    for row in chosen:
        for cells in report(row, seconds, long, context):
            print("|", " | ".join(cells), "|", flush=True)


def sentences_of(path, column, sample, rows):
    df = seglab.load(path) if path else seglab.sample(sample)
    return list(Rows.of(text_column(df, column).iloc[:rows]).sentences)


def size_of(sentences):
    return f"{len(sentences):,} sentences, {sum(map(len, sentences)):,} characters"


def contestants(chosen, long, short, context):
    """By name, functions that do the whole of one job and give the seconds that it took."""
    device, on_cpu = str(context.device), context.device.type == "cpu"
    segmenter = seglab.Segmenter(device=device)

    def timed(work, sentences):
        def run():
            started = context.clock()
            work(sentences)
            return context.clock() - started

        work(sentences[:4])  # to warm up
        return run

    def cut(sentences):
        with real_monpa(context.device) as monpa:
            return [monpa.cut(sentence) for sentence in sentences]

    def sorted_batches(size, sentences):
        ordered = sorted(sentences, key=len)
        with real_monpa(context.device) as monpa:
            return [monpa.cut_batch(ordered[at : at + size]) for at in range(0, len(ordered), size)]

    runners = {}
    if "cut" in chosen:
        runners["cut"] = timed(cut, long)
    if {"cut", "best", "onnx", "rate", "dictionary"} & {*chosen}:
        runners["fast"] = timed(segmenter.cut_batch, long)
    if "dictionary" in chosen:
        userdict = large_dictionary(segmenter.cut_batch(long))
        with_dictionary = seglab.Segmenter(device=device, userdict=userdict)
        runners["dictionary"] = timed(with_dictionary.cut_batch, long)
    if "rate" in chosen:
        runners["matrices"] = partial(seconds_at_the_matrix_rate, dense_flops(long), context)
    if "onnx" in chosen:
        runners["onnx"] = timed(onnx_encoder(), long)
    if "best" in chosen:
        for size in (8,) if on_cpu else (32, 100, 256):
            runners[f"monpa: sorted batches of {size}"] = timed(partial(sorted_batches, size), long)
        if on_cpu:
            runners["monpa: `cut_mp`"] = partial(in_child, "cut_mp", long, device, CUT_MP_SECONDS)
    if "short" in chosen:
        runners["short cut"] = timed(cut, short)
        runners["short fast"] = timed(segmenter.cut_batch, short)
    if "single" in chosen:
        runners["single cut"] = timed(cut, short[:SINGLES])
        runners["single fast"] = timed(lambda each: [*map(segmenter.cut, each)], short[:SINGLES])
    return runners


def report(row, seconds, long, context):
    on_cpu = context.device.type == "cpu"

    def ratio(rival, ours="fast", form="{:.2f}×"):
        ratios = np.divide(seconds[rival], seconds[ours])
        middle, least, most = (form.format(pick(ratios)) for pick in (median, min, max))
        return f"{middle} ({least} to {most})"

    def targets(on_a_cpu, on_a_gpu=("", "")):
        return on_a_cpu if on_cpu else on_a_gpu

    if row == "cut":
        speed = sum(map(len, long)) / median(seconds["fast"])
        yield "Characters a second", f"{speed:,.0f}", "", ""
        yield "Against `monpa.cut`", ratio("cut"), *targets(("4×", "5×"))
    elif row == "best":
        rivals = {name: median(each) for name, each in seconds.items() if name.startswith("monpa")}
        best = min(rivals, key=rivals.get)
        title = f"Against monpa at its best ({best.removeprefix('monpa: ')})"
        if np.inf in rivals.values():
            title += "; `cut_mp` ran out of time"
        yield title, ratio(best), *targets(("2.7×", "3.5×"), ("10×", "30×"))
    elif row == "onnx":
        yield "Against ONNX Runtime's encoder alone", ratio("onnx"), "", "over 1×"
    elif row == "short":
        title = "Short sentences, against `monpa.cut`"
        yield title, ratio("short cut", "short fast"), *targets(("4×", "8×"))
    elif row == "single":
        title = "One short sentence at a time, against `monpa.cut`"
        yield title, ratio("single cut", "single fast"), "1.5×", "3×"
    elif row == "rate":
        rate = dense_flops(long) / median(seconds["matrices"]) / 1e9
        title = f"Share of the float32 matrix rate ({rate:,.0f} GFLOP/s), counting skipped zeros"
        yield title, ratio("matrices", form="{:.0%}"), "", ""
    elif row == "dictionary":
        title = f"Time with a dictionary of {ENTRIES:,} entries, once loaded"
        yield title, ratio("dictionary"), "at most 1.25×", ""
    elif row == "memory":
        most = "400 MiB" if on_cpu else format_size(DEFAULT_MEMORY_LIMIT)
        for times, title in (1, "Working memory"), (4, "Working memory, on four times the text"):
            used = in_child("memory", long * times, str(context.device))
            yield title, format_size(used), f"at most {most}", ""


def large_dictionary(cut_sentences):
    """A tenth of the corpus's own words, so that there are matches, among made-up ones."""
    chance = random.Random(0)
    real = sorted({word for words in cut_sentences for word in words if len(word.strip()) > 1})
    characters = sorted({*"".join(real)})
    words = set(real[::10][:ENTRIES])
    while len(words) < ENTRIES:
        words.add("".join(chance.choices(characters, k=chance.randint(3, 6))))
    return Dictionary(Entry(word, chance.randint(1, 1000)) for word in sorted(words))


def dense_flops(sentences):
    """The multiplications and additions in the model's matrix products, as monpa does them."""
    tokens = np.array([len(visible(sentence)) + 2 for sentence in sentences])
    layer = 4 * WIDTH**2 + 2 * WIDTH * 1200 + 2 * WIDTH * tokens
    return 2 * int((tokens * (LAYERS * layer + (128 + 222) * WIDTH)).sum())


@torch.inference_mode()
def seconds_at_the_matrix_rate(flops, context):
    """How long that many operations take in the quickest dense product that we can find."""
    square = torch.rand(2048, 2048, device=context.device)
    trials = [(lambda: [square @ square for _ in range(4)], 4 * 2 * 2048**3)]
    if context.device.type == "cpu":
        linear = Affine(torch.rand(1200, WIDTH), torch.rand(1200))
        packs = [torch.rand(PACK_TOKENS, WIDTH)] * 40 * worker_count()
        product = kernels.fastest_kernel(linear)(linear)
        work = partial(on_workers, lambda pack: product(pack).shape, packs)
        trials.append((work, len(packs) * 2 * PACK_TOKENS * WIDTH * 1200))
    rates = []
    for work, operations in trials * 3:
        started = context.clock()
        work()
        rates.append(operations / (context.clock() - started))
    return flops / max(rates)


def onnx_encoder():
    """monpa's encoder as exported, on sorted batches, with one single-threaded worker a core."""
    import onnxruntime

    class Encoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = copy_model().network

        def forward(self, ids):
            hidden = self.network.albert(ids, (ids != 0).long(), torch.zeros_like(ids))[0]
            return self.network.classifier(hidden)

    exported, example = io.BytesIO(), (torch.ones(2, 9, dtype=torch.long),)
    names = {"input_names": ["ids"], "dynamic_axes": {"ids": [0, 1]}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(Encoder().eval(), example, exported, dynamo=False, **names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported.getvalue(), options)
    alphabet = tagger_for(torch.device("cpu")).alphabet

    def encode_batch(batch):
        padded = np.stack([np.pad(ids, (0, len(batch[0]) - len(ids))) for ids in batch])
        session.run(None, {"ids": padded})

    def encode(sentences):
        ids = sorted((alphabet.ids(visible(each)) for each in sentences), key=len, reverse=True)
        batches = []
        while ids:
            count = PACK_TOKENS // len(ids[0])
            batches.append(ids[:count])
            del ids[:count]
        with ThreadPoolExecutor(worker_count()) as pool:
            list(pool.map(encode_batch, batches))

    return encode


def in_child(job, sentences, device, seconds=None):
    """The job's figure from a fresh process, or infinity if it runs out of time."""
    command = [sys.executable, __file__, "--child", job, "--device", device]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            return json.loads(child.communicate(json.dumps(sentences), seconds)[0])
        except subprocess.TimeoutExpired:
            for process in [*child.children(recursive=True), child]:
                process.kill()
            return np.inf


def cut_mp_seconds(sentences, device):
    cores = worker_count()
    torch.set_num_threads(1)  # or its forked workers deadlock
    with real_monpa(torch.device(device)) as monpa:
        from monpa import utils

        monpa.cut(sentences[0])
        started = time.perf_counter()
        utils.cut_mp(sentences, cores)
        return time.perf_counter() - started


def working_memory(sentences, device):
    """On a CPU, what the process grows by once the model is loaded. On a GPU, all it reserves."""
    df = pd.DataFrame({"text": sentences})
    memory = seglab.run(df, strategy="fast", device=device, check_rows=0).memory
    return memory.peak_reserved - (memory.before.reserved if memory.kind == "cpu" else 0)


CHILDREN = {"cut_mp": cut_mp_seconds, "memory": working_memory}

if __name__ == "__main__":
    main()
