"""The tabs that follow the sentence as it is typed."""

from seglab.panel.tokenizer.tab import Subject, Tab
from seglab.tokens.pipeline import stages
from seglab.tokens.words import Coverage, align, covering
from seglab.views.tokens import as_html


class StagesTab(Tab):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.widget = self.column(self.notice, self.result)

    def refresh(self) -> None:
        super().refresh()
        self.attempt(lambda: self.present(stages(self.subject.tokenizer, self.subject.sentence)))


class WordsTab(Tab):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._coverages: dict[str, Coverage] = {}  # by fingerprint, all over `_data`
        self._data = subject.desk.data
        self._table = self.view(
            lambda lang: self._coverages and as_html(list(self._coverages.values()), lang)
        )
        cover = self.button("token_page.cover", self._cover)
        controls = self.row(cover, self.hint("token_page.about_cover"), self.progress)
        self.widget = self.column(self.result, controls, self.notice, self._table)

    def refresh(self) -> None:
        super().refresh()
        subject, desk = self.subject, self.subject.desk
        if desk.data is not self._data:
            self._data, self._coverages = desk.data, {}
            self._table.refresh()
        device = str(desk.bench.device)
        self.attempt(
            lambda: self.present(align(subject.tokenizer, subject.sentence, device=device))
        )

    def _cover(self) -> None:
        tokenizer, desk = self.subject.tokenizer, self.subject.desk

        def covered(coverage: Coverage) -> None:
            self._coverages[tokenizer.fingerprint] = coverage
            self._table.refresh()

        self.start(covering(tokenizer, desk.data.texts, str(desk.bench.device)), covered)
