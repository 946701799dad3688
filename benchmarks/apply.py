"""Is `seglab.apply`, with Tune's options, faster than each library's own call?

python benchmarks/apply.py    # downloads two models, 350 MB in all

The targets are 1.2× `SentenceTransformer.encode` and 1.3× a pipeline's default, with the same
results. The time of `apply` includes its first check, and counting the tokens.
"""

import argparse
import random
import re
import sys
import time
from collections.abc import Callable
from pydoc_data.topics import topics
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import transformers
from sentence_transformers import SentenceTransformer

import seglab

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


class Case(NamedTuple):
    name: str
    model: Any
    own_call: Callable[[list[str]], Any]
    as_numbers: Callable[[Any], Any]  # of one result
    rows: int
    target: float


def mixed_texts(rows: int, *, chinese: bool = False) -> pd.DataFrame:
    """Distinct pieces of prose, from about 8 to 250 tokens, and most of them short.

    The English, which is these models' language, is the help that comes with Python.
    """
    if chinese:
        units, between, most = list("".join(seglab.sample()["text"])), "", 250
    else:
        words = " ".join(topics.values()).split()
        units = [word for word in words if re.fullmatch(r"[A-Za-z]+[,.;:]?", word)]  # no code
        between, most = " ", 200
    chance, texts = random.Random(0), dict[str, None]()
    while len(texts) < rows:
        length = round(most / 30 ** chance.random())
        start = chance.randrange(len(units) - length)
        texts[between.join(units[start : start + length])] = None
    return pd.DataFrame({"text": list(texts)})


def cases(device: str) -> list[Case]:
    embedder = SentenceTransformer(EMBEDDER, device=device)
    pipeline = transformers.pipeline("text-classification", CLASSIFIER, device=device)

    def signed_score(result: Any) -> float:
        return float(result["score"] * (1 if result["label"] == "POSITIVE" else -1))

    return [
        Case("SentenceTransformer.encode", embedder, embedder.encode, np.asarray, 8000, 1.2),
        Case("A pipeline's default", pipeline, pipeline, signed_score, 2500, 1.3),
    ]


def measure(case: Case, args: argparse.Namespace) -> bool:
    df = mixed_texts(100 if args.quick else case.rows, chinese=args.chinese)
    model, texts = seglab.Model(case.model), df["text"].tolist()
    tuning = seglab.tune(df, model=model, seconds=args.seconds, device=args.device)

    def applying() -> Any:
        return seglab.apply(df, model=case.model, device=args.device, **tuning.options)["outputs"]

    calls = {"own": lambda: case.own_call(texts), "apply": applying}
    times: dict[str, list[float]] = {name: [] for name in calls}
    results = {}
    for number in range(1 if args.quick else args.rounds):
        for name in sorted(calls, reverse=bool(number % 2)):
            start = time.perf_counter()
            results[name] = calls[name]()
            times[name].append(time.perf_counter() - start)
    own, ours = (np.array([case.as_numbers(each) for each in results[name]]) for name in calls)
    ratios = np.divide(times["own"], times["apply"])
    options = ", ".join(f"{name}={value}" for name, value in tuning.options.items() if value)
    print(
        f"| {case.name} | {len(df):,} | `{options}` | {median(times['own']):.1f} "
        f"| {median(times['apply']):.1f} | {median(ratios):.2f}× ({min(ratios):.2f} to "
        f"{max(ratios):.2f}) | {abs(own - ours).max():.0e} |",
        flush=True,
    )
    return np.allclose(own, ours, atol=1e-4) and (args.quick or median(ratios) >= case.target)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=60, help="Tune's budget")
    parser.add_argument("--chinese", action="store_true", help="on the model-written sample")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--quick", action="store_true", help="a smoke run")
    args = parser.parse_args()
    chosen = cases(args.device)
    print("| Against | Rows | Tune's options | Seconds | `apply` | Speed | Largest difference |")
    print("|---|--:|---|--:|--:|--:|--:|")
    met = [measure(case, args) for case in chosen]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
