"""From words to a padded tensor. Each control redraws only what it changes."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from seglab.panel.desk import Desk
from seglab.panel.downloads import new_file
from seglab.panel.screen import show
from seglab.panel.section import Section
from seglab.panel.vocabulary.batches import BatchStep
from seglab.panel.vocabulary.source import SourceStep
from seglab.views.html import note
from seglab.views.images import inline
from seglab.views.vocab.charts import coverage_chart, rank_chart, top_words_chart
from seglab.views.vocab.summary import look_up, vocabulary_tiles
from seglab.vocab import Vocab
from seglab.vocab.corpus import Corpus
from seglab.vocab.coverage import Coverage
from seglab.wording import say

_CHARTS: dict[str, Callable[[Coverage, int, str], Figure]] = {
    "top-words": lambda coverage, _, lang: top_words_chart(coverage, lang),
    "rank-frequency": rank_chart,
    "coverage": coverage_chart,
}
_MAPS = ("padding-plain", "padding-bucketed")


class VocabularyPage:
    def __init__(self, desk: Desk) -> None:
        ui = self._ui = Section(desk.screen)
        saving = self._saving = Section(desk.screen)
        self._corpus: Corpus | None = None
        self._vocab: Vocab | None = None
        # At 2, the training rows have unknown words too, so the grids have some to show.
        self._min_freq = ui.number("vocab_page.min_freq", self._limit, value=2, min=1, max=10**9)
        self._max_size = ui.slider("vocab_page.max_size", self._limit, readout_format=",d")
        self._query = ui.text(
            "vocab_page.look_up",
            lambda _: self._answer.refresh(),
            hint="vocab_page.look_up_hint",
            live=True,
        )
        self._answer = ui.view(
            lambda lang: self._vocab and look_up(self._query.value, self._vocab, lang)
        )
        self._tiles = ui.view(self._draw_tiles)
        self._charts = {name: ui.view(partial(self._draw_chart, name)) for name in _CHARTS}
        self._batches = BatchStep(ui)
        controls = ui.row(self._min_freq, self._max_size, self._query, self._answer)
        buttons = [
            saving.button("vocab_page.save_vocabulary", self._save_vocabulary),
            *saving.chart_buttons(self._figures),
        ]
        self._results = ui.column(
            ui.step(3, "vocab_page.step_vocabulary", controls),
            self._tiles,
            ui.row(*self._charts.values(), cls="sl-vocab-charts"),
            self._batches,
            ui.row(*buttons),
            saving.notice,
        )
        self._intro = ui.view(lambda lang: note(say("vocab_page.intro", lang)))
        self._source = SourceStep(desk, ui, self._use)
        self.widget = ui.column(self._source, ui.notice, self._intro, self._results)

    def refresh(self) -> None:
        self._source.refresh()

    def _use(self, corpus: Corpus | None) -> None:
        if corpus:
            self._corpus, self._vocab = corpus, None
            distinct = len(corpus.coverage.words)
            self._ui.set(self._max_size, max=distinct, value=distinct)
            self._limit()
            self._charts["top-words"].refresh()
        self._saving.notice.draw(None)
        show(self._results, corpus)
        show(self._intro.widget, not corpus)

    def _limit(self, _: object = None) -> None:
        if not self._corpus:
            return
        vocab = self._corpus.vocab(min_freq=self._min_freq.value, max_size=self._max_size.value)
        if self._vocab and len(vocab) == len(self._vocab):
            return
        self._vocab = vocab
        cut_charts = self._charts["rank-frequency"], self._charts["coverage"]
        for view in (self._tiles, self._answer, *cut_charts):
            view.refresh()
        self._batches.show(self._corpus, vocab)

    def _chart(self, name: str, lang: str) -> Figure | None:
        if not (self._corpus and self._vocab):
            return None
        coverage = self._corpus.coverage
        return _CHARTS[name](coverage, coverage.kept_by(self._vocab), lang)

    def _draw_chart(self, name: str, lang: str) -> object:
        figure = self._chart(name, lang)
        return figure and inline(figure)

    def _draw_tiles(self, lang: str) -> object:
        corpus, vocab = self._corpus, self._vocab
        return corpus and vocab and vocabulary_tiles(corpus.coverage, vocab, lang)

    def _save_vocabulary(self) -> None:
        if self._vocab:
            path = new_file("vocabulary.json")
            self._vocab.save(path)
            self._saving.offer(path)

    def _figures(self, lang: str) -> dict[str, Figure]:
        figures = [*(self._chart(name, lang) for name in _CHARTS), *self._batches.maps(lang)]
        named = zip([*_CHARTS, *_MAPS], figures, strict=True)
        return {name: figure for name, figure in named if figure}
