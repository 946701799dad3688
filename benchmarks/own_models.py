"""The simulation of a user's model: its error, and its cost.

    STUB_CARD=T4 tools/stub_cuda/run .venv-cuda/bin/python benchmarks/own_models.py error CORPUS
    python benchmarks/own_models.py cost CORPUS

Both download from Hugging Face, and exit with 1 if a target is missed.
"""

import resource
import statistics
import sys
import time
from itertools import pairwise

import pandas as pd
import torch
import transformers as hub

import seglab
from seglab.probes.context import RunContext
from seglab.simulation.footprints import CannotSimulate
from seglab.sizes import MIB

CHINESE = "google-bert/bert-base-chinese"
TYPES = torch.float32, torch.float16, torch.bfloat16
BATCH_SIZE, LIMIT = 16, 384
VOCABULARY = 21128


def built(config, kind=hub.AutoModel, width=256, heads=4, **options):
    """Two layers with random weights, since memory does not depend on their values."""
    sizes = {"hidden_size": width, "num_attention_heads": heads, "num_hidden_layers": 2}
    if config is not hub.T5Config:
        sizes["intermediate_size"] = 4 * width
    return kind.from_config(config(vocab_size=VOCABULARY, **sizes, **options))


class Recurrent(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = torch.nn.Embedding(VOCABULARY, 256)
        self.lstm = torch.nn.LSTM(256, 256, batch_first=True)

    def forward(self, ids, mask):
        return self.lstm(self.embed(ids))


ARCHITECTURES = {
    "BERT": lambda: built(hub.BertConfig),
    "BERT, fixed-length padding": lambda: built(hub.BertConfig),
    "BERT, eager attention": lambda: built(hub.BertConfig, attn_implementation="eager"),
    "BERT, heads 26 wide": lambda: built(hub.BertConfig, width=312, heads=12),
    "T5's encoder": lambda: built(hub.T5Config, hub.AutoModelForTextEncoding, d_ff=1024),
    "DeBERTa": lambda: built(hub.DebertaV2Config, relative_attention=True, pos_att_type=["c2p"]),
    "Llama, grouped-query attention": lambda: built(
        hub.LlamaConfig, heads=8, num_key_value_heads=2
    ),
    "GPT-NeoX, with its language model's head": lambda: built(
        hub.GPTNeoXConfig, hub.AutoModelForCausalLM
    ),
    "LSTM": Recurrent,
}


def as_function(network, tokenizer, padding=True, limit=512):
    @torch.inference_mode()
    def encode(texts):
        given = tokenizer(
            texts, padding=padding, truncation=True, max_length=limit, return_tensors="pt"
        ).to(next(network.parameters()).device)
        if isinstance(network, Recurrent):
            return network(given.input_ids, given.attention_mask)[0][:, 0].cpu()
        return network(given.input_ids, attention_mask=given.attention_mask)[0][:, 0].cpu()

    return encode


def smallest_cap_that_fits(simulated):
    low, high = 32, 8192  # in steps of 2 MiB
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if simulated(2 * middle * MIB).fits else (middle + 1, high)
    return 2 * low * MIB


def measured(function, batches, cap):
    """torch's own peaks, with no part of seglab involved. None if it runs out under the cap."""
    torch._C._cuda_clearCublasWorkspaces()
    torch.cuda.empty_cache()
    function(batches[0][:1])
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    total = torch.cuda.get_device_properties().total_memory
    torch.cuda.set_per_process_memory_fraction((cap + 0.5) / total if cap else 1.0)
    try:
        for batch in batches:
            function(batch)
    except torch.OutOfMemoryError:
        return None
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    return torch.cuda.max_memory_reserved(), torch.cuda.max_memory_allocated()


def compared(network, function, texts):
    """A table's cell, and whether it misses a target."""
    df, model = pd.DataFrame({"text": texts}), seglab.Model(function)
    options = {"model": model, "batch_size": BATCH_SIZE, "card": RunContext.on().probe.card}
    try:
        ours = seglab.simulate(df, **options).memory.peaks
    except CannotSimulate:
        return "no figure", False
    cap = smallest_cap_that_fits(lambda cap: seglab.simulate(df, memory_limit=cap, **options))
    network.cuda()
    batches = [texts[a:b] for a, b in pairwise(range(0, len(texts) + 1, BATCH_SIZE))]
    reserved, allocated = measured(function, batches, None)
    does_fit = measured(function, batches, cap) is not None
    network.cpu()
    errors = ours.allocated / allocated - 1, ours.reserved / reserved - 1
    is_close = abs(errors[0]) <= 0.05 and abs(ours.reserved - reserved) <= 0.1 * reserved + 20 * MIB
    cell = f"{allocated / MIB:,.0f}: {errors[0]:+.1%}, {errors[1]:+.1%}"
    return cell if does_fit else f"{cell}, FALSE FIT", not (is_close and does_fit)


def error(df):
    """One batch has padding. The other is all truncated, and so has none."""
    by_length = sorted(df.iloc[:, -1], key=len)
    texts = by_length[: 20 * BATCH_SIZE : 20] + by_length[-BATCH_SIZE:]
    tokenizer, missed = hub.AutoTokenizer.from_pretrained(CHINESE), False
    print(f"{torch.cuda.get_device_name()}. torch's allocated MiB: error in it, error in reserved")
    for label, make in ARCHITECTURES.items():
        cells = []
        for dtype in TYPES:
            network, padding = make().eval().to(dtype), "max_length" if "fixed" in label else True
            cell, misses = compared(network, as_function(network, tokenizer, padding, LIMIT), texts)
            cells.append(cell)
            missed |= misses
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    return missed


def timed(action):
    started = time.perf_counter()
    return action(), time.perf_counter() - started


def cost(df):
    """Three rounds, each a new profile and then a run of every 25th row."""
    network = hub.AutoModel.from_pretrained(CHINESE).eval()
    function = as_function(network, hub.AutoTokenizer.from_pretrained(CHINESE))
    sum(each.sum().item() for each in network.parameters())  # reads the weights into memory
    before, more = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, None
    shares, answers = [], {}
    for turn in range(3):
        model = seglab.Model(function)
        found, profiling = timed(lambda model=model: seglab.simulate(df, model=model))
        questions = {
            "batches of 1": {"batch_size": 1},
            "batches of 8": {"batch_size": 8},
            "batches of 1,000": {"batch_size": 1000},
            "sorted, within 8,192 tokens, on an L4": {
                "max_tokens": 8192,
                "sort": True,
                "card": "L4",
            },
        }
        for label, options in questions.items():
            _, taken = timed(lambda m=model, o=options: seglab.simulate(df, model=m, **o))
            answers.setdefault(label, []).append(taken)
        largest, taken = timed(lambda found=found: found.largest_batch_size)
        answers.setdefault(f"the largest size for a T4, {largest}", []).append(taken)
        more = more or (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
        sample = df[turn::25]
        run = seglab.run(sample, model=model, device="cpu", check_rows=0)
        whole = run.seconds * len(df) / len(sample)
        shares.append(profiling / whole)
        print(
            f"The profile took {profiling:.1f} s, 1/{1 / shares[-1]:.0f} of a run of {whole:.0f} s."
        )
    print(f"It took {more:.0f} MiB beyond the weights.")
    medians = {label: statistics.median(each) for label, each in answers.items()}
    for label, taken in medians.items():
        print(f"{label}: {taken:.2f} s")
    return more >= 500 or statistics.median(shares) >= 1 / 40 or max(medians.values()) >= 0.3


if __name__ == "__main__":
    hub.logging.set_verbosity_error()
    sys.exit({"error": error, "cost": cost}[sys.argv[1]](seglab.load(sys.argv[2])))
