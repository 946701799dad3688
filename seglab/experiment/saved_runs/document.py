"""The file: its version, its runs, and the text that they share."""

import json
import os
from collections.abc import Hashable, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

from seglab.errors import SeglabError
from seglab.experiment.records import Run
from seglab.experiment.saved_runs.labels import blamed_on, index_from_json, index_to_json
from seglab.experiment.saved_runs.values import from_json, json_text, to_json
from seglab.experiment.settings import BASELINE, STRATEGIES
from seglab.sizes import MIB
from seglab.text.reading.limits import MAX_JSON_BYTES
from seglab.text.reading.source import PathOrFile, Source, find_source
from seglab.text.rows import Rows
from seglab.text.writing.destination import write_whole

FORMAT = "seglab runs"
VERSION = 1

_VERDICTS = ("differs", "cut_lost", "cut_repeated", "both_lost")
_CAUSES = ("dictionary", "dropped", "repeated", "near_tie", "unknown")
_FAILURES = ("out_of_memory", "over_limit", "refused")


def save_runs(runs: Run | Sequence[Run], path: str | os.PathLike[str]) -> Path:
    """Write runs as JSON, with their text, words, hardware and package versions.

    A file already at `path` is replaced only once the new one is complete.
    """
    data = runs_to_json(runs).encode()
    if len(data) > MAX_JSON_BYTES:
        raise SeglabError("saved.too_large", name=Path(path).name, limit=MAX_JSON_BYTES // MIB)
    return write_whole(path, data)


def load_runs(source: PathOrFile) -> list[Run]:
    """The runs in a path or a binary file object, each with `recorded` set."""
    file = find_source(source, None)
    document = _document(file)
    try:
        tables = [_rows(saved, f"data[{at}]") for at, saved in enumerate(_list(document, "data"))]
        return [
            _run(saved, tables, f"runs[{at}]") for at, saved in enumerate(_list(document, "runs"))
        ]
    except ValueError as error:
        raise SeglabError("saved.damaged", name=file.name, where=error.args[0]) from None


def runs_to_json(runs: Run | Sequence[Run]) -> str:
    """Each run's `summary` is for reading. Loading ignores it, and derives the figures again."""
    tables: list[dict[str, Any]] = []
    saved = []
    for run in runs if isinstance(runs, Sequence) else [runs]:
        if not isinstance(run, Run):
            raise SeglabError("saved.not_a_run", kind=type(run).__name__)
        if (table := _rows_to_json(run.rows)) not in tables:
            tables.append(table)
        raw = to_json(run, Run, without=("rows", "recorded"))
        saved.append({"summary": _summary(run), "data": tables.index(table), **raw})
    return json_text({"format": FORMAT, "version": VERSION, "runs": saved, "data": tables}) + "\n"


def _summary(run: Run) -> dict[str, object]:
    return {
        "strategy": run.strategy,
        "rows": len(run.rows),
        "sentences": len(run.rows.sentences),
        "characters": run.rows.characters,
        "seconds": None if run.failure else run.seconds,
        "characters_per_second": run.characters_per_second,
        "times_cut": run.times_cut,
        "peak_reserved": run.memory.peak_reserved,
        "peak_allocated": run.memory.peak_allocated,
        "checked_rows": run.check.checked_rows,
        "equal_rows": run.check.equal_rows,
        "differing_rows": run.check.rows_with("differs"),
        "failure": str(run.failure.message) if run.failure else None,
    }


def _rows_to_json(rows: Rows) -> dict[str, Any]:
    return {
        "column": to_json(rows.column, Hashable),
        "index": index_to_json(rows.index),
        "sentences": [list(rows.sentences[start:end]) for start, end in pairwise(rows.bounds)],
    }


def _document(file: Source) -> dict[str, Any]:
    if file.size > MAX_JSON_BYTES:
        raise SeglabError("saved.too_large", name=file.name, limit=MAX_JSON_BYTES // MIB)
    data = file.head(file.size)
    try:
        document = json.loads(data)  # given bytes, it also reads the UTF-16 of PowerShell's `>`
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() not in data[:200].replace(b"\0", b""):
            raise SeglabError("saved.not_runs", name=file.name) from None
        if isinstance(error, UnicodeDecodeError) and error.end < len(error.object):
            raise SeglabError("saved.not_utf8", name=file.name) from None
        line = getattr(error, "lineno", data.count(b"\n") + 1)
        raise SeglabError("saved.not_json", name=file.name, line=line) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise SeglabError("saved.not_runs", name=file.name)
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise SeglabError("saved.damaged", name=file.name, where="version")
    if version > VERSION:
        raise SeglabError("saved.newer", name=file.name, version=version, known=VERSION)
    return document


def _list(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = document.get(key)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(key)
    return items


def _rows(saved: dict[str, Any], where: str) -> Rows:
    by_row = from_json(saved.get("sentences"), tuple[tuple[str, ...], ...], f"{where}.sentences")
    column = from_json(saved.get("column"), Hashable, f"{where}.column")
    with blamed_on(f"{where}.index"):
        index = index_from_json(saved["index"])
    if len(index) != len(by_row):
        raise ValueError(f"{where}.index")
    sentences = tuple(chain.from_iterable(by_row))
    return Rows(index, column, sentences, tuple(accumulate(map(len, by_row), initial=0)))


def _run(saved: dict[str, Any], tables: list[Rows], where: str) -> Run:
    table = from_json(saved.get("data"), int, f"{where}.data")
    if table >= len(tables):
        raise ValueError(f"{where}.data")
    run: Run = from_json(saved, Run, where, rows=tables[table], recorded=True)
    for field, sound in _soundness(run).items():
        if not sound:
            raise ValueError(f"{where}.{field}")
    return run


def _soundness(run: Run) -> dict[str, bool]:
    """What the views rely on and the types do not say, so that a bad file fails on opening."""
    rows, batches, check = len(run.rows), run.memory.batches, run.check
    sentences = 0 if run.failure else len(run.rows.sentences)
    return {
        "data": bool(run.rows.sentences),
        "settings.strategy": run.strategy in (BASELINE, *STRATEGIES),
        "settings.batch_size": (run.strategy == "chunked") == bool(run.settings.batch_size),
        "times": bool(run.times),
        "cpu_times": bool(run.cpu_times),
        "memory.kind": run.memory.kind in ("cpu", "cuda", "mps"),
        "memory.batches": bool(batches or run.failure)
        and all(batch.longest_row < rows for batch in batches),
        "sentence_words": len(run.sentence_words) == sentences,
        "sentence_batches": len(run.sentence_batches) == sentences
        and all(batch < len(batches) for batch in run.sentence_batches),
        "check": check.checked_rows <= check.total_rows == rows,
        "check.differences": all(
            each.position < rows and each.verdict in _VERDICTS and each.cause in _CAUSES
            for each in check.differences
        ),
        "failure.kind": not run.failure or run.failure.kind in _FAILURES,
    }
