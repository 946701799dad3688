"""The Vocabulary page: where the words come from, a vocabulary's limits, and a padded batch."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from seglab.engine.segmenter import Segmenter
from seglab.errors import SeglabError
from seglab.panel.host import Label, show, verbatim
from seglab.panel.notebook import new_file
from seglab.panel.section import Section
from seglab.panel.state import COLUMN, CORPUS, ROWS, VOCAB
from seglab.text.columns import texts_of
from seglab.views.data import first_rows_warning
from seglab.views.html import muted, note
from seglab.views.images import chart_row, inline
from seglab.views.vocab.charts import coverage_chart, padding_maps, rank_chart, top_words_chart
from seglab.views.vocab.grids import batch_grids
from seglab.views.vocab.summary import held_out_rows, look_up, vocabulary_tiles
from seglab.vocab import Field
from seglab.vocab.buckets import plain_and_bucketed
from seglab.vocab.corpus import (
    EOS,
    HELD_OUT_SHARE,
    INIT,
    SAMPLE_PAIR,
    WordCoverage,
    WordRows,
    as_given,
    needs_segmenting,
    parallel_words,
    segmented,
)
from seglab.vocab.field import without_blanks
from seglab.wording import Message, say

_SIDES = ("source", "target")
_WAYS = ("data_by_monpa", "source_by_monpa", "target_by_monpa")
_HELD_OUT_SHARES = (0.1, HELD_OUT_SHARE, 0.3, 0.5)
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
        ways = {False: "vocab_page.at_spaces", True: "vocab_page.by_monpa"}
        self._way = self.choice(ways, self._pick_way)
        guess = self.view(self._guess, "words", "words_from", "side", *COLUMN, *_WAYS)
        self._splitting = self.row(self.hint("vocab_page.split_by"), self._way, guess)
        inputs = "words_from", "side", "runs", "run_words", "data_words", "file_words"
        self.follow(self._choose_words, *inputs, *ROWS, *_WAYS)
        self._limits = LimitsStep(self.host, lambda: self._in_view() and bool(state.words))
        intro = self.view(
            lambda lang: None if state.words else note(say("vocab_page.intro", lang)), "words"
        )
        first = self._kind, self._splitting, self._build_button, self.progress
        summary = self.view(self._summary, *CORPUS)
        return self.column(
            self.step(2, "vocab_page.step_words", self.row(*first), self._files, summary),
            self.notice,
            intro,
            self._limits,
            self._limits.notice,
        )

    @property
    def _source(self) -> str:
        """The user's pick or, before one, the last run if it segmented what needs segmenting."""
        state, last = self.state, self.state.last_finished
        if state.words_from:
            return state.words_from
        if not (last and last.selection):
            return "run" if last else "data"
        return "run" if last.selection.same_rows(state.selection) and self._data_way else "data"

    @property
    def _data_way(self) -> bool:
        """Whether monpa splits the data: as picked, or else as guessed."""
        picked = self.state.data_by_monpa
        return needs_segmenting(self._cells) if picked is None else picked

    @property
    def _way_trait(self) -> str:
        return f"{_SIDES[self.state.side] if self._source == 'files' else 'data'}_by_monpa"

    @property
    def _cells(self) -> list[Any]:
        selection = self.state.selection
        if selection.origin.is_nested:  # its lists hold texts, and not words
            return ["\n".join(texts_of(cell)) for cell in selection.texts]
        return selection.texts.tolist()

    @property
    def _paths(self) -> list[str]:
        return [file.path for file in (self.state.source_file, self.state.target_file) if file]

    def _words(self) -> WordRows | None:
        state, source = self.state, self._source
        if source == "run" and (last := state.last_finished) and not state.run_words:
            # Copies of the rows would leave nothing unknown when held out.
            rows = last.run.words.iloc[: last.rows_to_export.count]
            origin = Message("vocab_page.of_the_run")
            state.run_words = WordRows.of(map(without_blanks, rows), origin, by_monpa=True)
        if source == "data" and not (state.data_words or self._data_way):
            state.data_words = as_given(self._cells, str(state.selection.column))
        of_files = state.file_words and state.file_words[state.side]
        by_source = {"run": state.run_words, "data": state.data_words, "files": of_files}
        words: WordRows | None = by_source[source]
        if words and not words.rows:
            raise SeglabError("vocab.no_words")
        return words

    def _choose_words(self) -> None:
        state = self.state
        if state.words_from == "run" and not state.last_finished:  # its runs were removed
            state.words_from = None
        source, words = self._source, None
        self.host.enable(self._kind.buttons["run"], state.last_finished is not None)
        self._kind.set(source)
        show(self._files, source == "files")
        try:
            words = self._words()
        finally:
            state.words = words
            self._way.set(words.by_monpa if words else self._data_way)
            show(self._splitting, source == "data" or (source == "files" and words))
            show(self._build_button, not words)
            show(self._side.widget, words)
            show(self._limits.widget, words)

    def _guess(self, lang: str) -> object:
        is_picked = getattr(self.state, self._way_trait) is not None
        return None if is_picked else muted(say("vocab_page.guessed", lang))

    def _pick(self, kind: str) -> None:
        self.state.words_from = kind
        if not self._words():
            self._segment()

    def _pick_way(self, by_monpa: bool) -> None:
        source = self._source
        setattr(self.state, self._way_trait, by_monpa)
        self._pick(source)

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
            ways = state.source_by_monpa, state.target_by_monpa
            self.compute("file_words", parallel_words(self._paths or SAMPLE_PAIR, segmenter, ways))
        elif self._source == "data" and self._data_way:
            name = str(state.selection.column)
            self.compute("data_words", segmented(self._cells, name, segmenter))
        else:
            self._words()  # says why there are none

    def _summary(self, lang: str) -> object:
        state, source = self.state, self._source
        if not state.words:
            return None
        training, held_out = len(state.corpus.training), len(state.corpus.held_out)
        key = "vocab_page.split" if held_out else "vocab_page.not_split"
        last = state.last_finished
        selection = {"data": state.selection, "run": last and last.selection}.get(source)
        return muted(
            say("vocab_page.sample", lang) if source == "files" and not self._paths else None,
            state.words.origin.text(lang),
            say(key, lang, training=training, held_out=held_out),
            first_rows_warning(selection.scope, lang) if selection else None,
        )


class LimitsStep(Section):
    """Steps 3 and 4, which are in view only while there are words."""

    def build(self) -> Any:
        state = self.state
        shares: dict[float, Label] = {0: "vocab_page.none_held_out"}
        shares |= {share: verbatim(f"{share:.0%}") for share in _HELD_OUT_SHARES}
        self._held_out = self.menu(
            "vocab_page.hold_out", shares, partial(setattr, state, "held_out")
        )
        self._min_freq = self.number(
            "vocab_page.min_freq", partial(setattr, state, "min_freq"), min=1, max=10**9
        )
        self._max_size = self.slider("vocab_page.max_size", self._limit, 0, 1)
        rows = self.view(lambda lang: held_out_rows(state.corpus.held_out, lang), *CORPUS)
        self._rows_button, self._rows_box = self.fold("vocab_page.held_out_rows", rows)
        self.follow(self._draw_limits, *VOCAB)
        query = self.text(
            "vocab_page.look_up",
            lambda _: answer.refresh(),
            hint="vocab_page.look_up_hint",
            live=True,
        )
        answer = self.view(
            lambda lang: look_up(query.value, state.vocab, lang, state.corpus), *VOCAB
        )
        tiles = self.view(
            lambda lang: vocabulary_tiles(state.corpus.coverage, state.vocab, lang), *VOCAB
        )
        charts = [
            self.view(partial(self._draw, name), *(CORPUS if name == "top-words" else VOCAB))
            for name in _CHARTS
        ]
        save = self.button("vocab_page.save_vocabulary", self._save)
        self.clear_notice_on("words")
        return self.column(
            self.step(
                3,
                "vocab_page.step_vocabulary",
                self.row(self._min_freq, self._max_size, self._held_out, self._rows_button),
                self._rows_box,
                self.row(query, answer),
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
        maps = self.view(lambda lang: chart_row(self._maps(lang)), *CORPUS, "rows_a_batch")
        controls = self.row(
            size, self._bucketed, self._number, self._fix_length, self._marks, self._pad_first
        )
        step = self.step(4, "vocab_page.step_batch", controls)
        return self.column(step, grids, maps, cls="sl-ruled")

    def _limit(self, size: int) -> None:
        self.state.max_size = None if size == self._max_size.most else size

    def _draw_limits(self) -> None:
        state, size = self.state, self.state.max_size
        distinct = len(state.corpus.coverage.words)
        self._max_size.set(distinct if size is None else size, distinct)
        self.set(self._min_freq, value=state.least_count)
        self._held_out.set(state.held_out_share)
        show(self._rows_button, state.corpus.held_out)
        if not state.corpus.held_out:
            show(self._rows_box, False)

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
