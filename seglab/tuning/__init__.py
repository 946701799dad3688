"""Finding the best way to batch. docs/tuning.md has the rules.

In reading order: `entry` has `tune`, which either measures or simulates the `ways` to batch, and
gives an `answer`. To measure, `search` runs a `sweep` over `samples` of the data before a
`deadline`, and `records` derives the choice from the raw speeds. For a simulated GPU, `simulating`
makes the `simulated_records`. `stored` writes either as JSON.
"""

from seglab.tuning.answer import HEADROOM
from seglab.tuning.entry import tune
from seglab.tuning.records import DEFAULT_SECONDS, LEAST_SECONDS, Sweep, Trial, Tuning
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
