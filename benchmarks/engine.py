"""The exact engine and its draft against monpa, ONNX Runtime and jieba.

    python benchmarks/engine.py [CORPUS] [--short CORPUS] [--gold FILE ...] [--only cut onnx ...]

The rivals take turns in each round, and a ratio is the median of the rounds' ratios.
"""

import argparse
import json
import logging
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import psutil
import torch

import seglab
from seglab.engine.dictionary import Dictionary, Entry
from seglab.engine.monpa_adapter import copy_model, real_monpa
from seglab.engine.rules import MATCHES
from seglab.engine.stages import on_stage_end
from seglab.engine.tagger import tagger_for
from seglab.engine.threads import worker_count
from seglab.probes.context import RunContext
from seglab.sizes import format_size
from seglab.text.characters import visible
from seglab.text.columns import text_column
from seglab.text.rows import Rows
from seglab.words.segmenters import find_segmenters

ROWS = "cut", "best", "onnx", "jieba", "short", "single", "dictionary", "serial", "words", "memory"
CPU_ROWS = "onnx", "jieba", "serial"
MODES = "fast", "draft"
ENTRIES = 100_000
SINGLES = 200
PACK_TOKENS = 800
CUT_MP_SECONDS = 180


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="paragraphs (default: the built-in sample)")
    parser.add_argument("--column")
    parser.add_argument("--short", help="short sentences (default: the built-in reviews)")
    parser.add_argument("--gold", nargs="+", default=[], help="files for seglab.score")
    parser.add_argument("--rows", type=int, help="default: 300 on a CPU, all on a GPU")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, help="rows of the table")
    parser.add_argument("--quick", action="store_true", help="a smoke run; its figures are noise")
    parser.add_argument("--child", choices=["cut_mp", *MODES], help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        job = cut_mp_seconds if args.child == "cut_mp" else partial(working_memory, args.child)
        print(json.dumps(job(json.load(sys.stdin), args.device)))
        return

    context = RunContext.on(args.device)
    on_cpu = context.device.type == "cpu"
    rows = 3 if args.quick else args.rows or (300 if on_cpu else None)
    long = sentences_of(args.corpus, args.column, "encyclopaedia", rows)
    short = sentences_of(args.short, None, "reviews", 10 if args.quick else None)
    chosen = [row for row in args.only if on_cpu or row not in CPU_ROWS]
    if {"onnx", "jieba"} & {*chosen} and not all(map(find_spec, ("onnx", "onnxruntime", "jieba"))):
        parser.error("the onnx and jieba rows need the bench extra: pip install -e '.[bench]'")
    rounds = 1 if args.quick else args.rounds

    runners = contestants(chosen, long, short, context)
    seconds = {name: [] for name in runners}
    for number in range(1, rounds + 1):
        for name, runner in runners.items():
            seconds[name].append(runner())
            print(f"round {number}: {name} {seconds[name][-1]:.2f} s", file=sys.stderr)

    machine = context.machine()
    print(f"{machine.name} ({vector_instructions()}), {machine.threads} threads.", machine.versions)
    print(f"{size_of(long)}; short: {size_of(short)}. Median (range) of {rounds} rounds.\n")
    print("| | Exact | Draft |\n|---|---|---|")
    for row in chosen:
        for cells in report(row, seconds, long, short, str(context.device)):
            print("|", " | ".join(cells), "|", flush=True)
    for gold in args.gold:
        scores = seglab.score(gold, device=args.device).f1
        print(f"F1 on {Path(gold).name}:", *(f"{name} {f1:.2%}" for name, f1 in scores.items()))


def vector_instructions():
    has_vnni = torch.cpu._is_vnni_supported()
    capability = torch.backends.cpu.get_cpu_capability()
    return f"{capability} with VNNI" if has_vnni else capability


def sentences_of(path, column, sample, rows):
    df = seglab.load(path) if path else seglab.sample(sample)
    return list(Rows.of(text_column(df, column).iloc[:rows]).sentences)


def size_of(sentences):
    return f"{len(sentences):,} sentences, {sum(map(len, sentences)):,} characters"


def contestants(chosen, long, short, context):
    """By name, functions that do the whole of one job and give the seconds that it took."""
    device, on_cpu = str(context.device), context.device.type == "cpu"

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

    def engine(mode, **options):
        return seglab.Segmenter(device=device, draft=mode == "draft", **options)

    def singly(segmenter, sentences):
        return [segmenter.cut(sentence) for sentence in sentences]

    runners = {mode: timed(engine(mode).cut_batch, long) for mode in MODES}
    if "cut" in chosen:
        runners["cut"] = timed(cut, long)
    if "dictionary" in chosen:
        userdict = large_dictionary(engine("fast").cut_batch(long))
        for match, mode in product(MATCHES, MODES):
            segmenter = engine(mode, userdict=userdict, match=match)
            runners[f"{match} {mode}"] = timed(segmenter.cut_batch, long)
    if "onnx" in chosen:
        for numbers, model in onnx_models().items():
            runners[f"onnx {numbers}"] = timed(onnx_encoder(model), long)
    if "jieba" in chosen:
        runners["jieba"] = timed(find_segmenters("jieba", device)["jieba"], long)
    if "best" in chosen:
        for size in (8,) if on_cpu else (32, 100, 256):
            runners[f"monpa: sorted batches of {size}"] = timed(partial(sorted_batches, size), long)
        if on_cpu:
            runners["monpa: `cut_mp`"] = partial(in_child, "cut_mp", long, device, CUT_MP_SECONDS)
    if "short" in chosen:
        runners["short cut"] = timed(cut, short)
        runners |= {f"short {mode}": timed(engine(mode).cut_batch, short) for mode in MODES}
    if "single" in chosen:
        runners["single cut"] = timed(cut, short[:SINGLES])
        for mode in MODES:
            runners[f"single {mode}"] = timed(partial(singly, engine(mode)), short[:SINGLES])
    return runners


def report(row, seconds, long, short, device):
    """The table's lines for one name in `ROWS`: a title, and a cell for each mode."""

    def ratio(rival, ours):
        ratios = np.divide(seconds[rival], seconds[ours])
        return f"{median(ratios):#.3g}× ({min(ratios):#.3g} to {max(ratios):#.3g})"

    def against(rival, prefix=""):
        return (ratio(rival, prefix + mode) for mode in MODES)

    if row == "cut":
        speeds = (sum(map(len, long)) / median(seconds[mode]) for mode in MODES)
        yield "Characters a second", *(f"{speed:,.0f}" for speed in speeds)
        yield "Against `monpa.cut`", *against("cut")
        yield "Against the exact engine", "", ratio(*MODES)
    elif row == "best":
        rivals = {name: median(each) for name, each in seconds.items() if name.startswith("monpa")}
        best = min(rivals, key=rivals.get)
        title = f"Against monpa at its best ({best.removeprefix('monpa: ')})"
        if np.inf in rivals.values():
            title += "; `cut_mp` ran out of time"
        yield title, *against(best)
    elif row == "onnx":
        for numbers in "float32", "int8":
            yield f"Against ONNX Runtime's encoder alone, {numbers}", *against(f"onnx {numbers}")
    elif row == "jieba":
        yield "Against jieba, on one core", *against("jieba")
    elif row == "short":
        yield "Short sentences, against `monpa.cut`", *against("short cut", "short ")
        yield "Short sentences, against the exact engine", "", ratio("short fast", "short draft")
    elif row == "single":
        yield "One short sentence at a time, against `monpa.cut`", *against("single cut", "single ")
    elif row == "dictionary":
        for match in MATCHES:
            title = f"Time with a loaded dictionary of {ENTRIES:,} entries, {match}"
            yield title, *(ratio(f"{match} {mode}", mode) for mode in MODES)
    elif row == "serial":
        shares = ([serial_share(mode, each) for each in (long, short)] for mode in MODES)
        title = "Share of the time on one thread; on short sentences"
        yield title, *("{:.0%}; {:.0%}".format(*each) for each in shares)
    elif row == "words":
        both = (agreement(each, device) for each in (long, short))
        yield "Word F1 against the exact engine; on short sentences", "", "; ".join(both)
    elif row == "memory":
        used = ([in_child(mode, long * times, device) for times in (1, 4)] for mode in MODES)
        title = "Working memory; on four times the text"
        yield title, *("; ".join(map(format_size, each)) for each in used)


def serial_share(mode, sentences):
    """Of the time, all but the encoder, which is the only stage that the workers share."""
    segmenter = seglab.Segmenter(device="cpu", draft=mode == "draft")
    spent, marks = Counter(), [time.perf_counter()]

    def mark(stage):
        marks.append(time.perf_counter())
        spent[stage] += marks[-1] - marks[-2]

    token = on_stage_end.set(mark)
    segmenter.cut_batch(sentences)
    mark("words")
    on_stage_end.reset(token)
    return 1 - spent["encoder"] / spent.total()


def agreement(sentences, device):
    exact = seglab.Segmenter(device=device).cut_batch(sentences)
    return f"{seglab.score(exact, 'draft', device=device).f1.iloc[0]:.1%}"


def large_dictionary(cut_sentences):
    """A tenth of the corpus's own words, so that there are matches, among made-up ones."""
    chance = random.Random(0)
    real = sorted({word for words in cut_sentences for word in words if len(word.strip()) > 1})
    characters = sorted({*"".join(real)})
    words = set(real[::10][:ENTRIES])
    while len(words) < ENTRIES:
        words.add("".join(chance.choices(characters, k=chance.randint(3, 6))))
    return Dictionary(Entry(word, chance.randint(1, 1000)) for word in sorted(words))


def onnx_models():
    """monpa's encoder as exported, and with ONNX Runtime's own dynamic quantisation."""
    from onnxruntime.quantization import quantize_dynamic

    class Encoder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = copy_model().network

        def forward(self, ids):
            hidden = self.network.albert(ids, (ids != 0).long(), torch.zeros_like(ids))[0]
            return self.network.classifier(hidden)

    example = (torch.ones(2, 9, dtype=torch.long),)
    names = {"input_names": ["ids"], "dynamic_axes": {"ids": [0, 1]}}
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        files = {numbers: Path(folder, f"{numbers}.onnx") for numbers in ("float32", "int8")}
        torch.onnx.export(Encoder().eval(), example, files["float32"], dynamo=False, **names)
        quantize_dynamic(*files.values(), op_types_to_quantize=["MatMul"])
        return {numbers: file.read_bytes() for numbers, file in files.items()}


def onnx_encoder(model):
    """Runs the model on sorted batches, with one single-threaded worker a core."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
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


def working_memory(strategy, sentences, device):
    """On a CPU, what the process grows by once the model is loaded. On a GPU, all it reserves."""
    df = pd.DataFrame({"text": sentences})
    memory = seglab.run(df, strategy=strategy, device=device, check_rows=0).memory
    return memory.peak_reserved - (memory.before.reserved if memory.kind == "cpu" else 0)


if __name__ == "__main__":
    main()
