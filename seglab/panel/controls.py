"""Controls built on core widgets, which work alike in ipywidgets 7 and 8."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import ipywidgets as widgets
from ipywidgets import Widget
from markupsafe import escape

from seglab.errors import SeglabError
from seglab.panel.host import Label, WidgetHost
from seglab.text.characters import encodable
from seglab.views.formatting import shorten
from seglab.views.html import note
from seglab.wording import shown_in

T = TypeVar("T")
Render = Callable[[str], object]  # a language -> Markup, plain text, or None for nothing


def do_nothing(*_: object) -> None:
    pass


def echo_to_browser(widget: Widget, trait: str) -> None:
    """Sends a user's value back, as ipywidgets 8 does by itself.

    A value from the kernel may have crossed it on the way, and would otherwise stay on the screen.
    """
    if widgets.__version__.startswith("7."):
        widget.send_state(trait)


class View:
    """HTML that a function draws. If the function raises a `SeglabError`, that is shown."""

    def __init__(self, host: WidgetHost, render: Render, *classes: str) -> None:
        self.widget = host.keep(widgets.HTML(), *classes)
        self._state, self._render = host.state, render

    @shown_in("panel")
    def refresh(self) -> None:
        lang = self._state.lang
        try:
            html = self._render(lang)
        except SeglabError as error:
            html = note(error.message.text(lang), "bad")
        self.widget.value = encodable(escape(html or ""))

    def draw(self, render: Render | None) -> None:
        self._render = render or do_nothing
        self.refresh()


class Choice(Generic[T]):
    """A row of buttons. `Tab` vanishes in Colab (colabtools#3105), so tabs are these too."""

    def __init__(self, widget: Widget, buttons: Mapping[T, Widget]) -> None:
        self.widget, self.buttons = widget, buttons
        self.set(next(iter(buttons)))

    def set(self, value: T) -> None:
        """Mark a value as chosen, without calling the handler."""
        self.value = value
        for each, button in self.buttons.items():
            if each == value:
                button.add_class("sl-on")
            else:
                button.remove_class("sl-on")


class Menu(Generic[T]):
    """A drop-down list whose labels can change language without losing the choice."""

    def __init__(self, host: WidgetHost, widget: Widget, options: Mapping[T, Label]) -> None:
        self.widget = widget
        self.on_pick: Callable[[T], object] = do_nothing
        self._host, self._options = host, dict(options)
        self._position = 0
        self._drawing = False
        widget.observe(self._picked, "index")

    @property
    def value(self) -> T:
        return list(self._options)[self._position]

    def set(self, value: T | None, options: Mapping[T, Label] | None = None) -> None:
        """Show a value without calling the handler, or the first option if it is not one."""
        if options is not None:
            self._options = dict(options)
        self._position = next((at for at, each in enumerate(self._options) if each == value), 0)
        self.draw()

    def draw(self) -> None:
        labels, seen = [], Counter[str]()
        for option in self._options.values():
            label = encodable(shorten(self._host.text(option), 80))
            labels.append(label + "\u200b" * seen[label])  # ipywidgets 7 merges equal labels
            seen[label] += 1
        self._drawing = True
        try:
            with self.widget.hold_sync():
                self.widget.options = labels
                self.widget.index = self._position if labels else None
        finally:
            self._drawing = False

    def _picked(self, _: object) -> None:
        with self._host.lock:
            if not self._drawing and self.widget.index is not None:
                echo_to_browser(self.widget, "index")
                self._position = self.widget.index
                self.on_pick(self.value)


class Slider:
    """A track beside a number box, which holds the value.

    The stock readout, when edited, reads "1,205" as 1, so it shows only during a drag.
    """

    def __init__(self, row: Widget, set_quietly: Callable[..., None], reach: int | None) -> None:
        self.widget = row
        self._track, self._box = row.children
        self._set, self._reach = set_quietly, reach

    @property
    def value(self) -> int:
        return int(self._box.value)

    @property
    def most(self) -> int:
        return int(self._box.max)

    def set(self, value: int, most: int | None = None) -> None:
        """Show a value, without calling the handler."""
        self._set(self._box, max=most or self.most, value=value)
        self._set(self._track, max=max(self._reach or self.most, self.value), value=self.value)


class LiveSlider:
    """A track that reports while it is dragged, beside a number box, which holds the value.

    The track's own value is a position among the `stops`, and any other number can be typed.
    """

    def __init__(self, row: Widget, set_quietly: Callable[..., None], stops: Sequence[int]) -> None:
        self.widget = row
        self._track, self._box = row.children
        self._set, self._stops = set_quietly, stops

    @property
    def position(self) -> int:
        """That of the stop nearest to the value."""
        distances = [abs(stop - self._box.value) for stop in self._stops]
        return distances.index(min(distances))

    def set(self, value: int) -> None:
        """Show a value, without calling the handler."""
        self._set(self._box, value=value)
        if round(self._track.value) != self.position:  # so never during a drag
            self._set(self._track, value=self.position)


class Upload(widgets.FileUpload):  # type: ignore[misc]
    """An upload button that takes the messages of ipywidgets 7 and 8.

    Colab can send version 8's to a kernel that has version 7.
    """

    def __init__(self, on_file: Callable[[str, bytes], object]) -> None:
        super().__init__()
        self._on_file = on_file

    def set_state(self, sent: dict[str, Any]) -> None:
        files = [(each["name"], each["content"]) for each in sent.get("value", ())]
        if not files:
            super().set_state(sent)
        if "_counter" in sent:  # version 7 sends only the parts that changed
            files = [(name, each["content"]) for name, each in self.value.items()]
        elif files:  # so that the browser reports the same file again
            self._send({"method": "update", "state": {"value": []}, "buffer_paths": []})
        for name, content in files:
            self._on_file(name, bytes(content))
