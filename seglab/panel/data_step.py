"""Step 1 of every page: choosing the table, its text column and how many rows to use."""

from collections.abc import Callable
from functools import partial
from typing import Any

from seglab.errors import SeglabError
from seglab.files.origin import Origin
from seglab.files.reading import CHOICES
from seglab.panel import notebook
from seglab.panel.controls import Menu
from seglab.panel.data import Data
from seglab.panel.host import Label, show, verbatim
from seglab.panel.section import Section
from seglab.panel.state import MODEL, MODEL_PAGES, ROWS, LabState
from seglab.runs.saved_runs import holds_runs
from seglab.text.sample import SAMPLES
from seglab.views.data import counts_line, preview
from seglab.views.formatting import MISSING
from seglab.views.html import join, note
from seglab.wording import Message

_SOURCES = ("sample", "frame", "file", "upload")
_ENCODINGS = "utf-8 big5 big5hkscs gb18030 utf-16 utf-16-le cp932 euc_jp cp949 cp1252"
_READING_OPTIONS: dict[str, dict[Any, Label]] = {
    "format": {name: verbatim(name) for name in CHOICES["format"]},
    "encoding": {name: verbatim(name) for name in _ENCODINGS.split()},
    "separator": {
        **{each: verbatim(each) for each in ",;|"},
        "\t": "panel.tab",
        "": "panel.one_column",
    },
    "header": {
        False: "panel.no_header",
        **{line: Message("panel.header_line", line=line) for line in range(1, 22)},
    },
    "quotes": {name: verbatim(name) for name in CHOICES["quotes"]},
    "errors": {name: verbatim(name) for name in CHOICES["errors"]},
}


class DataStep(Section[LabState]):
    """Choosing the data. If it fails to load, the pickers go back to the data in use."""

    def build(self) -> Any:
        state, origin = self.state, self.state.data.origin
        self._unread: Origin | None = None  # a file that failed, which reading options may settle
        self._given = {origin.variable: state.data.df} if origin.variable else {}

        def handler(action: Callable[..., object]) -> Callable[..., None]:
            return partial(self._then_draw, action)

        sources = {key: f"panel.from_{key}" for key in _SOURCES}
        self._source = self.choice(sources, handler(self._pick_source))
        self._source.set("sample" if origin.sample else "file" if origin.path else "frame")
        samples = {name: f"panel.sample_{name}" for name in SAMPLES}
        self._sample = self.menu("panel.sample", samples, handler(self._load_sample))
        self._frame: Menu[str | None] = self.menu("panel.variable", {}, handler(self._load_frame))
        self._path = self.path("panel.path", handler(self._open), "panel.path_hint")
        self.set(self._path, value=origin.path or "")
        self._upload = self.upload("panel.choose_file", handler(self._open))
        self._sheet: Menu[str] = self.menu("options.sheet", {}, handler(self._pick_sheet))
        self._column: Menu[int] = self.menu(
            "options.column", {}, handler(lambda column: state.select(column, state.rows))
        )
        self._pair: Menu[int | None] = self.menu("pairs.menu", {}, handler(state.select_pair))
        self.only_if(self._pair, lambda: state.offers_pairs, "data", *MODEL, "page")
        self._rows = self.number("panel.rows", handler(self._use_rows), min=1, max=10**9)
        self._all = self.link("panel.all_rows", handler(self._use_rows))
        self._options: dict[str, Menu[Any]] = {
            name: self.menu(
                f"options.{name}",
                {None: "panel.detect", **options},
                handler(partial(self._set_option, name)),
            )
            for name, options in _READING_OPTIONS.items()
        }
        self._part = self.text("options.sheet", handler(self._pick_sheet), hint="panel.sheet_hint")
        self._options_button, self._options_box = self.fold(
            "panel.reading", self.row(*self._options.values(), self._part)
        )
        self._upload_hint = self.hint("panel.upload_hint")
        first_rows = self.view(self._preview, *ROWS, "pair", "page")
        preview_button, preview_box = self.fold("panel.preview", first_rows)
        counts = self.view(self._counts, *ROWS, *MODEL, "prepared_model", "page", grow=True)
        self.follow(self._draw, *ROWS, "chosen_pair")
        self.when_edited("data_file", lambda: state.data.version, self._read_again)
        confirm = partial(setattr, state, "is_column_guessed", False)
        keep = self.row(self.button("panel.keep_column", confirm))
        guess = "data", "is_column_guessed"
        self.only_if(keep, lambda: state.is_column_in_doubt, *guess)

        pickers = self._sample, self._frame, self._path, self._upload, self._sheet
        columns = self._column, self._pair
        return self.step(
            1,
            "panel.data",
            self.row(self._source, *pickers, *columns, self.row(self._rows, self._all)),
            self._upload_hint,
            self.row(counts, self._options_button, preview_button, cls="sl-unwrapped"),
            self.view(self._warnings, *guess, "column", "pair", "page"),
            keep,
            self._options_box,
            preview_box,
            self.notice,
        )

    @property
    def _file(self) -> Origin:
        """What the reading options apply to."""
        return self._unread or self.state.data.origin

    def _frames(self) -> dict[str, Any]:
        return self._given | notebook.dataframes()

    def _then_draw(self, action: Callable[..., object], *arguments: object) -> None:
        try:
            action(*arguments)
        finally:  # a failure changes no trait, but has moved a control
            self._draw()

    def _pick_source(self, source: str) -> None:
        if source == "sample":
            self._load_sample(self._sample.value)
        elif source == "frame":
            if not self._frames():
                raise SeglabError("panel.no_frames")
            self._load_frame(self.state.data.origin.variable or next(iter(self._frames())))
        elif source == "file":
            self._open(notebook.typed_path(self._path.value))

    def _load_sample(self, name: str) -> None:
        self._load(Data.of_sample(name))

    def _load_frame(self, name: str) -> None:
        if (df := self._frames().get(name)) is None:
            raise SeglabError("panel.frame_gone", name=name)
        self._load(Data.of_frame(df, name))

    def _open(self, path: str) -> None:
        if not path:
            return None
        self.set(self._path, value=path)
        if holds_runs(path):
            self.set(self._path, value=self.state.data.origin.path or "")
            self.tell(self.state.open_runs(path), "good")
            self.state.page = "batching"
            return None
        for known in self._file, self.state.data.origin:
            if known.path == path:
                return self._read(path, **known.reading)
            if notebook.first_version(known.path or "") == notebook.first_version(path):
                # It may have been saved again.
                return self._read(path, **{**known.reading, "encoding": None})
        return self._read(path)

    def _read_again(self, path: str) -> None:
        self._load(Data.of_file(path, self.state.data.origin.reading))

    def _set_option(self, name: str, value: object) -> None:
        if self._file.path:
            self._read(self._file.path, **{**self._file.reading, name: value})

    def _pick_sheet(self, name: str) -> None:
        if self._file.path:  # a header's line belongs to one sheet
            self._read(
                self._file.path, **{**self._file.reading, "sheet": name or None, "header": None}
            )

    def _read(self, path: str, **reading: Any) -> None:
        is_in_use = path == self.state.data.origin.path
        self._unread = None if is_in_use else Origin(path=path, reading=reading)
        try:
            self._load(Data.of_file(path, reading))
        except SeglabError as error:
            if error.message.names_an_option:
                show(self._options_box)
            raise

    def _load(self, data: Data) -> None:
        before, pair = self.state.selection, self.state.model_selection.pair_name
        self.state.load(data)
        self._unread = None
        now = self.state.selection.column
        if data.identity == before.data.identity and str(now) != str(before.column):
            self.tell(Message("panel.column_gone", before=before.column, now=now), "warn")
        elif data.identity == before.data.identity and pair is not None and self.state.pair is None:
            self.tell(Message("pairs.gone", name=pair), "warn")

    def _use_rows(self, rows: int | None = None) -> None:
        self.state.select(self.state.column, rows)

    def _draw(self) -> None:
        selection, source = self.state.selection, self._source.value
        data, is_file = selection.data, source in ("file", "upload")
        sheets = data.file.sheets if data.file and is_file and not self._unread else []
        for widget, shown in (
            (self._sample.widget, source == "sample"),
            (self._frame.widget, source == "frame" and self._frames()),
            (self._path, source == "file"),
            (self._upload, source == "upload"),
            (self._upload_hint.widget, source == "upload"),
            (self._sheet.widget, len(sheets) > 1),
            (self._part, len(sheets) <= 1),
            (self._options_button, is_file and self._file.path),
            (self._all, selection.is_partial),
        ):
            show(widget, shown)
        if not is_file:
            show(self._options_box, False)
        if data.origin.sample:
            self._sample.set(data.origin.sample)
        variables = [*self._frames(), data.origin.variable]  # None while other data is in use
        self._frame.set(variables[-1], {name: verbatim(name or MISSING) for name in variables})
        self._sheet.set(data.sheet, {name: verbatim(name) for name in sheets})
        self.set(self._part, value=str(self._file.reading.get("sheet") or ""))
        for name, menu in self._options.items():
            menu.set(self._file.reading.get(name))
        names = dict(enumerate(map(verbatim, data.df.columns)))
        self._column.set(selection.position, names)
        others: dict[int | None, Label] = {None: "pairs.none"}
        others.update((at, name) for at, name in names.items() if at != selection.position)
        self._pair.set(self.state.chosen_pair, others)
        self.set(self._rows, max=max(1, selection.total), value=max(1, selection.count))

    def _preview(self, _: str) -> object:
        selection = self.state.page_selection
        return preview(selection.frame, *selection.positions)

    def _warnings(self, lang: str) -> object:
        return join(note(each.text(lang), "warn") for each in self.state.warnings)

    def _counts(self, lang: str) -> object:
        state, file = self.state, self.state.data.file
        if state.page in MODEL_PAGES and not state.has_model:
            return None
        selection = state.page_selection
        rows, detected = selection.rows, file.detected if file else []
        return counts_line(selection.origin, rows, selection.total, detected, selection.model, lang)
