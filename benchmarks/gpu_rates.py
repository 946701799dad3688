"""Fits each GPU's rates to published times, and holds the estimates to published whole models.

    python benchmarks/gpu_rates.py [FOLDER]

FOLDER has `operations.csv.gz` and `models.csv`, and is `../shared/gpu-times` by default. It needs
no GPU and no network. It exits with 1 if a target is missed, or if `speeds.py` has other rates.
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
import transformers as hub

import seglab
from seglab.simulation import clock, speeds
from seglab.simulation.cards import CARDS
from seglab.simulation.footprints import Workload
from seglab.simulation.profile import Widths
from seglab.simulation.profiled_footprint import ProfiledFootprint
from seglab.simulation.speeds import KERNEL_SECONDS, Rates
from seglab.text.batches import Padding

FOLDER = Path(__file__).parents[2] / "shared" / "gpu-times"
MOST_ERROR, LEAST_INSIDE = 0.1, 0.9

# NVIDIA's data sheets, for rates that nobody published: bytes, and dense FLOP, in a second.
SHEET_BYTES = {"A100": 1555e9, "H100": 3350e9}
SHEET_HALF = {"T4": 65e12, "L4": 121e12, "A100": 312e12, "H100": 989e12}
SHEET_DOUBLE = {"T4": 0.25e12, "L4": 0.47e12}  # the other two have their float32 rate
LIKE = {"L4": "T4", "H100": "A100"}  # each is taken to reach the same share of its data sheet

# The only rows of models.csv that anything is fitted to, by batch and length.
FITTED_SOURCE, FITTED_TYPE = "FasterTransformer", "float16"
FOR_HALF = {(8, 384), (32, 128), (32, 384)}
FOR_LAUNCHES = {(1, 32), (1, 128), (8, 32)}

LARGE = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16}
ARCHITECTURES = {
    "bert-base": (hub.AutoModel, hub.BertConfig()),
    "bert-base without embeddings": (hub.AutoModel, hub.BertConfig()),
    "bert-large classifier": (
        hub.AutoModelForSequenceClassification,
        hub.BertConfig(**LARGE, intermediate_size=4096),
    ),
    "gpt2-large with its head": (
        hub.AutoModelForCausalLM,
        hub.GPT2Config(n_embd=1280, n_layer=36, n_head=20, use_cache=False),
    ),
}
TEXTS = pd.DataFrame({"text": [each * length for length in (4, 5, 6, 7, 12) for each in "甲乙"]})


@cache
def footprint(model, dtype):
    """seglab's own profile of the whole architecture, from short texts, as a user's is made."""
    kind, config = ARCHITECTURES[model]
    dtype = getattr(torch, dtype)
    network = kind.from_config(config, attn_implementation="eager", dtype=dtype).eval()

    @torch.inference_mode()
    def forward(texts):
        width = max(map(len, texts))
        ids = torch.tensor([[1] * len(text) + [0] * (width - len(text)) for text in texts])
        if model.startswith("gpt2"):
            return network(ids)[0][:, 0, 0]
        # The versions that were timed added a mask even where nothing was padded.
        mask = (ids == 0).to(dtype)[:, None, None] * -10000
        if model.endswith("without embeddings"):  # one lookup stands for its input
            return network.encoder(network.embeddings.word_embeddings(ids), mask)[0][:, 0, 0]
        return network(ids, attention_mask=mask)[0][:, 0]

    profile = seglab.simulate(TEXTS, model=forward).settings.model.footprint.profile
    return ProfiledFootprint(replace(profile, widths=Widths((1, 2, 1024), (1, 2, 1024))))


def estimate(row):
    padding = Padding.of_sizes(np.full(row.batch, row.length), [row.batch])
    return clock.estimate(Workload(footprint(row.model, row.dtype), padding), CARDS[row.gpu])


def fitted_to(models, shapes):
    is_named = [shape in shapes for shape in zip(models.batch, models.length, strict=True)]
    return (models.source == FITTED_SOURCE) & (models.dtype == FITTED_TYPE) & np.array(is_named)


def with_amounts(operations):
    """Adds each operation's FLOP and bytes, and its seconds beyond those of any kernel."""
    b, m, n, k, h = (operations[name] for name in "BMNKH")
    tensors = np.where(operations.operation.isin(["add", "mul", "div", "pow"]), 3, 2)
    numbers = (b * (m * n + m * k + n * k)).fillna(tensors * b * h)
    seconds = operations.ms / 1000 - KERNEL_SECONDS
    return operations.assign(flops=2 * b * m * n * k, bytes=4 * numbers, seconds=seconds)


def median_rate(operations, amount):
    return (operations[amount] / operations.seconds).groupby(operations.gpu).median().to_dict()


def batched_rates(batched):
    """The two rates whose times add up with the least squared error in the logarithm."""
    shares = batched[["flops", "bytes"]].to_numpy() / batched.seconds.to_numpy()[:, None]
    seconds_each = 1 / (2 * np.median(shares, 0))
    for _ in range(50):  # Gauss-Newton, on the logarithms
        parts = shares * seconds_each
        total = parts.sum(1)
        seconds_each *= np.exp(np.linalg.lstsq(parts / total[:, None], -np.log(total))[0])
    return 1 / seconds_each


def half_rate(rates, rows):
    """The float16 rate at which these rows are as much over as under, by bisection."""
    low, high = rates.flops["float32"], SHEET_HALF[rates.name]
    while high / low > 1.0001:
        middle = (low * high) ** 0.5
        tried = rates._replace(flops={**rates.flops, "float16": middle})
        with patch.dict(speeds.RATES, {rates.name: tried}):
            errors = [np.log(estimate(row).seconds * 1000 / row.ms) for row in rows.itertuples()]
        low, high = (middle, high) if np.mean(errors) > 0 else (low, middle)
    return low


def fit(operations, models):
    memory = median_rate(operations[operations.H.notna()], "bytes")
    memory["H100"] = SHEET_BYTES["H100"] * memory["A100"] / SHEET_BYTES["A100"]
    single = median_rate(operations[operations.operation == "linear"], "flops")
    fitted, half = {}, {}
    for gpu in CARDS:
        batched = operations[(operations.operation == "bmm") & (operations.gpu == gpu)]
        rates = Rates(gpu, memory[gpu], {"float32": single[gpu]}, *batched_rates(batched), ())
        if gpu in LIKE:
            half[gpu] = SHEET_HALF[gpu] * half[LIKE[gpu]] / SHEET_HALF[LIKE[gpu]]
        else:
            half[gpu] = half_rate(rates, models[fitted_to(models, FOR_HALF) & (models.gpu == gpu)])
        flops = {
            "float32": single[gpu],
            "float16": half[gpu],
            "bfloat16": single[gpu] if gpu == "T4" else half[gpu],  # a T4 has none in hardware
            "float64": SHEET_DOUBLE.get(gpu, single[gpu]),
        }
        fitted[gpu] = rates._replace(flops=flops)
    return fitted


def figures(rates):
    tera = [each / 1e12 for each in (*rates.flops.values(), rates.batched_flops)]
    return [rates.bytes_moved / 1e9, *tera, rates.batched_bytes / 1e9]


def report_rates(fitted):
    """Returns whether `speeds.py` has them."""
    print("| | Memory, GB/s | float32, TFLOP/s | float16 | bfloat16 | float64 | Batched | GB/s |")
    for gpu, rates in fitted.items():
        print(f"| {gpu} | " + " | ".join(f"{float(f'{e:.3g}'):,g}" for e in figures(rates)) + " |")
    in_use = [figures(speeds.RATES[gpu]) for gpu in fitted]
    are_in_use = np.allclose(in_use, [*map(figures, fitted.values())], rtol=0.01)
    print("speeds.py has these rates." if are_in_use else "speeds.py has OTHER rates.")
    return are_in_use


def report_launches(models):
    rows = models[fitted_to(models, FOR_LAUNCHES)]
    each = pd.Series([1000 * e.ms / estimate(e).launches for e in rows.itertuples()], rows.gpu)
    by_host = each.groupby(level=0).median()
    for gpu, microseconds in by_host.items():
        print(f"A launch on the {gpu}'s host: {microseconds:.0f} µs")
    print(f"Their geometric mean: {np.exp(np.log(by_host).mean()):.0f} µs")


def judged(models):
    estimates = [estimate(row) for row in models.itertuples()]
    ms, low, high = 1000 * np.array([(each.seconds, *each.range) for each in estimates]).T
    return models.assign(
        estimate=ms,
        low=low,
        high=high,
        error=ms / models.ms - 1,
        inside=models.ms.between(low, high),
        by_gpu=[each.limit in ("arithmetic", "memory") for each in estimates],
        fitted=fitted_to(models, FOR_HALF | FOR_LAUNCHES),
    )


def report_errors(rows):
    """Returns whether the targets are met, by all the rows and by those not fitted to."""
    print("| Source | Rows | Fitted to | GPU-limited | Mean error | Worst | Others | Inside |")
    groups = {f"{source}, {dtype}": e for (source, dtype), e in rows.groupby(["source", "dtype"])}
    totals = {"All": rows, "All that were not fitted to": rows[~rows.fitted]}
    for name, some in (groups | totals).items():
        errors, others = some.error[some.by_gpu].abs(), some.error[~some.by_gpu].abs()
        print(
            f"| {name} | {len(some)} | {some.fitted.sum()} | {len(errors)} | {errors.mean():.1%} | "
            f"{errors.max():.0%} | {f'{others.mean():.0%}' if len(others) else ''} | "
            f"{some.inside.sum()} |"
        )
    return all(
        some.error[some.by_gpu].abs().mean() < MOST_ERROR and some.inside.mean() >= LEAST_INSIDE
        for some in totals.values()
    )


def main(folder):
    if not (folder / "models.csv").is_file():
        return f"{folder} has no models.csv. docs/performance.md says where the times come from."
    operations = with_amounts(pd.read_csv(folder / "operations.csv.gz"))
    models = pd.read_csv(folder / "models.csv")
    are_in_use = report_rates(fit(operations, models))
    report_launches(models)
    rows = judged(models)
    print(rows.round(2).to_string(index=False))
    return int(not (report_errors(rows) and are_in_use))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else FOLDER))
