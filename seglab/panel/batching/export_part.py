"""Writes words or word counts to a file: the shown run's, or those of every row."""

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from seglab.engine.dictionary import Dictionary, dictionary_label
from seglab.engine.rules import Rules
from seglab.files.writing import FORMATS, Output, save
from seglab.job.cells import AddedColumns, CellSegmenter, TaggedWords, cells_in
from seglab.job.checkpoint import can_resume
from seglab.job.frames import cut_each_once, forecast_seconds
from seglab.job.survey import as_written, chunks_of
from seglab.job.to_file import segment_to_file
from seglab.panel.batching.state import SHOWN_RUN, BatchingState
from seglab.panel.data import Selection
from seglab.panel.host import Label, show, verbatim
from seglab.panel.notebook import FOLDER, new_file
from seglab.panel.section import Section
from seglab.panel.state import COLUMN, RULES
from seglab.progress import Progress, Steps, rough_duration
from seglab.runs.records import Run
from seglab.text.filters import NOTHING_KEPT, WordFilter
from seglab.views.html import muted
from seglab.wording import Message, paragraph, say

_FORMAT_NAMES: dict[str, Label] = {
    "xlsx": verbatim("Excel (xlsx)"),
    "csv": verbatim("CSV"),
    "jsonl": verbatim("JSON Lines"),
    "parquet": verbatim("Parquet"),
    "text": "reading.plain_text",
}


class ExportPart(Section[BatchingState]):
    def build(self) -> Any:
        kinds = {kind: f"export.{kind}" for kind in ("words", "filtered", "counts")}
        self._kind = self.choice(kinds, self._draw)
        self._format = self.menu("export.format", _FORMAT_NAMES, self._draw)
        self._pos = self.checkbox("export.pos", self._draw)
        self._clean_rows = self.checkbox("export.clean", self._draw)
        self._clean_counts = self.checkbox("export.clean", self._draw, value=True)
        self._wrapped = self.checkbox("export.wrapped", self._draw)
        self._stop_words = self.text("export.stop_words", hint="export.stop_words_hint", grow=True)
        self._tags = self.text("export.tags", self._draw, hint="export.tags_hint", grow=True)
        self._no_punctuation = self.checkbox("export.no_punctuation", value=True)
        self._filters = self.row(self._stop_words, self._tags, self._no_punctuation)
        self._run_button = self.button("export.run", self._export_run)
        self._all_button = self.button("export.run", self._segment_all, primary=True)
        self._draft = self.checkbox("export.draft", "job_is_draft")
        self._run_line, self._all_line = self.view(self._about_run), self.view(self._about_all)
        self.follow(self._draw, "lang", "data", "job_seconds", *SHOWN_RUN, *RULES)
        self.follow_when_idle(self._forecast, *COLUMN, *RULES, "shows_export", "job_is_draft")
        self.clear_notice_on(*COLUMN, *RULES, "job_is_draft")
        cleaning = self._clean_rows, self._clean_counts, self._wrapped
        return self.column(
            self.row(self._kind, self._format, self._pos, *cleaning),
            self._filters,
            self.row(self._run_button, self._run_line),
            self.row(self._all_button, self._draft, self._all_line),
            self.progress,
            self.notice,
        )

    @property
    def _filter(self) -> WordFilter | None:
        if self._kind.value == "words":
            return None
        # Commas separate words, unless they stand alone.
        stop_words = re.findall(r"(?<!\S)[,，、](?!\S)|[^\s,，、]+", self._stop_words.value)
        return WordFilter.of(
            stop_words, self._tags.value, punctuation=not self._no_punctuation.value
        )

    @property
    def _counts(self) -> WordFilter | None:
        return self._filter if self._kind.value == "counts" else None

    @property
    def _clean(self) -> Any:
        """Whether to clean the words. Counts have a checkbox of their own, which starts ticked."""
        return self._clean_counts if self._kind.value == "counts" else self._clean_rows

    @property
    def _changes_words(self) -> bool:
        return bool(self._clean.value or self._wrapped.value)

    def _segmenter(self, dictionary: Dictionary, draft: bool, match: str) -> CellSegmenter:
        return CellSegmenter(
            pos=bool(self._pos.value or (self._counts and self._counts.tags)),
            draft=draft,
            rules=Rules(dictionary, match, self._clean.value, self._wrapped.value),
            keep=None if self._counts else self._filter,
            device=self.lab.device_name,
        )

    @property
    def _for_all(self) -> CellSegmenter:
        return self._segmenter(self.lab.dictionary, self.state.job_is_draft, self.lab.match)

    def _output(self, selection: Selection) -> Output:
        """A stopped job leaves its name free, so the same button finds its checkpoint."""
        origin, format = selection.origin, self._format.value
        stem = Path(origin.path).stem if origin.path else origin.sample or origin.variable
        part = f"-first-{selection.count}-rows" if selection.is_partial else ""
        name = f"{stem}-{self._kind.value}{part}{FORMATS[format]}"
        return Output(new_file(name), format, self._counts)

    def _draw(self, _: object = None) -> None:
        show(self._filters, self._kind.value != "words")
        for box in self._clean_rows, self._clean_counts:
            show(box, box is self._clean)
        show(self._run_button, self.state.shown_with_words)
        rows = self.lab.selection.total
        self._all_button.description = say("export.all", self.lab.lang, rows=rows)
        self._run_line.refresh()
        self._all_line.refresh()

    def _about_run(self, lang: str) -> object:
        if not (shown := self.state.shown_with_words):
            return None
        selection, is_opened = shown.rows_to_export, not shown.selection
        label = shown.dictionary_label
        keys = ["opened" if is_opened else "part" if selection.is_partial else "whole"]
        if self._changes_words:
            keys, label = [*keys, "again"], dictionary_label(shown.dictionary.name)
        counts = {"rows": selection.count, "total": selection.total}
        return muted(*(say(f"export.{key}", lang, **counts) for key in keys), label.text(lang))

    def _about_all(self, lang: str) -> object:
        lab, told = self.lab, None
        if FOLDER.is_dir() and can_resume(self._output(lab.selection.whole).destination):
            told = say("export.stopped", lang)
        elif (seconds := self.state.job_seconds) is not None:
            told = say("export.forecast", lang, time=rough_duration(seconds))
        return muted(dictionary_label(lab.dictionary.name, lab.match).text(lang), told)

    def _forecast(self) -> None:
        if self.state.job_seconds is None:
            cells = cells_in(self.lab.selection.whole.texts)
            self.compute("job_seconds", forecast_seconds(cells, self._for_all))

    def _export_run(self) -> None:
        if not (shown := self.state.shown_with_words):
            return
        run, selection = shown.run, shown.rows_to_export
        output = self._output(selection)
        part = Message("export.only_part", rows=selection.count, total=selection.total)
        segmenter = self._segmenter(shown.dictionary, not run.model.is_exact, "forced")
        if self._changes_words:
            steps = _segmenting(selection, segmenter, output, self.tell)
        else:
            steps = _saving(run, selection, segmenter, output)
        self._write(steps, output, [part] if selection.is_partial else [])

    def _segment_all(self) -> None:
        whole, segmenter = self.lab.selection.whole, self._for_all
        output = self._output(whole)
        remarks = [Message("export.all_done", rows=whole.total)]

        def tell(message: Message) -> None:
            remarks.insert(0, message)
            self.tell(message)

        self._write(_segmenting(whole, segmenter, output, tell), output, remarks)

    def _write(self, steps: Steps[list[Message]], output: Output, remarks: list[Message]) -> None:
        def then_draw() -> Steps[list[Message]]:
            try:
                return (yield from steps)
            finally:  # however it ends, there may now be something to resume, or no longer
                self._all_line.refresh()

        def offer(notes: list[Message]) -> None:
            assert isinstance(output.destination, Path)
            said = remarks + notes
            self.offer(output.destination, remark=paragraph(*said) if said else None)

        self.start(then_draw(), offer)


def _table(selection: Selection) -> tuple[pd.DataFrame, Hashable]:
    """The rows, once each, and their text column. An index that says anything becomes columns."""
    df = selection.data.own_columns(selection.data.df.iloc[: selection.count])
    table = as_written(df)
    if selection.origin.is_nested:
        return table, selection.column
    return table, table.columns[selection.position - df.shape[1]]


def _segmenting(
    selection: Selection,
    segmenter: CellSegmenter,
    output: Output,
    tell: Callable[[Message], object],
) -> Steps[list[Message]]:
    table, column = _table(selection)
    summary = yield from segment_to_file(chunks_of(table), column, segmenter, output, tell=tell)
    return summary.notes


def _saving(
    run: Run, selection: Selection, segmenter: CellSegmenter, output: Output
) -> Steps[list[Message]]:
    """Writes the run's own words, once, however many copies of the rows it ran."""
    yield Progress(Message("export.writing"))
    table, _ = _table(selection)
    found = [TaggedWords([], [])] * selection.count
    if segmenter.needs_tags:
        cells = cells_in(selection.texts.iloc[: selection.count])
        found = yield from cut_each_once(cells, replace(segmenter, pos=True, keep=None))
    cuts = [
        segmenter.kept(words, each.tags_for(words))
        for words, each in zip(run.words, found, strict=False)
    ]
    added = AddedColumns.beside(table.columns, pos=segmenter.pos)
    notes = save(added.add_to(table, cuts), output, word_columns=len(added.names))
    if segmenter.keep and not any(cut.words for cut in cuts):
        notes.append(NOTHING_KEPT)
    return added.notes() + notes if output.has_columns else notes
