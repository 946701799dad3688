"""`seglab doctor --gpu`: whether the words, probe, simulation, estimates and cap hold on a GPU."""

from collections.abc import Callable
from typing import NamedTuple

import torch

from seglab.errors import SeglabError
from seglab.models.monpa import MONPA
from seglab.models.warm_up import warm_up
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.runs.comparing import comparing
from seglab.runs.records import Run
from seglab.runs.settings import Settings
from seglab.runs.simulating import simulate_rows
from seglab.runs.strategies import ALL_AT_ONCE, CHUNKED, compared_by_default
from seglab.runs.timing import run_batches
from seglab.simulation.cards import Card
from seglab.sizes import MIB, format_size
from seglab.text.rows import Rows
from seglab.text.sample import sample
from seglab.wording import Message

_ROWS = 100
_CAP_ABOVE_REST = 96 * MIB  # two sentences fit, and fifteen long ones do not
_SIMULATION_WITHIN, _SIMULATION_SLACK = 0.1, 4 * MIB


class Outcome(NamedTuple):
    """One that is not `required` is only a warning when it has not passed."""

    subject: Message
    passed: bool
    found: Message
    required: bool = True


def check_gpu(context: RunContext, on_run: Callable[[Run], object]) -> Steps[list[Outcome]]:
    if not isinstance(card := context.probe.room(), Card):
        raise SeglabError("setup.needs_cuda")
    rows = Rows.of(sample()["text"].head(_ROWS))
    usual = (Settings.of(e, batch_size=context.kind.batch_size) for e in compared_by_default(MONPA))
    runs = yield from comparing(rows, context, usual, on_run=on_run)
    outcomes = [_words(run) for run in runs[1:]] + [_simulation(run, card) for run in runs]
    outcomes += [_time(run, card) for run in runs]
    chunked = next(run for run in runs if run.settings.strategy is CHUNKED)
    outcomes.append(_probe(chunked, context))

    cap = chunked.memory.before.reserved + _CAP_ABOVE_REST
    capped = (Settings.of(each, batch_size=2, memory_limit=cap) for each in (ALL_AT_ONCE, CHUNKED))
    failed, recovered = yield from comparing(rows, context, capped, on_run=on_run)
    held = failed.failure is not None and failed.memory.peak_reserved <= cap
    found = Message(
        "setup.capped", cap=format_size(cap), failed=_ending(failed), next=_ending(recovered)
    )
    outcomes.append(Outcome(Message("setup.cap"), held and _words(recovered).passed, found))
    return outcomes


def _ending(run: Run) -> Message:
    failure = run.failure
    return Message(f"batching.failed_{failure.kind}") if failure else run.check.messages()[0]


def _words(run: Run) -> Outcome:
    passed = not (run.failure or run.has_wrong_outputs)
    return Outcome(Message("setup.words_of", name=run.settings.title), passed, _ending(run))


def _simulation(run: Run, card: Card) -> Outcome:
    simulated = simulate_rows(run.rows, run.settings, card)
    expected = simulated.peak_reserved, simulated.peak_allocated
    measured = run.memory.peak_reserved, run.memory.peak_allocated
    passed = all(
        abs(one - other) <= _SIMULATION_WITHIN * other + _SIMULATION_SLACK
        for one, other in zip(expected, measured, strict=True)
    )
    found = Message("setup.against_simulation", measured=_pair(measured), simulated=_pair(expected))
    return Outcome(Message("setup.simulation_of", name=run.settings.title), passed, found)


def _time(run: Run, card: Card) -> Outcome:
    """Whether its time is in the estimate's range. A busy host can miss, so it only warns."""
    subject = Message("setup.time_of", name=run.settings.title)
    if run.failure:
        return Outcome(subject, False, _ending(run), required=False)
    measured = Message("clock.seconds", count=f"{run.seconds:,.3f}")
    if not (estimate := simulate_rows(run.rows, run.settings, card).estimate):
        return Outcome(subject, False, Message("setup.no_estimate", measured=measured), False)
    low, high = estimate.range
    is_inside = low <= run.seconds <= high
    key = "setup.inside_estimate" if is_inside else "setup.outside_estimate"
    found = Message(key, measured=measured, estimate=estimate.message)
    if estimate.speed_of:
        found = Message("setup.at_speed_of", found=found, card=estimate.speed_of)
    return Outcome(subject, is_inside, found, required=False)


def _probe(run: Run, context: RunContext) -> Outcome:
    """Repeats an early run with no probe. Equal peaks also show that order does not matter."""
    warm_up(run.model, context)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats(context.device)
    if not run.failure:
        for _ in run_batches(run.rows, run.settings, context):
            pass
    counted = (
        torch.cuda.max_memory_reserved(context.device),
        torch.cuda.max_memory_allocated(context.device),
    )
    probed = run.memory.peak_reserved, run.memory.peak_allocated
    found = Message("setup.against_counters", probed=_pair(probed), counted=_pair(counted))
    return Outcome(Message("setup.probe"), probed == counted, found)


def _pair(sizes: tuple[int, int]) -> str:
    return " / ".join(map(format_size, sizes))
