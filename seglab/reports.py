"""Any of seglab's results as one self-contained page, or its charts as one image."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.errors import SeglabError, one_of, whole_number
from seglab.files.destination import write_whole
from seglab.runs.article import Contrast
from seglab.runs.records import Run
from seglab.runs.side_by_side import labelled, model_labels, share_cut
from seglab.runs.simulating import Simulation, shown_on
from seglab.runs.stages import StageTimes
from seglab.simulation.cards import DEFAULT_CARD, Card, find_card
from seglab.single_charts import chart_of_runs, chart_of_simulations
from seglab.tokens.words import Coverage
from seglab.tuning import SimulatedTuning, Tuning
from seglab.views import tokens
from seglab.views.charts import caption
from seglab.views.html import muted, note, stack, static, tag
from seglab.views.images import (
    IMAGE_FORMATS,
    THEMES,
    chart_row,
    inline_either,
    save_figures,
    with_fallback_images,
)
from seglab.views.runs.charts import stages_chart
from seglab.views.runs.labels import data_line
from seglab.views.runs.memory_charts import simulation_charts
from seglab.views.runs.memory_tables import article_table
from seglab.views.runs.summary import runs_charts, runs_overview, where
from seglab.views.runs.tables import runs_text_by_data
from seglab.views.runs.time_charts import limit_message, timeline_chart, timeline_view
from seglab.views.tuning.measured import model_named, tuning_text, tuning_view
from seglab.views.tuning.measured_charts import tuning_charts
from seglab.views.tuning.simulated import (
    simulated_conditions,
    simulated_tuning_text,
    simulated_tuning_view,
)
from seglab.views.tuning.simulated_charts import simulated_tuning_charts
from seglab.views.vocab import summary as vocabulary
from seglab.views.words import scores
from seglab.views.words.entries import suggestions_table
from seglab.vocab import BucketIterator, Field, Vocab
from seglab.vocab.corpus import WordCoverage
from seglab.wording import LANGUAGES, Message, in_a_row, say
from seglab.words.records import FIGURES, Scores, Suggestion, score_sources, scores_frame

T = TypeVar("T")

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
)


@dataclass(frozen=True, eq=False)
class Result(Generic[T]):
    """What a page of the panel measured, with what it was made from."""

    value: T
    made_from: Sequence[Message]
    inputs: object = None  # equal for two results that were made from the same things

    def label(self, lang: str) -> str:
        return _label(self.made_from, lang)


@dataclass(frozen=True)
class Part:
    """A result in each of its forms, which the panel and reports both use."""

    page: Markup | Callable[[], Markup]  # a function, where drawing is slow and can wait
    text: str = ""  # by default, that of the HTML
    charts: Callable[[], Mapping[str, Figure]] | None = None  # by file name
    sources: Sequence[str] = ()  # small print for a picture of the charts

    @cached_property
    def html(self) -> Markup:
        return self.page() if callable(self.page) else self.page


@dataclass(frozen=True)
class Report:
    """Shows itself in a notebook, and prints as text."""

    _parts: tuple[Part, ...]
    _lang: str
    _single_chart: Callable[[str, str], Figure] | None = None  # from its name and the language

    def save(
        self, path: str | os.PathLike[str], *, theme: str | None = None, chart: str | None = None
    ) -> Path:
        """Write the page as .html, which needs no network, or its charts as .png or .svg.

        Args:
            theme: "light" or "dark". By default an image is light, and a page follows the browser.
            chart: Only that one, as an image: "time", "memory", "padding", "pool" or "timeline".
        """
        theme = theme and one_of("theme", theme, THEMES)
        if chart is not None:
            if not self._single_chart:
                raise SeglabError("report.no_single_charts")
            return save_figures(
                [self._single_chart(chart, self._lang)], Path(path), theme or "light"
            )
        if is_image(Path(path)):
            charts: list[Figure] = []
            for part in self._parts:
                if part.charts:
                    charts += [*part.charts().values(), *caption(part.sources)]
            if not charts:
                raise SeglabError("report.no_charts", path=str(path))
            return save_figures(charts, Path(path), theme or "light")
        title = say("report.title", self._lang)
        body = tag("body", self._page(tag("div", title, cls="sl-brand")), cls="sl-report")
        head = tag("head", _HEAD, tag("title", title))
        document = tag("html", head, body, lang=self._lang, theme=theme or "auto")
        return write_whole(path, f"<!doctype html>\n{document}".encode())

    def _page(self, *heading: Markup) -> Markup:
        return static(*heading, *(part.html for part in self._parts), lang=self._lang)

    def _repr_html_(self) -> str:
        return with_fallback_images(str(self._page()))

    def __repr__(self) -> str:
        return "\n\n".join(part.text or part.html.striptags() for part in self._parts)


def is_image(path: Path) -> bool:
    """True for .png and .svg, and False for HTML. Any other extension is refused."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in (*IMAGE_FORMATS, "html", "htm", ""):
        raise SeglabError("report.unknown_format", path=str(path))
    return suffix in IMAGE_FORMATS


def report(
    *results: object,
    lang: str = "en",
    card: str | int | Card | None = DEFAULT_CARD,
    shown: int | None = None,
) -> Report:
    """A page that displays in a cell, survives in a saved notebook, and saves as a file.

    Takes runs, simulations, a tuning, scores, the results of `seglab.tokens`, a `Field`, a
    `BucketIterator`, and lists of them. All the runs are set side by side, as are all coverages.

    Args:
        card: The simulated GPU whose time and memory are shown for runs that were not on CUDA, or
            None for what was measured.
        shown: The number of the run to draw and discuss, from 1, or with no run, of the
            simulation. By default, the run with the most memory, or the last simulation.
    """
    one_of("lang", lang, LANGUAGES)
    listed: list[object] = []
    for given in results:
        listed += given if isinstance(given, list | tuple) else [given]
    if not listed:
        raise SeglabError("report.nothing")
    listed = _with_models_named(listed)
    runs = shown_on(card, share_cut([each for each in listed if isinstance(each, Run)]))
    simulations = [each for each in listed if isinstance(each, Simulation)]
    if shown is not None:
        if not (runs or simulations):
            raise SeglabError("report.no_single_charts")
        shown = whole_number("shown", shown, most=len(runs or simulations))
    parts, single_chart = [], None
    if runs:
        shown = shown or _largest(runs)
        parts.append(_runs(dict(enumerate(runs, 1)), shown, lang))
        single_chart = partial(
            chart_of_runs, runs, shown, None if card is None else find_card(card)
        )
    elif simulations:
        single_chart = partial(chart_of_simulations, simulations, shown or len(simulations))
    if coverages := [each for each in listed if isinstance(each, Coverage)]:
        parts.append(present(coverages, lang))
    parts += [present(each, lang) for each in listed if not isinstance(each, Run | Coverage)]
    return Report(tuple(parts), lang, single_chart)


def _with_models_named(results: list[object]) -> list[object]:
    """Labels each run and simulation with its model, where the results are of several."""
    keys = [each.settings.model.key for each in results if isinstance(each, Run | Simulation)]
    keys += [each.model.key for each in results if isinstance(each, Tuning | SimulatedTuning)]
    labels = model_labels(keys)
    return [
        replace(each, settings=labelled(each.settings, labels))
        if isinstance(each, Run | Simulation)
        else each
        for each in results
    ]


def present(given: Any, lang: str) -> Part:
    """Any result that a report takes, or that the panel has kept."""
    match result := given:
        case Result():
            return _labelled(present(result.value, lang), result.made_from, lang)
        case Simulation():
            return _simulation(result, lang)
        case [Contrast(), *_]:
            return Part(article_table(given, lang))
        case StageTimes():
            chart = partial(stages_chart, result, lang)
            return Part(inline_either(chart(), chart(590)), charts=lambda: {"stages": chart()})
        case Tuning(sweep=sweep):
            page, text = partial(tuning_view, result, lang), tuning_text(result, lang)
            charts = partial(tuning_charts, result, lang)
            return Part(
                page,
                text,
                charts,
                [*model_named(result.model, lang), sweep.machine.name],
            )
        case SimulatedTuning():
            return Part(
                partial(simulated_tuning_view, result, lang),
                simulated_tuning_text(result, lang),
                partial(simulated_tuning_charts, result, lang),
                [" · ".join(simulated_conditions(result, lang))],
            )
        case Field():
            coverage = WordCoverage.of(result.vocab.freqs, [], specials=result.specials)
            part = present((coverage, result.vocab), lang)
            limits = [Message(f"vocab.{name}", value=n) for name, n in result.limits.items()]
            return _labelled(part, limits, lang) if limits else part
        case WordCoverage() as coverage, Vocab() as vocab:
            text = say("report.vocabulary", lang, size=len(vocab))
            charts = partial(vocabulary.vocabulary_charts, coverage, vocab, lang)
            return Part(vocabulary.vocabulary_overview(coverage, vocab, lang), text, charts)
        case BucketIterator():
            text = say("report.batches", lang, batches=len(result))
            charts = partial(vocabulary.batches_charts, result, lang)
            return Part(vocabulary.batches_overview(result, lang), text, charts)
        case Scores(by_name, is_gold):
            remarks = [scores.counted(by_name, lang)]
            if is_gold:
                remarks.append(say("words.conventions", lang))
            return _scores(scores_frame(by_name), lang, is_gold, *remarks)
        case pd.DataFrame() if set(FIGURES) <= set(result.columns) and len(result):
            part, sources = _scores(result, lang, True), score_sources(result)
            return _labelled(part, sources, lang) if sources else part
        case [] | [Suggestion(), *_]:
            return Part(suggestions_table(given, lang))
        case Message():
            return Part(note(result.text(lang)))
    if not tokens.is_result(result):
        raise SeglabError("report.not_a_result", kind=type(result).__name__)
    speeds = tokens.versions(result)
    versions = partial(tokens.speeds.versions_charts, speeds, lang) if speeds else None
    return Part(tokens.as_html(result, lang), tokens.as_text(result, lang), versions)


def _label(made_from: Sequence[Message], lang: str) -> str:
    return say("report.made_from", lang, sources=in_a_row(*made_from))


def _labelled(part: Part, made_from: Sequence[Message], lang: str) -> Part:
    label = _label(made_from, lang)
    text = f"{label}\n{part.text or part.html.striptags()}"
    return Part(stack(muted(label), part.html), text, part.charts, [label])


def _simulation(simulation: Simulation, lang: str) -> Part:
    memory = simulated_memory(simulation, lang)
    if not (estimate := simulation.estimate):
        return memory
    drawn = simulation.timeline, estimate, simulation.settings, lang

    def charts() -> dict[str, Figure]:
        assert memory.charts
        return {**memory.charts(), "timeline": timeline_chart(*drawn)}

    said = (each.text(lang) for each in (limit_message(estimate), *estimate.caveats))
    return Part(stack(timeline_view(*drawn), memory.html), "\n".join([memory.text, *said]), charts)


def simulated_memory(simulation: Simulation, lang: str) -> Part:
    memory, settings = simulation.memory, simulation.settings
    charts = partial(simulation_charts, memory, simulation.pools, settings, lang)
    text = memory.message.text(lang)
    if not settings.model.chooses_batches:
        plan = {"batches": simulation.batches, "share": simulation.padding}
        text = say("simulation.with_plan", lang, verdict=text, **plan)
    verdict = note(text, None if memory.fits else "warn")
    said = [each.text(lang) for each in simulation.remarks]
    why = muted(say("simulation.why", lang))
    html = stack(chart_row(charts().values()), verdict, *map(muted, said), why)
    return Part(html, "\n".join([text, *said]), charts)


def _largest(runs: Sequence[Run]) -> int:
    """The number of the run with the most memory, among those comparable to the last.

    One with a `dtype` or a `max_length` comes before those that are only there to compare it with.
    """
    alike = (at for at, run in enumerate(runs) if run.is_comparable_to(runs[-1]))

    def rank(at: int) -> tuple[bool, bool, int]:
        return not runs[at].failure, runs[at].model.is_changed, runs[at].shown_memory.demand

    return 1 + max(alike, key=rank)


def _runs(runs: Mapping[int, Run], shown: int, lang: str) -> Part:
    lines = (" · ".join(data_line(run, lang) + where(run, lang)) for run in runs.values())
    html = partial(runs_overview, runs, shown, lang)
    text = runs_text_by_data([*runs.values()], lang)
    return Part(html, text, partial(runs_charts, runs, shown, lang), [*dict.fromkeys(lines)])


def _scores(frame: pd.DataFrame, lang: str, is_gold: bool, *remarks: str) -> Part:
    html = scores.scores_view(frame, lang, *remarks, is_gold=is_gold)
    if not is_gold:
        return Part(html)
    text = scores.scores_text(frame, lang)
    return Part(html, text, lambda: {"scores": scores.scores_chart(frame, lang)})
