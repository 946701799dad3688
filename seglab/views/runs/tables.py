"""Runs as a table, from one list of columns: for pandas, for a page and for a terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd
from markupsafe import Markup

from seglab.experiment.records import Run
from seglab.sizes import format_size
from seglab.views.formatting import MISSING, ratio, seconds, text_table
from seglab.views.html import join, muted, signed, table
from seglab.views.runs.labels import (
    check_tone,
    conditions,
    data_names,
    dotted_name,
    memory_name,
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
    in_terminal: bool = True  # False where the line above the table says it for all the runs


def _head(key: str) -> Callable[[Sequence[Run], str], str]:
    return lambda runs, lang: say(f"batching.head_{key}", lang)


def _count(name: str, value: Callable[[Run], int]) -> _Column:
    return _Column(name, value, _head(name), lambda run, _: f"{value(run):,}", in_terminal=False)


def _peak(figure: str, value: Callable[[Run], int]) -> _Column:
    def head(runs: Sequence[Run], lang: str) -> str:
        names = dict.fromkeys(memory_name(figure, run.memory.kind, lang) for run in runs)
        return say("batching.peak_of", lang, figure=" / ".join(names))

    def text(run: Run, lang: str) -> str:
        return format_size(value(run)) if run.memory.batches else MISSING

    return _Column(f"peak_{figure}", value, head, text)


def _time(run: Run, lang: str) -> str:
    spread = f" ({min(run.times):.3g}–{max(run.times):.3g})" if len(run.times) > 1 else ""
    return MISSING if run.failure else seconds(run.seconds, lang) + spread


def _speed(run: Run, lang: str) -> str:
    return f"{run.characters_per_second:,.0f}" if run.characters_per_second else MISSING


def _outcome(run: Run, lang: str) -> str:
    if run.failure:
        return say(f"batching.failed_{run.failure.kind}", lang)
    return " · ".join(message.text(lang) for message in run.check.messages())


_COLUMNS = (
    _Column(
        "strategy",
        lambda run: run.strategy,
        _head("strategy"),
        lambda run, lang: settings_name(run.settings).text(lang),
        lambda run, lang: join([dotted_name(run.settings, lang), muted(*conditions(run, lang))]),
        numeric=False,
    ),
    _Column("batch_size", lambda run: run.settings.batch_size),
    _Column("sort", lambda run: run.settings.sort),
    _Column("memory_limit", lambda run: run.settings.memory_limit),
    _Column(
        "device",
        lambda run: run.machine.device,
        _head("device"),
        lambda run, _: run.machine.device,
        numeric=False,
        in_terminal=False,
    ),
    _count("rows", lambda run: len(run.rows)),
    _count("characters", lambda run: run.rows.characters),
    _Column("seconds", lambda run: None if run.failure else run.seconds, _head("time"), _time),
    _Column("cpu_seconds", lambda run: None if run.failure else run.cpu_seconds),
    _Column("cold_seconds", lambda run: run.cold_seconds),
    _Column("characters_per_second", lambda run: run.characters_per_second, _head("speed"), _speed),
    _Column(
        "times_cut",
        lambda run: run.times_cut,
        _head("times_cut"),
        lambda run, _: ratio(run.times_cut),
    ),
    _peak("reserved", lambda run: run.memory.peak_reserved),
    _peak("allocated", lambda run: run.memory.peak_allocated),
    _Column(
        "equal_rows",
        lambda run: run.check.equal_rows,
        _head("check"),
        _outcome,
        lambda run, lang: signed(_outcome(run, lang), check_tone(run)),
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
    """Each stretch of runs on the same data comes under a line that names it."""
    columns = {each: each.head(runs, lang) for each in _COLUMNS if each.head}
    rows: list[list[object]] = []
    for names, group in groupby(enumerate(runs, 1), lambda each: data_names(each[1], lang)):
        rows.append([muted(*names)])
        for number, run in group:
            rows.append([number, *((each.html or each.text)(run, lang) for each in columns)])
    numeric = [at for at, each in enumerate(columns, 1) if each.numeric]
    return table(["#", *columns.values()], rows, numeric=numeric)


def runs_text(runs: Sequence[Run], lang: str) -> str:
    columns = {each: each.head(runs, lang) for each in _COLUMNS if each.head and each.in_terminal}
    rows = [[each.text(run, lang) for each in columns] for run in runs]
    numeric = [at for at, each in enumerate(columns) if each.numeric]
    return text_table(list(columns.values()), rows, numeric=numeric)
