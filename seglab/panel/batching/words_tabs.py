"""The tabs that list what runs found: their figures, their words and their differences."""

from collections.abc import Callable
from dataclasses import replace

from seglab.engine.segmenter import Segmenter
from seglab.experiment.check import check_words
from seglab.experiment.records import Check
from seglab.panel.desk import Desk
from seglab.panel.screen import show
from seglab.panel.section import Section
from seglab.views.html import muted
from seglab.views.runs.tables import runs_table
from seglab.views.runs.words import differences_table, words_table
from seglab.wording import say

_PAGE_ROWS = 5


class RunsTab(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.screen)
        self._table = self.view(lambda lang: desk.entries and runs_table(desk.runs, lang))
        self.widget = self._table.widget

    def refresh(self) -> None:
        self._table.refresh()


class WordsTab(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.screen)
        self._desk = desk
        self._page = self.number("batching.page", lambda _: self.refresh(), value=1, min=1)
        self._pages = self.view()
        self._tags = self.checkbox("batching.tags", lambda _: self.refresh())
        self._controls = self.row(self._page, self._pages, self._tags)
        self._words = self.view()
        self.widget = self.column(self._controls, self.notice, self._words)

    def refresh(self) -> None:
        entry = self._desk.entry
        show(self._controls, entry and not entry.run.failure)
        if entry is None or entry.run.failure:
            self._words.draw(_no_words)
            return
        run, pages = entry.run, -(-len(entry.run.rows) // _PAGE_ROWS)
        self.set(self._page, max=pages)
        self._pages.draw(lambda lang: muted(say("batching.of_pages", lang, pages=pages)))
        positions = range(len(run.rows))[(self._page.value - 1) * _PAGE_ROWS :][:_PAGE_ROWS]
        desk, pseg = self._desk, None
        if self._tags.value:
            pseg = Segmenter(device=str(desk.bench.device), userdict=desk.userdict).pseg_batch
        self._words.draw(lambda lang: words_table(run, positions, lang, pseg))


class DifferencesTab(Section):
    def __init__(self, desk: Desk, on_change: Callable[[], None]) -> None:
        super().__init__(desk.screen)
        self._desk, self._on_change = desk, on_change
        self._differences = self.view()
        self._check = self.row(self.button("batching.check_all", self._check_all), self.progress)
        self.widget = self.column(self._differences, self._check, self.notice)

    def refresh(self) -> None:
        entry = self._desk.entry
        if entry is None or entry.run.failure:
            self._differences.draw(_no_words)
            show(self._check, False)
            return
        self._differences.draw(lambda lang: differences_table(entry.run, lang))
        show(self._check, entry.bench and entry.run.check.checked_rows < len(entry.run.rows))

    def _check_all(self) -> None:
        desk, entry = self._desk, self._desk.entry
        if entry is None or entry.bench is None:
            return

        def keep(found: tuple[Check, float | None]) -> None:
            run = replace(entry.run, check=found[0], cut_speed=found[1])
            desk.entries[desk.shown] = replace(entry, run=run)
            self._on_change()

        self.start(check_words(entry.run.rows, entry.run.sentence_words, entry.bench, "all"), keep)


def _no_words(lang: str) -> object:
    return muted(say("batching.no_words", lang))
