"""The Tune page: a budget, curves that fill in, and a size to take to the Batching page."""

import time
from typing import Any

from seglab.panel.batching_state import BatchingState
from seglab.panel.section import Section
from seglab.progress import Steps
from seglab.runs.strategies import CHUNKED
from seglab.sizes import exact_size
from seglab.tuning import DEFAULT_SECONDS, LEAST_SECONDS, Sweep, find_batch_size
from seglab.views.html import muted, tag
from seglab.views.tuning import sweep_view
from seglab.wording import say

_REDRAW_SECONDS = 1.5  # drawing comes out of the budget


class TunePage(Section[BatchingState]):
    """It shares the Batching page's state, since it chooses that page's settings."""

    def build(self) -> Any:
        state = self.state
        self._next_redraw = 0.0
        self._seconds = self.number(
            "tune.seconds", value=DEFAULT_SECONDS, min=LEAST_SECONDS, max=3600
        )
        self._limit = self.text("tune.memory_limit", hint="tune.memory_limit_hint", live=True)
        scope = self.view(
            lambda lang: muted(say("tune.scope", lang, rows=self.lab.selection.total)), "data"
        )
        start = self.button("tune.start", lambda: self.start(self._tune()), primary=True)
        take, result = self.button("tune.take", self._take), self.column(self.result("tuning"))
        for each in take, result:
            self.only_if(each, lambda: state.tuning and not state.sweep, "tuning", "sweep")
        buttons = self.row(start, take, self.progress)
        return self.column(
            self.step(2, "tune.budget", self.row(self._seconds, self._limit), scope),
            self.step(3, "batching.measure", buttons, *self.timing_warning()),
            self.notice,
            self.column(self.view(self._so_far, "tuning", "sweep"), result, cls="sl-ruled"),
        )

    def _tune(self) -> Steps[None]:
        state, limit = self.state, self._limit.value.strip() or None
        self._next_redraw = 0
        try:
            whole = self.lab.model_selection.whole
            tuning = yield from find_batch_size(
                whole.rows,
                self.lab.device,  # cut_batch ignores a dictionary, so cut is timed without it too
                whole.model.ready_for(whole.rows, self.lab.device.device) if whole.model else None,
                seconds=self._seconds.value,
                memory_limit=limit,
                on_sweep=self._fill_in,
            )
            state.tuned_limit = tuning.memory_limit
            state.keep("tuning", tuning)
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
        """Sets up what was tuned: its size and its limit, on every row in its own order."""
        state = self.state
        assert state.tuning
        size, limit = state.tuning.value.batch_size, state.tuning.value.memory_limit
        state.strategy, state.batch_size, state.sort, state.copies = CHUNKED.name, size, False, 1
        state.limits = "batch_size"
        state.cap = str(exact_size(limit)) if limit else ""
        if state.current("tuning"):
            self.lab.select(self.lab.column, None)
        self.lab.page = "batching"
