"""A tuning as versioned JSON, for scripts."""

from dataclasses import asdict

from seglab.files.migrations.tunings import MIGRATIONS
from seglab.files.stored import StoredFormat
from seglab.models.base import BaseModel
from seglab.simulation.estimate import Estimate, rounded
from seglab.tuning.records import Sweep, Trial, Tuning
from seglab.tuning.simulated_records import SimulatedTuning

MEASURED = StoredFormat(name="seglab tuning", migrations=MIGRATIONS)
# A format of its own, so that no script takes an estimate for a measurement.
_SIMULATED = StoredFormat(name="seglab simulated tuning")


def tuning_json(tuning: Tuning | SimulatedTuning) -> str:
    if isinstance(tuning, SimulatedTuning):
        return _SIMULATED.text(_simulated(tuning)).rstrip()
    return MEASURED.text(_measured(tuning)).rstrip()


def _measured(tuning: Tuning) -> dict[str, object]:
    sweep = tuning.sweep
    return {
        **_model(tuning.model),
        "options": tuning.options,
        "batch_size": tuning.batch_size,
        "batching_pays": tuning.batching_pays,
        "times_cut": tuning.times_cut,
        "times_plain": tuning.times_plain,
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


def _trial(trial: Trial, sweep: Sweep) -> dict[str, object]:
    has_caught_up = trial.status == "slower" and sweep.outcome(trial) != "slower"
    return {
        "strategy": trial.settings.strategy_name,
        **trial.options,
        "status": "racing" if has_caught_up else trial.status,
        "characters_per_second": trial.speeds,
        "peak_memory": trial.peak,
        "forecast_memory": trial.forecast,
    }


def _simulated(tuning: SimulatedTuning) -> dict[str, object]:
    trials = [
        {
            **trial.options,
            "outcome": tuning.outcome(trial),
            **_times(None if trial.is_ruled_out else trial.estimate),
            "forecast_memory": trial.peak,
        }
        for trial in tuning.trials
    ]
    return {
        **_model(tuning.model),
        "card": tuning.card.name,
        "options": tuning.options,
        "batch_size": tuning.batch_size,
        "batching_pays": tuning.batching_pays,
        "times_cut": rounded(tuning.times_cut),
        "times_plain": rounded(tuning.times_plain),
        "peak_memory": tuning.peak_memory,
        "job_peak": tuning.job_peak,
        "memory_limit": tuning.memory_limit,
        **_times(tuning.chosen.estimate),
        "seconds": tuning.seconds,
        "rows": tuning.rows,
        "characters": tuning.characters,
        "check": None,
        "trials": trials,
        "cut": _times(tuning.cut),
        "fast": _times(tuning.fast) if tuning.fast else None,
    }


def _model(model: BaseModel) -> dict[str, object]:
    return {"model": model.name, "dtype": model.key.dtype, "max_length": model.key.max_length}


def _times(estimate: Estimate | None) -> dict[str, object]:
    return {
        "forecast_seconds": rounded(estimate.seconds) if estimate else None,
        "forecast_range": [*map(rounded, estimate.range)] if estimate else None,
    }
