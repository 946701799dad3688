"""The Tune page's answer for a simulated GPU, which follows the controls with no button."""

from typing import Any

from seglab.panel.batching.state import BatchingState
from seglab.panel.section import Section
from seglab.progress import finish
from seglab.tuning.simulating import simulate_tuning


class TuneSimulation(Section[BatchingState]):
    def build(self) -> Any:
        inputs = "model", *self.state.inputs("simulated_tuning")
        self.follow(self._simulate, *inputs, "to_tune")
        self.follow_when_idle(self._prepare, *inputs, "page", "shows_card", "is_displayed")
        self.only_if(self.progress, lambda: not self.state.to_tune, "to_tune")
        return self.column(self.progress, self.notice, self.result("simulated_tuning"))

    def _prepare(self) -> None:
        """Reads the whole column. A user's model must run on a few batches, which is a job."""
        lab = self.lab
        if self.state.to_tune or not lab.has_model:
            return
        steps = lab.preparing_for(lab.model_selection.whole)
        if lab.model.is_prepared:
            self.state.to_tune = finish(steps)
        elif lab.is_displayed:
            self.compute("to_tune", steps)

    def _simulate(self) -> None:
        state = self.state
        self.notice.draw(None)
        state.simulated_tuning = None
        if not self.lab.has_model:
            self.tell("model.none_chosen")
        elif state.to_tune:
            rows, model = state.to_tune
            tuning = simulate_tuning(rows, model, state.card, state.get("tuning_limit"))
            state.keep_simulated_tuning(tuning)
