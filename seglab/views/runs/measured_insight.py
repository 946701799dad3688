"""What a sound run's measured time shows, and what to try next."""

from math import ceil

from seglab.runs.records import Run
from seglab.tuning.ways import Tried
from seglab.views.formatting import (
    ONE_PASS_NOISE,
    percent,
    ratio,
    too_close,
)
from seglab.views.runs.labels import settings_name
from seglab.wording import Message

_WORTH_SORTING = 0.08  # of all positions
_WORTH_NAMING = 0.95  # of the other run's memory


def measured_insight(run: Run, rival: Run | None, tuned: Tried | None) -> Message:
    """`rival` is the fastest other way of batching, and `tuned` the one that Tune chose."""
    if rival and too_close(run.times, rival.times):
        return _too_close(run, rival)
    finding, advice = _finding(run, rival), _advice(run, tuned)
    name = settings_name(run.settings)
    return Message("insight.sentence", name=name, finding=finding, advice=advice)


def _too_close(run: Run, rival: Run) -> Message:
    smaller, larger = sorted([run, rival], key=lambda each: each.shown_memory.demand)
    saves = smaller.shown_memory.demand < _WORTH_NAMING * larger.shown_memory.demand
    key = "too_close_but" if saves else "too_close"
    if len(run.times) == 1:
        key = "too_close_once"
    return Message(
        f"insight.{key}",
        name=settings_name(run.settings),
        rival=settings_name(rival.settings),
        smaller=settings_name(smaller.settings),
    )


def _finding(run: Run, rival: Run | None) -> Message:
    times = run.times_cut
    if run.settings.strategy.is_baseline:
        return Message("insight.baseline")
    if times is None:
        return Message(run.model.wording("insight.unchecked"))
    if run.check.agreement is not None:
        return Message("insight.draft", times=ratio(times), share=percent(run.check.agreement))
    if run.model.chooses_batches:
        if rival is None:
            return Message("insight.fast", times=ratio(times))
        lead, name = ratio(rival.seconds / run.seconds), settings_name(rival.settings)
        return Message("insight.fast_against", times=ratio(times), lead=lead, rival=name)
    level = abs(times - 1) <= 2 * ONE_PASS_NOISE
    key = "insight.level" if level else "insight.faster" if times > 1 else "insight.slower"
    return Message(run.model.wording(key), times=ratio(times), share=run.padding)


def _advice(run: Run, tuned: Tried | None) -> Message:
    settings, usual = run.settings, run.memory.device.batch_size
    if tuned and tuned.settings.batch_size:
        usual = tuned.batch_size
    if not (settings.model.is_exact or run.check.differences):
        return Message("insight.try_exact")
    if tuned and settings.strategy.options:
        if Tried(settings).options == tuned.options:
            return Message(run.model.wording("insight.is_tuned"))
        return Message("insight.try_tuned", way=tuned.label)
    if (settings.batch_size or 0) > 2 * usual and (run.times_cut or 1) < 1:
        return Message("insight.try_smaller", size=usual)
    if (if_sorted := run.padding_if_sorted) is not None:
        if run.padding - if_sorted > _WORTH_SORTING:
            return Message("insight.try_sorting", share=if_sorted)
        if if_sorted > 2 * _WORTH_SORTING:
            return Message("insight.try_smaller_sorted")
    count = len(run.rows.sentences)  # a batch that holds them all would be all at once again
    key = run.model.wording(settings.strategy.advice)
    return Message(key, size=usual if usual < count else ceil(count / 2))
