"""The panel: a header, the data step and the open page."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import ipywidgets as widgets
import pandas as pd
from IPython.display import display

from seglab.engine.devices import available_devices
from seglab.errors import SeglabError, one_of, whole_number
from seglab.models.choosing import as_model, changed, checked_change
from seglab.models.word_check import forget
from seglab.panel import notebook
from seglab.panel.batching.page import PARTS_OF_TABS, TABS, BatchingPage
from seglab.panel.batching.state import BatchingState
from seglab.panel.batching.strategy_step import COPIES, MOST_REPEATS
from seglab.panel.data import Data
from seglab.panel.data_step import DataStep
from seglab.panel.host import WidgetHost, show, verbatim
from seglab.panel.lab_run import LabRun
from seglab.panel.model_step import ModelStep
from seglab.panel.section import Section
from seglab.panel.state import MODEL_PAGES, LabState
from seglab.panel.tokenizer.page import TokenizerPage
from seglab.panel.tokenizer.state import TokenizerState
from seglab.panel.traits import FileVersion, State
from seglab.panel.tune_page import TunePage
from seglab.panel.vocabulary.page import VocabularyPage
from seglab.panel.vocabulary.state import VocabularyState
from seglab.panel.words.page import WordsPage
from seglab.panel.words.state import WordsState
from seglab.probes.context import RunContext
from seglab.reports import Report, Result, report
from seglab.runs.checking import CheckRows, checked_rows_option
from seglab.runs.columns import runs_frame
from seglab.runs.options import options_in
from seglab.runs.own_strategy import Batcher
from seglab.runs.records import Run
from seglab.runs.saved_runs import as_runs, holds_runs
from seglab.runs.simulating import shown_on
from seglab.runs.strategies import listed
from seglab.simulation.cards import find_card
from seglab.text.columns import find_columns, no_such_column, positions_of
from seglab.text.sample import SAMPLES
from seglab.tokens.pipeline import stages
from seglab.views.html import ROOT_CLASSES, muted, stylesheet, tag
from seglab.views.runs.labels import machine_line
from seglab.wording import LANGUAGES, Message, say
from seglab.words.segmenters import named

_PAGES: dict[str, type[Section[Any]]] = {
    "batching": BatchingPage,
    "tune": TunePage,
    "words": WordsPage,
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
        pair: A second column, for a `model` that takes two texts together.
        model, dtype, max_length: Your own model for the Batching and Tune pages, as in `run`.
        lang: "en" or "zh-TW".
        device: "auto", "cpu", "cuda", "cuda:1" or "mps".
        userdict: The path of a user dictionary. The panel takes no other form.
        page: "batching", "tune", "words", "tokenizer" or "vocabulary".
        rows: How many of the first rows to use. By default 30, or 100 on CUDA.
        segmenters: Your own, for the Words page to compare, as `score` takes them.
        runs: Runs to start with, or the path of saved ones.
        shown: The number of the run to show, from 1. By default the last, or all side by side.
        tab: The Batching page's tab, such as "memory", or a part of one, such as "simulation".
        strategy, batch_size, max_tokens, sort, memory_limit, repeats, check_rows: The Batching
            page's controls, as `run` takes them. The first five start as the shown run had them.
        strategies: Your own functions, which Compare all then runs too. Any names among them
            replace the built-in strategies that it runs.
        copies: How many times the Batching page repeats the rows.
        card: The GPU to simulate, or None to show only what was measured. "auto" is a T4 or,
            on CUDA, the GPU itself.
    """

    def __init__(
        self,
        df: pd.DataFrame | str | os.PathLike[str] | None = None,
        column: Hashable | None = None,
        *,
        pair: Hashable | None = None,
        model: object = None,
        dtype: object = None,
        max_length: int | None = None,
        lang: str = "en",
        device: str = "auto",
        userdict: str | os.PathLike[str] | None = None,
        page: str = "batching",
        rows: int | None = None,
        segmenters: Any = None,
        runs: Run | Sequence[Run] | str | os.PathLike[str] = (),
        shown: int | None = None,
        tab: str = "runs",
        strategy: str | Batcher | None = None,
        strategies: str | Batcher | Iterable[str | Batcher] = (),
        batch_size: int | None = None,
        max_tokens: int | None = None,
        sort: bool | None = None,
        memory_limit: int | str | None = None,
        repeats: int = 1,
        check_rows: CheckRows = "auto",
        copies: int | None = None,
        card: str | int | None = "auto",
    ) -> None:
        options = options_in(locals())
        change = checked_change(dtype, max_length, is_monpa=model is None)
        if not isinstance(userdict, str | os.PathLike | None):
            raise SeglabError("panel.dictionary_path", kind=type(userdict).__name__)
        runs = as_runs(runs)
        if isinstance(df, str | os.PathLike) and holds_runs(df):
            runs, df, column = as_runs(df) + runs, None, None
        number = len(runs) if shown is None else whole_number("shown", shown, most=len(runs))
        start = _first_data(df, runs[number - 1] if runs else None)
        data, copies = start.data, start.copies if copies is None else copies
        if pair is not None and model is None:
            raise SeglabError("pairs.not_for_monpa", pair=pair)
        if column is None and pair is None:
            column, pair = start.column, start.pair
        if pair is not None:
            column = find_columns(data.df, column, pair)[0].name
        self._state = state = LabState(
            data,
            column,
            start.rows if rows is None else whole_number("rows", rows),
            lang=one_of("lang", lang, LANGUAGES),
            page=one_of("page", page, _PAGES),
            device=RunContext.on(device),
            userdict=None if userdict is None else FileVersion.of(os.fspath(userdict)),
        )
        state.dictionary  # noqa: B018  a bad argument fails here, and not at the first run
        if model is not None:
            state.model_variable = next(
                (k for k, v in notebook.models().items() if v is model), None
            )
            state.check_files()
            state.own_model, state.uses_own_model = state.own_model or as_model(model), True
            changed(state.own_model, *change)  # a limit that it cannot take fails here
            state.dtype, state.max_length = change[0], str(change[1] or "")
        if pair is not None:
            if not (positions := positions_of(data.df, pair)):  # a dotted name that holds no text
                raise no_such_column(data.df, pair)
            state.select_pair(positions[0])
        self._batching = batching = BatchingState(
            state,
            repeats=whole_number("repeats", repeats, most=MOST_REPEATS),
            check_rows=checked_rows_option(check_rows),
            copies=one_of("copies", whole_number("copies", copies), COPIES),
            shows_card=card is not None,
        )
        if card is not None and card != "auto":
            batching.card = find_card(card)
        state.runs = tuple(map(LabRun, runs))
        batching.shown, batching.compares = max(0, number - 1), False
        one_of("tab", tab, [*TABS, *PARTS_OF_TABS])
        for trait, value in PARTS_OF_TABS.get(tab, {"tab": tab}).items():
            batching.set(trait, value)
        batching.offer(listed(strategies))
        before = runs[number - 1].settings if runs else None
        batching.use_settings(before, strategy, options)
        if shown is None and len(runs) > 1:
            batching.show_comparison()
        self._tokenizer = TokenizerState(state)
        pages = {
            "batching": batching,
            "tune": batching,
            "words": WordsState(state, segmenters=named({} if segmenters is None else segmenters)),
            "tokenizer": self._tokenizer,
            "vocabulary": VocabularyState(state),
        }
        self._host = host = WidgetHost(state)
        parts = [host.keep(widgets.HTML(stylesheet())), host.round_trip, _Body(host, pages).widget]
        self._frame = host.keep(_Frame(parts), *ROOT_CLASSES)
        self._frame.lang = lang
        self._stop_following = notebook.after_each_cell(self._list_variables)

    @property
    def runs(self) -> list[Run]:
        """Every run of the Batching page, oldest first."""
        return list(self._state.records)

    @property
    def table(self) -> pd.DataFrame:
        """The figures of every run, measured and simulated, in seconds and bytes."""
        return runs_frame(shown_on(self._batching.card, self._state.named_records))

    @property
    def result(self) -> pd.DataFrame:
        """The rows of the last finished run, with a column of "words" or of "outputs"."""
        if not (last := next((e for e in self._state.runs[::-1] if not e.run.failure), None)):
            raise SeglabError("panel.no_result")
        return last.with_outputs()

    def report(self, *, all_pages: bool = False) -> Report:
        """The runs so far, or all that any page has measured, in a form that a notebook keeps."""
        results: list[object] = [*self._state.results] if all_pages else []
        if all_pages and (page := self._tokenizer).trait_has_value("tokenizer"):  # it was opened
            results += [
                Result(stages(page.tokenizer, page.sentence), [verbatim(page.tokenizer.name)])
            ]
        if all_pages and not (results or self.runs):
            results = [Message("report.nothing_yet")]
        return report(self.runs, results, lang=self._state.lang, card=self._batching.shown_card)

    def close(self) -> None:
        """Stop any job and remove the panel. The runs stay."""
        self._stop_following()
        self._host.close()
        forget()

    def _list_variables(self) -> None:
        with self._host.lock:
            self._state.cells_run += 1

    def _ipython_display_(self) -> None:
        notebook.show_whole_output()
        display(self._frame)
        self._state.is_displayed = True


class _Start(NamedTuple):
    data: Data
    column: Hashable | None = None
    pair: Hashable | None = None
    rows: int | None = None
    copies: int = 1


def _first_data(df: Any, run: Run | None) -> _Start:
    """The data, its columns, its rows and copies. With no `df`, those of a run on a sample."""
    table = run.table if run and df is None else None
    if not (run and table and table.kind == "sample" and table.name in SAMPLES):
        return _Start(Data.of(df))
    copies = table.copies if table.copies in COPIES else 1
    rows = len(run.rows) // table.copies
    return _Start(Data.of_sample(table.name), run.rows.column, run.rows.pair, rows, copies)


class _Body(Section[LabState]):
    def __init__(self, host: WidgetHost, pages: Mapping[str, State]) -> None:
        self._pages = pages
        super().__init__(host, host.state)

    def build(self) -> Any:
        devices = {name: verbatim(name) for name in available_devices()}
        device = self.menu("options.device", devices, self._use_device)
        self.follow(lambda: device.set(self.state.device_name.removesuffix(":0")), "device")
        show(device.widget, len(devices) > 1)
        state, traits = self.state, ("page", "uses_own_model")
        models = self.choice({False: verbatim("monpa"), True: "model.yours"}, "uses_own_model")
        self.only_if(models, lambda: state.page in MODEL_PAGES, "page")

        def has_own() -> bool:
            return bool(state.uses_own_model and state.page in MODEL_PAGES)

        header = self.row(
            self.view(lambda _: tag("div", "seglab", cls="sl-brand")),
            self.choice({name: f"panel.page_{name}" for name in _PAGES}, "page", look="sl-tabs"),
            self.view(self._machine, "device", grow=True),
            device,
            models,
            self.choice({"en": verbatim("EN"), "zh-TW": verbatim("中文")}, "lang"),
            cls="sl-header",
        )
        model = self.only_if(self.column(self.part(ModelStep, has_own)), has_own, *traits)
        steps = model, self.part(DataStep), self.switch("page", _PAGES, self._pages)
        licence = self.view(lambda lang: tag("div", say("common.licence", lang), cls="sl-footer"))
        self.only_if(licence, lambda: not has_own(), *traits)
        return self.column(header, self.notice, *steps, licence)

    def _machine(self, lang: str) -> object:
        device = self.state.device
        return muted(machine_line(device.machine(), device.kind, device.probe.total, lang))

    def _use_device(self, name: str) -> None:
        self.state.device = RunContext.on(name)
