"""Steps 3 and 4 of the Vocabulary page: a vocabulary's limits, and a padded batch."""

from functools import partial
from typing import Any

from matplotlib.figure import Figure

from seglab.panel.host import Label, show, verbatim
from seglab.panel.notebook import new_file
from seglab.panel.section import Section
from seglab.panel.vocabulary.state import CORPUS, VOCAB, VocabularyState
from seglab.views.images import chart_row
from seglab.views.vocab.charts import padding_maps
from seglab.views.vocab.grids import batch_grids
from seglab.views.vocab.summary import (
    held_out_rows,
    look_up,
    vocabulary_charts,
    vocabulary_overview,
)
from seglab.vocab import Field
from seglab.vocab.buckets import plain_and_bucketed
from seglab.vocab.corpus import EOS, HELD_OUT_SHARE, INIT

_HELD_OUT_SHARES = (0.1, HELD_OUT_SHARE, 0.3, 0.5)
_MAPS = ("padding-plain", "padding-bucketed")
_MOST_ROWS = 256
_MOST_LENGTH = 1024


class LimitsStep(Section[VocabularyState]):
    """Shown only while there are words."""

    def build(self) -> Any:
        state = self.state
        shares: dict[float, Label] = {0.0: "vocab_page.none_held_out"}
        shares |= {share: verbatim(f"{share:.0%}") for share in _HELD_OUT_SHARES}
        self._held_out = self.menu("vocab_page.hold_out", shares, partial(state.set, "held_out"))
        self._min_freq = self.number(
            "vocab_page.min_freq", partial(state.set, "min_freq"), min=1, max=10**9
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
        overview = self.view(
            lambda lang: vocabulary_overview(state.corpus.coverage, state.vocab, lang), *VOCAB
        )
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
            overview,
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
        held = (each for each in (state.data_words, state.files_words) if each)
        sources = next((each.made_from for each in held if state.words in each.value), [])
        assert state.words
        made_from = state.words.origin, *sources, *state.limits
        state.keep("vocabulary", (state.corpus.coverage, state.vocab), *made_from)
        show(self._rows_button, state.corpus.held_out)
        if not state.corpus.held_out:
            show(self._rows_box, False)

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
        charts = vocabulary_charts(self.state.corpus.coverage, self.state.vocab, lang)
        return charts | dict(zip(_MAPS, self._maps(lang), strict=True))
