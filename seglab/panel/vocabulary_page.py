"""The Vocabulary page: where the words come from, a vocabulary's limits, and a padded batch."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from seglab.engine.segmenter import Segmenter
from seglab.errors import SeglabError
from seglab.panel.host import show
from seglab.panel.notebook import new_file
from seglab.panel.section import Section
from seglab.panel.state import ROWS, VOCAB
from seglab.text.columns import texts_of
from seglab.views.html import muted, note, side_by_side
from seglab.views.images import inline
from seglab.views.vocab.charts import coverage_chart, padding_maps, rank_chart, top_words_chart
from seglab.views.vocab.grids import batch_grids
from seglab.views.vocab.summary import look_up, vocabulary_tiles
from seglab.vocab import Field
from seglab.vocab.buckets import plain_and_bucketed
from seglab.vocab.corpus import (
    EOS,
    INIT,
    SAMPLE_PAIR,
    Corpus,
    WordCoverage,
    parallel_corpora,
    segmented,
)
from seglab.vocab.field import without_blanks
from seglab.wording import Message, say

_SIDES = ("source", "target")
_CHARTS: dict[str, Callable[[WordCoverage, int, str], Figure]] = {
    "top-words": lambda coverage, _, lang: top_words_chart(coverage, lang),
    "rank-frequency": rank_chart,
    "coverage": coverage_chart,
}
_MAPS = ("padding-plain", "padding-bucketed")
_MOST_ROWS = 256
_MOST_LENGTH = 1024


class VocabularyPage(Section):
    """Step 2. Words that are at hand show at once, and those that take work wait for a click."""

    def build(self) -> Any:
        state = self.state
        kinds = {kind: f"vocab_page.from_{kind}" for kind in ("run", "data", "files")}
        self._kind = self.choice(kinds, self._pick)
        self._build_button = self.button("vocab_page.build", self._segment, primary=True)
        fields = [
            control
            for side in _SIDES
            for control in self.file_field(
                f"{side}_file",
                f"vocab_page.file_{side}",
                "vocab_page.upload",
                self._file_chosen,
                hint="vocab_page.path_hint",
            )
        ]
        sides = {number: f"vocab_page.show_{side}" for number, side in enumerate(_SIDES)}
        self._side = self.choice(sides, "side")
        self._files = self.row(*fields, self._side)
        corpora = "run_corpus", "data_corpus", "file_corpora"
        self.follow(self._choose_corpus, "words_from", "side", "runs", *ROWS, *corpora)
        self._limits = LimitsStep(self.host, lambda: self._in_view() and bool(state.corpus))
        intro = self.view(
            lambda lang: None if state.corpus else note(say("vocab_page.intro", lang)), "corpus"
        )
        first = self._kind, self._build_button, self.view(self._summary, "corpus"), self.progress
        return self.column(
            self.step(2, "vocab_page.step_words", self.row(*first), self._files),
            self.notice,
            intro,
            self._limits,
            self._limits.notice,
        )

    @property
    def _source(self) -> str:
        """The user's pick or, before one, the last run if it was on the rows in use."""
        state, last = self.state, self.state.last_finished
        if state.words_from:
            return state.words_from
        on_these_rows = last and (not last.selection or last.selection.same_rows(state.selection))
        return "run" if on_these_rows else "data"

    @property
    def _paths(self) -> list[str]:
        return [file.path for file in (self.state.source_file, self.state.target_file) if file]

    def _corpus(self) -> Corpus | None:
        state = self.state
        if self._source == "run" and (last := state.last_finished) and not state.run_corpus:
            # Copies of the rows would leave nothing unknown when held out.
            rows = last.run.words.iloc[: last.selection and last.selection.count]
            state.run_corpus = Corpus.of(
                map(without_blanks, rows), Message("vocab_page.of_the_run")
            )
        of_files = state.file_corpora and state.file_corpora[state.side]
        by_source = {"run": state.run_corpus, "data": state.data_corpus, "files": of_files}
        corpus: Corpus | None = by_source[self._source]
        return corpus

    def _choose_corpus(self) -> None:
        state = self.state
        self.host.enable(self._kind.buttons["run"], state.last_finished is not None)
        self._kind.set(self._source)
        show(self._files, self._source == "files")
        corpus = None
        try:
            corpus = self._corpus()
        finally:
            state.corpus = corpus
            show(self._build_button, not corpus)
            show(self._side.widget, corpus)
            show(self._limits.widget, corpus)

    def _pick(self, kind: str) -> None:
        self.state.words_from = kind
        if not self._corpus():
            self._segment()

    def _file_chosen(self) -> None:
        if len(self._paths) != 1:
            self._segment()

    def _segment(self) -> None:
        state = self.state

        def segmenter() -> Segmenter:
            return Segmenter(device=state.device_name, userdict=state.dictionary)

        if self._source == "files":
            if len(self._paths) == 1:
                raise SeglabError("vocab_page.one_file")
            self.compute("file_corpora", parallel_corpora(self._paths or SAMPLE_PAIR, segmenter))
        elif self._source == "data":
            texts = ["\n".join(texts_of(cell)) for cell in state.selection.texts]
            self.compute("data_corpus", segmented(texts, str(state.selection.column), segmenter))
        else:
            self._corpus()  # says why the run gives none

    def _summary(self, lang: str) -> object:
        if not (corpus := self.state.corpus):
            return None
        rows = {"training": len(corpus.training), "held_out": corpus.held_out_rows}
        is_sample = self._source == "files" and not self._paths
        sample = say("vocab_page.sample", lang) if is_sample else None
        return muted(sample, corpus.origin.text(lang), say("vocab_page.split", lang, **rows))


class LimitsStep(Section):
    """Steps 3 and 4, which are in view only while there is a corpus."""

    def build(self) -> Any:
        state = self.state
        min_freq = self.number("vocab_page.min_freq", "min_freq", min=1, max=10**9)
        self._max_size = self.slider("vocab_page.max_size", self._limit, readout_format=",d")
        self.follow(self._draw_max_size, "corpus", "max_size")
        query = self.text(
            "vocab_page.look_up",
            lambda _: answer.refresh(),
            hint="vocab_page.look_up_hint",
            live=True,
        )
        answer = self.view(lambda lang: look_up(query.value, state.vocab, lang), *VOCAB)
        tiles = self.view(
            lambda lang: vocabulary_tiles(state.corpus.coverage, state.vocab, lang), *VOCAB
        )
        charts = [
            self.view(partial(self._draw, name), *(["corpus"] if name == "top-words" else VOCAB))
            for name in _CHARTS
        ]
        save = self.button("vocab_page.save_vocabulary", self._save)
        self.clear_notice_on("corpus")
        return self.column(
            self.step(
                3, "vocab_page.step_vocabulary", self.row(min_freq, self._max_size, query, answer)
            ),
            tiles,
            self.row(*charts, cls="sl-vocab-charts"),
            self._batch_step(),
            self.row(save, *self.chart_buttons(self._figures)),
        )

    def _batch_step(self) -> Any:
        def repad(_: object) -> None:
            grids.refresh()

        size = self.number("vocab_page.batch_size", "rows_a_batch", min=1, max=_MOST_ROWS)
        orders = {False: "vocab_page.plain", True: "vocab_page.bucketed"}
        self._bucketed = self.choice(orders, repad)
        self._number = self.number("vocab_page.batch", repad, value=1, min=1, max=1)
        self._fix_length = self.number("vocab_page.fix_length", repad, min=0, max=_MOST_LENGTH)
        self._marks = self.checkbox("vocab_page.marks", repad)
        self._pad_first = self.checkbox("vocab_page.pad_first", repad)
        grids = self.view(self._grids, *VOCAB, "rows_a_batch")
        maps = self.view(
            lambda lang: side_by_side(*map(inline, self._maps(lang))), "corpus", "rows_a_batch"
        )
        controls = self.row(
            size, self._bucketed, self._number, self._fix_length, self._marks, self._pad_first
        )
        step = self.step(4, "vocab_page.step_batch", controls)
        return self.column(step, grids, maps, cls="sl-ruled")

    def _limit(self, size: int) -> None:
        self.state.max_size = None if size == self._max_size.max else size

    def _draw_max_size(self) -> None:
        state, size = self.state, self.state.max_size
        distinct = len(state.corpus.coverage.words)
        self.set(self._max_size, max=distinct, value=distinct if size is None else size)

    def _chart(self, name: str, lang: str) -> Figure:
        vocab, coverage = self.state.vocab, self.state.corpus.coverage
        return _CHARTS[name](coverage, coverage.kept_by(vocab), lang)

    def _draw(self, name: str, lang: str) -> object:
        return inline(self._chart(name, lang))

    def _maps(self, lang: str) -> list[Figure]:
        return padding_maps(self.state.corpus.lengths, self.state.rows_a_batch, lang)

    def _grids(self, lang: str) -> object:
        corpus = self.state.corpus
        plan = plain_and_bucketed(corpus.lengths, self.state.rows_a_batch)[self._bucketed.value]
        self.set(self._number, max=len(plan))
        field = Field(
            init_token=INIT if self._marks.value else None,
            eos_token=EOS if self._marks.value else None,
            fix_length=self._fix_length.value or None,
            pad_first=self._pad_first.value,
            batch_first=True,
        )
        field.vocab = self.state.vocab
        rows = [corpus.training[at] for at in plan[self._number.value - 1]]
        return batch_grids(field, rows, lang)

    def _save(self) -> None:
        vocab, path = self.state.vocab, new_file("vocabulary.json")
        vocab.save(path)
        self.offer(path)

    def _figures(self, lang: str) -> dict[str, Figure]:
        figures = [*(self._chart(name, lang) for name in _CHARTS), *self._maps(lang)]
        return dict(zip([*_CHARTS, *_MAPS], figures, strict=True))
