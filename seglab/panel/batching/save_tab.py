"""The tab that saves runs, their report and their charts, and opens recorded runs."""

from collections.abc import Callable

from matplotlib.figure import Figure

from seglab.experiment.plan import plan_batches
from seglab.experiment.saved_runs import load_runs, save_runs
from seglab.panel.batching.stages_tab import StagesTab
from seglab.panel.desk import Desk, Entry
from seglab.panel.downloads import keep_upload, new_file, typed_path
from seglab.panel.section import Section
from seglab.views.report import report
from seglab.views.runs.memory_chart import memory_chart
from seglab.views.runs.plan import plan_chart
from seglab.views.runs.stages_chart import stages_chart
from seglab.views.runs.summary import neighbours_chart
from seglab.wording import Message


class SaveTab(Section):
    def __init__(self, desk: Desk, stages: StagesTab, on_load: Callable[[], None]) -> None:
        super().__init__(desk.screen)
        self._desk, self._stages, self._on_load = desk, stages, on_load
        self._need_runs = [
            self.button("batching.save_report", self._save_report),
            self.button("batching.save_runs", self._save_runs),
        ]
        charts = self.chart_buttons(self._charts)
        self._path = self.text(
            "batching.open_runs", self._open, hint="batching.open_hint", grow=True
        )
        upload = self.upload(
            "batching.upload_runs",
            lambda name, content: self._open(str(keep_upload(name, content))),
        )
        self.widget = self.column(
            self.row(*self._need_runs, *charts), self.row(self._path, upload), self.notice
        )

    def refresh(self) -> None:
        for button in self._need_runs:
            self.screen.enable(button, bool(self._desk.entries))

    def _save_report(self) -> None:
        self.offer(report(self._desk.runs, lang=self.screen.lang).save(new_file("report.html")))

    def _save_runs(self) -> None:
        self.offer(save_runs(self._desk.runs, new_file("runs.json")), remark="batching.holds_text")

    def _charts(self, lang: str) -> dict[str, Figure]:
        desk = self._desk
        padding = plan_batches(desk.workload.rows, desk.settings).padding
        charts = {"padding": plan_chart(padding, desk.settings, lang)}
        if desk.entry:
            charts["memory"] = memory_chart(desk.entry.run, lang)
            charts["runs"] = neighbours_chart(desk.runs, desk.shown, lang)
        if self._stages.times:
            charts["stages"] = stages_chart(self._stages.times, lang)
        return charts

    def _open(self, typed: str) -> None:
        if not (path := typed_path(typed)):
            return
        self.set(self._path, value="")  # a field reports only a change, so this allows a retry
        runs = load_runs(path)
        for run in runs:
            self._desk.add(Entry(run))
        self._on_load()
        self.tell(Message("batching.opened", runs=len(runs)), "good")
