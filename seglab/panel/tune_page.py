"""The Tune page: curves for the device in view, and an answer to take to the Batching page."""

import time
from contextlib import suppress
from typing import Any

from seglab.errors import SeglabError
from seglab.panel.batching.device_switch import DeviceSwitch
from seglab.panel.batching.state import BatchingState
from seglab.panel.section import Section
from seglab.panel.tune_simulation import TuneSimulation
from seglab.progress import Steps
from seglab.runs.strategies import CHUNKED
from seglab.sizes import parse_memory_limit
from seglab.tuning import DEFAULT_SECONDS, LEAST_SECONDS, Sweep
from seglab.tuning.search import measure_tuning
from seglab.views.html import muted, tag
from seglab.views.tuning.measured import sweep_view
from seglab.wording import say

_REDRAW_SECONDS = 1.5  # drawing comes out of the budget
_DEVICE = "shows_card", "device"


class TunePage(Section[BatchingState]):
    """The Tune page. It shares the Batching page's state, since it chooses its settings."""

    def build(self) -> Any:
        state = self.state
        switch = self.part(DeviceSwitch)
        self.only_if(switch, lambda: not self.lab.device.probe.card, "device")
        limit = self.text("tune.memory_limit", self._set_limit, hint="tune.memory_limit_hint")
        limit.add_class("sl-short")
        # Each key outdates a measured tuning. A simulated one waits for the whole size.
        self.follow(lambda: self.set(limit, continuous_update=not state.is_simulated), *_DEVICE)
        take = self.button("tune.take", self._take_simulated, primary=True)
        simulated = self.column(
            self.part(TuneSimulation, lambda: state.is_simulated), cls="sl-ruled"
        )
        self.only_if(simulated, lambda: state.is_simulated, *_DEVICE)
        traits = *_DEVICE, "simulated_tuning"
        self.only_if(take, lambda: state.is_simulated and state.simulated_tuning, *traits)
        scope = self.view(self._scope, "data", *_DEVICE)
        measure, measured = self._measuring()
        self.clear_notice_on(*_DEVICE)
        return self.column(
            self.step(2, "tune.device", self.row(switch, limit, take), scope),
            measure,
            self.notice,
            measured,
            simulated,
        )

    def _measuring(self) -> list[Any]:
        """The step that times the real device, and the box for what it finds."""
        state = self.state
        self._next_redraw = 0.0
        self._seconds = self.number(
            "tune.seconds", value=DEFAULT_SECONDS, min=LEAST_SECONDS, max=3600
        )
        start = self.button("tune.start", lambda: self.start(self._tune()), primary=True)
        take, result = self.button("tune.take", self._take), self.column(self.result("tuning"))
        traits = "tuning", "sweep", "model_key"
        self.only_if(result, lambda: state.tuning and not state.sweep, *traits)
        self.only_if(take, lambda: state.tuning_is_of_model and not state.sweep, *traits)
        buttons = self.row(self._seconds, start, take, self.progress)
        boxes = (
            self.step(3, "batching.measure", buttons, *self.timing_warning()),
            self.column(self.view(self._so_far, "tuning", "sweep"), result, cls="sl-ruled"),
        )
        return [self.only_if(box, lambda: not state.is_simulated, *_DEVICE) for box in boxes]

    def _scope(self, lang: str) -> object:
        key = "tune.simulated_scope" if self.state.is_simulated else "tune.scope"
        return muted(say(key, lang, rows=self.lab.selection.total))

    def _set_limit(self, typed: str) -> None:
        limit: int | str | None = typed.strip() or None
        with suppress(SeglabError):  # tuning says what is wrong with it
            limit = parse_memory_limit(typed)
        self.state.tuning_limit = limit

    def _tune(self) -> Steps[None]:
        state = self.state
        self._next_redraw = 0
        try:
            rows, model = yield from self.lab.preparing_for(self.lab.model_selection.whole)
            tuning = yield from measure_tuning(
                rows,
                self.lab.device,  # cut_batch ignores a dictionary, so cut is timed without it too
                model,
                seconds=self._seconds.value,
                memory_limit=state.get("tuning_limit"),
                on_sweep=self._fill_in,
            )
            state.keep_tuning(tuning)
        finally:
            if state.tuning:  # once stopped, an earlier result is worth more than half a sweep
                state.sweep = None

    def _fill_in(self, sweep: Sweep) -> None:
        if time.monotonic() >= self._next_redraw:
            self.state.sweep = sweep
            self.host.redraw()
            self._next_redraw = time.monotonic() + _REDRAW_SECONDS

    def _so_far(self, lang: str) -> object:
        if self.state.sweep:
            return sweep_view(self.state.sweep, lang)
        return not self.state.tuning and tag("div", say("tune.empty", lang), cls="sl-empty")

    def _take(self) -> None:
        state = self.state
        assert state.tuning
        if not state.tuning_is_of_model:  # its cell was run again since the page was drawn
            raise SeglabError("model.tuned_before_edit", name=self.lab.model.name)
        if state.current("tuning"):
            self.lab.select(self.lab.column, None)
        self._set_up(state.tuning.value.options, state.tuning.value.memory_limit)

    def _take_simulated(self) -> None:
        if not (tuning := self.state.current("simulated_tuning")):
            raise SeglabError("tune.simulated_before_edit", name=self.lab.model.name)
        self.lab.select(self.lab.column, None)
        self._set_up(tuning.options, None)  # a cap would act on the real device

    def _set_up(self, options: dict[str, Any], cap: int | None) -> None:
        """Opens the Batching page with those options and that cap."""
        state = self.state
        state.strategy, state.copies = CHUNKED.name, 1
        state.set_options({**options, "memory_limit": cap})
        self.lab.page = "batching"
