"""Which rows of a run are checked. Its model compares their outputs with the reference."""

from dataclasses import replace
from typing import Literal

import numpy as np

from seglab.errors import SeglabError, whole_number
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.runs.records import Run
from seglab.runs.strategies import one_at_a_time
from seglab.text.batches import Plan
from seglab.text.rows import Rows

CheckRows = int | Literal["auto", "all"]

AUTO_CHARACTERS = 40_000  # about 20 seconds of monpa.cut on two cores
_MOST_OF_A_BATCH = 32


def checked_rows_option(value: CheckRows) -> CheckRows:
    if value in ("auto", "all"):
        return value
    if isinstance(value, str):
        raise SeglabError("run.bad_check_rows", value=value)
    return whole_number("check_rows", value, least=0)


def rows_to_check(rows: Rows, plan: Plan, check_rows: CheckRows) -> list[int]:
    """The positions of the rows that `check_rows` asks for, and of those most likely to differ."""
    if check_rows == "all":
        return list(range(len(rows)))
    if check_rows == 0:
        return []
    if check_rows == "auto":
        sample = rows.sample(characters=AUTO_CHARACTERS)
    else:
        sample = rows.sample(rows=check_rows)
    return sorted({*sample, *riskiest_rows(rows, plan, _MOST_OF_A_BATCH)})


def riskiest_rows(rows: Rows, plan: Plan, most: int) -> list[int]:
    """The longest text's row, and those of the most padded batch: its `most` shortest texts."""
    lengths = rows.model_lengths
    padded = plan.padding(lengths).padded
    sentences = [int(lengths.argmax())]
    if padded.any():
        batch = plan[int(padded.argmax())]
        sentences += batch[np.argsort(lengths[batch], kind="stable")[:most]].tolist()
    return [rows.row_of_sentence[at] for at in sentences]


def checking(
    run: Run, context: RunContext, check_rows: CheckRows, cut_speed: float | None = None
) -> Steps[Run]:
    """The run with its check. The reference is timed on the way, unless its speed is known."""
    if run.failure:
        return run
    if run.settings.gives_the_reference:
        run.model.remember(run.rows, run.sentence_outputs, context)
    speed, plan = run.cut_speed or cut_speed, run.settings.plan(run.rows)
    if run.model.chooses_batches:  # it pads nothing, so no batch is riskier than another
        plan = one_at_a_time(run.rows)
    sample = rows_to_check(run.rows, plan, check_rows)
    check, timed = yield from run.model.checking(
        run.rows, run.sentence_outputs, plan, sample, context, timed=not speed
    )
    return replace(run, check=check, cut_speed=speed or timed)
