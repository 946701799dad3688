"""Where the time goes: a simulated GPU's timeline, and monpa's stages as measured."""

from typing import Any

from seglab.panel.batching.state import MEMORY, BatchingState
from seglab.panel.batching.strategy_state import SETTINGS
from seglab.panel.section import Section
from seglab.panel.state import MODEL, ROWS
from seglab.runs.stages import time_stages
from seglab.runs.strategies import FAST
from seglab.simulation.footprints import CannotSimulate
from seglab.views.html import muted
from seglab.views.runs.labels import settings_name
from seglab.views.runs.time_charts import timeline_view
from seglab.wording import say


class StagesPart(Section[BatchingState]):
    """It is of the present settings, so the timeline needs no run."""

    def build(self) -> Any:
        timeline = self.view(self._timeline, *ROWS, *SETTINGS, *MEMORY, "copies", "device")
        button = self.button("batching.time_stages", self._measure)
        measured = self.column(self.row(button, self.progress), self.result("stage_times"))
        self.only_if(measured, lambda: FAST.model_for(self.lab.model), *MODEL)
        return self.column(timeline, self.notice, measured)

    def _timeline(self, lang: str) -> object:
        state = self.state
        if not (state.is_simulated and state.has_batches and state.workload.rows.sentences):
            return None  # the map's place says why there are no batches
        try:
            found = state.simulation
        except CannotSimulate as error:
            return muted(error.message.text(lang))
        if not found.estimate:
            return muted(say("report.no_timeline", lang, why=found.memory.message))
        return timeline_view(found.timeline, found.estimate, found.settings, lang)

    def _measure(self) -> None:
        settings = self.state.settings
        steps = time_stages(self.lab.selection.rows, settings, self.lab.context)
        sources = [] if settings.strategy.own else [settings_name(settings)]
        self.measure("stage_times", steps, *sources)
