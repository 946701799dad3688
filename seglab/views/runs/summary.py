"""One run at a glance: its figures, its two charts and its sentence."""

from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.experiment.records import Run
from seglab.views.data import counts
from seglab.views.html import muted, note, side_by_side, tag
from seglab.views.images import inline
from seglab.views.runs.comparison_chart import comparison_chart
from seglab.views.runs.figures import run_figures
from seglab.views.runs.insight import insight
from seglab.views.runs.labels import conditions, dotted_name
from seglab.views.runs.memory_chart import memory_chart
from seglab.wording import say

_NEIGHBOURS = 7  # as many bars as stay legible


def run_summary(runs: Sequence[Run], shown: int, lang: str) -> Markup:
    charts = memory_chart(runs[shown], lang), neighbours_chart(runs, shown, lang)
    return tag(
        "div",
        run_heading(runs, shown, lang),
        run_figures(runs[shown], lang),
        side_by_side(*map(inline, charts)),
        run_sentence(runs[shown], runs, lang),
        cls="sl-stack sl-summary",
    )


def run_heading(runs: Sequence[Run], shown: int, lang: str) -> Markup:
    run = runs[shown]
    number = say("batching.run_number", lang, number=shown + 1)
    about = muted(counts(run.rows, len(run.rows), lang), *conditions(run, lang))
    return tag(
        "div", tag("b", number), tag("b", dotted_name(run.settings, lang)), about, cls="sl-line"
    )


def run_sentence(run: Run, runs: Sequence[Run], lang: str) -> Markup:
    message, tone = insight(run, runs)
    return note(message.text(lang), tone)


def neighbours_chart(runs: Sequence[Run], shown: int, lang: str) -> Figure:
    """The latest runs, or the shown one and those after it."""
    first = max(0, min(shown, len(runs) - _NEIGHBOURS))
    numbered = dict(enumerate(runs[first : first + _NEIGHBOURS], first + 1))
    return comparison_chart(numbered, lang, shown + 1)
