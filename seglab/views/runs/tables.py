"""Runs as a table, for a page and for a terminal."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from markupsafe import Markup

from seglab.models.base import shared_wording
from seglab.runs.columns import figures_of
from seglab.runs.records import Run
from seglab.simulation.memory_trace import FIGURES
from seglab.views.formatting import MISSING, ratio, seconds, text_table
from seglab.views.html import join, muted, table, tag
from seglab.views.runs import labels
from seglab.views.runs.figures import check_figure, check_name, outcome
from seglab.wording import say


def runs_table(runs: Mapping[int, Run], lang: str, shown: int | None = None) -> Markup:
    """A row for each run, by number, under a heading wherever the data, machine or cap changes."""
    groups = [
        (names, list(group))
        for names, group in groupby(runs.items(), lambda each: _ran_on(each[1], lang))
    ]
    rows: list[list[object]] = []
    for names, group in groups:
        if len(groups) > 1:
            rows.append([muted(*names)])
        for number, run in group:
            name = labels.dotted_name(run.settings, lang)
            time, spread, *figures = _figures(run, lang)
            remarks = " · ".join(each.text(lang) for each in run.check.messages()[1:])
            timed = outcome(run, lang) if run.failure else join([time, _aside(spread)])
            check = join(
                [tag("span", check_figure(run, lang), cls="sl-nowrap"), _aside(remarks)], " "
            )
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
        say(shared_wording((run.model for run in runs), "batching.head_times_cut"), lang),
        say("batching.head_padding", lang),
        *(say("batching.head_peak", lang, figure=name, origin=origin) for name in names),
        check_name(runs, lang),
    ]


def _figures(run: Run, lang: str) -> list[str]:
    """Its time, the spread of that, its ratio, its padding and its peaks."""
    found = figures_of(run, ("seconds", "times_cut", "batches", "padding"))
    has_spread = len(run.times) > 1 and not run.failure
    return [
        MISSING if found["seconds"] is None else seconds(found["seconds"], lang),
        f" ({min(run.times):.3g}–{max(run.times):.3g})" if has_spread else "",
        ratio(found["times_cut"]),
        f"{found['padding']:.1%}" if found["batches"] else MISSING,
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
