"""Runs as versioned JSON, so that one made on a GPU can be drawn again on a laptop."""

import os
from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from seglab.errors import SeglabError
from seglab.files.index_labels import index_to_json, label_to_json
from seglab.files.source import PathOrFile, Source, find_source
from seglab.files.stored import adapter_for, damaged
from seglab.models.base import BaseModel
from seglab.models.profiled import ProfiledModel
from seglab.runs.columns import figures_of
from seglab.runs.options import OPTIONS
from seglab.runs.records import Run
from seglab.runs.saved_format import (
    FORMAT,
    Document,
    SavedMemory,
    SavedOriginal,
    SavedRows,
    SavedRun,
    SavedSettings,
    own_model,
)
from seglab.runs.settings import Settings
from seglab.runs.simulating import shown_on
from seglab.simulation.cards import DEFAULT_CARD, Card
from seglab.simulation.memory_trace import MemoryTrace
from seglab.simulation.profile import Profile
from seglab.text.pairs import Pair
from seglab.text.rows import Rows

# What a run and its saved form both have, under one name.
_AS_THEY_ARE = (
    "userdict",
    "machine",
    "date",
    "table",
    "times",
    "cpu_times",
    "cold_seconds",
    "cut_speed",
    "saved_peaks",
    "sentence_batches",
    "check",
    "failure",
)


def save_runs(
    runs: Run | Sequence[Run],
    path: str | os.PathLike[str],
    *,
    card: str | int | Card | None = DEFAULT_CARD,
) -> Path:
    """Write runs as JSON, with their text, words, profiles, hardware and package versions.

    Each run's summary has its peaks on the simulated `card` too. A file already at `path` is
    replaced only once the new one is complete.
    """
    return FORMAT.save(path, _body(shown_on(card, _listed(runs))))


def runs_to_json(runs: Run | Sequence[Run], card: str | Card | None = DEFAULT_CARD) -> str:
    return FORMAT.text(_body(shown_on(card, _listed(runs))))


def holds_runs(source: PathOrFile) -> bool:
    """Whether a file says that it is saved runs, and so is no table of text."""
    try:
        return FORMAT.is_named_in(find_source(source))
    except SeglabError:  # whoever reads it next says why it cannot be opened
        return False


def load_runs(source: PathOrFile) -> list[Run]:
    """The runs in a path or a binary file object, each with `recorded` set."""
    return runs_in(find_source(source))


def runs_in(file: Source) -> list[Run]:
    document = FORMAT.load(file, Document)
    if place := document.first_damage():
        raise damaged(file.name, *place)
    tables, runs = [_opened_rows(each) for each in document.data], []
    for at, (saved, model) in enumerate(zip(document.runs, document.models(), strict=True)):
        try:
            runs.append(_opened_run(saved, tables[saved.data], model))
        except SeglabError:
            raise damaged(file.name, "runs", at, "settings") from None
    return runs


def _opened_rows(saved: SavedRows) -> Rows:
    bounds = tuple(accumulate(map(len, saved.sentences), initial=0))
    sentences = tuple(chain(*saved.sentences))
    if saved.second_texts is not None:
        sentences = tuple(map(Pair, sentences, saved.second_texts))
    return Rows(saved.index, saved.column, sentences, bounds, saved.whole, saved.pair)


def _opened_run(saved: SavedRun, rows: Rows, model: BaseModel) -> Run:
    strategy = saved.settings.find_strategy()
    assert strategy
    settings = Settings.of(strategy, model, **saved.settings.chosen)
    return Run(
        **{name: getattr(saved, name) for name in _AS_THEY_ARE},
        settings=settings,
        rows=rows,
        memory=MemoryTrace(**vars(saved.memory), cap=settings.memory_limit, failure=saved.failure),
        sentence_outputs=saved.sentence_words,
        recorded=True,
    )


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
    tables: list[dict[str, Any]] = []
    profiles: list[Profile] = []
    saved = [_saved_run(run, tables, profiles) for run in runs]
    return {
        "runs": adapter_for(list[SavedRun]).dump_python(saved),
        "data": tables,
        "profiles": adapter_for(list[Profile]).dump_python(profiles),
    }


def _saved_run(run: Run, tables: list[dict[str, Any]], profiles: list[Profile]) -> SavedRun:
    """Adds its rows to `tables` and its profile to `profiles`, unless they are there."""

    def profile_of(model: ProfiledModel | None) -> int | None:
        return _position(model.profile, profiles) if model and model.profile else None

    model = own_model(run)
    facts = model.facts if model else None
    given = model.reference if model and model.is_changed else None
    memory, strategy = run.memory, run.settings.strategy
    options = {name: getattr(run.settings, name) for name in OPTIONS}
    return SavedRun(
        **{name: getattr(run, name) for name in _AS_THEY_ARE},
        summary=_summary(run),
        data=_position(_rows_to_json(run.rows), tables),
        profile=profile_of(model),
        original=SavedOriginal(given.facts, profile_of(given)) if given else None,
        settings=SavedSettings(
            strategy=strategy.name, own=strategy.own, own_model=facts, **options
        ),
        memory=SavedMemory(memory.kind, memory.total, memory.before, memory.batches),
        sentence_words=() if model else run.sentence_outputs,
    )


def _position(value: object, values: list[Any]) -> int:
    if value not in values:
        values.append(value)
    return values.index(value)


def _summary(run: Run) -> dict[str, object]:
    """The figures of `lab.table`, with a failure's whole message."""
    summary = figures_of(run)
    del summary["recorded"]  # which is about this copy, and not about the run
    summary["column"] = label_to_json(run.rows.column)
    summary["pair"] = label_to_json(run.rows.pair)
    summary["failure"] = str(run.failure.message) if run.failure else None
    return summary | vars(run.saved_peaks) if run.saved_peaks else summary


def _rows_to_json(rows: Rows) -> dict[str, Any]:
    first_texts = [pair.texts[0] for pair in rows.pairs]
    return {
        "column": label_to_json(rows.column),
        "index": index_to_json(rows.index),
        "sentences": rows.by_row(first_texts or rows.sentences),
        "whole": vars(rows.text_lengths) if rows.text_lengths else None,
        "pair": label_to_json(rows.pair),
        "second_texts": [pair.texts[1] for pair in rows.pairs] or None,
    }
