"""The tab that times each stage, in a pass of its own."""

from seglab.experiment.stages import StageTimes, time_stages
from seglab.panel.desk import Desk
from seglab.panel.section import Section
from seglab.views.html import muted
from seglab.views.images import inline_either
from seglab.views.runs.stages_chart import stages_chart
from seglab.wording import say


class StagesTab(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.screen)
        self._desk = desk
        self.times: StageTimes | None = None
        self._chart = self.view(self._render)
        button = self.button("batching.time_stages", self._measure)
        self.widget = self.column(self.row(button, self.progress), self.notice, self._chart)

    def refresh(self) -> None:
        """The chart names its own settings, so it stays true when the page's change."""

    def _measure(self) -> None:
        desk = self._desk
        self.start(time_stages(desk.data.rows, desk.settings, desk.bench), self._show)

    def _show(self, times: StageTimes) -> None:
        self.times = times
        self._chart.refresh()

    def _render(self, lang: str) -> object:
        if self.times is None:
            return muted(say("batching.stages_intro", lang))
        return inline_either(stages_chart(self.times, lang), stages_chart(self.times, lang, 590))
