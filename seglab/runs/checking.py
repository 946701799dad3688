"""Which rows of a run are checked. Its model compares their outputs with the reference."""

from dataclasses import replace
from typing import Literal

from seglab.errors import SeglabError, whole_number
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.runs.records import Run
from seglab.text.rows import Rows

CheckRows = int | Literal["auto", "all"]

AUTO_CHARACTERS = 40_000  # about 20 seconds of monpa.cut on two cores


def checked_rows_option(value: CheckRows) -> CheckRows:
    if value in ("auto", "all"):
        return value
    if isinstance(value, str):
        raise SeglabError("run.bad_check_rows", value=value)
    return whole_number("check_rows", value, least=0)


def rows_to_check(rows: Rows, check_rows: CheckRows) -> list[int]:
    """The positions of the rows that `check_rows` asks for."""
    if check_rows == "all":
        return list(range(len(rows)))
    if check_rows == "auto":
        return rows.sample(characters=AUTO_CHARACTERS)
    return rows.sample(rows=check_rows) if check_rows else []


def checking(
    run: Run, context: RunContext, check_rows: CheckRows, cut_speed: float | None = None
) -> Steps[Run]:
    """The run with its check. The reference is timed on the way, unless its speed is known."""
    if run.failure:
        return run
    if run.settings.gives_the_reference:
        run.model.remember(run.rows, run.sentence_outputs, context)
    speed, sample = run.cut_speed or cut_speed, rows_to_check(run.rows, check_rows)
    check, timed = yield from run.model.checking(
        run.rows, run.sentence_outputs, sample, context, timed=not speed
    )
    return replace(run, check=check, cut_speed=speed or timed)
