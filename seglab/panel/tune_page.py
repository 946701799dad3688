"""The Tune page: a budget, curves that fill in, and a size to take to the Batching page."""

import time
from typing import Any

from matplotlib.figure import Figure

from seglab.panel.host import show
from seglab.panel.section import Section
from seglab.progress import Steps
from seglab.runs.strategies import CHUNKED
from seglab.sizes import exact_size
from seglab.tuning import DEFAULT_SECONDS, LEAST_SECONDS, Sweep, find_batch_size
from seglab.views.html import muted, note, tag
from seglab.views.tuning import sweep_view, tuning_view
from seglab.views.tuning_charts import half_charts
from seglab.wording import say

_REDRAW_SECONDS = 1.5  # drawing comes out of the budget


class TunePage(Section):
    def build(self) -> Any:
        state = self.state
        self._next_redraw = 0.0
        self._seconds = self.number(
            "tune.seconds", value=DEFAULT_SECONDS, min=LEAST_SECONDS, max=3600
        )
        self._limit = self.text("tune.memory_limit", hint="tune.memory_limit_hint", live=True)
        scope = self.view(
            lambda lang: muted(say("tune.scope", lang, rows=state.selection.total)), "data"
        )
        start = self.button("tune.start", lambda: self.start(self._tune()), primary=True)
        actions = self.row(self.button("tune.take", self._take), *self.chart_buttons(self._charts))
        self.follow(lambda: show(actions, state.tuning and not state.sweep), "tuning", "sweep")
        warning = self.view(self._warning, "tuning_is_current", "sweep")
        return self.column(
            self.step(2, "tune.budget", self.row(self._seconds, self._limit), scope),
            self.step(
                3,
                "batching.measure",
                self.row(start, actions, self.progress),
                *self.timing_warning(),
            ),
            self.notice,
            self.column(warning, self.view(self._result, "tuning", "sweep"), cls="sl-ruled"),
        )

    def _tune(self) -> Steps[None]:
        state = self.state
        self._next_redraw = 0
        try:
            state.tuning = yield from find_batch_size(
                state.selection.whole.rows,
                state.device,  # cut_batch ignores a dictionary, so cut is timed without it too
                seconds=self._seconds.value,
                memory_limit=self._limit.value.strip() or None,
                on_sweep=self._fill_in,
            )
            state.tuning_is_current = True
        finally:
            if state.tuning:  # once stopped, an earlier result is worth more than half a sweep
                state.sweep = None

    def _fill_in(self, sweep: Sweep) -> None:
        if time.monotonic() >= self._next_redraw:
            self.state.sweep = sweep
            self.host.redraw()
            self._next_redraw = time.monotonic() + _REDRAW_SECONDS

    def _result(self, lang: str) -> object:
        if self.state.sweep:
            return sweep_view(self.state.sweep, lang)
        if self.state.tuning:
            return tuning_view(self.state.tuning, lang)
        return tag("div", say("tune.empty", lang), cls="sl-empty")

    def _warning(self, lang: str) -> object:
        state = self.state
        is_outdated = state.tuning and not state.sweep and not state.tuning_is_current
        return is_outdated and note(say("tune.stale", lang), "warn")

    def _take(self) -> None:
        state = self.state
        state.strategy, state.batch_size = CHUNKED.name, state.tuning.batch_size
        if limit := state.tuning.memory_limit:
            state.cap = str(exact_size(limit))
        state.page = "batching"

    def _charts(self, lang: str) -> dict[str, Figure]:
        speed, memory = half_charts(self.state.tuning.sweep, self.state.tuning.chosen, lang)
        return {"tuning-speed": speed, "tuning-memory": memory}
