"""A part of the panel with its own controls, progress bar and place for errors."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import ipywidgets as widgets
from matplotlib.figure import Figure

from seglab.engine.openmp import dismiss_idle_team
from seglab.errors import SeglabError
from seglab.panel import notebook
from seglab.panel.controls import Controls
from seglab.panel.downloads import new_file, saved_line, start_download
from seglab.panel.screen import Label, Screen, show
from seglab.progress import Progress, Steps, finish
from seglab.views.html import join, muted, note, tag
from seglab.views.images import IMAGE_FORMATS, save_figure
from seglab.wording import Message, say

T = TypeVar("T")

_REDRAW_SECONDS = 0.5  # a browser on the same machine takes cores from the work being timed


class _Cancelled(Exception):
    pass


class Section(Controls):
    """Place `progress` beside the buttons that start jobs, and `notice` under them."""

    def __init__(self, screen: Screen) -> None:
        super().__init__(screen, self.attempt)
        self.notice = self.view()
        self._bar = self.view(grow=True)
        self._cancel = screen.keep(widgets.Button())
        self._cancel.on_click(lambda _: self.cancel())
        screen.translated(lambda: setattr(self._cancel, "description", screen.text("panel.cancel")))
        show(self._cancel, False)
        self.progress = self.row(self._cancel, self._bar, cls="sl-grow")
        self._cancelled = threading.Event()
        self._drawn: tuple[str, float] = "", 0

    def tell(self, label: Label, tone: str | None = None) -> None:
        self.notice.draw(lambda _: note(self.screen.text(label), tone))

    def offer(self, *paths: Path, remark: Label | None = None) -> None:
        """Say where files were written, with a way to download them."""

        def render(lang: str) -> object:
            lines = [saved_line(path, lang) for path in paths]
            lines += [join([self.screen.text(remark)])] if remark else []
            return note(join(lines, tag("span", cls="sl-break")), "good")

        self.notice.draw(render)
        for path in paths:
            start_download(path)

    def chart_buttons(self, charts: Callable[[str], Mapping[str, Figure]]) -> list[Any]:
        """One for each image format. `charts` gives the figures in a language, by file name."""

        def save(format: str) -> None:
            named = charts(self.screen.lang).items()
            self.offer(*(save_figure(each, new_file(f"{name}.{format}")) for name, each in named))

        return [
            self.button(Message("panel.save_charts", format=format.upper()), partial(save, format))
            for format in IMAGE_FORMATS
        ]

    def attempt(self, action: Callable[..., object], *arguments: object) -> None:
        """Do what a control asked for. A failure becomes a sentence in `notice`."""
        with self.screen.lock:
            self.notice.draw(None)
            self._reporting(lambda: action(*arguments))
        if notebook.can_use_threads():  # the next timing will be on another thread than this
            dismiss_idle_team()

    def start(self, steps: Steps[T], on_done: Callable[[T], object] = lambda result: None) -> None:
        """Step a job, one at a time in a lab: on a thread with Cancel where that can work."""
        if self.screen.busy:
            self.tell("panel.busy", "warn")
            return
        self.screen.set_busy(True)
        self._cancelled.clear()
        self._watch(Progress(Message("panel.starting")))
        if not notebook.can_use_threads():
            self._work(steps, on_done)
            return

        def work() -> None:
            with notebook.on_interrupt(self._cancelled.set):
                self._work(steps, on_done)

        notebook.on_main_thread(dismiss_idle_team)
        show(self._cancel)
        threading.Thread(target=work, name="seglab job", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()
        if self.screen.busy:
            self._bar.draw(lambda lang: muted(say("panel.cancelling", lang)))

    def _work(self, steps: Steps[T], on_done: Callable[[T], object]) -> None:
        results: list[T] = []
        self._reporting(lambda: results.append(finish(steps, self._watch)))
        with self.screen.lock:
            show(self._cancel, False)
            self._bar.draw(None)
            self.screen.set_busy(False)
            for result in results:
                self._reporting(lambda: on_done(result))  # noqa: B023  called at once

    def _watch(self, progress: Progress) -> None:
        if self._cancelled.is_set() or self.screen.closed:
            raise _Cancelled
        key, when = self._drawn
        if (
            progress.done
            and progress.stage.key == key
            and time.monotonic() < when + _REDRAW_SECONDS
        ):
            return
        self._drawn = progress.stage.key, time.monotonic()

        def render(lang: str) -> object:
            hint = None if notebook.can_use_threads() else say("panel.how_to_stop", lang)
            track = tag("div", tag("div", style=f"width:{progress.share:.0%}"), cls="sl-track")
            return tag("div", track, muted(progress.text(lang), hint), cls="sl-progress")

        self._bar.draw(render)

    def _reporting(self, action: Callable[[], object]) -> None:
        try:
            action()
        except (_Cancelled, KeyboardInterrupt):
            self.tell("panel.stopped", "warn")
        except SeglabError as error:
            self.tell(error.message, "bad")
        except OSError as error:
            where, reason = error.filename or Path.cwd(), error.strerror or str(error)
            self.tell(Message("panel.cannot_write", path=str(where), reason=reason), "bad")
        except Exception as error:  # ipywidgets would hide it in a log that users never open
            logging.getLogger("seglab").exception("unexpected error in the panel")
            self.tell(Message("panel.unexpected", error=f"{type(error).__name__}: {error}"), "bad")
