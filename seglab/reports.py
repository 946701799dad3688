"""Any of seglab's results as one self-contained page, or its charts as one image."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.errors import SeglabError, one_of
from seglab.files.destination import write_whole
from seglab.memory_usage.cards import DEFAULT_CARD, Card, find_card
from seglab.runs.records import Run
from seglab.runs.simulation import Simulation, shown_on
from seglab.tokens.pipeline import Stages
from seglab.tokens.racing import Race
from seglab.tokens.records import History, Speed
from seglab.tokens.snapshots import IdCheck
from seglab.tokens.words import Alignment, Coverage
from seglab.tuning import Tuning
from seglab.views import tokens
from seglab.views.html import static, tag
from seglab.views.images import IMAGE_FORMATS, THEMES, save_figures, with_fallback_images
from seglab.views.runs.simulated import simulation_charts, simulation_view
from seglab.views.runs.summary import runs_overview, runs_picture
from seglab.views.runs.tables import runs_text_by_data
from seglab.views.tuning import tuning_text, tuning_view
from seglab.views.tuning_charts import tuning_picture
from seglab.views.vocab.summary import (
    batches_charts,
    batches_overview,
    vocabulary_charts,
    vocabulary_overview,
)
from seglab.views.words.scores import scores_chart, scores_text, scores_view
from seglab.vocab import BucketIterator, Field, Vocab
from seglab.vocab.corpus import WordCoverage
from seglab.wording import LANGUAGES, say
from seglab.words.records import FIGURES

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
)


class _Part(NamedTuple):
    html: Markup
    text: str
    charts: Callable[[], Sequence[Figure]] = list


@dataclass(frozen=True)
class Report:
    """Shows itself in a notebook, and prints as text."""

    _parts: tuple[_Part, ...]
    _lang: str

    def save(self, path: str | os.PathLike[str], *, theme: str | None = None) -> Path:
        """Write the page as .html, which needs no network, or its charts as .png or .svg.

        Args:
            theme: "light" or "dark". By default an image is light, and a page follows the browser.
        """
        theme = theme and one_of("theme", theme, THEMES)
        if is_image(Path(path)):
            if not (charts := [chart for part in self._parts for chart in part.charts()]):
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
        return "\n\n".join(part.text for part in self._parts)


def is_image(path: Path) -> bool:
    """True for .png and .svg, and False for HTML. Any other extension is refused."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in (*IMAGE_FORMATS, "html", "htm", ""):
        raise SeglabError("report.unknown_format", path=str(path))
    return suffix in IMAGE_FORMATS


def report(
    *results: object, lang: str = "en", card: str | int | Card | None = DEFAULT_CARD
) -> Report:
    """A page that displays in a cell, survives in a saved notebook, and saves as a file.

    Takes runs, simulations, a tuning, scores, the results of `seglab.tokens`, a `Field`, a
    `BucketIterator`, and lists of them. All the runs are set side by side, as are all coverages.

    Args:
        card: The simulated GPU whose memory is shown for runs that were not on CUDA, or None for
            the memory that was measured.
    """
    one_of("lang", lang, LANGUAGES)
    simulated = None if card is None else find_card(card)
    listed: list[object] = []
    for given in results:
        listed += given if isinstance(given, list | tuple) else [given]
    if not listed:
        raise SeglabError("report.nothing")
    parts = []
    if runs := shown_on(simulated, [each for each in listed if isinstance(each, Run)]):
        charts = partial(runs_picture, runs, lang)
        parts.append(_Part(runs_overview(runs, lang), runs_text_by_data(runs, lang), charts))
    if coverages := [each for each in listed if isinstance(each, Coverage)]:
        parts.append(_Part(tokens.as_html(coverages, lang), tokens.as_text(coverages, lang)))
    parts += [_part(each, lang) for each in listed if not isinstance(each, Run | Coverage)]
    return Report(tuple(parts), lang)


def _part(result: object, lang: str) -> _Part:
    match result:
        case Simulation():
            given = result.memory, result.pools, result.settings, lang
            text = result.memory.message.text(lang)
            return _Part(simulation_view(*given), text, partial(simulation_charts, *given))
        case Tuning():
            html, text = tuning_view(result, lang), tuning_text(result, lang)
            return _Part(html, text, partial(tuning_picture, result, lang))
        case Field():
            coverage = WordCoverage.of(result.vocab.freqs, [], specials=result.specials)
            return _part((coverage, result.vocab), lang)
        case WordCoverage() as coverage, Vocab() as vocab:
            text = say("report.vocabulary", lang, size=len(vocab))
            charts = partial(vocabulary_charts, coverage, vocab, lang)
            return _Part(vocabulary_overview(coverage, vocab, lang), text, charts)
        case BucketIterator():
            text = say("report.batches", lang, batches=len(result))
            return _Part(
                batches_overview(result, lang), text, partial(batches_charts, result, lang)
            )
        case pd.DataFrame() if set(FIGURES) <= set(result.columns) and len(result):
            html, text = scores_view(result, lang), scores_text(result, lang)
            return _Part(html, text, lambda: [scores_chart(result, lang)])
        case Stages() | Alignment() | Speed() | IdCheck() | Race() | History():
            html, text = tokens.as_html(result, lang), tokens.as_text(result, lang)
            return _Part(html, text, partial(tokens.as_charts, result, lang))
        case Markup():  # drawn by the panel
            return _Part(result, result.striptags())
    raise SeglabError("report.not_a_result", kind=type(result).__name__)
