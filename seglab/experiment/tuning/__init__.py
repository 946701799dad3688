"""Finding the batch size to use. docs/tuning.md has the rules.

In reading order: `search` runs a `sweep` over `samples` of the data, and `records` derives the
choice from the raw speeds.
"""

from seglab.experiment.tuning.records import HEADROOM, Sweep, Trial, Tuning
from seglab.experiment.tuning.search import DEFAULT_SECONDS, LEAST_SECONDS, find_batch_size, tune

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
