"""A tuning as versioned JSON, for scripts."""

from dataclasses import asdict

from seglab.files.stored import StoredFormat
from seglab.tuning.records import Sweep, Trial, Tuning

_FORMAT = StoredFormat(name="seglab tuning")


def tuning_json(tuning: Tuning) -> str:
    sweep = tuning.sweep
    document = {
        "model": sweep.model.name,
        "batch_size": tuning.batch_size,
        "batching_pays": tuning.batching_pays,
        "times_cut": tuning.times_cut,
        "peak_memory": tuning.peak_memory,
        "memory_limit": tuning.memory_limit,
        "forecast_seconds": tuning.forecast_seconds,
        "seconds": tuning.seconds,
        "rows": sweep.rows,
        "characters": sweep.characters,
        "check": tuning.check.outcome,
        "checked_sentences": tuning.check.checked_rows,
        "equal_sentences": tuning.check.equal_rows,
        "machine": asdict(sweep.machine),
        "trials": [_trial(trial, sweep) for trial in (*sweep.trials, *sweep.references)],
    }
    return _FORMAT.text(document).rstrip()


def _trial(trial: Trial, sweep: Sweep) -> dict[str, object]:
    has_caught_up = trial.status == "slower" and sweep.outcome(trial) != "slower"
    return {
        "strategy": trial.settings.strategy_name,
        "batch_size": trial.settings.batch_size,
        "status": "racing" if has_caught_up else trial.status,
        "characters_per_second": trial.speeds,
        "peak_memory": trial.peak,
        "forecast_memory": trial.forecast,
    }
