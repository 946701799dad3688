"""The panel: a header, the data step and the open page."""

import os
from collections.abc import Hashable, Sequence
from typing import Any

import ipywidgets as widgets
import pandas as pd
from IPython.display import display

from seglab.engine.devices import available_devices
from seglab.errors import SeglabError, one_of, whole_number
from seglab.memory_usage.cards import find_card
from seglab.panel.batching_page import COPIES, MOST_REPEATS, TABS, BatchingPage
from seglab.panel.data import Data
from seglab.panel.data_step import DataStep
from seglab.panel.host import WidgetHost, show, verbatim
from seglab.panel.section import Section
from seglab.panel.state import FileVersion, LabRun, LabState
from seglab.panel.tokenizer_page import TokenizerPage
from seglab.panel.tune_page import TunePage
from seglab.panel.vocabulary_page import VocabularyPage
from seglab.panel.words_page import WordsPage
from seglab.reports import Report
from seglab.runs.check import forget
from seglab.runs.context import RunContext
from seglab.runs.records import Run
from seglab.runs.saved_runs import as_runs, holds_runs
from seglab.runs.settings import CheckRows, checked_rows_option
from seglab.text.sample import SAMPLES
from seglab.tokens.pipeline import stages
from seglab.views.html import ROOT_CLASSES, muted, note, stylesheet, tag
from seglab.views.images import inline
from seglab.views.runs.charts import stages_chart
from seglab.views.runs.labels import machine_line
from seglab.views.runs.memory_tables import article_table
from seglab.views.runs.tables import runs_frame
from seglab.views.words.scores import scores_view
from seglab.wording import LANGUAGES, say
from seglab.words.records import scores_frame
from seglab.words.segmenters import named

_PAGES: dict[str, type[Section]] = {
    "batching": BatchingPage,
    "words": WordsPage,
    "tune": TunePage,
    "tokenizer": TokenizerPage,
    "vocabulary": VocabularyPage,
}


class _Frame(widgets.VBox):  # type: ignore[misc]
    lang = "en"

    def __repr__(self) -> str:
        return say("panel.placeholder", self.lang)  # all that a saved notebook keeps of a widget


class Lab:
    """The lab as one panel. Leave it as the last line of a cell, or `display` it.

    Args:
        df: A DataFrame, which is never changed, or a file's path. By default, a sample.
            A file of saved runs opens as runs, beside the sample.
        column: The text column. By default, the one with the most text.
        lang: "en" or "zh-TW".
        device: "auto", "cpu", "cuda", "cuda:1" or "mps".
        userdict: The path of a user dictionary. The panel takes no other form.
        page: "batching", "words", "tune", "tokenizer" or "vocabulary".
        rows: How many of the first rows to use. By default 30, or 100 on CUDA.
        segmenters: Your own, for the Words page to compare, as `score` takes them.
        runs: Runs to start with, or the path of saved ones.
        shown: The number of the run to show, from 1. By default, the last.
        tab: The Batching page's tab, such as "memory" or "simulation".
        strategy, batch_size, sort, memory_limit, repeats, check_rows: The Batching page's controls,
            as `run` takes them. The first four start as the shown run had them.
        copies: How many times the Batching page repeats the rows.
        card: The GPU to simulate, or None to show the memory that was measured. "auto" is a T4 or,
            on CUDA, the GPU itself.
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
        rows: int | None = None,
        segmenters: Any = None,
        runs: Run | Sequence[Run] | str | os.PathLike[str] = (),
        shown: int | None = None,
        tab: str = "runs",
        strategy: str | None = None,
        batch_size: int | None = None,
        sort: bool | None = None,
        memory_limit: int | str | None = None,
        repeats: int = 1,
        check_rows: CheckRows = "auto",
        copies: int | None = None,
        card: str | int | None = "auto",
    ) -> None:
        if not isinstance(userdict, str | os.PathLike | None):
            raise SeglabError("panel.dictionary_path", kind=type(userdict).__name__)
        runs = as_runs(runs)
        if isinstance(df, str | os.PathLike) and holds_runs(df):
            runs, df, column = as_runs(df) + runs, None, None
        number = len(runs) if shown is None else whole_number("shown", shown, most=len(runs))
        data, its_column, used, its_copies = _first_data(df, runs[number - 1] if runs else None)
        copies = its_copies if copies is None else copies
        self._state = state = LabState(
            data,
            its_column if column is None else column,
            used if rows is None else whole_number("rows", rows),
            lang=one_of("lang", lang, LANGUAGES),
            page=one_of("page", page, _PAGES),
            own_segmenters=named({} if segmenters is None else segmenters),
            device=RunContext.on(device),
            userdict=None if userdict is None else FileVersion.of(os.fspath(userdict)),
            batching_tab=one_of("tab", tab, TABS),
            repeats=whole_number("repeats", repeats, most=MOST_REPEATS),
            check_rows=checked_rows_option(check_rows),
            copies=one_of("copies", whole_number("copies", copies), COPIES),
            shows_card=card is not None,
        )
        state.dictionary  # noqa: B018  a bad argument fails here, and not at the first run
        if card is not None and card != "auto":
            state.card = find_card(card)
        state.runs, state.shown = tuple(map(LabRun, runs)), max(0, number - 1)
        state.use_settings(strategy, batch_size, sort, memory_limit)
        self._host = host = WidgetHost(state)
        parts = [host.keep(widgets.HTML(stylesheet())), _Body(host).widget]
        self._frame = host.keep(_Frame(parts), *ROOT_CLASSES)
        self._frame.lang = lang

    @property
    def runs(self) -> list[Run]:
        """Every run of the Batching page, oldest first."""
        return self._state.records

    @property
    def table(self) -> pd.DataFrame:
        """The figures of every run, in seconds and bytes."""
        return runs_frame(self.runs)

    @property
    def result(self) -> pd.DataFrame:
        """The rows of the last finished run, with a "words" column."""
        if not (last := self._state.last_finished):
            raise SeglabError("panel.no_result")
        return last.with_words()

    def report(self, *, all_pages: bool = False) -> Report:
        """The runs so far, or the results of all the pages, in a form that a notebook keeps."""
        return self._state.report(*(_other_results(self._state) if all_pages else ()))

    def close(self) -> None:
        """Stop any job and remove the panel. The runs stay."""
        self._host.close()
        forget()

    def _ipython_display_(self) -> None:
        display(self._frame)


def _first_data(df: Any, run: Run | None) -> tuple[Data, Hashable | None, int | None, int]:
    """The data, its column, its rows and their copies. With no `df`, those of a run on a sample."""
    table = run.table if run and df is None else None
    if not (run and table and table.kind == "sample" and table.name in SAMPLES):
        return Data.of(df), None, None, 1
    copies = table.copies if table.copies in COPIES else 1
    return Data.of_sample(table.name), run.rows.column, len(run.rows) // table.copies, copies


def _other_results(state: LabState) -> list[object]:
    """All that the pages have measured apart from runs, in the forms that `report` takes."""
    lang = state.lang
    found = [
        state.contrasts and article_table(state.contrasts, lang),
        state.stage_times and inline(stages_chart(state.stage_times, lang)),
        state.agreement and scores_view(scores_frame(state.agreement), lang, is_gold=False),
        scores_frame(state.scores) if state.scores else None,
        state.tuning,
        stages(state.tokenizer, state.sentence) if state.page == "tokenizer" else None,
        *(state.coverages or {}).values(),
        *(state.speed, state.id_check, state.race),
        [(state.corpus.coverage, state.vocab)] if state.words else None,
    ]
    found = [each for each in found if each is not None]
    return found if found or state.runs else [note(say("report.nothing_yet", lang))]


class _Body(Section):
    def build(self) -> Any:
        devices = {name: verbatim(name) for name in available_devices()}
        device = self.menu("panel.device", devices, self._use_device)
        self.follow(lambda: device.set(self.state.device_name.removesuffix(":0")), "device")
        show(device.widget, len(devices) > 1)
        header = self.row(
            self.view(lambda _: tag("div", "seglab", cls="sl-brand")),
            self.choice({name: f"panel.page_{name}" for name in _PAGES}, "page", look="sl-tabs"),
            self.view(self._machine, "device", grow=True),
            device,
            self.choice({"en": verbatim("EN"), "zh-TW": verbatim("中文")}, "lang"),
            cls="sl-header",
        )
        steps = self.part(DataStep), self.switch("page", _PAGES)
        licence = self.view(lambda lang: tag("div", say("common.licence", lang), cls="sl-footer"))
        return self.column(header, self.notice, *steps, licence)

    def _machine(self, lang: str) -> object:
        device = self.state.device
        return muted(machine_line(device.machine(), device.kind, device.probe.total, lang))

    def _use_device(self, name: str) -> None:
        self.state.device = RunContext.on(name)
