"""One batch as a tensor, and the padding of them all."""

from matplotlib.figure import Figure

from seglab.errors import SeglabError
from seglab.panel.section import Section
from seglab.views.html import note, side_by_side
from seglab.views.images import inline
from seglab.views.vocab.charts import padding_maps
from seglab.views.vocab.grids import batch_grids
from seglab.vocab import Field, Vocab
from seglab.vocab.buckets import plain_and_bucketed
from seglab.vocab.corpus import EOS, INIT, Corpus

_MOST_ROWS = 256
_MOST_LENGTH = 1024


class BatchStep:
    def __init__(self, ui: Section) -> None:
        self._ui = ui
        self._shown: tuple[Corpus, Vocab] | None = None
        self._size = ui.number(
            "vocab_page.batch_size", self._resize, value=4, min=1, max=_MOST_ROWS
        )
        orders = {False: "vocab_page.plain", True: "vocab_page.bucketed"}
        self._bucketed = ui.choice(orders, self._repad)
        self._number = ui.number("vocab_page.batch", self._repad, value=1, min=1, max=1)
        self._fix_length = ui.number("vocab_page.fix_length", self._repad, min=0, max=_MOST_LENGTH)
        self._marks = ui.checkbox("vocab_page.marks", self._repad)
        self._pad_first = ui.checkbox("vocab_page.pad_first", self._repad)
        self._grids, self._maps = ui.view(self._draw_grids), ui.view(self._draw_maps)
        controls = ui.row(
            self._size, self._bucketed, self._number, self._fix_length, self._marks, self._pad_first
        )
        step = ui.step(4, "vocab_page.step_batch", controls)
        self.widget = ui.column(step, self._grids, self._maps, cls="sl-ruled")

    def show(self, corpus: Corpus, vocab: Vocab) -> None:
        same_rows = self._shown and self._shown[0] is corpus
        self._shown = corpus, vocab
        (self._repad if same_rows else self._resize)()

    def maps(self, lang: str) -> list[Figure]:
        return padding_maps(self._shown[0].lengths, self._size.value, lang) if self._shown else []

    def _resize(self, _: object = None) -> None:
        if self._shown:
            self._ui.set(self._number, max=-(-len(self._shown[0].training) // self._size.value))
        self._maps.refresh()
        self._repad()

    def _repad(self, _: object = None) -> None:
        self._grids.refresh()

    def _draw_maps(self, lang: str) -> object:
        return side_by_side(*map(inline, self.maps(lang)))

    def _draw_grids(self, lang: str) -> object:
        if not self._shown:
            return None
        corpus, vocab = self._shown
        try:
            field = Field(
                init_token=INIT if self._marks.value else None,
                eos_token=EOS if self._marks.value else None,
                fix_length=self._fix_length.value or None,
                pad_first=self._pad_first.value,
                batch_first=True,
            )
        except SeglabError as error:  # said here, so that no stale grid stays in view
            return note(error.message.text(lang), "bad")
        field.vocab = vocab
        order = plain_and_bucketed(corpus.lengths, self._size.value)[self._bucketed.value]
        rows = [corpus.training[at] for at in order[self._number.value - 1]]
        return batch_grids(field, rows, lang)
