"""From a DataFrame to a proven batch size."""

import time
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import chain
from math import inf
from numbers import Real

import numpy as np
import pandas as pd

from seglab.errors import SeglabError
from seglab.models.base import BaseModel
from seglab.models.check import Check
from seglab.models.choosing import as_model, prepare
from seglab.models.monpa import MONPA
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.probes.turns import in_turn
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.runs.checking import riskiest_rows
from seglab.runs.settings import Settings
from seglab.runs.strategies import CHUNKED, FAST
from seglab.runs.timing import timed_pass
from seglab.sizes import parse_memory_limit
from seglab.text.batches import Plan
from seglab.text.columns import text_columns
from seglab.text.rows import Rows
from seglab.tuning.records import Sweep, Tuning
from seglab.tuning.samples import as_rows, longest_sentences
from seglab.tuning.sweep import CHECKING, BatchedOutputs, Budget, Sweeper
from seglab.wording import Message

DEFAULT_SECONDS = 60
LEAST_SECONDS = 2


def tune(
    df: pd.DataFrame,
    column: Hashable | None = None,
    *,
    pair: Hashable | None = None,
    model: object = None,
    seconds: float = DEFAULT_SECONDS,
    memory_limit: int | str | None = None,
    device: str = "auto",
) -> Tuning:
    """Find the batch size for the "chunked" strategy, on samples of this column.

    The result's `batch_size` is the smallest within noise of the fastest. It has been run on the
    longest sentences and checked against `monpa.cut`.

    Args:
        pair: A second column, as `run` takes it.
        model: Your own in place of monpa, as `run` takes it. Loading it is outside the budget.
        seconds: The time budget, however large the data.
        memory_limit: Such as "512 MiB". The recommendation uses at most 80% of it.
    """
    chosen = as_model(model)
    started = time.perf_counter()
    texts, context = text_columns(df, column, pair), RunContext.on(device)
    rows = chosen.rows_of(*texts)
    spent = time.perf_counter() - started
    rows, prepared = prepare(chosen, rows, context.device)
    steps = find_batch_size(
        rows,
        context,
        prepared,
        seconds=seconds,
        memory_limit=memory_limit,
        started=time.perf_counter() - spent,
    )
    return finish_with_bar(in_turn(steps))


def find_batch_size(
    rows: Rows,
    context: RunContext,
    model: BaseModel = MONPA,
    *,
    seconds: float = DEFAULT_SECONDS,
    memory_limit: int | str | None = None,
    started: float | None = None,
    on_sweep: Callable[[Sweep], object] = lambda sweep: None,
) -> Steps[Tuning]:
    """`tune` in steps. `started` is when the caller began to spend the budget."""
    if not isinstance(seconds, Real) or not LEAST_SECONDS <= seconds < inf:
        raise SeglabError("tune.bad_seconds", value=seconds, least=LEAST_SECONDS)
    limit = None if memory_limit is None else parse_memory_limit(memory_limit)
    rows.require_text()
    budget = Budget(context.timer, context.timer() if started is None else started, seconds)
    for strategy in CHUNKED, FAST:
        if strategy.model_for(model):
            settings = Settings.of(strategy, model, batch_size=1)
            yield Progress(Message("run.warming_up", title=settings.title))
            warm_up(settings.model, context)
    # Where getting ready took most of the budget, an answer is worth more than the deadline.
    budget = replace(budget, seconds=max(seconds, budget.spent + seconds / 2))

    sweeper = Sweeper(rows, context, budget, limit, on_sweep, model)
    ending = yield from sweeper.run()
    size, peak, outputs = yield from _prove(sweeper, rows, context, budget)
    check = yield from _check(sweeper.sweep, rows, outputs, context, budget)
    return Tuning(size, budget.spent, peak, check, sweeper.sweep, seconds, ending)


def _prove(
    sweeper: Sweeper, rows: Rows, context: RunContext, budget: Budget
) -> Steps[tuple[int, int, BatchedOutputs]]:
    """Runs the chosen size on the longest sentences, and the next choice if that one fails.

    Returns the size that passed, its peak memory there, and its outputs.
    """
    if not sweeper.sweep.cut.speeds:
        raise SeglabError("tune.nothing_fits", device=str(context.device))
    while choice := sweeper.sweep.choice:
        size = choice.batch_size
        candidate = sweeper.candidates[size]
        if size > 1 and sweeper.proof_seconds(size) > budget.left:
            candidate.drop("no_time")
            continue
        numbers, stage = longest_sentences(rows, size), Message("tune.proving", size=size)
        sweeper.load_model(choice.settings)
        steps = timed_pass(as_rows(rows, numbers), choice.settings, context, stage)
        done = yield from budget.follow(steps, stage)
        peak = sweeper.judge_memory(candidate, done)
        if not candidate.trial.failed:
            return (
                size,
                peak,
                {**candidate.outputs, tuple(numbers): done.outputs},
            )
    raise SeglabError("tune.nothing_fits", device=str(context.device))


def _check(
    sweep: Sweep, rows: Rows, outputs: BatchedOutputs, context: RunContext, budget: Budget
) -> Steps[Check]:
    """Checks as many of the sentences as there is time for, and those most likely to differ."""
    sample = as_rows(rows, list(chain(*outputs)))
    plan = Plan.of_sizes(np.arange(len(sample)), [len(batch) for batch in outputs])
    seconds = min(0.6 * budget.left, CHECKING * budget.seconds)
    riskiest = riskiest_rows(sample, plan, 1)
    characters = seconds * sweep.cut.speed - sample.lengths[riskiest].sum()
    chosen = sorted({*riskiest, *(sample.sample(characters=characters) if characters > 0 else ())})
    steps = sweep.model.checking(sample, list(chain(*outputs.values())), plan, chosen, context)
    check, _ = yield from budget.follow(steps, Message(sweep.model.wording("run.checking")))
    return check
