"""The panel: a header, the data step and the open page."""

import os
from collections.abc import Hashable
from importlib import import_module
from typing import Any

import ipywidgets as widgets
import pandas as pd
from IPython.display import display

from seglab.arguments import require_language
from seglab.engine.devices import available_devices
from seglab.errors import SeglabError
from seglab.experiment.bench import Bench
from seglab.experiment.records import Run
from seglab.experiment.settings import defaults_for
from seglab.panel.choices import Choice
from seglab.panel.data import first_data
from seglab.panel.data_step import DataStep
from seglab.panel.desk import Desk, Page
from seglab.panel.screen import Screen, show, verbatim
from seglab.panel.section import Section
from seglab.views.html import ROOT_CLASSES, muted, stylesheet, tag
from seglab.views.report import Report, report
from seglab.views.runs.labels import machine_line
from seglab.views.runs.tables import runs_frame
from seglab.wording import say

# Each is imported and built when first opened, so the first page appears sooner.
_PAGES = {
    "batching": ("seglab.panel.batching", "BatchingPage"),
    "tune": ("seglab.panel.tune_page", "TunePage"),
    "tokenizer": ("seglab.panel.tokenizer", "TokenizerPage"),
    "vocabulary": ("seglab.panel.vocabulary", "VocabularyPage"),
}


class _Frame(widgets.VBox):  # type: ignore[misc]
    lang = "en"

    def __repr__(self) -> str:
        return say("panel.placeholder", self.lang)  # all that a saved notebook keeps of a widget


class Lab:
    """The lab as one panel. Leave it as the last line of a cell, or `display` it.

    Args:
        df: A DataFrame, which is never changed, or a file's path. By default, a sample.
        column: The text column. By default, the one with the most text.
        lang: "en" or "zh-TW".
        device: "auto", "cpu", "cuda", "cuda:1" or "mps".
        userdict: The path of a user dictionary.
        page: "batching", "tune", "tokenizer" or "vocabulary".
    """

    def __init__(
        self,
        df: pd.DataFrame | str | os.PathLike[str] | None = None,
        column: Hashable | None = None,
        *,
        lang: str = "en",
        device: str = "auto",
        userdict: str | os.PathLike[str] | None = None,
        page: str = "batching",
    ) -> None:
        if page not in _PAGES:
            raise SeglabError("panel.no_such_page", page=page, choices=", ".join(_PAGES))
        screen = Screen(require_language(lang))
        bench = Bench.on(device, userdict)
        defaults = defaults_for(bench.probe.kind)
        data = first_data(df, column, defaults.rows)
        self._desk = Desk(screen, data, bench, self._open, defaults.batch_size)
        self._desk.userdict = None if userdict is None else os.fspath(userdict)
        self._pages: dict[str, Page] = {}
        self._shell = shell = Section(screen)
        self._body = shell.column()
        parts = self._header(), shell.notice, DataStep(self._desk, self._refresh), self._body
        style = screen.keep(widgets.HTML(stylesheet()))
        self._frame = screen.keep(_Frame([style, shell.column(*parts)]), *ROOT_CLASSES)
        self._frame.lang = lang
        self._open(page)

    @property
    def runs(self) -> list[Run]:
        """Every run of the Batching page, oldest first."""
        return self._desk.runs

    @property
    def table(self) -> pd.DataFrame:
        """The figures of every run, in seconds and bytes."""
        return runs_frame(self.runs)

    @property
    def result(self) -> pd.DataFrame:
        """The rows of the last finished run, with a "words" column."""
        for entry in reversed(self._desk.entries):
            if not entry.run.failure:
                return entry.with_words()
        raise SeglabError("panel.no_result")

    def report(self) -> Report:
        """The runs so far, in a form that a saved notebook keeps."""
        return report(self.runs, lang=self._desk.screen.lang)

    def close(self) -> None:
        """Stop any job and remove the panel. The runs stay."""
        self._desk.screen.close()

    def _ipython_display_(self) -> None:
        display(self._frame)

    def _header(self) -> Any:
        shell, screen = self._shell, self._desk.screen
        self._navigation: Choice[str] = Choice(
            screen,
            {name: f"panel.page_{name}" for name in _PAGES},
            lambda name: shell.attempt(self._open, name),
            look="sl-tabs",
        )
        for button in self._navigation.buttons.values():
            screen.enable(button)
        language = shell.choice(
            {"en": verbatim("EN"), "zh-TW": verbatim("中文")}, screen.switch_language
        )
        language.set(screen.lang)
        devices = available_devices()
        self._device = shell.menu(
            "panel.device", {name: verbatim(name) for name in devices}, self._use_device
        )
        self._device.set(str(self._desk.bench.device).removesuffix(":0"))
        show(self._device.widget, len(devices) > 1)
        self._machine = shell.view(self._machine_line, grow=True)
        brand = shell.view(lambda _: tag("div", "seglab", cls="sl-brand"))
        parts = brand, self._navigation, self._machine, self._device, language
        return shell.row(*parts, cls="sl-header")

    def _machine_line(self, lang: str) -> object:
        bench = self._desk.bench
        return muted(machine_line(bench.machine(), bench.probe.total, lang))

    def _use_device(self, device: str) -> None:
        self._desk.bench = Bench.on(device, self._desk.userdict)
        self._machine.refresh()
        self._refresh()

    def _open(self, name: str) -> None:
        if name not in self._pages:
            module, page = _PAGES[name]
            self._pages[name] = getattr(import_module(module), page)(self._desk)
        self._navigation.set(name)
        self._refresh()
        self._body.children = [self._pages[name].widget]

    def _refresh(self) -> None:
        self._pages[self._navigation.value].refresh()
