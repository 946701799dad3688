"""Hugging Face tokenizers, taken apart and timed. docs/tokenizers.md is the reference.

In reading order: a `tokenizer` is loaded, or comes from `training`. `pipeline` follows one text
through it, and `words` sets it beside monpa. `timing` and `racing` both drive the `stopwatch`, the
second on other versions of the library. `snapshots` pin the IDs, and `records` keeps the results.
"""

from seglab.tokens.pipeline import stages
from seglab.tokens.racing import race
from seglab.tokens.records import history
from seglab.tokens.snapshots import load_snapshot, snapshot, verify
from seglab.tokens.timing import speed
from seglab.tokens.tokenizer import load
from seglab.tokens.training import train
from seglab.tokens.words import align, coverage

__all__ = [
    "align",
    "coverage",
    "history",
    "load",
    "load_snapshot",
    "race",
    "snapshot",
    "speed",
    "stages",
    "train",
    "verify",
]
