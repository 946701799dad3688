"""A run's figures by name. `lab.table`, a saved summary, the marks and the screen choose from them.

To add one, put it in `COLUMNS`. It is then in `lab.table` and in a saved run's summary.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import pandas as pd

from seglab.runs.options import OPTIONS
from seglab.runs.records import Run


class Column(NamedTuple):
    """`value` gives seconds, bytes or a count, and None where the run has no such figure."""

    value: Callable[[Run], Any]
    dtype: str | None = None  # where pandas would choose another because of a None


def _at(path: str, dtype: str | None = None) -> Column:
    return Column(partial(_follow, path.split(".")), dtype)


def _follow(path: list[str], run: Run) -> Any:
    return reduce(lambda part, name: None if part is None else getattr(part, name), path, run)


def _if_finished(name: str) -> Column:
    return Column(lambda run: None if run.failure else getattr(run, name))


def _batches(run: Run) -> int | None:
    return None if run.model.chooses_batches else len(run.settings.plan(run.rows))


COLUMNS = {
    "name": _at("name"),
    "strategy": _at("strategy"),
    "model": Column(lambda run: str(run.settings.model_label or run.model.name)),
    "dtype": _at("model.key.dtype"),
    "max_length": _at("model.key.max_length", "Int64"),
    **{
        name: _at(f"settings.{name}", option.kind.dtype)
        for name, option in OPTIONS.items()
        if name != "name"
    },
    "device": _at("machine.device"),
    "rows": _at("check.total_rows"),
    "sentences": Column(lambda run: len(run.rows.sentences)),
    "characters": _at("rows.characters"),
    "batches": Column(_batches, "Int64"),
    "padding": _at("padding"),
    "seconds": _if_finished("seconds"),
    "cpu_seconds": _if_finished("cpu_seconds"),
    "cold_seconds": _at("cold_seconds"),
    "strategy_seconds": _at("strategy_seconds"),
    "characters_per_second": _at("characters_per_second"),
    "times_cut": _at("times_cut"),
    "peak_reserved": _at("memory.peaks.reserved"),
    "peak_allocated": _at("memory.peaks.allocated"),
    "check": _at("check.outcome"),
    "cause": _at("check.cause"),
    "equal_rows": _at("check.equal_rows"),
    "differing_rows": Column(lambda run: run.check.rows_with("differs")),
    "checked_rows": _at("check.checked_rows"),
    "agreement": _at("check.agreement", "float"),
    "worst_cosine": _at("check.effect.worst_cosine", "float"),
    "flipped_rows": _at("check.effect.flipped_rows", "Int64"),
    "dropped_tokens": _at("check.effect.dropped_tokens", "Int64"),
    "failure": _at("failure.kind"),
    "recorded": _at("recorded"),
    "table": _at("table.name"),
    "sheet": _at("table.sheet"),
    "column": _at("rows.column"),
    "pair": _at("rows.pair"),
    "userdict": _at("userdict"),
    "simulated_card": _at("simulated.card"),
    "simulated_fits": _at("simulated.fits"),
    "simulated_peak_reserved": _at("simulated.peaks.reserved", "Int64"),
    "simulated_peak_allocated": _at("simulated.peaks.allocated", "Int64"),
    "estimated_seconds": _at("estimate.seconds", "float"),
    "estimated_seconds_low": _at("estimate.low", "float"),
    "estimated_seconds_high": _at("estimate.high", "float"),
    "estimated_times_cut": _at("estimated_times_cut", "float"),
    "estimated_gpu_busy": _at("estimate.gpu_busy", "float"),
}


def figures_of(run: Run, names: Iterable[str] = COLUMNS) -> dict[str, Any]:
    return {name: COLUMNS[name].value(run) for name in names}


def runs_frame(runs: Sequence[Run]) -> pd.DataFrame:
    """A row for each run, numbered from 1."""
    values = {name: [column.value(run) for run in runs] for name, column in COLUMNS.items()}
    frame = pd.DataFrame(values, index=pd.RangeIndex(1, len(runs) + 1, name="run"))
    return frame.astype({name: column.dtype for name, column in COLUMNS.items() if column.dtype})
