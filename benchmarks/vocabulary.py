"""seglab.vocab against TorchText 0.6.0, and how soon the Vocabulary page's controls answer.

    python benchmarks/vocabulary.py [--quick]

The words are synthetic, with Zipf's frequencies. Times are medians of interleaved runs.
"""

import argparse
import gc
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import ipywidgets
import numpy as np
import torchtext

import seglab
import seglab.vocab

BATCH_SIZE = 64
EXTS = (".src", ".trg")


def write_pair(path, words, distinct):
    """Two files of `words` words each. Every word comes up at least three times."""
    random = np.random.default_rng(0)
    names = np.array([chr(0x4E00 + n % 4000) + chr(0x4E00 + n // 4000) for n in range(distinct)])
    weights = 1 / np.arange(1, distinct + 1)
    ids = random.choice(distinct, words, p=weights / weights.sum())
    ids[: distinct * 3] = np.arange(distinct * 3) % distinct
    ends = random.integers(3, 40, words // 3).cumsum()
    for ext in EXTS:
        lines = np.split(names[random.permutation(ids)], ends[ends < words])
        Path(path + ext).write_text("".join(" ".join(line) + "\n" for line in lines), "utf-8")


@contextmanager
def timed(times):
    start = time.perf_counter()
    yield
    times.append(time.perf_counter() - start)


def compare(path, repeats):
    times = defaultdict(lambda: defaultdict(list))
    for repeat in range(repeats):
        itos = []
        for library in (seglab.vocab, torchtext)[:: 1 if repeat % 2 else -1]:
            gc.collect()
            field = library.data.Field(init_token="<sos>", eos_token="<eos>")
            with timed(times["all three"][library]):
                with timed(times["read the files"][library]):
                    dataset = library.datasets.TranslationDataset(path, EXTS, (field, field))
                with timed(times["build the vocabulary"][library]):
                    field.build_vocab(dataset, min_freq=2)
                with timed(times["one epoch of bucketed batches"][library]):
                    list(library.data.BucketIterator(dataset, BATCH_SIZE, sort_within_batch=True))
            itos.append(field.vocab.itos)
            del dataset, field
        assert itos[0] == itos[1]
    print("| Step | TorchText (s) | seglab (s) | Times faster |\n|---|--:|--:|--:|")
    for step, by_library in times.items():
        theirs, ours = by_library[torchtext], by_library[seglab.vocab]
        ratio = median(np.divide(theirs, ours))
        print(f"| {step} | {median(theirs):.3f} | {median(ours):.3f} | {ratio:.2f} |")


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def controls(path, repeats):
    lab = seglab.Lab(page="vocabulary")
    widgets = list(descendants(lab._frame))
    named = {each.description: each for each in widgets if getattr(each, "description", "")}

    def drawn():
        return [each.value for each in widgets if isinstance(each, ipywidgets.HTML)]

    def setting(name, *values):
        return [lambda value=value: setattr(named[name], "value", value) for value in values]

    named["Parallel files"].click()
    named["source file"].value = path + EXTS[0]
    named["target file"].value = path + EXTS[1]
    distinct = named["max_size"].max
    changes = {
        "min_freq": setting("min_freq", 5, 1),
        "max_size": setting("max_size", distinct // 2, distinct),
        "look up": setting("look up", "7", "一一"),
        "batch size": setting("batch size", BATCH_SIZE, 4),
        "plain or bucketed": [named["bucketed"].click, named["plain"].click],
        "show batch": setting("show batch", 2, 1),
        "fix_length": setting("fix_length (0: none)", 10, 0),
        "source or target": [named["show target"].click, named["show source"].click],
    }
    times = defaultdict(list)
    for _ in range(repeats):
        for name, actions in changes.items():
            for action in actions:
                before = drawn()
                with timed(times[name]):
                    action()
                assert drawn() != before, name
    print(f"\nThe page at {distinct:,} distinct words, until its HTML and SVG are ready to send:\n")
    print("| Control | Median (ms) | Slowest (ms) |\n|---|--:|--:|")
    for name, seconds in times.items():
        print(f"| {name} | {median(seconds) * 1000:.0f} | {max(seconds) * 1000:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="a small smoke run")
    words, distinct, repeats = (
        (20_000, 2_000, 1) if parser.parse_args().quick else (10**6, 10**5, 7)
    )
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "words"))
        write_pair(path, words // 2, distinct // 2)
        print(f"{words:,} words in two parallel files, in batches of {BATCH_SIZE}:\n")
        compare(path, repeats)
        write_pair(path, words, distinct * 101 // 100)  # a few occur only in the held-out rows
        controls(path, repeats)


if __name__ == "__main__":
    main()
