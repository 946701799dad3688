"""From rows to a batch size that was measured, proven and checked."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from math import inf
from numbers import Real

import numpy as np

from seglab.errors import SeglabError
from seglab.models.base import BaseModel
from seglab.models.check import Check
from seglab.models.monpa import MONPA
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.progress import Progress, Steps
from seglab.runs.checking import riskiest_rows
from seglab.runs.settings import Settings
from seglab.runs.strategies import CHUNKED, FAST
from seglab.runs.timing import timed_pass
from seglab.sizes import parse_memory_limit
from seglab.text.batches import Plan
from seglab.text.rows import Rows
from seglab.tuning.records import DEFAULT_SECONDS, LEAST_SECONDS, Sweep, Tuning
from seglab.tuning.samples import as_rows, longest_sentences
from seglab.tuning.sweep import CHECKING, BatchedOutputs, Budget, Sweeper
from seglab.wording import Message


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
