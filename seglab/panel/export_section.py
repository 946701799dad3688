"""The tab that writes words or word counts to a file: the shown run's, or those of every row."""

import re
from collections.abc import Callable, Hashable
from functools import reduce
from pathlib import Path

import pandas as pd

from seglab.experiment.bench import Bench
from seglab.job.added_columns import AddedColumns
from seglab.job.cutter import Cut, Cutter, cells_in
from seglab.job.files import can_resume, chunks_of, segment_to_file
from seglab.job.forecast import forecast_seconds
from seglab.panel.choices import Choice, Menu
from seglab.panel.data import Data
from seglab.panel.desk import Desk, Entry
from seglab.panel.downloads import FOLDER, new_file
from seglab.panel.screen import Label, show, verbatim
from seglab.panel.section import Section
from seglab.progress import Progress, Steps, rough_duration
from seglab.text.writing import FORMATS, Output, WordFilter, save
from seglab.text.writing.writer import distinct_names
from seglab.views.html import muted
from seglab.wording import Message, say

_FORMAT_NAMES: dict[str, Label] = {
    "xlsx": verbatim("Excel (xlsx)"),
    "csv": verbatim("CSV"),
    "jsonl": verbatim("JSON Lines"),
    "parquet": verbatim("Parquet"),
    "text": "reading.plain_text",
}


class ExportSection(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.screen)
        self._desk = desk
        self._forecast: tuple[Data, Bench, float] | None = None
        self._kind: Choice[str] = self.choice(
            {"words": "export.words", "counts": "export.counts"}, self._draw
        )
        self._format: Menu[str] = self.menu("export.format", _FORMAT_NAMES, self._draw)
        self._pos = self.checkbox("export.pos", self._draw)
        self._clean = self.checkbox("export.clean", self._draw)
        self._stop_words = self.text("export.stop_words", hint="export.stop_words_hint", grow=True)
        self._tags = self.text("export.tags", self._draw, hint="export.tags_hint")
        self._no_punctuation = self.checkbox("export.no_punctuation", value=True)
        self._filters = self.row(self._stop_words, self._tags, self._no_punctuation)
        self._run_button = self.button("export.run", self._export_run)
        self._all_button = self.button("export.run", self._segment_all, primary=True)
        self._run_line, self._all_line = self.view(self._about_run), self.view(self._about_all)
        self.widget = self.column(
            self.row(self._kind, self._format, self._pos, self._clean),
            self._filters,
            self.row(self._run_button, self._run_line),
            self.row(self._all_button, self._all_line),
            self.progress,
            self.notice,
        )
        self.screen.translated(self._draw)

    def refresh(self) -> None:
        self._draw()
        if self._seconds is None and not self.screen.busy:
            self.start(self._forecasting(), self._draw)

    @property
    def _seconds(self) -> float | None:
        """The forecast, if it is for this column and device."""
        if self._forecast is None:
            return None
        data, bench, seconds = self._forecast
        now = self._desk.data
        same = data.df is now.df and data.position == now.position
        return seconds if same and bench.device == self._desk.bench.device else None

    @property
    def _exportable(self) -> tuple[Entry, Data] | None:
        entry = self._desk.entry
        return (entry, entry.data) if entry and entry.data and not entry.run.failure else None

    @property
    def _filter(self) -> WordFilter | None:
        if self._kind.value != "counts":
            return None
        stop_words = re.split(r"[\s,，、]+", self._stop_words.value)
        return WordFilter.of(
            stop_words, self._tags.value, punctuation=not self._no_punctuation.value
        )

    @property
    def _needs_tags(self) -> bool:
        return bool(self._pos.value or (self._filter and self._filter.tags))

    @property
    def _needs_engine(self) -> bool:
        """A run keeps only raw words."""
        return self._needs_tags or bool(self._clean.value)

    def _cutter(self, bench: Bench) -> Cutter:
        return Cutter(
            pos=self._needs_tags,
            clean=self._clean.value,
            dictionary=bench.dictionary,
            device=str(bench.device),
        )

    def _output(self, data: Data, rows: int) -> Output:
        """A stopped job leaves its name free, so the same button finds its checkpoint."""
        source = data.source
        stem = Path(source.path).stem if source.path else source.sample or source.variable
        part = f"-first-{rows}-rows" if rows < len(data.df) else ""
        format = self._format.value
        name = f"{stem}-{self._kind.value}{part}{FORMATS[format]}"
        return Output(new_file(name), format, self._filter)

    def _draw(self, _: object = None) -> None:
        show(self._filters, self._kind.value == "counts")
        self.screen.enable(self._run_button, self._exportable is not None)
        rows = len(self._desk.data.df)
        self._all_button.description = say("export.all", self.screen.lang, rows=rows)
        self._run_line.refresh()
        self._all_line.refresh()

    def _about_run(self, lang: str) -> object:
        if self._exportable is None:
            return muted(say("export.no_run", lang))
        _, data = self._exportable
        key = "export.part" if data.limit < len(data.df) else "export.whole"
        again = say("export.again", lang) if self._needs_engine else None
        return muted(say(key, lang, rows=data.limit, total=len(data.df)), again)

    def _about_all(self, lang: str) -> object:
        data = self._desk.data
        if FOLDER.is_dir() and can_resume(self._output(data, len(data.df)).destination):
            return muted(say("export.stopped", lang))
        if self._seconds is None:
            return None
        return muted(say("export.forecast", lang, time=rough_duration(self._seconds)))

    def _forecasting(self) -> Steps[None]:
        data, bench = self._desk.data, self._desk.bench
        cells = cells_in(data.df.iloc[:, data.position])
        self._forecast = data, bench, (yield from forecast_seconds(cells, self._cutter(bench)))

    def _export_run(self) -> None:
        if self._exportable is None:
            return
        entry, data = self._exportable
        output = self._output(data, data.limit)
        remarks = []
        if data.limit < len(data.df):
            remarks.append(Message("export.only_part", rows=data.limit, total=len(data.df)))
        if self._needs_engine:
            cutter = self._cutter(entry.bench or self._desk.bench)
            self._write(_segmenting(data, data.limit, cutter, output, self.tell), output, remarks)
        else:
            self._write(_saving(entry, data, output), output, remarks)

    def _segment_all(self) -> None:
        data, cutter = self._desk.data, self._cutter(self._desk.bench)
        output = self._output(data, len(data.df))
        remarks = [Message("export.all_done", rows=len(data.df))]

        def tell(message: Message) -> None:
            remarks.insert(0, message)
            self.tell(message)

        self._write(_segmenting(data, len(data.df), cutter, output, tell), output, remarks)

    def _write(self, steps: Steps[list[Message]], output: Output, remarks: list[Message]) -> None:
        def then_draw() -> Steps[list[Message]]:
            try:
                return (yield from steps)
            finally:  # however it ends, there may now be something to resume, or no longer
                self._all_line.refresh()

        def offer(notes: list[Message]) -> None:
            assert isinstance(output.destination, Path)
            said = remarks + notes
            self.offer(output.destination, remark=reduce(_both, said) if said else None)

        self.start(then_draw(), offer)


def _both(first: Message, second: Message) -> Message:
    return Message("export.both", first=first, second=second)


def _table(data: Data, rows: int) -> tuple[pd.DataFrame, Hashable]:
    """The first rows and their text column. An index that says anything becomes columns."""
    table = data.df.iloc[:rows]
    if any(table.index.names) or not table.index.equals(pd.RangeIndex(rows)):
        table = table.reset_index(allow_duplicates=True)
    table.columns = pd.Index(distinct_names(table.columns))
    return table, table.columns[data.position - data.df.shape[1]]


def _segmenting(
    data: Data, rows: int, cutter: Cutter, output: Output, tell: Callable[[Message], object]
) -> Steps[list[Message]]:
    table, column = _table(data, rows)
    report = yield from segment_to_file(chunks_of(table), column, cutter, output, tell=tell)
    return report.notes


def _saving(entry: Entry, data: Data, output: Output) -> Steps[list[Message]]:
    """The run's own words, once, however many copies of the rows it ran."""
    yield Progress(Message("export.writing"))
    table, _ = _table(data, data.limit)
    added = AddedColumns.beside(table.columns, pos=False)
    cuts = [Cut(words, []) for words in entry.run.words.iloc[: data.limit]]
    notes = save(added.add_to(table, cuts), output)
    return added.notes() + notes if output.has_columns else notes
