"""A part of the panel: it follows the state, runs jobs, and has a place for errors."""

import base64
import logging
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, TypeVar

import ipywidgets as widgets
from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.engine.threads import dismiss_idle_team, idle_team_stays
from seglab.errors import SeglabError
from seglab.files.destination import reporting_failure
from seglab.models.user_code import interrupt
from seglab.panel import notebook
from seglab.panel.control_factory import ControlFactory, S
from seglab.panel.controls import View
from seglab.panel.host import Label, WidgetHost, show
from seglab.panel.page_state import PageState
from seglab.panel.traits import State
from seglab.probes.turns import in_turn
from seglab.progress import Progress, Steps, finish
from seglab.reports import present
from seglab.sizes import MIB
from seglab.views.charts import caption
from seglab.views.html import join, muted, note, tag
from seglab.views.images import IMAGE_FORMATS, save_figures
from seglab.wording import Message, say

T = TypeVar("T")
P = TypeVar("P", bound=PageState)

_REDRAW_SECONDS = 0.5  # a browser on the same machine takes cores from the work being timed
_GRACE_SECONDS = 1.5  # for a cancelled step to end by itself
_LARGEST_LINK = MIB // 4  # a link holds its whole file, and is saved with a notebook's widgets


class _Cancelled(Exception):
    pass


class Section(ControlFactory[S]):
    """A subclass makes its controls in `build`, and returns their box.

    It places `progress` beside the buttons that start jobs, and `notice` under them.
    """

    def __init__(
        self, host: WidgetHost, state: S, in_view: Callable[[], bool] = lambda: True
    ) -> None:
        super().__init__(host, state)
        self._in_view = in_view
        self._cancelled = threading.Event()
        self._drawn: tuple[str, float] = "", 0
        with host.one_change():
            self.notice = self.view()
            self._bar = self.view(grow=True)
            self._cancel = host.keep(widgets.Button())
            self._cancel.on_click(lambda _: self.cancel())
            self._translate(self._cancel, "description", "panel.cancel")
            show(self._cancel, False)
            self.progress = self.row(self._cancel, self._bar, cls="sl-grow")
            self.widget = self.build()

    def build(self) -> Any:
        raise NotImplementedError

    def part(
        self, kind: type["Section[Any]"], is_open: Callable[[], object] = lambda: True
    ) -> "Section[Any]":
        """A section inside this one, which is drawn only while it is open."""
        return kind(self.host, self.state, lambda: self._in_view() and bool(is_open()))

    def folded_part(self, label: Label, kind: type["Section[Any]"], trait: str) -> tuple[Any, Any]:
        """Like `fold`, for a section that the trait opens."""
        button, box = self.fold(label, self.part(kind, lambda: self.state.get(trait)))
        self.follow(lambda: show(box, self.state.get(trait)), trait)
        button.on_click(lambda _: self.attempt(self.state.set, trait, not box.layout.display))
        return button, box

    def switch(
        self,
        trait: str,
        kinds: Mapping[str, type["Section[Any]"]],
        states: Mapping[str, State] = {},
    ) -> Any:
        """A box with the section that the trait names. Each is built when it is first opened."""
        box, built = self.column(), {}

        def is_open(name: str) -> bool:
            return self._in_view() and self.state.get(trait) == name

        def draw() -> None:
            if (name := self.state.get(trait)) not in built:
                state = states.get(name, self.state)
                built[name] = kinds[name](self.host, state, partial(is_open, name))
            self.host.redraw()  # before it is shown, so that nothing outdated flashes by
            box.children = [built[name].widget]

        self.follow(draw, trait)
        return box

    def follow(self, draw: Callable[[], object], *traits: str) -> None:
        """Call `draw` when this section is first in view, and after the traits change."""
        self.state.watch(self.host.follow(partial(self._reporting, draw), self._in_view), traits)

    def follow_when_idle(self, start: Callable[[], object], *traits: str) -> None:
        """Like `follow`, for a function that starts a job."""

        def is_due() -> bool:
            return self._in_view() and not self.host.busy

        self.state.watch(self.host.follow(partial(self._reporting, start), is_due), traits)

    def when_edited(
        self, trait: str, as_read: Callable[[], object], read: Callable[[str], object]
    ) -> None:
        """When the trait's file differs from `as_read()`, tell the user and `read` it again."""

        def read_again() -> None:
            if (now := self.state.get(trait)) and now != as_read():
                self.tell(Message("panel.read_again", name=now.path))
                try:
                    read(now.path)
                except SeglabError as error:
                    raise SeglabError("panel.stale", name=now.path, cause=error.message) from None

        self.state.watch(lambda _: self._reporting(read_again), [trait])

    def clear_notice_on(self, *traits: str) -> None:
        self.state.watch(lambda _: self.notice.draw(None), traits)

    def tell(self, label: Label, tone: str | None = None) -> None:
        self.notice.draw(lambda _: note(self.host.text(label), tone))

    def made_from(self: "Section[P]", name: str) -> View:
        """A result's label, which is a warning once the result is outdated."""

        def render(lang: str) -> object:
            if not (found := self.state.get(name)):
                return None
            if self.state.current(name) is not None:
                return muted(found.label(lang))
            return note(say("panel.outdated", lang, label=found.label(lang)), "warn")

        return self.view(render, name, *self.state.inputs(name))

    def result(self: "Section[P]", name: str, *buttons: Any) -> Any:
        """A result as a report shows it, with its label, and buttons that save any charts."""

        def render(lang: str) -> object:
            found = self.state.get(name)
            if not found:
                show(saving, False)
                return None
            part = present(found.value, lang)
            show(saving, part.charts)
            return part.html

        def charts(lang: str) -> Mapping[str, Figure]:
            drawing = present(self.state.get(name).value, lang).charts
            return drawing() if drawing else {}

        def label(lang: str) -> list[str]:
            is_outdated = self.state.current(name) is None
            return [self.state.get(name).label(lang)] if is_outdated else []

        saving = self.row(*buttons, *self.chart_buttons(charts, label))
        box = self.column(self.made_from(name), self.view(render, name), saving)
        return self.only_if(box, lambda: self.state.get(name), name)

    def offer(self, *paths: Path, remark: Label | None = None) -> None:
        """Say where files were written, with a way to download them."""

        def render(lang: str) -> object:
            lines = [_saved_line(path, lang) for path in paths]
            if remark:
                lines.append(join([self.host.text(remark)]))
            return note(join(lines, tag("span", cls="sl-break")), "good")

        self.notice.draw(render)
        notebook.start_download(paths)

    def chart_buttons(
        self,
        charts: Callable[[str], Mapping[str, Figure]],
        small_print: Callable[[str], list[str]] = lambda _: [],
    ) -> list[Any]:
        """A save button for each image format. `charts` gives a language's figures by name."""

        def save(format: str) -> None:
            lang = self.lab.lang
            theme = "dark" if self.lab.dark_charts else "light"
            paths = []
            for name, figure in charts(lang).items():
                path = notebook.new_file(f"{name}.{format}")
                paths.append(save_figures([figure, *caption(small_print(lang))], path, theme))
            self.offer(*paths)

        labels = {each: Message("panel.save_charts", format=each.upper()) for each in IMAGE_FORMATS}
        buttons = [self.button(label, partial(save, each)) for each, label in labels.items()]
        return [*buttons, self.checkbox("panel.dark_charts", "dark_charts")]

    def timing_warning(self) -> list[View]:
        """A warning for beside the speed-up over `cut`, if running on a thread inflates it."""
        if not (notebook.can_use_threads() and idle_team_stays()):
            return []
        return [self.view(lambda lang: note(say("batching.idle_team", lang), "warn"))]

    def attempt(self, action: Callable[..., object], *arguments: object) -> None:
        """Do what a control asked for. A failure becomes a sentence in `notice`."""
        with self.host.one_change():
            self.notice.draw(None)
            if not self.host.busy:  # a job's inputs stay as they were when it started
                self.state.check_files()
            self._reporting(lambda: action(*arguments))
        if notebook.can_use_threads():  # the next timing will be on another thread than this
            dismiss_idle_team()

    def start(self, steps: Steps[T], on_done: Callable[[T], object] = lambda result: None) -> None:
        """Step a job: on a thread with Cancel where that can work. No other may be running."""
        self.host.set_busy(True)
        self._cancelled.clear()
        if not notebook.can_use_threads():
            self._work(steps, on_done)
            return

        def work() -> None:
            with notebook.on_interrupt(self._cancelled.set):
                self._work(steps, on_done)

        def enforce_cancel() -> None:  # a user's model may never come back to the next step
            was_cancelled = False
            while worker.is_alive():
                if was_cancelled:
                    interrupt(worker)
                was_cancelled = self._cancelled.is_set() or self.host.closed
                worker.join(_GRACE_SECONDS)

        notebook.on_main_thread(dismiss_idle_team)
        show(self._cancel)
        worker = threading.Thread(target=work, name="seglab job", daemon=True)
        worker.start()
        threading.Thread(target=enforce_cancel, name="seglab cancel", daemon=True).start()

    def compute(self, trait: str, steps: Steps[Any]) -> None:
        """Start a job whose value goes into a trait."""
        self.start(steps, partial(self.state.set, trait))

    def measure(self: "Section[P]", name: str, steps: Steps[Any], *sources: Message) -> None:
        """Start a job whose result is kept."""
        self.start(steps, lambda value: self.state.keep(name, value, *sources))

    def cancel(self) -> None:
        self._cancelled.set()
        if self.host.busy:
            self._bar.draw(lambda lang: muted(say("panel.cancelling", lang)))

    def _work(self, steps: Steps[T], on_done: Callable[[T], object]) -> None:
        results: list[T] = []

        def work() -> None:
            self._watch(Progress(Message("panel.starting")))
            results.append(finish(in_turn(steps), self._watch))

        self._reporting(work)
        with self.host.one_change():
            for result in results:
                self._reporting(partial(on_done, result))
            self.host.redraw()  # so that the controls come back to a finished page
            show(self._cancel, False)
            self._bar.draw(None)
            self.host.set_busy(False)

    def _watch(self, progress: Progress) -> None:
        """Redraws, and stops if cancelled. It runs between steps, so it disturbs no timing."""
        self.host.redraw()
        if self._cancelled.is_set() or self.host.closed:
            raise _Cancelled
        key, when = self._drawn
        is_recent = progress.stage.key == key and time.monotonic() < when + _REDRAW_SECONDS
        if progress.done and is_recent:
            return
        self._drawn = progress.stage.key, time.monotonic()

        def render(lang: str) -> object:
            hint = None if notebook.can_use_threads() else say("panel.how_to_stop", lang)
            track = tag("div", tag("div", style=f"width:{progress.share:.0%}"), cls="sl-track")
            return tag("div", track, muted(progress.text(lang), hint), cls="sl-progress")

        self._bar.draw(render)

    def _reporting(self, action: Callable[[], object]) -> None:
        try:
            with reporting_failure(notebook.FOLDER):
                action()
        except (_Cancelled, KeyboardInterrupt):
            self.tell("panel.stopped", "warn")
        except SeglabError as error:
            self.tell(error.message, "bad")
        except Exception as error:  # ipywidgets would hide it in a log that users never open
            logging.getLogger("seglab").exception("unexpected error in the panel")
            self.tell(Message("panel.unexpected", error=f"{type(error).__name__}: {error}"), "bad")


class PagedSection(Section[S]):
    """A section whose `page` draws one page of a long result."""

    def pager(self, *traits: str) -> Any:
        """A box for the number of the page to draw. It goes back to 1 when a trait changes."""
        self._page = self.number("batching.page", lambda _: self._paged.refresh(), value=1, min=1)
        self.follow(lambda: self.set(self._page, value=1), *traits)
        self._paged = self.view(self.page, *traits)
        return self._page

    def page_of(self, count: int, size: int) -> int:
        """The page to draw, counted from 0."""
        self.set(self._page, max=max(1, ceil(count / size)))
        show(self._page, count > size)
        return int(self._page.value) - 1

    def page(self, lang: str) -> object:
        raise NotImplementedError


def _saved_line(path: Path, lang: str) -> Markup:
    link = None
    if path.is_file() and path.stat().st_size <= _LARGEST_LINK:
        data = base64.b64encode(path.read_bytes()).decode()
        address = f"data:application/octet-stream;base64,{data}"
        link = tag("a", say("panel.download", lang), href=address, download=path.name)
    return join([say("panel.saved", lang, path=str(path)), link], " · ")
