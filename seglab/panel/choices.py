"""One of several values, under labels that can change language without losing the choice."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Generic, TypeVar

import ipywidgets as widgets

from seglab.panel.screen import Label, Screen
from seglab.views.html import encodable
from seglab.views.units import shorten

T = TypeVar("T")


class Choice(Generic[T]):
    """A row of buttons. `Tab` vanishes in Colab (colabtools#3105), so tabs are these too."""

    def __init__(
        self,
        screen: Screen,
        options: Mapping[T, Label],
        on_pick: Callable[[T], object],
        *,
        look: str,
    ) -> None:
        self._on_pick = on_pick
        self.buttons = {value: screen.keep(widgets.Button()) for value in options}
        self.widget = screen.keep(widgets.HBox(list(self.buttons.values())), look)
        for value, button in self.buttons.items():
            button.on_click(partial(self._clicked, value))

        def relabel() -> None:
            for value, button in self.buttons.items():
                button.description = screen.text(options[value])

        screen.translated(relabel)
        self.set(next(iter(options)))

    def set(self, value: T) -> None:
        """Without calling the handler."""
        self.value = value
        for each, button in self.buttons.items():
            (button.add_class if each == value else button.remove_class)("sl-on")

    def _clicked(self, value: T, _: widgets.Button) -> None:
        self.set(value)
        self._on_pick(value)


class Menu(Generic[T]):
    """A drop-down list."""

    def __init__(
        self,
        screen: Screen,
        widget: widgets.Dropdown,
        options: Mapping[T, Label],
        on_pick: Callable[[T], object],
    ) -> None:
        self.widget = widget
        self._screen, self._on_pick = screen, on_pick
        self._options = dict(options)
        self._position = 0
        self._drawing = False
        widget.observe(self._picked, "index")
        screen.translated(self._draw)

    @property
    def value(self) -> T:
        return list(self._options)[self._position]

    def set(self, value: T | None, options: Mapping[T, Label] | None = None) -> None:
        """Without calling the handler. A value that is not on offer gives the first."""
        if options is not None:
            self._options = dict(options)
        self._position = next((at for at, each in enumerate(self._options) if each == value), 0)
        self._draw()

    def _draw(self) -> None:
        labels = [
            encodable(shorten(self._screen.text(each), 80)) for each in self._options.values()
        ]
        self._drawing = True
        try:
            with self.widget.hold_sync():
                # ipywidgets 7 merges equal labels, so each repeat gets an invisible tail.
                seen: dict[str, int] = {}
                for position, label in enumerate(labels):
                    seen[label] = seen.get(label, -1) + 1
                    labels[position] += "\u200b" * seen[label]
                self.widget.options = labels
                self.widget.index = self._position if labels else None
        finally:
            self._drawing = False

    def _picked(self, _: object) -> None:
        if not self._drawing and self.widget.index is not None:
            self._position = self.widget.index
            self._on_pick(self.value)
