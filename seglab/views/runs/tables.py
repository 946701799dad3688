"""Runs as a table, for a page and for a terminal."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup, escape

from seglab.models.base import shared_wording
from seglab.runs.columns import figures_of
from seglab.runs.records import Run
from seglab.simulation.memory_trace import FIGURES
from seglab.sizes import format_size
from seglab.views.formatting import MISSING, ratio, rough_ratio, seconds, text_table
from seglab.views.html import join, muted, table, tag
from seglab.views.runs import labels
from seglab.views.runs.figures import check_figure
from seglab.views.runs.saving import saving
from seglab.views.runs.time_tiles import outcome
from seglab.wording import say

_Cell = tuple[str, str]  # a figure, and a spread that a narrow screen leaves out


class _Column(NamedTuple):
    name: str
    cell: Callable[[Run], _Cell]


def runs_table(runs: Mapping[int, Run], lang: str, shown: int | None = None) -> Markup:
    """A row for each run, by number, under a heading wherever the data, machine or cap changes."""
    groups = [
        (names, list(group))
        for names, group in groupby(runs.items(), lambda each: _ran_on(each[1], lang))
    ]
    columns = _columns(list(runs.values()), lang)
    rows: list[list[object]] = []
    has_changes = any(run.model.is_changed for run in runs.values())
    has_room = not any(run.model.key.dtype and run.model.key.max_length for run in runs.values())
    for names, group in groups:
        if len(groups) > 1:
            rows.append([muted(*names)])
        for number, run in group:
            name = labels.dotted_name(run.settings, lang)
            cells = _cells(run, columns)
            figures = (join([value, _aside(more) if has_room else None]) for value, more in cells)
            said = [] if has_changes else run.check.messages()[1:]  # longer names take the room
            remarks = " · ".join(each.text(lang) for each in said)
            check = join(
                [tag("span", check_figure(run, lang), cls="sl-nowrap"), _aside(remarks)], " "
            )
            rows.append([number, tag("b", name) if number == shown else name, *figures, check])
    head = ["#", *_head(list(runs.values()), columns, lang)]
    return table(head, rows, numeric=range(2, len(head) - 1))


def runs_text(runs: Sequence[Run], lang: str) -> str:
    columns, rows = _columns(runs, lang), []
    for run in runs:
        figures = (escape(value).striptags() + more for value, more in _cells(run, columns))
        check = " · ".join(each.text(lang) for each in run.check.messages())
        name = labels.settings_name(run.settings).text(lang)
        rows.append([name, *figures, MISSING if run.failure else check])
    head = _head(runs, columns, lang)
    return text_table(head, rows, numeric=range(1, len(head) - 1))


def runs_text_by_data(runs: Sequence[Run], lang: str) -> str:
    """A table for each stretch of runs with the same data, machine and cap."""
    groups = groupby(runs, lambda run: " · ".join(_ran_on(run, lang)))
    causes = dict.fromkeys(each.text(lang) for run in runs for each in run.check.diagnosis)
    changed = [run for run in runs if run.model.is_changed and not run.failure]
    compared = [run for run in changed if run.cost_as_given(runs)] or changed
    savings = [saving(run, runs).text(lang) for run in compared]
    if size := max((run.unused_weights for run in runs), default=0):
        savings.append(say("change.about_unused", lang, size=format_size(size)))
    tables = (f"{names}\n{runs_text([*group], lang)}" for names, group in groups)
    return "\n\n".join([*tables, *savings, *causes, *labels.caveats(runs, lang)])


def _head(runs: Sequence[Run], columns: Sequence[_Column], lang: str) -> list[str]:
    names = (column.name for column in columns)
    check = shared_wording((run.model for run in runs), "batching.head_check")
    return [say("batching.head_strategy", lang), *names, say(check, lang)]


def _cells(run: Run, columns: Sequence[_Column]) -> list[_Cell]:
    return [column.cell(run) for column in columns]


def _columns(runs: Sequence[Run], lang: str) -> list[_Column]:
    """The figures on the device in view. If that is simulated, the measured time comes last."""
    traces, origin = [run.shown_memory for run in runs], " / ".join(labels.origins(runs, lang))
    reserved, allocated = (labels.memory_name(name, lang, *traces) for name in FIGURES)
    times_cut = say(shared_wording((run.model for run in runs), "batching.head_times_cut"), lang)
    others = [
        _Column(times_cut, _times_cut),
        _Column(say("batching.head_padding", lang), _padding),
        _Column(
            say("batching.head_peak", lang, figure=reserved, origin=origin),
            partial(_peak, "reserved", lang=lang),
        ),
        _Column(
            say("batching.peak_of", lang, figure=allocated), partial(_peak, "allocated", lang=lang)
        ),
    ]
    if not (simulated := next((run for run in runs if run.simulated), None)):
        name = labels.measured_time_name(runs, lang)
        return [_Column(name, partial(_measured, lang=lang)), *others]
    return [
        _Column(labels.time_name(simulated, lang), partial(_estimated, lang=lang)),
        *others,
        _Column(
            say("clock.head_measured", lang, place=labels.places(runs)),
            lambda run: (_measured(run, lang)[0], ""),  # its spread has no room
        ),
    ]


def _measured(run: Run, lang: str) -> _Cell:
    if run.failure:
        return outcome(run, lang), ""
    spread = f" ({min(run.times):.3g}–{max(run.times):.3g})" if len(run.times) > 1 else ""
    return seconds(run.seconds, lang), spread


def _estimated(run: Run, lang: str) -> _Cell:
    if not (estimate := run.estimate):
        return MISSING, ""
    return estimate.about.text(lang), say("clock.bracketed", lang, range=estimate.between)


def _times_cut(run: Run) -> _Cell:
    if not run.simulated:
        return ratio(run.times_cut), ""
    times = run.estimated_times_cut
    return f"≈{rough_ratio(times)}" if times else MISSING, ""


def _padding(run: Run) -> _Cell:
    found = figures_of(run, ("batches", "padding"))
    return f"{found['padding']:.1%}" if found["batches"] else MISSING, ""


def _peak(figure: str, run: Run, lang: str) -> _Cell:
    return labels.peak_text(run.shown_memory, lang, figure), ""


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
