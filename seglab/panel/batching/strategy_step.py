"""Step 2: the strategy and its options, with the batches that they would make."""

from collections.abc import Callable
from functools import partial
from typing import Any

from seglab.experiment.forecast import CARDS
from seglab.experiment.plan import plan_batches
from seglab.experiment.settings import STRATEGIES
from seglab.panel.choices import Menu
from seglab.panel.desk import Desk
from seglab.panel.downloads import keep_upload, typed_path
from seglab.panel.screen import Label, verbatim
from seglab.panel.section import Section
from seglab.sizes import MIB, format_size
from seglab.views.html import muted
from seglab.views.runs.plan import forecast_line, plan_view
from seglab.wording import Message, say

_SLIDER_MOST = 200  # a larger size can be typed
_CAPS = [size * MIB for size in (128, 256, 512, 1024, 2048, 4096, 8192)]
_COPIES = (1, 2, 4, 8, 16)


class StrategyStep(Section):
    def __init__(self, desk: Desk, on_change: Callable[[], None]) -> None:
        super().__init__(desk.screen)
        self._desk, self._on_change = desk, on_change
        self._strategy = self.choice(
            {name: f"run.{name}" for name in STRATEGIES}, partial(self._change, "strategy")
        )
        for name, button in self._strategy.buttons.items():
            button.add_class(f"sl-{name}")
        resize = partial(self._chunk, "batch_size")
        self._slider = self.slider("batching.batch_size", resize, min=1, readout=False)
        self._size = self.number("batching.batch_size_typed", resize, min=1, max=10**6)
        self._size.add_class("sl-unlabelled")
        self._sort = self.checkbox("batching.sort", partial(self._chunk, "sort"))
        self._map, self._forecast = self.view(), self.view(grow=True)
        more_button, more = self.fold("batching.more", *self._more())
        self.widget = self.step(
            2,
            "batching.strategy",
            self.row(self._strategy, self._slider, self._size, self._sort),
            self._map,
            self.row(self._forecast, more_button, cls="sl-unwrapped"),
            more,
            self.notice,
        )

    def _more(self) -> list[Any]:
        self._cap: Menu[int | None] = self.menu(
            "batching.cap", {}, partial(self._change, "memory_limit")
        )
        copies: dict[int, Label] = {n: Message("batching.copies_of", copies=n) for n in _COPIES}
        self._copies = self.menu("batching.copies", copies, partial(self._change, "copies"))
        self._card = self.menu(
            "batching.card", {name: verbatim(name) for name in CARDS}, lambda _: self.refresh()
        )
        repeats = self.number(
            "batching.repeats", partial(self._change, "repeats"), value=1, min=1, max=20
        )
        checks: dict[Any, Label] = {
            "auto": "batching.check_auto",
            "all": "batching.check_every",
            0: "batching.check_none",
        }
        check = self.menu("batching.check_rows", checks, partial(self._change, "check_rows"))
        self._userdict = self.text(
            "batching.userdict",
            self._use_dictionary,
            value=self._desk.userdict or "",
            hint="batching.userdict_hint",
            grow=True,
        )
        upload = self.upload(
            "batching.upload_userdict",
            lambda name, content: self._use_dictionary(str(keep_upload(name, content))),
        )
        self._cap_note = self.view()
        return [
            self.row(self._cap, self._copies, self._card, repeats, check),
            self.row(self._userdict, upload),
            self._cap_note,
        ]

    def refresh(self) -> None:
        desk = self._desk
        settings, kind, size = desk.settings, desk.bench.probe.kind, desk.batch_size
        self._strategy.set(desk.strategy)
        self.set(self._slider, max=max(_SLIDER_MOST, size), value=size)
        self.set(self._size, value=size)
        self.set(self._sort, value=desk.sort)
        caps = sorted({*_CAPS, desk.memory_limit or _CAPS[0]})
        labels: dict[int | None, Label] = {cap: verbatim(format_size(cap)) for cap in caps}
        self._cap.set(desk.memory_limit, {None: "batching.no_cap", **labels})
        key = "batching.cap_real" if kind == "cuda" else "batching.cap_by_lab"
        self._cap_note.draw(lambda lang: muted(say(key, lang)))

        padding, card = plan_batches(desk.workload.rows, settings).padding, self._card.value
        self._map.draw(lambda lang: plan_view(padding, settings, lang))
        self._forecast.draw(
            lambda lang: forecast_line(padding, settings, kind, card, lang, copies=desk.copies)
        )

    def _change(self, setting: str, value: object) -> None:
        setattr(self._desk, setting, value)
        self._on_change()

    def _chunk(self, setting: str, value: object) -> None:
        """Only "chunked" has a size and a sort, so touching either picks it."""
        self._desk.strategy = "chunked"
        self._change(setting, value)

    def _use_dictionary(self, typed: str) -> None:
        try:
            self._desk.use_dictionary(typed_path(typed) or None)
        finally:
            self.set(self._userdict, value=self._desk.userdict or "")
        self._on_change()
