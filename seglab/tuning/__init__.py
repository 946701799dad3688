"""Finding the batch size to use. docs/tuning.md has the rules.

In reading order: `search` runs a `sweep` over `samples` of the data, and `records` derives the
choice from the raw speeds. `stored` writes it as JSON.
"""

from seglab.tuning.records import HEADROOM, Sweep, Trial, Tuning
from seglab.tuning.search import DEFAULT_SECONDS, LEAST_SECONDS, find_batch_size, tune

__all__ = [
    "DEFAULT_SECONDS",
    "HEADROOM",
    "LEAST_SECONDS",
    "Sweep",
    "Trial",
    "Tuning",
    "find_batch_size",
    "tune",
]
