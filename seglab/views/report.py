"""Any of seglab's results as one self-contained page, for a file or for a notebook's cell."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from seglab.errors import SeglabError, require_language
from seglab.experiment.records import Run
from seglab.experiment.simulation import DEFAULT_CARD, Card, Simulation, find_card
from seglab.experiment.tuning import Tuning
from seglab.files.destination import write_whole
from seglab.tokens.pipeline import Stages
from seglab.tokens.racing import Race
from seglab.tokens.records import History, Speed
from seglab.tokens.snapshots import IdCheck
from seglab.tokens.words import Alignment, Coverage
from seglab.views import tokens
from seglab.views.html import static, tag
from seglab.views.runs.simulated import simulation_view
from seglab.views.runs.summary import runs_overview
from seglab.views.runs.tables import runs_text
from seglab.views.tuning import tuning_text, tuning_view
from seglab.views.vocab.summary import batches_overview, vocabulary_overview
from seglab.views.words.scores import scores_text, scores_view
from seglab.vocab import BucketIterator, Field
from seglab.wording import say
from seglab.words.records import FIGURES

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
)


class _Part(NamedTuple):
    html: Markup
    text: str


@dataclass(frozen=True)
class Report:
    """Shows itself in a notebook, and prints as text."""

    _parts: tuple[_Part, ...]
    _lang: str

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write one HTML file that needs no network and no scripts."""
        title = say("report.title", self._lang)
        page = self._page(tag("div", title, cls="sl-brand"))
        body = tag("body", page, style="display:flex;justify-content:center")
        document = tag("html", tag("head", _HEAD, tag("title", title)), body, lang=self._lang)
        return write_whole(path, f"<!doctype html>\n{document}".encode())

    def _page(self, *heading: Markup) -> Markup:
        return static(*heading, *(part.html for part in self._parts), lang=self._lang)

    def _repr_html_(self) -> str:
        return str(self._page())

    def __repr__(self) -> str:
        return "\n\n".join(part.text for part in self._parts)


def report(
    *results: object, lang: str = "en", card: str | int | Card | None = DEFAULT_CARD
) -> Report:
    """A page that displays in a cell, survives in a saved notebook, and saves as HTML.

    Takes runs, simulations, a tuning, scores, the results of `seglab.tokens`, a `Field`, a
    `BucketIterator`, and lists of them. All the runs are set side by side, as are all coverages.

    Args:
        card: The GPU to simulate for runs that were not on CUDA, or None for no simulation.
    """
    require_language(lang)
    simulated = None if card is None else find_card(card)
    listed: list[object] = []
    for given in results:
        listed += given if isinstance(given, list | tuple) else [given]
    if not listed:
        raise SeglabError("report.nothing")
    runs = [each for each in listed if isinstance(each, Run)]
    parts = [_Part(runs_overview(runs, simulated, lang), runs_text(runs, lang))] if runs else []
    if coverages := [each for each in listed if isinstance(each, Coverage)]:
        parts.append(_Part(tokens.as_html(coverages, lang), tokens.as_text(coverages, lang)))
    parts += [_part(each, lang) for each in listed if not isinstance(each, Run | Coverage)]
    return Report(tuple(parts), lang)


def _part(result: object, lang: str) -> _Part:
    match result:
        case Simulation():
            return _Part(simulation_view(result, lang), result.message.text(lang))
        case Tuning():
            return _Part(tuning_view(result, lang), tuning_text(result, lang))
        case Field():
            text = say("report.vocabulary", lang, size=len(result.vocab))
            return _Part(vocabulary_overview(result, lang), text)
        case BucketIterator():
            text = say("report.batches", lang, batches=len(result))
            return _Part(batches_overview(result, lang), text)
        case pd.DataFrame() if set(FIGURES) <= set(result.columns) and len(result):
            return _Part(scores_view(result, lang), scores_text(result, lang))
        case Stages() | Alignment() | Speed() | IdCheck() | Race() | History():
            return _Part(tokens.as_html(result, lang), tokens.as_text(result, lang))
    raise SeglabError("report.not_a_result", kind=type(result).__name__)
