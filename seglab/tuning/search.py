"""From rows to a way to batch that was measured, proven and checked."""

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
from seglab.simulation.forecast import forecast_if_known
from seglab.sizes import parse_memory_limit
from seglab.text.batches import Plan
from seglab.text.rows import Rows
from seglab.tuning.deadline import TimeBudget
from seglab.tuning.records import DEFAULT_SECONDS, LEAST_SECONDS, Sweep, Trial, Tuning
from seglab.tuning.samples import as_rows
from seglab.tuning.sweep import CHECKING, BatchedOutputs, Sweeper
from seglab.tuning.ways import why_only_plain
from seglab.wording import Message


def measure_tuning(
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
    budget = TimeBudget(context.timer, context.timer() if started is None else started, seconds)
    for strategy in CHUNKED, FAST:
        if strategy.model_for(model):
            settings = Settings.of(strategy, model, batch_size=1)
            yield Progress(Message("run.warming_up", title=settings.title))
            warm_up(settings.model, context)
    # Where getting ready took most of the budget, an answer is worth more than the deadline.
    budget = replace(budget, seconds=max(seconds, budget.spent + seconds / 2))

    sweeper = Sweeper(rows, context, budget, limit, on_sweep, model)
    ending = yield from sweeper.run()
    peaks: dict[Settings, int] = {}  # of those that are proven
    # One that fails is ruled out, which can change both choices.
    while sweeper.sweep.cut.speeds and (plain := (sweep := sweeper.sweep).plain_choice):
        chosen = sweep.choice or plain
        if not (due := [each for each in (chosen, plain) if each.settings not in peaks]):
            break
        if (peak := (yield from _prove(due[0], sweeper, rows, context, budget))) is not None:
            peaks[due[0].settings] = peak
    else:
        raise SeglabError("tune.nothing_fits", device=str(context.device))
    outputs = [sweeper.candidates[each.settings].outputs for each in dict.fromkeys([chosen, plain])]
    check = yield from _check(model, sweep.cut.speed, rows, outputs, context, budget)
    return Tuning(
        chosen=chosen,
        plain=plain,
        seconds=budget.spent,
        only_plain=why_only_plain(rows, model),
        peak_memory=peaks[chosen.settings],
        check=check,
        sweep=sweep,
        budget=seconds,
        ending=ending,
    )


def _prove(
    trial: Trial, sweeper: Sweeper, rows: Rows, context: RunContext, budget: TimeBudget
) -> Steps[int | None]:
    """Runs a trial's worst batches. Returns their peak memory, or None if it is now ruled out."""
    candidate, probe = sweeper.candidates[trial.settings], context.probe
    is_plain, peaks = trial.way == "plain", []
    if (trial.batch_size > 1 or not is_plain) and sweeper.proof_seconds(trial) > budget.left:
        candidate.drop("no_time")
        return None
    # Batches that keep growing leave gaps on a GPU, which no single batch shows.
    sweeper.load_tuned_model()
    may_fragment = probe.card and not is_plain
    if may_fragment and not forecast_if_known(trial.settings.workload(rows), probe.room()).fits:
        candidate.drop("refused")
        return None
    stage = Message("tune.proving", way=trial.name)
    for numbers in sweeper.proof_batches(candidate):
        done = yield from budget.follow(sweeper.timing(trial.settings, [numbers], stage), stage)
        peaks.append(sweeper.judge_memory(candidate, done))
        if candidate.trial.failed:
            return None
        candidate.outputs[numbers] = done.outputs
    return max(peaks)


def _check(
    model: BaseModel,
    cut_speed: float,
    rows: Rows,
    runs: list[BatchedOutputs],
    context: RunContext,
    budget: TimeBudget,
) -> Steps[Check]:
    """Checks as many sentences as there is time for, and each run's most likely to differ."""
    batches = [numbers for run in runs for numbers in run]
    sample = as_rows(rows, list(chain(*batches)))
    plan = Plan.of_sizes(np.arange(len(sample)), list(map(len, batches)))
    riskiest, first = set[int](), 0
    for run in runs:
        sizes = list(map(len, run))
        its_plan = Plan.of_sizes(first + np.arange(sum(sizes)), sizes)
        riskiest.update(riskiest_rows(sample, its_plan, 1))
        first += sum(sizes)
    seconds = min(0.6 * budget.left, CHECKING * budget.seconds)
    characters = seconds * cut_speed - sample.lengths[list(riskiest)].sum()
    chosen = sorted({*riskiest, *(sample.sample(characters=characters) if characters > 0 else ())})
    outputs = [output for run in runs for batch in run.values() for output in batch]
    steps = model.checking(sample, outputs, plan, chosen, context)
    check, _ = yield from budget.follow(steps, Message(model.wording("run.checking")))
    return replace(check, effect=check.effect.with_tokens_of(rows)) if check.effect else check
