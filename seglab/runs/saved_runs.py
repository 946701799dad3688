"""Runs as versioned JSON, so that one made on a GPU can be drawn again on a laptop."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from seglab.errors import SeglabError
from seglab.files.index_labels import Index, Label, index_to_json, label_to_json
from seglab.files.source import PathOrFile, Source, find_source
from seglab.files.stored import StoredFormat, damaged, validate
from seglab.runs.own_strategy import first_mistake
from seglab.runs.records import Run, SimulatedPeaks
from seglab.runs.simulating import shown_on
from seglab.runs.strategies import OWN, STRATEGIES
from seglab.simulation.cards import DEFAULT_CARD, Card
from seglab.simulation.memory_trace import MemoryTrace
from seglab.text.rows import Lengths, Rows

_FORMAT = StoredFormat(name="seglab runs", version=3, other_file="stored.not_runs")
_MEMORY_FIELDS = "kind", "total", "before", "batches"
_UNSAVED_FIELDS = "rows", "recorded", "simulated", "saved_peaks", "results"
_REMARKS_OF_VERSION_3 = {
    "autocast",
    "cannot_stop",
    "compiled",
    "keeps_tensors",
    "mispredicts",
    "no_room",
    "other_thread",
    "own_batches",
    "raises",
    "recurrent",
    "remembers",
}
_LATER_SETTINGS = "max_tokens", "own", "name", "own_model"


@dataclass(frozen=True)
class _SavedRows:
    column: Label
    index: Index
    sentences: tuple[tuple[str, ...], ...]  # by row
    whole: Lengths | None = None


@dataclass(frozen=True)
class _Summarised:
    summary: SimulatedPeaks = field(default_factory=SimulatedPeaks)


@dataclass(frozen=True)
class _Document:
    runs: list[dict[str, Any]]  # each has the position of its rows in `data`
    data: list[_SavedRows]


def save_runs(
    runs: Run | Sequence[Run],
    path: str | os.PathLike[str],
    *,
    card: str | int | Card | None = DEFAULT_CARD,
) -> Path:
    """Write runs as JSON, with their text, words, hardware and package versions.

    Each run's summary has its peaks on the simulated `card` too. A file already at `path` is
    replaced only once the new one is complete.
    """
    return _FORMAT.save(path, _body(shown_on(card, _listed(runs))))


def runs_to_json(runs: Run | Sequence[Run], card: str | Card | None = DEFAULT_CARD) -> str:
    return _FORMAT.text(_body(shown_on(card, _listed(runs))))


def holds_runs(source: PathOrFile) -> bool:
    """Whether a file says that it is saved runs, and so is no table of text."""
    try:
        return _FORMAT.is_named_in(find_source(source))
    except SeglabError:  # whoever reads it next says why it cannot be opened
        return False


def load_runs(source: PathOrFile) -> list[Run]:
    """The runs in a path or a binary file object, each with `recorded` set."""
    return runs_in(find_source(source))


def runs_in(file: Source) -> list[Run]:
    document = _FORMAT.load(file, _Document)
    tables, runs = [], []
    for at, rows in enumerate(document.data):
        if len(rows.index) != len(rows.sentences):
            raise damaged(file.name, "data", at, "index")
        bounds = tuple(accumulate(map(len, rows.sentences), initial=0))
        if whole := rows.whole:
            sizes = [*whole.counts, *[whole.limit] * (whole.limit is not None)]
            if len(whole.counts) != bounds[-1] or not all(0 < (e or 0) < 2**31 for e in sizes):
                raise damaged(file.name, "data", at, "whole")
        tables.append(Rows(rows.index, rows.column, tuple(chain(*rows.sentences)), bounds, whole))
    for at, saved in enumerate(document.runs):
        table = saved.get("data")
        if type(table) is not int or table not in range(len(tables)):
            raise damaged(file.name, "runs", at, "data")
        unsaved = {"rows": tables[table], "recorded": True, "simulated": None, "results": ()}
        unsaved["saved_peaks"] = SimulatedPeaks()
        run = validate(saved | unsaved, Run, file.name, "runs", at)
        stored = {name: getattr(run.memory, name) for name in _MEMORY_FIELDS}
        memory = MemoryTrace(**stored, cap=run.settings.memory_limit, failure=run.failure)
        if run.settings.own_model:  # which is not there to be simulated again
            peaks = validate(saved, _Summarised, file.name, "runs", at).summary
            run = replace(run, saved_peaks=peaks)
        runs.append(replace(run, memory=memory))
        for name, consistent in _consistency(runs[-1]).items():
            if not consistent:
                raise damaged(file.name, "runs", at, name)
    return runs


def as_runs(given: Run | Sequence[Run] | str | os.PathLike[str] | None) -> list[Run]:
    """One run, several or the path of saved ones, as a list."""
    return (
        load_runs(given)
        if isinstance(given, str | os.PathLike)
        else _listed(() if given is None else given)
    )


def _listed(given: Run | Sequence[Run]) -> list[Run]:
    runs = list(given) if isinstance(given, Sequence) else [given]
    for run in runs:
        if not isinstance(run, Run):
            raise SeglabError("stored.not_a_run", kind=type(run).__name__)
    return runs


def _body(runs: Sequence[Run]) -> dict[str, object]:
    """Each run's `summary` is for reading. Loading derives its figures again wherever it can."""
    tables: list[dict[str, Any]] = []
    saved, adapter = [], TypeAdapter(Run)
    for run in runs:
        if (table := _rows_to_json(run.rows)) not in tables:
            tables.append(table)
        left_out: Any = dict.fromkeys(_UNSAVED_FIELDS, True)
        left_out["memory"] = vars(run.memory).keys() - _MEMORY_FIELDS
        left_out["settings"] = {"own_model": {"backend"}}
        left_out["settings"] |= {e: True for e in _LATER_SETTINGS if not getattr(run.settings, e)}
        if not run.table:
            left_out["table"] = True
        left_out["check"] = {e for e in ("cut_word_count", "largest") if vars(run.check)[e] is None}
        if run.failure and not run.failure.limit:
            left_out["failure"] = {"limit", "own_tensors", "other_programs"}
        if run.failure and not run.failure.kept:
            left_out["failure"] = {"kept", *left_out.get("failure", ())}
        raw = adapter.dump_python(run, exclude=left_out)
        saved.append({"summary": _summary(run), "data": tables.index(table), **raw})
    # The lowest version that can hold them, so that an older seglab opens what it can.
    settings = [run.settings for run in runs]
    version = 2 if any(each.max_tokens or each.own or each.own_model for each in settings) else 1
    remarks = {remark for each in settings if each.own_model for remark in each.own_model.remarks}
    if remarks & _REMARKS_OF_VERSION_3:
        version = 3
    return {"version": version, "runs": saved, "data": tables}


def _summary(run: Run) -> dict[str, object]:
    peaks = run.memory.peaks
    return {
        "name": run.name,
        "strategy": run.strategy,
        "rows": len(run.rows),
        "sentences": len(run.rows.sentences),
        "characters": run.rows.characters,
        "padding": run.padding,
        "seconds": None if run.failure else run.seconds,
        "characters_per_second": run.characters_per_second,
        "times_cut": run.times_cut,
        "peak_reserved": peaks and peaks.reserved,
        "peak_allocated": peaks and peaks.allocated,
        **vars(SimulatedPeaks.of(run.simulated) if run.simulated else run.saved_peaks),
        "checked_rows": run.check.checked_rows,
        "equal_rows": run.check.equal_rows,
        "differing_rows": run.check.rows_with("differs"),
        "failure": str(run.failure.message) if run.failure else None,
    }


def _rows_to_json(rows: Rows) -> dict[str, Any]:
    return {
        "column": label_to_json(rows.column),
        "index": index_to_json(rows.index),
        "sentences": [list(rows.sentences[start:end]) for start, end in pairwise(rows.bounds)],
        **({"whole": vars(rows.whole)} if rows.whole else {}),
    }


def _consistency(run: Run) -> dict[str, bool]:
    """What the views rely on and the types do not say, so that a bad file fails on opening."""
    rows, batches, check = len(run.rows), run.memory.batches, run.check
    settings, own = run.settings, run.settings.own
    strategy = OWN if own and settings.strategy == OWN.name else STRATEGIES.get(settings.strategy)
    sentences = 0 if run.failure else len(run.rows.sentences)
    return {
        "data": bool(run.rows.sentences),
        "settings.strategy": strategy is not None,
        "settings.batch_size": not strategy
        or strategy.takes_batch_size == bool(settings.batch_size or settings.max_tokens),
        "settings.own": not own
        or (strategy is OWN and not first_mistake(own.batches, len(run.rows.sentences))),
        "settings.own_model": bool(settings.own_model) == bool(run.rows.whole)
        and not (settings.own_model and settings.own_model.backend),
        "table.copies": not run.table or rows % run.table.copies == 0,
        "times": bool(run.times),
        "cpu_times": bool(run.cpu_times),
        "memory.batches": bool(batches or run.failure)
        and all(batch.longest_row < rows for batch in batches),
        "sentence_words": len(run.sentence_words) == (0 if settings.own_model else sentences),
        "sentence_batches": len(run.sentence_batches) == sentences
        and all(batch < len(batches) for batch in run.sentence_batches),
        "check": check.checked_rows <= check.total_rows == rows
        and (check.cut_word_count is None or check.agreeing_words >= 0),
        "check.differences": all(each.position < rows for each in check.differences),
    }
