"""What the widgets of one lab share: redrawing after a change, a lock, and being closed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ipywidgets import Widget

from seglab.panel.round_trip import RoundTrip
from seglab.panel.state import LabState
from seglab.progress import in_kernel
from seglab.wording import Message

# A wording key, or a Message where it has fields or is the user's own text (see `verbatim`).
Label = str | Message
W = TypeVar("W", bound=Widget)

_DOUBLE_CLICK_SECONDS = 0.3


def verbatim(text: object) -> Message:
    """A label that is the same in every language, such as a column's name."""
    return Message("panel.verbatim", text=text)


def show(widget: Widget, shown: object = True) -> None:
    widget.layout.display = None if shown else "none"


class WidgetHost:
    def __init__(self, state: LabState) -> None:
        self.state = state
        self.busy = False
        self.closed = False
        self.last_click: tuple[Widget, float] | None = None  # and when its handler returned
        self.lock = threading.RLock()  # handlers and jobs run on different threads
        self._widgets: list[Widget] = []
        self._inputs: list[Widget] = []
        self._followers: dict[Callable[[], object], Callable[[], bool]] = {}  # draw: is in view
        self._outdated: set[Callable[[], object]] = set()
        self._waiting: list[Callable[[], object]] = []
        self._holds = 0
        self.round_trip = self.keep(RoundTrip())  # to be displayed with the lab

    def text(self, label: Label) -> str:
        return (Message(label) if isinstance(label, str) else label).text(self.state.lang)

    def keep(self, widget: W, *classes: str) -> W:
        """Register a widget, to be closed with the lab."""
        self._widgets.append(widget)
        for name in classes:
            widget.add_class(name)
        return widget

    def follow(
        self, draw: Callable[[], object], in_view: Callable[[], bool]
    ) -> Callable[..., None]:
        """Call `draw` once it is in view, and again after each call of the function returned."""

        def outdate(_: object = None) -> None:
            with self.lock:
                self._outdated.add(draw)
                if not (self._holds or self.busy):
                    self.redraw()

        self._followers[draw] = in_view
        outdate()
        return outdate

    @contextmanager
    def one_change(self) -> Iterator[None]:
        """Puts drawing off until the block ends, so that several changes are drawn once."""
        with self.lock:
            self._holds += 1
            try:
                yield
            finally:
                self._holds -= 1
                if not self._holds:
                    self.redraw()

    def redraw(self) -> None:
        """Draw whatever is outdated and in view, in the order that it was made."""
        with self.lock:
            self._holds += 1
            try:
                while not self.closed and (draw := self._next_to_draw()):
                    self._outdated.remove(draw)
                    draw()
            finally:
                self._holds -= 1

    def _next_to_draw(self) -> Callable[[], object] | None:
        due = (d for d, in_view in self._followers.items() if d in self._outdated and in_view())
        return next(due, None)

    def when_idle(self, action: Callable[[], object]) -> None:
        """Act now, or after the job. A browser can send a change before it disables the control."""
        with self.lock:
            if self.busy:
                self._waiting.append(action)
            else:
                action()

    def is_double_click(self, widget: Widget) -> bool:
        """Whether this click arrived just as the handler of the last one on it returned.

        With no thread, a second click waits for the first one's job, and arrives as it ends.
        """
        if not (self.last_click and in_kernel()):
            return False
        last, when = self.last_click
        return widget is last and time.monotonic() < when + _DOUBLE_CLICK_SECONDS

    def add_input(self, widget: Widget) -> None:
        """Register a widget to be disabled during a job, whose timing a redraw would disturb."""
        self._inputs.append(widget)
        widget.disabled = self.busy

    def set_busy(self, busy: bool) -> None:
        self.busy = busy
        for widget in self._inputs:
            widget.disabled = busy
        while self._waiting and not self.busy:
            self._waiting.pop(0)()

    def close(self) -> None:
        self.closed = True
        for widget in self._widgets:
            parts: list[Any] = [widget, widget.layout, getattr(widget, "style", None)]
            for part in filter(None, parts):
                part.close()
        self._widgets, self._inputs = [], []
