"""Runs put together: one at a glance, several in a report, and a comparison in a terminal."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.runs.records import Run
from seglab.views.charts import caption
from seglab.views.data import counts
from seglab.views.formatting import seconds
from seglab.views.html import join, muted, note, stack, tag
from seglab.views.images import chart_row
from seglab.views.runs.charts import comparison_chart
from seglab.views.runs.figures import run_figures
from seglab.views.runs.insight import insight
from seglab.views.runs.labels import (
    conditions,
    data_line,
    data_names,
    dotted_name,
    machine_line,
    memory_origin,
)
from seglab.views.runs.memory_charts import memory_chart
from seglab.views.runs.tables import runs_table, runs_text
from seglab.views.runs.words import differences_table
from seglab.wording import say

_NEIGHBOURS = 7  # as many bars as stay legible


def run_summary(
    runs: Sequence[Run], shown: int, lang: str, tuned_size: int | None = None
) -> Markup:
    return tag(
        "div",
        run_heading(runs, shown, lang),
        run_figures(runs[shown], lang),
        chart_row(_run_charts(runs, shown, lang)),
        run_sentence(runs[shown], runs, lang, tuned_size),
        cls="sl-stack sl-summary",
    )


def _run_charts(runs: Sequence[Run], shown: int, lang: str) -> list[Figure]:
    return [_memory_chart(runs[shown], lang), neighbours_chart(runs, shown, lang)]


def run_heading(runs: Sequence[Run], shown: int, lang: str) -> Markup:
    run = runs[shown]
    number = say("batching.run_number", lang, number=shown + 1)
    about = muted(*data_line(run, lang), *conditions(run, lang))
    return tag(
        "div",
        tag("b", number),
        " ",
        tag("b", dotted_name(run.settings, lang)),
        about,
        cls="sl-line",
    )


def run_sentence(run: Run, runs: Sequence[Run], lang: str, tuned_size: int | None = None) -> Markup:
    message, tone = insight(run, runs, tuned_size)
    return note(message.text(lang), tone)


def neighbours_chart(runs: Sequence[Run], shown: int, lang: str) -> Figure:
    """The latest runs, or the shown one and those after it."""
    first = max(0, min(shown, len(runs) - _NEIGHBOURS))
    numbered = dict(enumerate(runs[first : first + _NEIGHBOURS], first + 1))
    return comparison_chart(numbered, lang, shown + 1)


def runs_overview(runs: Sequence[Run], lang: str) -> Markup:
    machines = dict.fromkeys(_machine(run, lang) for run in runs)
    if len(runs) == 1:
        return join([run_summary(runs, 0, lang), _differences(runs[0], lang), *machines])
    return join(
        [
            runs_table(runs, lang),
            chart_row(_overview_charts(runs, lang)),
            run_sentence(runs[-1], runs, lang),
            *(_detail(runs, position, lang) for position in range(len(runs))),
            *machines,
        ]
    )


def runs_picture(runs: Sequence[Run], lang: str) -> list[Figure]:
    """The overview's charts, over a line that says what ran where."""
    lines = (data_line(run, lang) + _where(run, lang) for run in runs)
    return [*_overview_charts(runs, lang), caption([*dict.fromkeys(map(" · ".join, lines))])]


def _overview_charts(runs: Sequence[Run], lang: str) -> list[Figure]:
    """The runs side by side, and the memory of the one that needed most."""
    if len(runs) == 1:
        return _run_charts(runs, 0, lang)
    largest = max(runs, key=lambda run: run.shown_memory.peak_allocated)
    return [comparison_chart(dict(enumerate(runs, 1)), lang), _memory_chart(largest, lang)]


def _detail(runs: Sequence[Run], position: int, lang: str) -> Markup:
    run = runs[position]
    chart = chart_row([_memory_chart(run, lang)])
    parts = run_figures(run, lang), chart, run_sentence(run, runs, lang)
    body = stack(*parts, _differences(run, lang))
    return tag("details", tag("summary", run_heading(runs, position, lang)), body)


def _memory_chart(run: Run, lang: str) -> Figure:
    return memory_chart(run.shown_memory, run.settings, lang)


def _differences(run: Run, lang: str) -> Markup | None:
    return differences_table(run, lang) if run.check.differences else None


def _where(run: Run, lang: str) -> list[str]:
    line, name = _machine_line(run, lang), run.machine.name
    return [*[name] * (name not in line), line, run.date[:10]]


def _machine_line(run: Run, lang: str) -> str:
    return machine_line(run.machine, run.memory.device, run.memory.total, lang)


def _machine(run: Run, lang: str) -> Markup:
    versions = (f"{name} {version}" for name, version in run.machine.versions.items())
    return muted(*_where(run, lang), run.machine.system, *versions)


def comparison_text(runs: Sequence[Run], used: int, total: int, lang: str) -> str:
    """`used` of the table's `total` rows were run, perhaps several times over."""
    first, last = runs[0], runs[-1]
    copies = len(first.rows) // used
    data = [
        *data_names(first, lang),
        counts(first.rows, total, lang, used=used),
        *conditions(first, lang),
    ]
    data += [say("batching.repeated", lang, copies=copies)] * (copies > 1)
    cold = say("batching.cold_start", lang, time=seconds(first.cold_seconds, lang))
    machine = [_machine_line(first, lang), cold, memory_origin(first, lang)]
    notable = [
        run
        for run in runs
        if run.failure or run.has_wrong_words or not run.shown_memory.fits or run is last
    ]
    sentences = dict.fromkeys(insight(run, runs).message.text(lang) for run in notable)
    lines = [" · ".join(data), " · ".join(machine), "", runs_text(runs, lang), ""]
    return "\n".join([*lines, *sentences])
