"""A tuning as versioned JSON. docs/tuning.md lists the keys."""

import json
from dataclasses import asdict

from seglab.experiment.tuning import Trial, Tuning

_VERSION = 1


def tuning_json(tuning: Tuning) -> str:
    sweep = tuning.sweep
    document = {
        "format": "seglab tuning",
        "version": _VERSION,
        "batch_size": tuning.batch_size,
        "batching_pays": tuning.batching_pays,
        "times_cut": tuning.times_cut,
        "peak_memory": tuning.peak_memory,
        "memory_limit": tuning.memory_limit,
        "forecast_seconds": tuning.forecast_seconds,
        "seconds": tuning.seconds,
        "rows": sweep.rows,
        "characters": sweep.characters,
        "checked_sentences": tuning.check.checked_rows,
        "equal_sentences": tuning.check.equal_rows,
        "machine": asdict(sweep.machine),
        "trials": [_trial(trial) for trial in (*sweep.trials, sweep.cut, sweep.fast)],
    }
    return json.dumps(document, indent=2)


def _trial(trial: Trial) -> dict[str, object]:
    return {
        "strategy": trial.settings.strategy,
        "batch_size": trial.settings.batch_size,
        "status": trial.status,
        "characters_per_second": trial.speeds,
        "peak_memory": trial.peak,
        "forecast_memory": trial.forecast,
    }
