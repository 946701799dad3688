"""Runs as a table: for pandas, for a page and for a terminal."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import groupby

import pandas as pd
from markupsafe import Markup

from seglab.runs.models import worded_for
from seglab.runs.records import Run
from seglab.simulation.memory_trace import FIGURES
from seglab.views.formatting import MISSING, ratio, seconds, text_table
from seglab.views.html import join, muted, table, tag
from seglab.views.runs import labels
from seglab.views.runs.figures import check_figure, check_name, outcome
from seglab.wording import say

# The columns of `lab.table`, each with its path from a run.
_COLUMNS = {
    "name": "name",
    "strategy": "strategy",
    "model": "model_name",
    **{name: f"settings.{name}" for name in ("batch_size", "max_tokens", "sort", "memory_limit")},
    "device": "machine.device",
    "rows": "check.total_rows",
    "characters": "rows.characters",
    **{name: name for name in ("padding", "seconds", "cpu_seconds", "cold_seconds")},
    **{name: name for name in ("strategy_seconds", "characters_per_second", "times_cut")},
    **{f"peak_{name}": f"memory.peaks.{name}" for name in FIGURES},
    **{name: f"check.{name}" for name in ("equal_rows", "checked_rows", "agreement")},
    "failure": "failure.kind",
    "recorded": "recorded",
    "table": "table.name",
    "sheet": "table.sheet",
    "column": "rows.column",
    "userdict": "userdict",
    **{f"simulated_{name}": f"simulated.{name}" for name in ("card", "fits")},
    **{f"simulated_peak_{name}": f"simulated.peaks.{name}" for name in FIGURES},
}
_WHOLE_OR_MISSING = ["batch_size", "max_tokens", "memory_limit"]
_WHOLE_OR_MISSING += [f"simulated_peak_{each}" for each in FIGURES]


def runs_frame(runs: Sequence[Run]) -> pd.DataFrame:
    def value(run: Run, path: str) -> object:
        if run.failure and path in ("seconds", "cpu_seconds"):
            return None
        return reduce(lambda part, name: part and getattr(part, name), path.split("."), run)

    values = {name: [value(run, path) for run in runs] for name, path in _COLUMNS.items()}
    frame = pd.DataFrame(values, index=pd.RangeIndex(1, len(runs) + 1, name="run"))
    return frame.astype(dict.fromkeys(_WHOLE_OR_MISSING, "Int64") | {"agreement": "float"})


def runs_table(runs: Mapping[int, Run], lang: str, shown: int | None = None) -> Markup:
    """`runs` is by number. A line names each stretch with its own data, machine or cap."""
    groups = [
        (names, list(group))
        for names, group in groupby(runs.items(), lambda each: _ran_on(each[1], lang))
    ]
    rows: list[list[object]] = []
    for names, group in groups:
        rows += [[muted(*names)]] * (len(groups) > 1)
        for number, run in group:
            name = labels.dotted_name(run.settings, lang)
            time, spread, *figures = _figures(run, lang)
            remarks = " · ".join(each.text(lang) for each in run.check.messages()[1:])
            timed = outcome(run, lang) if run.failure else join([time, _aside(spread)])
            check = join([tag("span", check_figure(run), cls="sl-nowrap"), _aside(remarks)], " ")
            name = tag("b", name) if number == shown else name
            rows.append([number, name, timed, *figures, check])
    return table(["#", *_head(list(runs.values()), lang)], rows, numeric=range(2, 7))


def runs_text(runs: Sequence[Run], lang: str) -> str:
    rows = []
    for run in runs:
        name, (time, spread, *figures) = labels.settings_name(run.settings), _figures(run, lang)
        check = " · ".join(each.text(lang) for each in run.check.messages())
        last = outcome(run, lang).striptags() if run.failure else check
        rows.append([name.text(lang), time + spread, *figures, last])
    return text_table(_head(runs, lang), rows, numeric=range(1, 6))


def runs_text_by_data(runs: Sequence[Run], lang: str) -> str:
    """A table for each stretch of runs with the same data, machine and cap."""
    groups = groupby(runs, lambda run: " · ".join(_ran_on(run, lang)))
    causes = dict.fromkeys(each.text(lang) for run in runs for each in run.check.diagnosis)
    return "\n\n".join(
        [*(f"{names}\n{runs_text([*group], lang)}" for names, group in groups), *causes]
    )


def _head(runs: Sequence[Run], lang: str) -> list[str]:
    traces, origin = [run.shown_memory for run in runs], " / ".join(labels.origins(runs, lang))
    names = (labels.memory_name(name, lang, *traces) for name in FIGURES)
    return [
        say("batching.head_strategy", lang),
        labels.time_name(runs, lang),
        say(worded_for(any(run.model_name for run in runs), "batching.head_times_cut"), lang),
        say("batching.head_padding", lang),
        *(say("batching.head_peak", lang, figure=name, origin=origin) for name in names),
        check_name(runs, lang),
    ]


def _figures(run: Run, lang: str) -> list[str]:
    """Its time, the spread of that, its ratio, its padding and its peaks."""
    has_spread = len(run.times) > 1 and not run.failure
    return [
        MISSING if run.failure else seconds(run.seconds, lang),
        f" ({min(run.times):.3g}–{max(run.times):.3g})" * has_spread,
        ratio(run.times_cut),
        MISSING if run.settings.model.chooses_batches else f"{run.padding:.1%}",
        *(labels.peak_text(run.shown_memory, lang, name) for name in FIGURES),
    ]


def _aside(text: str) -> Markup:
    return tag("span", text, cls="sl-muted sl-if-wide")


def _ran_on(run: Run, lang: str) -> list[str]:
    where = run.machine.device, run.shown_memory.origin.text(lang)
    return [
        *labels.data_line(run, lang),
        *where,
        *labels.recorded(run, lang),
        *labels.capped(run, lang),
    ]
