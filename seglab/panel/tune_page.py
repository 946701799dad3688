"""The Tune page: a budget, curves that fill in, and a size to take to the Batching page."""

import time
from dataclasses import replace

from matplotlib.figure import Figure

from seglab.engine.dictionary_file import load_dictionary
from seglab.experiment.tuning import DEFAULT_SECONDS, LEAST_SECONDS, Sweep, Tuning, find_batch_size
from seglab.panel.desk import Desk
from seglab.panel.screen import show
from seglab.panel.section import Section
from seglab.progress import Steps
from seglab.text.rows import Rows
from seglab.views.html import muted, note, tag
from seglab.views.tuning import sweep_view, tuning_figure, tuning_view
from seglab.wording import say

_REDRAW_SECONDS = 1.5  # drawing comes out of the budget


class TunePage(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.screen)
        self._desk = desk
        self._tuning: Tuning | None = None
        self._tuned_for = desk.data, desk.bench.device
        self._unfinished: Sweep | None = None
        self._next_redraw = 0.0

        self.seconds = self.number(
            "tune.seconds", value=DEFAULT_SECONDS, min=LEAST_SECONDS, max=3600
        )
        self.limit = self.text("tune.memory_limit", hint="tune.memory_limit_hint", live=True)
        self._scope = self.view(lambda lang: muted(say("tune.scope", lang, rows=len(desk.data.df))))
        self._stale, self._result = self.view(self._staleness), self.view(self._draw)
        self._actions = self.row(
            self.button("tune.take", self._take),
            *self.chart_buttons(self._charts),
        )
        show(self._actions, False)
        start = self.button("tune.start", lambda: self.start(self._tune()), primary=True)
        self.widget = self.column(
            self.step(2, "tune.budget", self.row(self.seconds, self.limit), self._scope),
            self.step(3, "batching.measure", self.row(start, self._actions, self.progress)),
            self.notice,
            self.column(self._stale, self._result, cls="sl-ruled"),
        )

    def refresh(self) -> None:
        self._scope.refresh()
        self._stale.refresh()

    def _tune(self) -> Steps[None]:
        data = self._desk.data
        # cut_batch ignores a dictionary, so with one, cut would be timed on different work.
        bench = replace(self._desk.bench, dictionary=load_dictionary(None))
        show(self._actions, False)
        self._stale.draw(None)
        self._next_redraw = 0
        try:
            self._tuning = yield from find_batch_size(
                Rows.of(data.df.iloc[:, data.position]),
                bench,
                seconds=self.seconds.value,
                memory_limit=self.limit.value.strip() or None,
                on_sweep=self._fill_in,
            )
            self._tuned_for = data, bench.device
        finally:  # once stopped, an earlier result is worth more than half a sweep
            with self.screen.lock:
                if self._tuning:
                    self._unfinished = None
                show(self._actions, self._tuning)
                self._stale.draw(self._staleness)
                self._result.refresh()

    def _fill_in(self, sweep: Sweep) -> None:
        self._unfinished = sweep
        if time.monotonic() >= self._next_redraw:
            with self.screen.lock:
                self._result.refresh()
            self._next_redraw = time.monotonic() + _REDRAW_SECONDS

    def _draw(self, lang: str) -> object:
        if self._unfinished:
            return sweep_view(self._unfinished, lang)
        if self._tuning:
            return tuning_view(self._tuning, lang)
        return tag("div", say("tune.empty", lang), cls="sl-empty")

    def _staleness(self, lang: str) -> object:
        (then, device), now = self._tuned_for, self._desk.data
        same_text = then.df is now.df and then.position == now.position
        if not self._tuning or (same_text and device == self._desk.bench.device):
            return None
        return note(say("tune.stale", lang), "warn")

    def _take(self) -> None:
        if self._tuning:
            self._desk.strategy, self._desk.batch_size = "chunked", self._tuning.batch_size
            self._desk.open_page("batching")

    def _charts(self, lang: str) -> dict[str, Figure]:
        return {"tuning": tuning_figure(self._tuning, lang)} if self._tuning else {}
