"""The simulation of a user's model: its error, and its cost.

    tools/stub_cuda/run .venv-cuda/bin/python benchmarks/own_models.py error CORPUS
    python benchmarks/own_models.py cost CORPUS

Both download models, and exit with 1 if a target is missed.
"""

import resource
import sys
import time

import torch
import transformers as hub

import seglab
from seglab.sizes import MIB

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CHINESE = "google-bert/bert-base-chinese"
MODELS = {
    "DistilBERT, fused attention": (DISTILBERT, hub.AutoModel, {}),
    "DistilBERT, eager attention": (DISTILBERT, hub.AutoModel, {"attn_implementation": "eager"}),
    "bert-base-chinese, token classifier": (CHINESE, hub.AutoModelForTokenClassification, {}),
    "t5-small's encoder": ("google-t5/t5-small", hub.T5EncoderModel, {}),
    "all-MiniLM-L6-v2, float16": (
        "sentence-transformers/all-MiniLM-L6-v2",
        hub.AutoModel,
        {"dtype": torch.float16},
    ),
}
SIZES = {4: 16, 48: 48}  # a batch size, and the rows to run at it


def loaded(name, kind, options):
    tokenizer = hub.AutoTokenizer.from_pretrained(name)
    network = kind.from_pretrained(name, **options).eval()

    @torch.inference_mode()
    def encode(texts):
        given = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        return network(**given.to(network.device))[0][:, 0].cpu()

    return network, seglab.Model(encode, tokenizer=tokenizer)


def error(df):
    print("| Model | Batch | Allocated: simulated, torch | Error | Reserved | Error |")
    missed = False
    for label, source in MODELS.items():
        network, model = loaded(*source)
        for size, rows in SIZES.items():
            network.cpu()
            ours = seglab.simulate(df.head(rows), model=model, batch_size=size).memory.peaks
            network.cuda()
            real = seglab.run(
                df.head(rows), model=model, batch_size=size, check_rows=0
            ).memory.peaks
            cells = (
                f"{a / MIB:,.0f} | {b / MIB:,.0f} | {a / b - 1:+.1%}"
                for a, b in zip(ours[::-1], real[::-1], strict=True)
            )
            print(f"| {label} | {size} | {' | '.join(cells)} |", flush=True)
            missed |= abs(ours.allocated - real.allocated) > 0.05 * real.allocated
            missed |= abs(ours.reserved - real.reserved) > 0.1 * real.reserved + 20 * MIB
        network.cpu()
    return missed


def cost(df):
    """The run is of every tenth row, since all of them take a quarter of an hour."""
    network, model = loaded(CHINESE, hub.AutoModel, {})
    sum(each.sum().item() for each in network.parameters())  # reads the weights into memory
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = {}
    for size in 8, 100, 1000:
        started = time.perf_counter()
        found = seglab.simulate(df, model=model, batch_size=size)
        seconds[f"batches of {size}"] = time.perf_counter() - started
    started, largest = time.perf_counter(), found.largest_batch_size
    seconds[f"the largest size, {largest}"] = time.perf_counter() - started
    more = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    run = seglab.run(df[::10], model=model, device="cpu", check_rows=0)
    whole = run.seconds * len(df) / len(df[::10])
    print(f"The run would take {whole:.0f} s. Simulating took {more:.0f} MiB beyond the weights.")
    for label, taken in seconds.items():
        print(f"{label}: {taken:.1f} s, 1/{whole / taken:.0f} of the run")
    return more >= 500 or max(seconds.values()) >= whole / 20


if __name__ == "__main__":
    hub.logging.set_verbosity_error()
    sys.exit({"error": error, "cost": cost}[sys.argv[1]](seglab.load(sys.argv[2])))
