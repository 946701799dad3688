"""Runs without widgets: side by side, then each one folded away, then where they ran."""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.experiment.records import Run
from seglab.views.html import join, muted, side_by_side, tag
from seglab.views.images import inline
from seglab.views.runs.comparison_chart import comparison_chart
from seglab.views.runs.figures import run_figures
from seglab.views.runs.labels import machine_line
from seglab.views.runs.memory_chart import memory_chart
from seglab.views.runs.summary import run_heading, run_sentence, run_summary
from seglab.views.runs.tables import runs_table
from seglab.views.runs.words import differences_table


def runs_overview(runs: Sequence[Run], lang: str) -> Markup:
    machines = dict.fromkeys(_machine(run, lang) for run in runs)
    if len(runs) == 1:
        return join([run_summary(runs, 0, lang), _differences(runs[0], lang), *machines])
    hungriest = max(range(len(runs)), key=lambda at: runs[at].memory.peak_allocated)
    charts = (
        comparison_chart(dict(enumerate(runs, 1)), lang),
        memory_chart(runs[hungriest], lang, named=True),
    )
    return join(
        [
            runs_table(runs, lang),
            side_by_side(*map(inline, charts)),
            run_sentence(runs[-1], runs, lang),
            *(_detail(runs, position, lang) for position in range(len(runs))),
            *machines,
        ]
    )


def _detail(runs: Sequence[Run], position: int, lang: str) -> Markup:
    run = runs[position]
    chart = side_by_side(inline(memory_chart(run, lang)), run_sentence(run, runs, lang))
    body = tag("div", run_figures(run, lang), chart, _differences(run, lang), cls="sl-stack")
    return tag("details", tag("summary", run_heading(runs, position, lang)), body)


def _differences(run: Run, lang: str) -> Markup | None:
    return differences_table(run, lang) if run.check.differences else None


def _machine(run: Run, lang: str) -> Markup:
    machine = run.machine
    return muted(
        run.date[:10],
        machine.name if run.memory.kind == "cpu" else None,
        machine_line(machine, run.memory.total, lang),
        machine.system,
        *(f"{name} {version}" for name, version in machine.versions.items()),
    )
