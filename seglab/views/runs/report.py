"""Runs as one self-contained page, for a file or for a notebook's cell."""

import os
from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup

from seglab.errors import SeglabError, require_language
from seglab.experiment.records import Run
from seglab.text.writing.destination import write_whole
from seglab.views.html import join, muted, side_by_side, static, tag
from seglab.views.images import inline
from seglab.views.runs.comparison_chart import comparison_chart
from seglab.views.runs.figures import run_figures
from seglab.views.runs.labels import machine_line
from seglab.views.runs.memory_chart import memory_chart
from seglab.views.runs.summary import run_heading, run_sentence, run_summary
from seglab.views.runs.tables import runs_table, runs_text
from seglab.views.runs.words import differences_table
from seglab.wording import say


class Report:
    """Shows itself in a notebook, and prints as a table."""

    def __init__(self, runs: list[Run], lang: str) -> None:
        self._runs, self._lang = runs, lang

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write one HTML file that needs no network and no scripts."""
        head = join([Markup('<meta charset="utf-8">'), _VIEWPORT, tag("title", self._title)])
        body = tag("body", self._repr_html_(), style="display:flex;justify-content:center")
        page = "<!doctype html>\n" + str(tag("html", tag("head", head), body, lang=self._lang))
        return write_whole(path, page.encode())

    def __repr__(self) -> str:
        return runs_text(self._runs, self._lang)

    def _repr_html_(self) -> Markup:
        runs, lang = self._runs, self._lang
        heading = tag("div", self._title, cls="sl-brand")
        if len(runs) == 1:
            parts = [run_summary(runs, 0, lang), self._differences(runs[0])]
        else:
            parts = [runs_table(runs, lang), self._overview(), *map(self._detail, range(len(runs)))]
        return static(heading, *parts, *self._machines(), lang=lang)

    @property
    def _title(self) -> str:
        return say("batching.report_title", self._lang)

    def _overview(self) -> Markup:
        runs, lang = self._runs, self._lang
        comparison = inline(comparison_chart(dict(enumerate(runs, 1)), lang))
        sentences = (run_sentence(run, runs, lang) for run in runs[-3:])
        return side_by_side(comparison, tag("div", *sentences, cls="sl-stack"))

    def _detail(self, position: int) -> Markup:
        runs, lang, run = self._runs, self._lang, self._runs[position]
        chart = side_by_side(inline(memory_chart(run, lang)), run_sentence(run, runs, lang))
        body = tag("div", run_figures(run, lang), chart, self._differences(run), cls="sl-stack")
        return tag("details", tag("summary", run_heading(runs, position, lang)), body)

    def _differences(self, run: Run) -> Markup | None:
        return differences_table(run, self._lang) if run.check.differences else None

    def _machines(self) -> list[Markup]:
        lines = (
            muted(
                run.date[:10],
                run.machine.name if run.memory.kind == "cpu" else None,
                machine_line(run.machine, run.memory.total, self._lang),
                run.machine.system,
                *(f"{name} {version}" for name, version in run.machine.versions.items()),
            )
            for run in self._runs
        )
        return list(dict.fromkeys(lines))


_VIEWPORT = Markup('<meta name="viewport" content="width=device-width, initial-scale=1">')


def report(runs: Run | Iterable[Run], *, lang: str = "en") -> Report:
    """Runs as a page that displays in a cell, survives in a saved notebook, and saves as HTML."""
    listed = list(runs) if isinstance(runs, Iterable) else [runs]
    if not listed or not all(isinstance(each, Run) for each in listed):
        raise SeglabError("batching.nothing_to_report")
    return Report(listed, require_language(lang))
