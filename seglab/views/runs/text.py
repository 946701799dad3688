"""A comparison as a terminal shows it."""

from collections.abc import Sequence

from seglab.experiment.records import Run
from seglab.views.data import counts
from seglab.views.runs.insight import insight
from seglab.views.runs.labels import conditions, machine_line
from seglab.views.runs.tables import runs_text
from seglab.views.units import seconds
from seglab.wording import say


def comparison_text(runs: Sequence[Run], used: int, total: int, lang: str) -> str:
    """`used` of the table's `total` rows were run, perhaps several times over."""
    first, last = runs[0], runs[-1]
    copies = len(first.rows) // used
    data = [counts(first.rows, total, lang, used=used), *conditions(first, lang)]
    data += [say("batching.repeated", lang, copies=copies)] * (copies > 1)
    cold = say("batching.cold_start", lang, time=seconds(first.cold_seconds, lang))
    machine = machine_line(first.machine, first.memory.total, lang)
    notable = [run for run in runs if run.failure or not run.check.passed or run is last]
    sentences = dict.fromkeys(insight(run, runs).message.text(lang) for run in notable)
    lines = [" · ".join(data), f"{machine} · {cold}", "", runs_text(runs, lang), "", *sentences]
    return "\n".join(lines)
