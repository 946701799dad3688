"""The tab with a run's memory in figures, and the article's way of measuring it."""

from collections.abc import Callable

from seglab.experiment.as_article import Contrast, measure_as_article
from seglab.experiment.records import Run
from seglab.panel.desk import Desk
from seglab.panel.section import Section
from seglab.views.html import muted
from seglab.views.runs.memory_tables import article_table, memory_tables
from seglab.wording import say


class MemoryTab(Section):
    def __init__(self, desk: Desk, on_run: Callable[[Run], None]) -> None:
        super().__init__(desk.screen)
        self._desk, self._on_run = desk, on_run
        self._tables = self.view()
        self._article = self.view(lambda lang: muted(say("batching.article_intro", lang)))
        button = self.button("batching.as_article", self._measure)
        self.widget = self.column(
            self._tables, self.row(button, self.progress), self.notice, self._article
        )

    def refresh(self) -> None:
        entry = self._desk.entry
        self._tables.draw(lambda lang: entry and memory_tables(entry.run, lang))

    def _measure(self) -> None:
        desk = self._desk
        steps = measure_as_article(desk.workload.rows, desk.batch_size, desk.bench, self._on_run)
        self.start(steps, self._show)

    def _show(self, contrasts: list[Contrast]) -> None:
        self._article.draw(lambda lang: article_table(contrasts, lang))
