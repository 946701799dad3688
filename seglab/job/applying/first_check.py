"""The check before a job: a few of its batches, against one text at a time."""

from typing import Any, NamedTuple

import numpy as np

from seglab.errors import SeglabError
from seglab.job.applying.job import Job, batches_of, naming_the_row
from seglab.job.survey import Tell
from seglab.models.check import Check
from seglab.progress import Progress, Steps
from seglab.text.batches import Plan
from seglab.text.rows import Rows
from seglab.wording import Message, in_a_row

_OF_A_REAL_BATCH = 6  # texts


class _Trial(NamedTuple):
    """One batch of `texts`, and the places in it whose results are compared."""

    texts: Rows
    batch: list[int]
    compared: list[int]


def checking(job: Job, window: Rows) -> Steps[None]:
    """Raises if the job's results would be wrong. `window` has its first rows."""
    model, sample = job.runner.model, job.runner.sample
    yield Progress(Message(model.wording("run.checking")))
    with naming_the_row(sample):
        trials = _of_the_sample(job, job.counted(sample))
    if window.sentences:
        with naming_the_row(window):
            trials += _real_batches(job, job.counted(window))
    parts = [trial.texts.take(trial.batch) for trial in trials]
    outputs: list[Any] = []
    for part in parts:
        with naming_the_row(part):
            [found] = job.finishing(batches_of(part, Plan.of([range(len(part))])))
        outputs += [found[text] for text in part.sentences]
    rows = Rows.joined(parts)
    plan = Plan.of_sizes(np.arange(len(rows)), [len(part) for part in parts])
    places = zip(plan.starts.tolist(), trials, strict=True)
    compared = [start + at for start, trial in places for at in trial.compared]
    check, _ = yield from model.checking(rows, outputs, plan, compared, job.runner.context)
    _stop_if_wrong(check, job.tell)


def _of_the_sample(job: Job, sample: Rows) -> list[_Trial]:
    """Its batches, and its shortest text beside its longest, which sorting keeps apart."""
    batches = [each.tolist() for each in job.plan(sample)]
    shortest, longest = int(sample.model_lengths.argmin()), int(sample.model_lengths.argmax())
    if shortest != longest and job.options.batch_size != 1:
        batches.append([shortest, longest])
    return [_Trial(sample, batch, list(range(len(batch)))) for batch in batches]


def _real_batches(job: Job, window: Rows) -> list[_Trial]:
    """The batch with the most texts, and the one with the most padding."""
    plan, lengths = job.plan(window), window.model_lengths
    padding = plan.padding(lengths)
    largest = plan[int(padding.sizes.argmax())]
    spread = np.linspace(0, len(largest) - 1, _OF_A_REAL_BATCH).astype(int)
    trials = [_Trial(window, largest.tolist(), np.unique(spread).tolist())]
    gaps = padding.longest - padding.shortest
    if gaps.any():
        padded = plan[int((gaps / padding.longest).argmax())]
        shortest = np.argsort(lengths[padded], kind="stable")[:_OF_A_REAL_BATCH]
        trials.append(_Trial(window, padded.tolist(), sorted(shortest.tolist())))
    return trials


def _stop_if_wrong(check: Check, tell: Tell) -> None:
    if check.passed:
        return
    if check.found_a_fault:
        # The check's count of all rows is that of these few batches, which would mislead.
        figures = in_a_row(*(each for each in check.messages() if each.key != "run.sampled"))
        [cause] = check.diagnosis or [Message("apply.no_cause")]
        raise SeglabError("apply.check_failed", figures=figures, cause=cause)
    for doubt in check.diagnosis or check.messages():
        tell(doubt)
