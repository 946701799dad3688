"""Step 1 of every page: choosing the table, its text column and how many rows to use."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from seglab.errors import SeglabError
from seglab.experiment.settings import defaults_for
from seglab.job.health import health
from seglab.panel import notebook
from seglab.panel.choices import Menu
from seglab.panel.data import Data, from_file, from_frame, from_sample
from seglab.panel.desk import Desk
from seglab.panel.downloads import keep_upload, typed_path
from seglab.panel.reading_options import ReadingOptions
from seglab.panel.screen import Label, show, verbatim
from seglab.panel.section import Section
from seglab.text.sample import SAMPLES
from seglab.views.data import counts_line, preview
from seglab.views.html import muted
from seglab.wording import say

_SOURCES = ("sample", "frame", "file", "upload")


class DataStep(Section):
    """Data that fails to load changes nothing: the counts go on naming the data in use."""

    def __init__(self, desk: Desk, on_change: Callable[[], None]) -> None:
        super().__init__(desk.screen)
        self._desk, self._on_change = desk, on_change
        origin = desk.data.source
        self._file = origin.path  # the last one tried, which the reading options apply to
        self._given = {origin.variable: desk.data.df} if origin.variable else {}

        self._source = self.choice(
            {key: f"panel.from_{key}" for key in _SOURCES}, self._pick_source
        )
        self._sample = self.menu(
            "panel.sample", {name: f"panel.sample_{name}" for name in SAMPLES}, self._load_sample
        )
        self._frame: Menu[str] = self.menu("panel.variable", {}, self._load_frame)
        self._path = self.text(
            "panel.path",
            self._load_path,
            value=origin.path or "",
            hint="panel.path_hint",
            grow=True,
        )
        self._upload = self.upload("panel.choose_file", self._load_upload)
        self._sheet: Menu[str] = self.menu("panel.sheet", {}, lambda name: self._read(sheet=name))
        self._column: Menu[int] = self.menu(
            "panel.column", {}, lambda position: self._use(replace(desk.data, position=position))
        )
        self._limit = self.number(
            "panel.rows", lambda limit: self._use(replace(desk.data, limit=limit)), min=1, max=10**9
        )
        self._all = self.button("panel.all_rows", self._use_all).add_class("sl-link")
        self._options = ReadingOptions(self, self._read)
        self._options_button, self._options_box = self.fold("panel.reading", self._options)
        self._counts = self.view(grow=True)
        self._upload_hint = self.view(lambda lang: muted(say("panel.upload_hint", lang)))
        self._preview = self.view()
        preview_button, preview_box = self.fold("panel.preview", self._preview)

        pickers = self._sample, self._frame, self._path, self._upload, self._sheet
        self.widget = self.step(
            1,
            "panel.data",
            self.row(self._source, *pickers, self._column, self.row(self._limit, self._all)),
            self._upload_hint,
            self.row(self._counts, self._options_button, preview_button, cls="sl-unwrapped"),
            self._options_box,
            preview_box,
            self.notice,
        )
        self._source.set("sample" if origin.sample else "file" if origin.path else "frame")
        self._list_frames(origin.variable)
        self._draw()

    @property
    def _default_rows(self) -> int:
        return defaults_for(self._desk.bench.probe.kind).rows

    def _frames(self) -> dict[str, Any]:
        return self._given | notebook.dataframes()

    def _list_frames(self, chosen: str | None) -> None:
        labels: dict[str, Label] = {name: verbatim(name) for name in self._frames()}
        self._frame.set(chosen, labels)

    def _pick_source(self, source: str) -> None:
        self._draw()
        if source == "sample":
            self._load_sample(self._sample.value)
        elif source == "frame":
            self._list_frames(self._desk.data.source.variable)
            if not self._frames():
                raise SeglabError("panel.no_frames")
            self._load_frame(self._frame.value)
        elif source == "file":
            self._load_path(self._path.value)

    def _load_sample(self, name: str) -> None:
        self._use(from_sample(name, self._default_rows))

    def _load_frame(self, name: str) -> None:
        frames = self._frames()
        self._list_frames(name)
        if name not in frames:
            raise SeglabError("panel.frame_gone", name=name)
        self._use(from_frame(frames[name], self._default_rows))

    def _load_path(self, typed: str) -> None:
        if path := typed_path(typed):
            self._open(path)

    def _load_upload(self, name: str, content: bytes) -> None:
        self._open(str(keep_upload(name, content)))

    def _open(self, path: str) -> None:
        self._file = path
        self._options.reset()
        self._read()

    def _read(self, sheet: str | None = None) -> None:
        if self._file is None:
            return
        source = self._desk.data.source
        if sheet is None and source.path == self._file:
            sheet = source.reading.get("sheet")
        self._use(from_file(self._file, self._default_rows, sheet=sheet, **self._options.chosen))

    def _use_all(self) -> None:
        data = self._desk.data
        self._use(replace(data, limit=len(data.df)))

    def _use(self, data: Data) -> None:
        try:
            data.rows  # noqa: B018  a column that is not text fails here, before it is taken on
            self._desk.data = data
        finally:
            self._draw()
        self._on_change()

    def _draw(self) -> None:
        data, source = self._desk.data, self._source.value
        is_file = source in ("file", "upload")
        sheets = data.table.sheets if data.table and is_file else []
        for widget, shown in (
            (self._sample.widget, source == "sample"),
            (self._frame.widget, source == "frame" and self._frames()),
            (self._path, source == "file"),
            (self._upload, source == "upload"),
            (self._upload_hint.widget, source == "upload"),
            (self._sheet.widget, len(sheets) > 1),
            (self._options_button, is_file),
            (self._all, data.limit < len(data.df)),
        ):
            show(widget, shown)
        if not is_file:
            show(self._options_box, False)
        sheet = data.table.sheet if data.table else None
        self._sheet.set(sheet, {name: verbatim(name) for name in sheets})
        columns = {position: verbatim(name) for position, name in enumerate(data.df.columns)}
        self._column.set(data.position, columns)
        self.set(self._limit, max=max(1, len(data.df)), value=max(1, data.limit))

        detected, concerns = data.table.detected if data.table else [], health(data.rows)
        self._counts.draw(
            lambda lang: counts_line(data.source, data.rows, len(data.df), detected, concerns, lang)
        )
        self._preview.draw(lambda lang: preview(data.frame, data.position))
