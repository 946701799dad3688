"""Runs as a table: for pandas, for a page and for a terminal."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from seglab.experiment.records import Run
from seglab.sizes import format_size
from seglab.views.html import join, muted, signed, table
from seglab.views.runs.labels import check_tone, conditions, dotted_name, memory_name, settings_name
from seglab.views.terminal import text_table
from seglab.views.units import MISSING, ratio, seconds
from seglab.wording import say

_FRAME_COLUMNS = {
    "strategy": lambda run: run.strategy,
    "batch_size": lambda run: run.settings.batch_size,
    "sort": lambda run: run.settings.sort,
    "memory_limit": lambda run: run.settings.memory_limit,
    "device": lambda run: run.machine.device,
    "rows": lambda run: len(run.rows),
    "characters": lambda run: run.rows.characters,
    "seconds": lambda run: None if run.failure else run.seconds,
    "cpu_seconds": lambda run: None if run.failure else run.cpu_seconds,
    "cold_seconds": lambda run: run.cold_seconds,
    "characters_per_second": lambda run: run.characters_per_second,
    "times_cut": lambda run: run.times_cut,
    "peak_reserved": lambda run: run.memory.peak_reserved,
    "peak_allocated": lambda run: run.memory.peak_allocated,
    "equal_rows": lambda run: run.check.equal_rows,
    "checked_rows": lambda run: run.check.checked_rows,
    "failure": lambda run: run.failure and run.failure.kind,
    "recorded": lambda run: run.recorded,
}


def runs_frame(runs: Sequence[Run]) -> pd.DataFrame:
    values = {name: [read(run) for run in runs] for name, read in _FRAME_COLUMNS.items()}
    frame = pd.DataFrame(values, index=pd.RangeIndex(1, len(runs) + 1, name="run"))
    return frame.astype({"batch_size": "Int64", "memory_limit": "Int64"})


def runs_table(runs: Sequence[Run], lang: str) -> Markup:
    rows = []
    for number, run in enumerate(runs, 1):
        tone = "bad" if run.failure else check_tone(run.check)
        name = join([dotted_name(run.settings, lang), muted(*conditions(run, lang))])
        about = [number, name, run.machine.device, f"{len(run.rows):,}", f"{run.rows.characters:,}"]
        rows.append([*about, *_figures(run, lang), signed(_outcome(run, lang), tone)])
    about_head = [
        say(f"batching.head_{key}", lang) for key in ("strategy", "device", "rows", "characters")
    ]
    return table(["#", *about_head, *_head(runs, lang)], rows, numeric=range(3, 10))


def runs_text(runs: Sequence[Run], lang: str) -> str:
    rows = [
        [settings_name(run.settings).text(lang), *_figures(run, lang), _outcome(run, lang)]
        for run in runs
    ]
    return text_table(
        [say("batching.head_strategy", lang), *_head(runs, lang)], rows, numeric=range(1, 6)
    )


def _head(runs: Sequence[Run], lang: str) -> list[str]:
    kinds = dict.fromkeys(run.memory.kind for run in runs)
    peaks = (
        " / ".join(dict.fromkeys(memory_name(name, kind, lang) for kind in kinds))
        for name in ("reserved", "allocated")
    )
    return [
        *(say(f"batching.head_{key}", lang) for key in ("time", "speed", "times_cut")),
        *(say("batching.peak_of", lang, figure=name) for name in peaks),
        say("batching.head_check", lang),
    ]


def _figures(run: Run, lang: str) -> list[str]:
    memory, speed = run.memory, run.characters_per_second
    time = seconds(run.seconds, lang)
    if len(run.times) > 1:
        time += f" ({min(run.times):.3g}–{max(run.times):.3g})"
    peaks = memory.peak_reserved, memory.peak_allocated
    return [
        MISSING if run.failure else time,
        f"{speed:,.0f}" if speed else MISSING,
        ratio(run.times_cut),
        *(format_size(peak) if memory.batches else MISSING for peak in peaks),
    ]


def _outcome(run: Run, lang: str) -> str:
    if run.failure:
        return say(f"batching.failed_{run.failure.kind}", lang)
    return " · ".join(message.text(lang) for message in run.check.messages())
