"""Makes controls and boxes, and binds them to a state and to the language."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import ipywidgets as widgets
from ipywidgets import Widget

from seglab.panel.controls import (
    Choice,
    LiveSlider,
    Menu,
    Render,
    Slider,
    Upload,
    View,
    do_nothing,
    echo_to_browser,
)
from seglab.panel.host import Label, W, WidgetHost, show
from seglab.panel.notebook import keep_upload, typed_path
from seglab.panel.traits import FileVersion, State
from seglab.views.html import muted, tag
from seglab.wording import Message

T = TypeVar("T")
S = TypeVar("S", bound=State)
# What a control drives: a handler, or the name of a trait, which it then both sets and shows.
Target = Callable[[Any], object] | str
Caller = Callable[..., None]  # takes a handler and its arguments


class ControlFactory(Generic[S]):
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

    def view(self, render: Render = do_nothing, *traits: str, grow: bool = False) -> View:
        """HTML that is drawn again when the language or one of the traits changes."""
        view = View(self.host, render)
        if grow:
            view.widget.add_class("sl-grow")
        self.follow(view.refresh, "lang", *traits)
        return view

    def hint(self, label: Label) -> View:
        return self.view(lambda _: muted(self.host.text(label)))

    def button(self, label: Label, on_click: Callable[[], object], *, primary: bool = False) -> Any:
        button = self._input(widgets.Button(), label)
        if primary:
            button.add_class("sl-primary")
        button.on_click(lambda _: self._press(button, on_click))
        return button

    def link(self, label: Label, on_click: Callable[[], object]) -> Any:
        """A button that looks like a link."""
        return self.button(label, on_click).add_class("sl-link")

    def choice(
        self, options: Mapping[T, Label], target: Target = do_nothing, *, look: str = "sl-choice"
    ) -> Choice[T]:
        choice = self._button_row(options, target, look, self._change)
        for button in choice.buttons.values():
            self.host.add_input(button)
        return choice

    def tabs(self, options: Mapping[str, Label], trait: str) -> Choice[str]:
        """Like `choice`, but usable during a job."""
        return self._button_row(options, trait, "sl-tabs", self.attempt)

    def menu(
        self, label: Label, options: Mapping[T, Label], target: Target = do_nothing
    ) -> Menu[T]:
        menu = Menu(self.host, self._input(widgets.Dropdown(), label), options)
        menu.on_pick = self._handler(target, menu.set, self._change)
        self.follow(menu.draw, "lang")
        return menu

    def checkbox(self, label: Label, target: Target = do_nothing, *, value: bool = False) -> Any:
        return self._field(widgets.Checkbox(value, indent=False), label, target)

    def number(self, label: Label, target: Target = do_nothing, **options: int) -> Any:
        """A box for a whole number. The options are `value`, `min` and `max`."""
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
        """A slider from `least` to `most`. With `reach`, larger values must be typed."""

        def change(value: int) -> None:
            slider.set(value)
            on_change(slider.value)

        def move(position: float) -> None:
            # A click on the handle reports a typed value at its nearest step, and a half goes up.
            fitted = least + (slider.value - least + step // 2) // step * step
            if round(position) not in (slider.value, fitted):
                self._change(change, round(position))

        # Colab's custom widget manager would floor an IntSlider's 7.999… to 7.
        track = widgets.FloatSlider(min=least, max=reach or most, step=step, readout_format=",.0f")
        # A track that reports continuously also reports each time that the browser fits it to a
        # new value, range or step. This one reports only when the user lets go of it.
        track.continuous_update = False
        self._on_edit(track, move)
        slider = Slider(self._with_box(track, label, change, least, most), self.set, reach)
        return slider

    def live_slider(self, label: Label, trait: str, stops: Sequence[int], most: int) -> LiveSlider:
        """A slider that sets a trait while it is dragged. Any value up to `most` can be typed.

        A browser echoes a position only if it had to fit it to the track. This track's range never
        changes, and with 2ⁿ steps a browser's percentages have no rounding error, so none comes.
        """
        assert (len(stops) - 1).bit_count() == 1

        def move(position: float) -> None:
            if round(position) != slider.position:
                self._change(self.state.set, trait, stops[round(position)])

        track = widgets.FloatSlider(min=0, max=len(stops) - 1, step=1, readout=False)
        self._on_edit(track, move)
        row = self._with_box(track, label, partial(self.state.set, trait), stops[0], most)
        slider = LiveSlider(row, self.set, stops)
        self.follow(lambda: slider.set(self.state.get(trait)), trait)
        return slider

    def _with_box(self, track: Widget, label: Label, target: Target, least: int, most: int) -> Any:
        name = Message("panel.typed", label=Message(label) if isinstance(label, str) else label)
        box = self.number(name, target, min=least, max=most).add_class("sl-unlabelled")
        return self.row(self._input(track, label), box, cls="sl-joined sl-slider")

    def text(
        self,
        label: Label,
        target: Target = do_nothing,
        *,
        value: str = "",
        hint: Label | None = None,
        live: bool = False,
        grow: bool = False,
        on_enter: Callable[[], object] | None = None,
    ) -> Any:
        """A text field that reports on Enter or on leaving it or, if `live`, at each key.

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
        """A field for a path. Enter reports even an unchanged one, since the file may be new."""

        def report(_: object = None) -> None:
            on_path(typed_path(field.value))

        def enter(was_edited: bool) -> None:
            if not was_edited:
                self._change(report)

        field = self.text(label, report, hint=hint, grow=grow)
        self._on_enter(field, enter)
        return field

    def upload(self, label: Label, on_file: Callable[[str], object]) -> Any:
        """An upload button that saves the file beside the notebook, and reports its path.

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

        return self._input(Upload(partial(self._change, keep)), label)

    def file_field(
        self,
        trait: str,
        label: Label,
        upload: Label,
        hint: Label,
        on_change: Callable[[], object] = do_nothing,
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
        """Handles a click, unless it is a double click or arrives during a job."""
        with self.host.lock:
            if not (self.host.busy or self.host.is_double_click(widget)):
                self.attempt(action)
                self.host.last_click = widget, time.monotonic()

    def _change(self, action: Callable[..., object], *arguments: object) -> None:
        """Like `attempt`, but waits for any job to end, so that its inputs stay as they were."""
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

    def _input(self, widget: W, label: Label) -> W:
        self.host.add_input(self.host.keep(widget))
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
                    echo_to_browser(widget, "value")
                handle(change.new)

        widget.observe(observe, "value")

    def _on_enter(self, field: Widget, handle: Callable[[bool], object]) -> None:
        """Calls `handle` after Enter, once the text has arrived, with whether it was edited.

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
