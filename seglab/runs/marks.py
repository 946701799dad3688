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
from seglab.runs.columns import figures_of
from seglab.runs.records import Run
from seglab.runs.saved_runs import runs_in
from seglab.runs.simulating import simulated_on
from seglab.simulation.cards import Card
from seglab.simulation.estimate import rounded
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
    votes = Counter(text for each in runs.values() for text in dict.fromkeys(map(_task, each)))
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
            if is_other := _task(run) not in usual:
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


def _task(run: Run) -> tuple[object, ...]:
    """What must be equal for two runs to be marked against each other: text, tokens and weights."""
    return run.rows.sentences, run.lengths_as_given, run.model.reference.footprint.weights


def _figures(run: Run, card: Card) -> dict[str, object]:
    """It is simulated again here, even if it was made on CUDA."""
    found = figures_of(simulated_on(card, run))
    seconds = found["estimated_seconds"]
    digest = f"{zlib.crc32(ascii(run.rows.sentences).encode()):08x}"
    sizes = {name: found[name] for name in ("rows", "sentences", "characters")}
    return {
        **{name: found[name] for name in ("name", "strategy", "model", "dtype", "max_length")},
        "data": Message("own.data", **sizes, digest=digest),
        "batches": found["batches"],
        "padding": _rounded(found["padding"], 6) if found["batches"] else None,
        "simulated_card": card.name,
        "simulated_fits": found["simulated_fits"],
        "simulated_peak_reserved_mib": _rounded(found["simulated_peak_reserved"], 1, MIB),
        "simulated_peak_allocated_mib": _rounded(found["simulated_peak_allocated"], 1, MIB),
        "estimated_seconds": seconds and rounded(seconds),
        "reported_check": run.failure.message if run.failure else in_a_row(*run.check.messages()),
        "reported_seconds": _rounded(found["seconds"], 3),
        "reported_machine": f"{run.machine.name} ({run.machine.device})",
    }


def _rounded(value: float | None, digits: int, unit: int = 1) -> float | None:
    return None if value is None else round(value / unit, digits)
