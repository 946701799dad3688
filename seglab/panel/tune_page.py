"""The Tune page: a budget, curves that fill in, and a size to take to the Batching page."""

import time
from contextlib import suppress
from typing import Any

from seglab.errors import SeglabError
from seglab.panel.batching.state import BatchingState
from seglab.panel.section import Section
from seglab.progress import Steps
from seglab.runs.options import SWITCHES
from seglab.runs.strategies import CHUNKED
from seglab.sizes import exact_size, format_size, parse_memory_limit
from seglab.tuning import DEFAULT_SECONDS, LEAST_SECONDS, Sweep, find_batch_size
from seglab.views.html import muted, tag
from seglab.views.tuning import sweep_view
from seglab.wording import Message, say

_REDRAW_SECONDS = 1.5  # drawing comes out of the budget


class TunePage(Section[BatchingState]):
    """The Tune page. It shares the Batching page's state, since it chooses its settings."""

    def build(self) -> Any:
        state = self.state
        self._next_redraw = 0.0
        self._seconds = self.number(
            "tune.seconds", value=DEFAULT_SECONDS, min=LEAST_SECONDS, max=3600
        )
        limit = self.text(
            "tune.memory_limit", self._set_limit, hint="tune.memory_limit_hint", live=True
        )
        scope = self.view(
            lambda lang: muted(say("tune.scope", lang, rows=self.lab.selection.total)), "data"
        )
        start = self.button("tune.start", lambda: self.start(self._tune()), primary=True)
        take, result = self.button("tune.take", self._take), self.column(self.result("tuning"))
        traits = "tuning", "sweep", "model_key"
        self.only_if(result, lambda: state.tuning and not state.sweep, *traits)
        self.only_if(take, lambda: state.tuning_is_of_model and not state.sweep, *traits)
        buttons = self.row(start, take, self.progress)
        return self.column(
            self.step(2, "tune.budget", self.row(self._seconds, limit), scope),
            self.step(3, "batching.measure", buttons, *self.timing_warning()),
            self.notice,
            self.column(self.view(self._so_far, "tuning", "sweep"), result, cls="sl-ruled"),
        )

    def _set_limit(self, typed: str) -> None:
        limit: int | str | None = typed.strip() or None
        with suppress(SeglabError):  # `_tune` says what is wrong with it
            limit = parse_memory_limit(typed)
        self.state.tuning_limit = limit

    def _tune(self) -> Steps[None]:
        state = self.state
        self._next_redraw = 0
        try:
            rows, model = yield from self.lab.preparing_for(self.lab.model_selection.whole)
            tuning = yield from find_batch_size(
                rows,
                self.lab.device,  # cut_batch ignores a dictionary, so cut is timed without it too
                model,
                seconds=self._seconds.value,
                memory_limit=state.get("tuning_limit"),
                on_sweep=self._fill_in,
            )
            sources = []
            if tuning.memory_limit:
                sources.append(Message("tune.made_within", limit=format_size(tuning.memory_limit)))
            state.keep_tuning(tuning, *sources)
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
        if not state.tuning_is_of_model:  # its cell was run again since the page was drawn
            raise SeglabError("model.tuned_before_edit", name=self.lab.model.name)
        size, limit = state.tuning.value.batch_size, state.tuning.value.memory_limit
        state.strategy, state.batch_size, state.copies = CHUNKED.name, size, 1
        for name in SWITCHES:
            state.set(name, False)
        state.limits = "batch_size"
        state.cap = str(exact_size(limit)) if limit else ""
        if state.current("tuning"):
            self.lab.select(self.lab.column, None)
        self.lab.page = "batching"
