"""Runs as a table, from one list of columns: for pandas, for a page and for a terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd
from markupsafe import Markup

from seglab.runs.records import Run
from seglab.views.formatting import MISSING, ratio, seconds, text_table
from seglab.views.html import join, muted, signed, table, tag
from seglab.views.runs.figures import check_figure, peak_text
from seglab.views.runs.labels import (
    capped,
    data_line,
    dotted_name,
    memory_name,
    memory_origin,
    recorded,
    settings_name,
)
from seglab.wording import say


@dataclass(frozen=True)
class _Column:
    """One figure of every run.

    Attributes:
        name, value: The column in a DataFrame.
        head, text: The column as people read it, given the language. Without them it is not shown.
        html: What a page shows in place of `text`.
    """

    name: str
    value: Callable[[Run], object]
    head: Callable[[Sequence[Run], str], str] | None = None
    text: Callable[[Run, str], str] = lambda run, lang: ""
    html: Callable[[Run, str], object] | None = None
    numeric: bool = True


def _head(key: str) -> Callable[[Sequence[Run], str], str]:
    return lambda runs, lang: say(f"batching.head_{key}", lang)


def _peak(figure: str) -> _Column:
    def head(runs: Sequence[Run], lang: str) -> str:
        names = dict.fromkeys(memory_name(figure, run.shown_memory, lang) for run in runs)
        return say("batching.peak_of", lang, figure=" / ".join(names))

    return _Column(
        f"peak_{figure}",
        lambda run: getattr(run.memory.peaks, figure, None),
        head,
        lambda run, lang: peak_text(run.shown_memory, figure, lang),
    )


def _time(run: Run, lang: str) -> str:
    return MISSING if run.failure else seconds(run.seconds, lang)


def _spread(run: Run) -> str:
    has_spread = len(run.times) > 1 and not run.failure
    return f" ({min(run.times):.3g}–{max(run.times):.3g})" if has_spread else ""


def _speed(run: Run, lang: str) -> str:
    return f"{run.characters_per_second:,.0f}" if run.characters_per_second else MISSING


def _outcome(run: Run, lang: str) -> str:
    if run.failure:
        return say(f"batching.failed_{run.failure.kind}", lang)
    return " · ".join(message.text(lang) for message in run.check.messages())


def _check_cell(run: Run, lang: str) -> Markup:
    """The figure and, where there is room, what qualifies it."""
    outcome = _outcome(run, lang)
    if run.failure:
        return signed(outcome, "bad")
    remarks = " · ".join(each.text(lang) for each in run.check.messages()[1:])
    figure = tag("span", check_figure(run), cls="sl-nowrap", title=outcome)
    return join([figure, tag("span", remarks, cls="sl-muted sl-if-wide")], " ")


_COLUMNS = (
    _Column(
        "strategy",
        lambda run: run.strategy,
        _head("strategy"),
        lambda run, lang: settings_name(run.settings).text(lang),
        lambda run, lang: join([dotted_name(run.settings, lang), muted(*capped(run, lang))]),
        numeric=False,
    ),
    _Column("batch_size", lambda run: run.settings.batch_size),
    _Column("sort", lambda run: run.settings.sort),
    _Column("memory_limit", lambda run: run.settings.memory_limit),
    _Column("device", lambda run: run.machine.device),
    _Column("rows", lambda run: len(run.rows)),
    _Column("characters", lambda run: run.rows.characters),
    _Column(
        "seconds",
        lambda run: None if run.failure else run.seconds,
        _head("time"),
        lambda run, lang: _time(run, lang) + _spread(run),
        lambda run, lang: join([_time(run, lang), tag("span", _spread(run), cls="sl-if-wide")]),
    ),
    _Column("cpu_seconds", lambda run: None if run.failure else run.cpu_seconds),
    _Column("cold_seconds", lambda run: run.cold_seconds),
    _Column("characters_per_second", lambda run: run.characters_per_second, _head("speed"), _speed),
    _Column(
        "times_cut",
        lambda run: run.times_cut,
        _head("times_cut"),
        lambda run, _: ratio(run.times_cut),
    ),
    _peak("reserved"),
    _peak("allocated"),
    _Column(
        "equal_rows",
        lambda run: run.check.equal_rows,
        _head("check"),
        _outcome,
        _check_cell,
        numeric=False,
    ),
    _Column("checked_rows", lambda run: run.check.checked_rows),
    _Column("agreement", lambda run: run.check.agreement),
    _Column("failure", lambda run: run.failure and run.failure.kind),
    _Column("recorded", lambda run: run.recorded),
    _Column("table", lambda run: run.table and run.table.name),
    _Column("sheet", lambda run: run.table and run.table.sheet),
    _Column("column", lambda run: run.rows.column),
    _Column("userdict", lambda run: run.userdict),
)


def runs_frame(runs: Sequence[Run]) -> pd.DataFrame:
    values = {column.name: list(map(column.value, runs)) for column in _COLUMNS}
    frame = pd.DataFrame(values, index=pd.RangeIndex(1, len(runs) + 1, name="run"))
    return frame.astype({"batch_size": "Int64", "memory_limit": "Int64", "agreement": float})


def runs_table(runs: Sequence[Run], lang: str) -> Markup:
    """Each stretch of runs on the same data and machine comes under a line that names them."""
    columns = {each: each.head(runs, lang) for each in _COLUMNS if each.head}
    rows: list[list[object]] = []
    for names, group in groupby(enumerate(runs, 1), lambda each: _ran_on(each[1], lang)):
        rows.append([muted(*names)])
        for number, run in group:
            rows.append([number, *((each.html or each.text)(run, lang) for each in columns)])
    numeric = [at for at, each in enumerate(columns, 1) if each.numeric]
    return table(["#", *columns.values()], rows, numeric=numeric)


def _ran_on(run: Run, lang: str) -> list[str]:
    return [
        *data_line(run, lang),
        run.machine.device,
        memory_origin(run, lang),
        *recorded(run, lang),
    ]


def runs_text(runs: Sequence[Run], lang: str) -> str:
    columns = {each: each.head(runs, lang) for each in _COLUMNS if each.head}
    rows = [[each.text(run, lang) for each in columns] for run in runs]
    numeric = [at for at, each in enumerate(columns) if each.numeric]
    return text_table(list(columns.values()), rows, numeric=numeric)


def runs_text_by_data(runs: Sequence[Run], lang: str) -> str:
    """A table for each stretch of runs with the same data, machine and cap."""
    groups = groupby(runs, lambda run: " · ".join(_ran_on(run, lang) + capped(run, lang)))
    return "\n\n".join(f"{names}\n{runs_text(list(group), lang)}" for names, group in groups)
