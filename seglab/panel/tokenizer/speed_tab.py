"""The Speed tab: timing the installed version, racing another, and the history of results."""

from typing import Any

from matplotlib.figure import Figure

from seglab.panel.host import show, verbatim
from seglab.panel.section import Section
from seglab.panel.state import ROWS
from seglab.panel.tokenizer.state import TokenizerState
from seglab.reports import present
from seglab.tokens.racing import racing
from seglab.tokens.records import history
from seglab.tokens.timing import DEFAULT_REPEATS, timing
from seglab.tokens.tokenizer import LIBRARY_VERSION
from seglab.views.tokens.speeds import versions_charts
from seglab.wording import Message


class SpeedTab(Section[TokenizerState]):
    def build(self) -> Any:
        self.clear_notice_on("tokenizer", *ROWS)
        label = Message("token_page.rival", version=LIBRARY_VERSION)
        version = self.text(label, "other_version", on_enter=self._race).add_class("sl-short")
        race = self.button("token_page.start_race", self._race)
        history_button, kept = self.folded_part("token_page.history", HistoryPart, "shows_history")
        start = self.button("token_page.time", self._time, primary=True)
        return self.column(
            self.row(start, version, race, self.progress, history_button),
            self.hint("token_page.about_speed"),
            self.notice,
            kept,
            self.result("speed"),
            self.result("race"),
        )

    def _time(self) -> None:
        tokenizer, texts = self.state.tokenizer, self.lab.selection.texts
        steps = timing(tokenizer, texts, DEFAULT_REPEATS, self.lab.device_name)
        self.measure("speed", steps, verbatim(tokenizer.name))

    def _race(self) -> None:
        tokenizer, texts = self.state.tokenizer, self.lab.selection.texts
        steps = racing(tokenizer, texts, self.state.other_version, DEFAULT_REPEATS)
        self.measure("race", steps, verbatim(tokenizer.name))


class HistoryPart(Section[TokenizerState]):
    def build(self) -> Any:
        self.clear_notice_on("tokenizer")
        self._saving = self.row(*self.chart_buttons(self._charts))
        # It is on disk, where any notebook can add to it, so it is read at each visit.
        visits = "page", "tab", "shows_history", "tokenizer", "results"
        return self.column(self.view(self._history, *visits), self._saving, self.notice)

    def _history(self, lang: str) -> object:
        part = present(history(self.state.tokenizer), lang)
        show(self._saving, part.charts)
        return part.html

    def _charts(self, lang: str) -> dict[str, Figure]:
        return versions_charts(history(self.state.tokenizer).speeds, lang)
