"""What all the widgets of one lab have in common: a language, a lock and an end."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ipywidgets import Widget

from seglab.wording import Message

# A wording key, or a Message where it has fields or is the user's own text (see `verbatim`).
Label = str | Message
W = TypeVar("W", bound=Widget)


def verbatim(text: object) -> Message:
    """A label that is the same in every language, such as a column's name."""
    return Message("panel.verbatim", text=text)


class Screen:
    def __init__(self, lang: str) -> None:
        self.lang = lang
        self.busy = False
        self.closed = False
        self.lock = threading.RLock()  # handlers and jobs run on different threads
        self._widgets: list[Widget] = []
        self._translations: list[Callable[[], object]] = []
        self._inputs: dict[Widget, bool] = {}  # whether each is enabled when no job runs

    def text(self, label: Label) -> str:
        return (Message(label) if isinstance(label, str) else label).text(self.lang)

    def keep(self, widget: W, *classes: str) -> W:
        self._widgets.append(widget)
        for name in classes:
            widget.add_class(name)
        return widget

    def translated(self, draw: Callable[[], object]) -> None:
        """Draw now, and again whenever the language changes."""
        self._translations.append(draw)
        draw()

    def switch_language(self, lang: str) -> None:
        self.lang = lang
        for draw in self._translations:
            draw()

    def enable(self, widget: Widget, enabled: bool = True) -> None:
        """Inputs also rest during a job, whose timing any redrawing would disturb."""
        self._inputs[widget] = enabled
        widget.disabled = self.busy or not enabled

    def set_busy(self, busy: bool) -> None:
        self.busy = busy
        for widget, enabled in list(self._inputs.items()):
            self.enable(widget, enabled)

    def close(self) -> None:
        self.closed = True
        for widget in self._widgets:
            parts: list[Any] = [widget, widget.layout, getattr(widget, "style", None)]
            for part in filter(None, parts):
                part.close()
        self._widgets, self._translations, self._inputs = [], [], {}


def show(widget: Widget, shown: object = True) -> None:
    widget.layout.display = None if shown else "none"
