"""Core widgets that work alike in ipywidgets 7 and 8, in either language."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import ipywidgets as widgets
from ipywidgets import Widget
from markupsafe import escape

from seglab.panel.choices import Choice, Menu
from seglab.panel.screen import Label, Screen, W, show
from seglab.views.html import encodable, tag

T = TypeVar("T")
Render = Callable[[str], object]  # a language -> Markup, plain text, or None for nothing


def _nothing(*_: object) -> None:
    pass


class View:
    """HTML drawn from the page's state."""

    def __init__(self, screen: Screen, render: Render, *classes: str) -> None:
        self.widget = screen.keep(widgets.HTML(), *classes)
        self._screen, self._render = screen, render
        screen.translated(self.refresh)

    def refresh(self) -> None:
        self.widget.value = encodable(escape(self._render(self._screen.lang) or ""))

    def draw(self, render: Render | None) -> None:
        self._render = render or _nothing
        self.refresh()


class Controls:
    """Every handler goes through `attempt`. Boxes take widgets, or anything with a `widget`."""

    def __init__(self, screen: Screen, attempt: Callable[..., object]) -> None:
        self.screen = screen
        self._attempt = attempt
        self._setting = False

    def view(self, render: Render = _nothing, *, grow: bool = False) -> View:
        return View(self.screen, render, *["sl-grow"] * grow)

    def button(self, label: Label, on_click: Callable[[], object], *, primary: bool = False) -> Any:
        button = self._input(widgets.Button(), label, *["sl-primary"] * primary)
        button.on_click(lambda _: self._attempt(on_click))
        return button

    def choice(
        self, options: Mapping[T, Label], on_pick: Callable[[T], object] = _nothing
    ) -> Choice[T]:
        choice = Choice(self.screen, options, partial(self._attempt, on_pick), look="sl-choice")
        for button in choice.buttons.values():
            self.screen.enable(button)
        return choice

    def menu(
        self, label: Label, options: Mapping[T, Label], on_pick: Callable[[T], object] = _nothing
    ) -> Menu[T]:
        dropdown = self._input(widgets.Dropdown(), label)
        return Menu(self.screen, dropdown, options, partial(self._attempt, on_pick))

    def checkbox(
        self, label: Label, on_change: Callable[[bool], object] = _nothing, *, value: bool = False
    ) -> Any:
        return self._field(widgets.Checkbox(value, indent=False), label, on_change)

    def number(
        self, label: Label, on_change: Callable[[int], object] = _nothing, **options: int
    ) -> Any:
        """Takes `value`, `min` and `max`."""
        return self._field(widgets.BoundedIntText(**options), label, on_change)

    def slider(
        self, label: Label, on_change: Callable[[int], object] = _nothing, **options: Any
    ) -> Any:
        """Takes `IntSlider`'s options."""
        return self._field(widgets.IntSlider(**options), label, on_change)

    def text(
        self,
        label: Label,
        on_change: Callable[[str], object] = _nothing,
        *,
        value: str = "",
        hint: Label | None = None,
        live: bool = False,
        lines: int = 1,
        grow: bool = False,
    ) -> Any:
        """Reports on Enter or on leaving the field or, if `live`, at each key."""
        kind = widgets.Text if lines == 1 else partial(widgets.Textarea, rows=lines)
        field = self._field(kind(value, continuous_update=live), label, on_change)
        if hint:
            self.screen.translated(lambda: setattr(field, "placeholder", self.screen.text(hint)))
        return field.add_class("sl-grow") if grow else field

    def upload(self, label: Label, on_file: Callable[[str, bytes], object]) -> Any:
        field = self._input(widgets.FileUpload(), label)

        is_version_7 = isinstance(field.value, dict)

        def receive(_: object) -> None:
            if is_version_7:
                files = [(name, file["content"]) for name, file in field.value.items()]
            else:
                files = [(file["name"], file["content"]) for file in field.value]
                field.value = ()
            for name, content in files:
                self._attempt(on_file, name, bytes(content))

        # Choosing the same file again leaves `value` as it was, unless it has been emptied.
        field.observe(receive, "_counter" if is_version_7 else "value")
        return field

    def set(self, field: Widget, **traits: object) -> None:
        """Change a field, in the order given, without calling its handler."""
        self._setting = True
        try:
            for name, value in traits.items():
                setattr(field, name, value)
        finally:
            self._setting = False

    def row(self, *children: Any, cls: str = "") -> Any:
        return self.screen.keep(widgets.HBox(_widgets_of(children)), *cls.split())

    def column(self, *children: Any, cls: str = "") -> Any:
        return self.screen.keep(widgets.VBox(_widgets_of(children)), *cls.split())

    def step(self, number: int, label: Label, *rows: Any) -> Any:
        def name(_: str) -> object:
            return tag("div", tag("b", number), self.screen.text(label), cls="sl-step-name")

        return self.row(self.view(name), self.column(*rows), cls="sl-step")

    def fold(self, label: Label, *children: Any) -> tuple[Any, Any]:
        """A small button, and the box that it opens, to be placed apart."""
        button = self.screen.keep(widgets.Button(), "sl-link")
        box = self.column(*children, cls="sl-inset")

        def relabel() -> None:
            button.description = f"{'▸' if box.layout.display else '▾'} {self.screen.text(label)}"

        show(box, False)
        box.layout.observe(lambda _: relabel(), "display")
        button.on_click(lambda _: show(box, box.layout.display))
        self.screen.translated(relabel)
        return button, box

    def tabs(
        self, pages: Mapping[str, Any], on_open: Callable[[str], object] = _nothing, *beside: Any
    ) -> tuple[Choice[str], Any]:
        """`pages` is by wording key. Returns the choice, and a box of it and the open page."""

        def open_page(key: str) -> None:
            on_open(key)
            box.children = _widgets_of([bar, pages[key]])

        labels: dict[str, Label] = {key: key for key in pages}
        choice = Choice(self.screen, labels, partial(self._attempt, open_page), look="sl-tabs")
        bar = self.row(choice, *beside, cls="sl-tab-row")
        box = self.column(bar, pages[choice.value])
        return choice, box

    def _input(self, widget: W, label: Label, *classes: str) -> W:
        self.screen.keep(widget, *classes)
        self.screen.enable(widget)
        self.screen.translated(lambda: setattr(widget, "description", self.screen.text(label)))
        return widget

    def _field(self, widget: W, label: Label, on_change: Callable[[Any], object]) -> W:
        widget.observe(lambda new: self._setting or self._attempt(on_change, new.new), "value")
        return self._input(widget, label)


def _widgets_of(children: Any) -> list[Widget]:
    return [child if isinstance(child, Widget) else child.widget for child in children]
