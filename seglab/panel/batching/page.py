"""Step 3 and what follows it: running, and showing the runs."""

from collections.abc import Sequence

from seglab.engine.devices import available_devices, in_colab
from seglab.experiment.records import Run
from seglab.experiment.runs import comparison, measure
from seglab.experiment.settings import Settings
from seglab.panel.batching.code_tab import CodeTab
from seglab.panel.batching.memory_tab import MemoryTab
from seglab.panel.batching.save_tab import SaveTab
from seglab.panel.batching.stages_tab import StagesTab
from seglab.panel.batching.strategy_step import StrategyStep
from seglab.panel.batching.words_tabs import DifferencesTab, RunsTab, WordsTab
from seglab.panel.choices import Menu
from seglab.panel.desk import Desk, Entry, Page
from seglab.panel.export_section import ExportSection
from seglab.panel.screen import Label, show
from seglab.panel.section import Section
from seglab.views.html import muted, tag
from seglab.views.runs.labels import settings_name
from seglab.views.runs.summary import run_summary
from seglab.wording import Message, say


class BatchingPage(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.screen)
        self._desk = desk
        self._strategy = StrategyStep(desk, self._settings_changed)
        self._hint = self.view(self._gpu_hint)
        self._summary = self.view(self._summarise)
        self._shown: Menu[int] = self.menu("batching.showing", {}, self._show)
        stages = StagesTab(desk)
        self._tabs: dict[str, Page] = {
            "batching.tab_runs": RunsTab(desk),
            "batching.tab_words": WordsTab(desk),
            "batching.tab_differences": DifferencesTab(desk, self._runs_changed),
            "batching.tab_memory": MemoryTab(desk, self._record),
            "batching.tab_stages": stages,
            "batching.tab_code": CodeTab(desk),
            "batching.tab_export": ExportSection(desk),
            "batching.tab_save": SaveTab(desk, stages, self._runs_changed),
        }
        self._tab, tabs = self.tabs(self._tabs, lambda key: self._tabs[key].refresh(), self._shown)
        run = self.button("batching.run", lambda: self._run([desk.settings]), primary=True)
        compare = self.button("batching.compare", self._compare)
        self.widget = self.column(
            self._strategy,
            self.step(3, "batching.measure", self.row(run, compare, self.progress), self._hint),
            self.notice,
            self.column(self._summary, tabs, cls="sl-ruled"),
        )
        show(self._shown.widget, False)

    def refresh(self) -> None:
        self._hint.refresh()
        self._settings_changed()

    def _settings_changed(self) -> None:
        self._strategy.refresh()
        self._tabs[self._tab.value].refresh()

    def _runs_changed(self) -> None:
        desk = self._desk
        names: dict[int, Label] = {
            at: Message("batching.numbered", number=at + 1, name=settings_name(run.settings))
            for at, run in enumerate(desk.runs)
        }
        self._shown.set(desk.shown, names)
        show(self._shown.widget, len(names) > 1)
        self._summary.refresh()
        self._tabs[self._tab.value].refresh()

    def _show(self, position: int) -> None:
        self._desk.shown = position
        self._runs_changed()

    def _compare(self) -> None:
        desk = self._desk
        self._run(comparison(desk.batch_size, desk.sort, desk.memory_limit))

    def _run(self, contenders: Sequence[Settings]) -> None:
        desk = self._desk
        desk.use_dictionary(desk.userdict)  # its file may have been edited
        self.start(
            measure(
                desk.workload.rows,
                contenders,
                desk.bench,
                repeats=desk.repeats,
                check_rows=desk.check_rows,
                on_run=self._record,
            )
        )

    def _record(self, run: Run) -> None:
        """Called from within a job, while the controls rest, so the desk is as it was."""
        with self.screen.lock:
            self._desk.add(Entry(run, self._desk.bench, self._desk.workload))
            self._runs_changed()

    def _summarise(self, lang: str) -> object:
        if not self._desk.entries:
            return tag("div", say("batching.no_runs", lang), cls="sl-empty")
        return run_summary(self._desk.runs, self._desk.shown, lang)

    def _gpu_hint(self, lang: str) -> object:
        lacks_gpu = in_colab() and available_devices() == ["cpu"]
        return muted(say("batching.get_a_gpu", lang)) if lacks_gpu else None
