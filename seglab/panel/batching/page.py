"""The Batching page: the buttons that run a strategy, and what the runs showed."""

from typing import Any

from seglab.engine.devices import colab_lacks_a_gpu
from seglab.panel.batching import tabs
from seglab.panel.batching.device_switch import DeviceSwitch
from seglab.panel.batching.state import MEMORY, SHOWN_RUN, BatchingState
from seglab.panel.batching.strategy_step import StrategyStep
from seglab.panel.controls import Menu
from seglab.panel.host import Label
from seglab.panel.section import Section
from seglab.panel.state import DICTIONARY, MODEL, ROWS
from seglab.views.html import tag
from seglab.views.runs.labels import settings_name
from seglab.views.runs.summary import runs_summary
from seglab.wording import Message, say

TABS: dict[str, type[Section[BatchingState]]] = {
    "runs": tabs.RunsTab,
    "words": tabs.WordsTab,
    "memory": tabs.MemoryTab,
    "code": tabs.CodeTab,
    "save": tabs.SaveTab,
}
# The other names that `Lab` takes for a tab, and the traits that bring their content into view.
PARTS_OF_TABS: dict[str, dict[str, object]] = {
    "differences": {"tab": "words"},
    "simulation": {"tab": "memory", "simulates": True},
    "stages": {"tab": "runs", "shows_stages": True},
    "export": {"tab": "words", "shows_export": True},
}


class BatchingPage(Section[BatchingState]):
    def build(self) -> Any:
        state, lab = self.state, self.lab
        run = self.button("batching.run", lambda: self.start(state.measuring()), primary=True)
        compare = self.button(
            "batching.compare", lambda: self.start(state.measuring(compares=True))
        )
        hints = [self.hint("batching.get_a_gpu")] if colab_lacks_a_gpu() else []
        self._shown: Menu[int] = self.menu("batching.showing", {}, self._show)
        self.follow(self._list_runs, "runs", "model_key")
        self.follow(lambda: self._shown.set(state.shown), "shown")
        self.clear_notice_on(*ROWS, *DICTIONARY, *MODEL, "cap")
        tab_row = self.tabs({name: f"batching.tab_{name}" for name in TABS}, "tab")
        picking = self.row(self.checkbox("batching.compares", "compares"), self._shown)
        self.only_if(picking, lambda: len(lab.runs) > 1, "runs")
        buttons = self.row(run, compare, self.progress, self.part(DeviceSwitch))
        return self.column(
            self.part(StrategyStep),
            self.step(3, "batching.measure", buttons, *hints, *self.timing_warning()),
            self.notice,
            self.column(
                self.view(
                    self._summary,
                    *SHOWN_RUN,
                    *MEMORY,
                    "compares",
                    "tuning",
                    "simulated_tuning",
                    *state.inputs("tuning"),
                ),
                self.row(tab_row, picking, cls="sl-tab-row"),
                self.switch("tab", TABS),
                cls="sl-ruled",
            ),
        )

    def _show(self, position: int) -> None:
        self.state.shown, self.state.compares = position, False

    def _list_runs(self) -> None:
        names: dict[int, Label] = {
            at: Message("batching.numbered", number=at + 1, name=settings_name(run.settings))
            for at, run in enumerate(self.lab.named_records)
        }
        self._shown.set(self.state.shown, names)

    def _summary(self, lang: str) -> object:
        state = self.state
        if not (runs := state.runs_in_view):
            key = self.lab.model.wording("batching.no_runs")
            return tag("div", say(key, lang), cls="sl-empty")
        return runs_summary(runs, state.shown + 1, lang, compares=state.compares, tuned=state.tuned)
