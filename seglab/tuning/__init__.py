"""Finding the batch size to use. docs/tuning.md has the rules.

In reading order: `entry` has `tune`, which either measures or simulates. To measure, `search` runs
a `sweep` over `samples` of the data, and `records` derives the choice from the raw speeds. For a
simulated GPU, `simulating` makes the `simulated_records`. `stored` writes either as JSON.
"""

from seglab.tuning.entry import tune
from seglab.tuning.records import DEFAULT_SECONDS, HEADROOM, LEAST_SECONDS, Sweep, Trial, Tuning
from seglab.tuning.simulated_records import SimulatedTrial, SimulatedTuning

__all__ = [
    "DEFAULT_SECONDS",
    "HEADROOM",
    "LEAST_SECONDS",
    "SimulatedTrial",
    "SimulatedTuning",
    "Sweep",
    "Trial",
    "Tuning",
    "tune",
]
