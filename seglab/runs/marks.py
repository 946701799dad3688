"""Saved runs that were handed in, as one table to mark. It runs none of the students' code."""

import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from seglab.errors import SeglabError
from seglab.files.reading import open_table
from seglab.files.source import find_source
from seglab.runs.records import Run
from seglab.runs.saved_runs import runs_in
from seglab.runs.simulating import simulate_uncapped
from seglab.simulation.cards import Card
from seglab.sizes import MIB
from seglab.text.characters import encodable
from seglab.wording import Message, in_a_row

_LONGEST_CELL = 500  # characters, so that one file cannot spoil the sheet


class Marks(NamedTuple):
    table: pd.DataFrame
    problems: list[Message]
    runs: int


def mark(files: Iterable[Path], card: Card, lang: str) -> Marks:
    """A row for each run, and one for each file that gave none."""
    opened = {path: _open(path) for path in files}
    runs = {path: found for path, found in opened.items() if isinstance(found, list)}
    votes = Counter(text for each in runs.values() for text in dict.fromkeys(map(_text, each)))
    most = max(votes.values(), default=0)
    usual = {text for text, files in votes.items() if files == most}
    lines: list[dict[str, object]] = []
    problems: dict[Path, Message] = {}
    for path, found in opened.items():
        if isinstance(found, Message):
            problems[path] = found
            lines.append({"file": path.as_posix(), "problem": found})
            continue
        for run in found:
            if is_other := _text(run) not in usual:
                problems[path] = Message("own.other_data", name=path.as_posix())
            problem = problems[path] if is_other else None
            lines.append({"file": path.as_posix(), **_figures(run, card), "problem": problem})

    def cell(value: object) -> object:
        value = value.text(lang) if isinstance(value, Message) else value
        return encodable(value[:_LONGEST_CELL]) if isinstance(value, str) else value

    table = pd.DataFrame([{key: cell(each[key]) for key in each} for each in lines], dtype=object)
    in_order = max(map(list, lines), key=len, default=[])
    told = list(problems.values())
    if len(usual) > 1:  # a vote cannot say which of them was set
        told.append(Message("data.no_usual_text", texts=len(usual)))
    return Marks(table[in_order], told, sum(map(len, runs.values())))


def is_sheet_of_marks(path: Path) -> bool:
    """Whether `mark` wrote it, whatever it is called and whichever columns were added since."""
    try:
        return {"file", "simulated_card", "problem"} <= set(open_table(path, header=True).columns)
    except SeglabError:
        return False


def _open(path: Path) -> list[Run] | Message:
    try:
        runs = runs_in(find_source(path, path.as_posix()))
    except SeglabError as error:
        return error.message
    return runs or Message("own.empty_file", name=path.as_posix())


def _text(run: Run) -> tuple[object, ...]:
    return run.rows.sentences, run.rows.whole


def _figures(run: Run, card: Card) -> dict[str, object]:
    rows, settings = run.rows, run.settings
    simulated = None if settings.own_model else simulate_uncapped(rows, settings, card).memory
    digest = f"{zlib.crc32(ascii(rows.sentences).encode()):08x}"
    sizes = {"rows": len(rows), "sentences": len(rows.sentences), "characters": rows.characters}
    peaks, is_planned = simulated and simulated.peaks, not settings.model.chooses_batches
    return {
        "name": run.name,
        "strategy": run.strategy,
        "data": Message("own.data", **sizes, digest=digest),
        "batches": len(settings.plan(rows)) if is_planned else None,
        "padding": round(run.padding, 6) if is_planned else None,
        "simulated_card": card.name,
        "simulated_fits": simulated and simulated.fits,
        "simulated_peak_reserved_mib": peaks and round(peaks.reserved / MIB, 1),
        "simulated_peak_allocated_mib": peaks and round(peaks.allocated / MIB, 1),
        "reported_check": run.failure.message if run.failure else in_a_row(*run.check.messages()),
        "reported_seconds": None if run.failure else round(run.seconds, 3),
        "reported_machine": f"{run.machine.name} ({run.machine.device})",
    }
