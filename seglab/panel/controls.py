"""Core widgets that work alike in ipywidgets 7 and 8, in either language."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

import ipywidgets as widgets
from ipywidgets import Widget
from markupsafe import escape

from seglab.errors import SeglabError
from seglab.panel.host import Label, W, WidgetHost, show
from seglab.panel.notebook import keep_upload, typed_path
from seglab.panel.traits import FileVersion, State
from seglab.text.characters import encodable
from seglab.views.formatting import shorten
from seglab.views.html import muted, note, tag
from seglab.wording import Message, shown_in

T = TypeVar("T")
S = TypeVar("S", bound=State)
Render = Callable[[str], object]  # a language -> Markup, plain text, or None for nothing
# What a control drives: a handler, or the name of a trait, which it then both sets and shows.
Target = Callable[[Any], object] | str
Caller = Callable[..., None]  # takes a handler and its arguments


def _nothing(*_: object) -> None:
    pass


def _confirm(widget: Widget, trait: str) -> None:
    """Sends a user's value back, as ipywidgets 8 does by itself.

    One of the kernel's may have crossed it on the way, and would otherwise stay on the screen.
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
        self._render = render or _nothing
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
            (button.add_class if each == value else button.remove_class)("sl-on")


class Menu(Generic[T]):
    """A drop-down list whose labels can change language without losing the choice."""

    def __init__(self, host: WidgetHost, widget: Widget, options: Mapping[T, Label]) -> None:
        self.widget = widget
        self.on_pick: Callable[[T], object] = _nothing
        self._host, self._options = host, dict(options)
        self._position = 0
        self._drawing = False
        widget.observe(self._picked, "index")

    @property
    def value(self) -> T:
        return list(self._options)[self._position]

    def set(self, value: T | None, options: Mapping[T, Label] | None = None) -> None:
        """Show a value, without calling the handler. One that is not on offer gives the first."""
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
                _confirm(self.widget, "index")
                self._position = self.widget.index
                self.on_pick(self.value)


class Slider:
    """A track beside a number box, which holds the value.

    The stock readout, when edited, reads "1,205" as 1, so it shows only during a drag.
    """

    def __init__(
        self, maker: "Controls[Any]", track: Widget, box: Widget, reach: int | None
    ) -> None:
        self.widget = maker.row(track, box, cls="sl-joined sl-slider")
        self._set, self._track, self._box, self._reach = maker.set, track, box, reach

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


class _Upload(widgets.FileUpload):  # type: ignore[misc]
    """Takes files in the form of ipywidgets 7 or 8. Colab can send 8's to a kernel that has 7."""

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


class Controls(Generic[S]):
    """Makes widgets that follow a state. Boxes take widgets, or anything with a `widget`."""

    def __init__(self, host: WidgetHost, state: S) -> None:
        self.host, self.lab, self.state = host, host.state, state
        self._setting = False

    def attempt(self, action: Callable[..., object], *arguments: object) -> None:
        """Every handler is called through this."""
        raise NotImplementedError

    def tell(self, label: Label, tone: str | None = None) -> None:
        raise NotImplementedError

    def follow(self, draw: Callable[[], object], *traits: str) -> None:
        raise NotImplementedError

    def only_if(self, part: T, applies: Callable[[], object], *traits: str) -> T:
        """Hides a control or a box while it would do nothing."""
        self.follow(lambda: show(_widgets_of([part])[0], applies()), *traits)
        return part

    def view(self, render: Render = _nothing, *traits: str, grow: bool = False) -> View:
        """HTML that is drawn again when the language or one of the traits changes."""
        view = View(self.host, render, *["sl-grow"] * grow)
        self.follow(view.refresh, "lang", *traits)
        return view

    def hint(self, label: Label) -> View:
        return self.view(lambda _: muted(self.host.text(label)))

    def button(self, label: Label, on_click: Callable[[], object], *, primary: bool = False) -> Any:
        button = self._input(widgets.Button(), label, *["sl-primary"] * primary)
        button.on_click(lambda _: self._press(button, on_click))
        return button

    def link(self, label: Label, on_click: Callable[[], object]) -> Any:
        """A quiet button."""
        return self.button(label, on_click).add_class("sl-link")

    def choice(
        self, options: Mapping[T, Label], target: Target = _nothing, *, look: str = "sl-choice"
    ) -> Choice[T]:
        choice = self._button_row(options, target, look, self._change)
        for button in choice.buttons.values():
            self.host.add_input(button)
        return choice

    def tabs(self, options: Mapping[str, Label], trait: str) -> Choice[str]:
        """Like `choice`, but usable during a job."""
        return self._button_row(options, trait, "sl-tabs", self.attempt)

    def menu(self, label: Label, options: Mapping[T, Label], target: Target = _nothing) -> Menu[T]:
        menu = Menu(self.host, self._input(widgets.Dropdown(), label), options)
        menu.on_pick = self._handler(target, menu.set, self._change)
        self.follow(menu.draw, "lang")
        return menu

    def checkbox(self, label: Label, target: Target = _nothing, *, value: bool = False) -> Any:
        return self._field(widgets.Checkbox(value, indent=False), label, target)

    def number(self, label: Label, target: Target = _nothing, **options: int) -> Any:
        """Takes `value`, `min` and `max`."""
        return self._field(widgets.BoundedIntText(**options), label, target)

    def slider(
        self,
        label: Label,
        on_change: Callable[[int], object],
        least: int,
        most: int,
        *,
        reach: int | None = None,
        step: int = 1,
    ) -> Slider:
        """`reach` is where the track ends, if a larger number can be typed."""

        def change(value: int) -> None:
            slider.set(value)
            on_change(slider.value)

        def move(position: float) -> None:
            # A click on the handle reports a typed value at its nearest step, and a half goes up.
            fitted = least + (slider.value - least + step // 2) // step * step
            if round(position) not in (slider.value, fitted):
                self._change(change, round(position))

        name = Message("panel.typed", label=Message(label) if isinstance(label, str) else label)
        # Colab's custom widget manager would floor an IntSlider's 7.999… to 7.
        track = widgets.FloatSlider(min=least, max=reach or most, step=step, readout_format=",.0f")
        # A track that reports continuously also reports each time that the browser fits it to a
        # new value, range or step. This one reports only when the user lets go of it.
        track.continuous_update = False
        box = self.number(name, change, min=least, max=most).add_class("sl-unlabelled")
        self._on_edit(self._input(track, label), move)
        slider = Slider(self, track, box, reach)
        return slider

    def text(
        self,
        label: Label,
        target: Target = _nothing,
        *,
        value: str = "",
        hint: Label | None = None,
        live: bool = False,
        grow: bool = False,
        on_enter: Callable[[], object] | None = None,
    ) -> Any:
        """Reports on Enter or on leaving the field or, if `live`, at each key.

        `on_enter` makes Enter act as a button, even on unchanged text.
        """
        field = widgets.Text(value, continuous_update=live or bool(on_enter))
        self._field(field, label, target)
        if on_enter:
            self._on_enter(field, lambda _: self._press(field, on_enter))
        if hint:
            self._translate(field, "placeholder", hint)
        return field.add_class("sl-grow") if grow else field

    def path(
        self, label: Label, on_path: Callable[[str], object], hint: Label, *, grow: bool = True
    ) -> Any:
        """A file's path. Enter on an unchanged one reports it again, since the file may be new."""

        def report(_: object = None) -> None:
            on_path(typed_path(field.value))

        def enter(was_edited: bool) -> None:
            if not was_edited:
                self._change(report)

        field = self.text(label, report, hint=hint, grow=grow)
        self._on_enter(field, enter)
        return field

    def upload(self, label: Label, on_file: Callable[[str], object]) -> Any:
        """Saves the file beside the notebook, and gives the handler its path.

        A file too large for the connection never reaches the kernel, and its button then sends
        nothing more. The link beside the button replaces it.
        """

        def renew() -> None:
            stuck, link = box.children
            box.children = self._upload_button(label, on_file), link
            stuck.close()
            self.tell("panel.upload_renewed")

        link = self.link("panel.upload_stuck", renew)
        box = self.row(self._upload_button(label, on_file), link, cls="sl-joined")
        return box

    def _upload_button(self, label: Label, on_file: Callable[[str], object]) -> Any:
        def keep(name: str, content: bytes) -> None:
            on_file(str(keep_upload(name, content)))

        return self._input(_Upload(partial(self._change, keep)), label)

    def file_field(
        self,
        trait: str,
        label: Label,
        upload: Label,
        hint: Label,
        on_change: Callable[[], object] = _nothing,
        *,
        grow: bool = True,
    ) -> list[Any]:
        """A path to type and a button to upload, both for a trait that holds a `FileVersion`."""

        def choose(path: str) -> None:
            self.state.set(trait, FileVersion.of(path))
            on_change()

        def draw() -> None:
            file = self.state.get(trait)
            self.set(field, value=file.path if file else "")

        field = self.path(label, choose, hint, grow=grow)
        self.follow(draw, trait)
        return [field, self.upload(upload, choose)]

    def set(self, field: Widget, **traits: object) -> None:
        """Change a field, in the order given, without calling its handler.

        A browser gets the changes together, so it never has a value outside its range to correct.
        """
        with self.host.lock, field.hold_sync():
            self._setting = True
            try:
                for name, value in traits.items():
                    setattr(field, name, value)
            finally:
                self._setting = False

    def row(self, *children: Any, cls: str = "") -> Any:
        return self.host.keep(widgets.HBox(_widgets_of(children)), *cls.split())

    def column(self, *children: Any, cls: str = "") -> Any:
        return self.host.keep(widgets.VBox(_widgets_of(children)), *cls.split())

    def step(self, number: int, label: Label, *rows: Any) -> Any:
        def name(_: str) -> object:
            return tag("div", tag("b", number), self.host.text(label), cls="sl-step-name")

        return self.row(self.view(name), self.column(*rows), cls="sl-step")

    def fold(self, label: Label, *children: Any) -> tuple[Any, Any]:
        """A small button, and the box that it opens, to be placed apart."""
        button = self.host.keep(widgets.Button(), "sl-link")
        box = self.column(*children, cls="sl-inset")

        def relabel() -> None:
            button.description = f"{'▸' if box.layout.display else '▾'} {self.host.text(label)}"

        show(box, False)
        box.layout.observe(lambda _: relabel(), "display")
        button.on_click(lambda _: show(box, box.layout.display))
        self.follow(relabel, "lang")
        return button, box

    def _press(self, widget: Widget, action: Callable[[], object]) -> None:
        """Drops a click that was sent before the browser could disable the widget."""
        with self.host.lock:
            if not (self.host.busy or self.host.is_double_click(widget)):
                self.attempt(action)
                self.host.last_click = widget, time.monotonic()

    def _change(self, action: Callable[..., object], *arguments: object) -> None:
        """Like `attempt`, but never during a job, whose inputs stay as they were."""
        self.host.last_click = None
        self.host.when_idle(partial(self.attempt, action, *arguments))

    def _handler(
        self, target: Target, display: Callable[[Any], object], call: Caller
    ) -> Callable[[Any], None]:
        if not isinstance(target, str):
            return partial(call, target)
        self.follow(lambda: display(self.state.get(target)), target)
        return partial(call, self.state.set, target)

    def _button_row(
        self, options: Mapping[T, Label], target: Target, look: str, call: Caller
    ) -> Choice[T]:
        buttons = {value: self.host.keep(widgets.Button()) for value in options}
        choice = Choice(self.row(*buttons.values(), cls=look), buttons)
        handle = self._handler(target, choice.set, call)

        def pick(value: T, _: Widget) -> None:
            choice.set(value)
            handle(value)

        for value, button in buttons.items():
            self._translate(button, "description", options[value])
            button.on_click(partial(pick, value))
        return choice

    def _translate(self, widget: Widget, attribute: str, label: Label) -> None:
        setattr(widget, attribute, self.host.text(label))  # before a browser sees the widget
        self.follow(lambda: setattr(widget, attribute, self.host.text(label)), "lang")

    def _input(self, widget: W, label: Label, *classes: str) -> W:
        self.host.add_input(self.host.keep(widget, *classes))
        self._translate(widget, "description", label)
        return widget

    def _field(self, widget: W, label: Label, target: Target) -> W:
        handle = self._handler(target, lambda value: self.set(widget, value=value), self._change)
        self._on_edit(widget, handle)
        return self._input(widget, label)

    def _on_edit(self, widget: Widget, handle: Callable[[Any], object]) -> None:
        """Gives `handle` each value that does not come from `set`."""

        def observe(change: Any) -> None:
            with self.host.lock:  # a job's thread may be in `set`
                if self._setting:
                    return
                if not getattr(widget, "continuous_update", False):  # typing would be undone
                    _confirm(widget, "value")
                handle(change.new)

        widget.observe(observe, "value")

    def _on_enter(self, field: Widget, handle: Callable[[bool], object]) -> None:
        """Calls `handle` once the text that Enter was pressed on is here, with whether it is new.

        A browser reports the key first, and any new text after it.
        """
        edits = 0

        def count(_: object) -> None:
            nonlocal edits
            edits += 1

        def submit(*_: object) -> None:  # a text field's only message
            before = edits
            self.host.round_trip.then(lambda: handle(edits > before))

        field.observe(count, "value")
        field.on_msg(submit)


def _widgets_of(children: Any) -> list[Widget]:
    return [child if isinstance(child, Widget) else child.widget for child in children]
