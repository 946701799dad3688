"""One sentence on what a run shows and what to try next, derived from its figures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from seglab.runs.records import Run
from seglab.simulation.estimate import Estimate
from seglab.sizes import format_size
from seglab.text.batches import Padding
from seglab.tuning.ways import Tried
from seglab.views.formatting import (
    ONE_PASS_NOISE,
    about_times,
    percent,
    ratio,
    rough_count,
    too_close,
)
from seglab.views.runs.labels import check_tone, estimated_speed, settings_name
from seglab.views.runs.saving import saving
from seglab.wording import Message, in_a_row

_WORTH_SORTING = 0.08  # of all positions
_WORTH_NAMING = 0.95  # of the other run's memory


class Insight(NamedTuple):
    message: Message
    tone: str | None = None


def insight(run: Run, runs: Sequence[Run] = (), tuned: Tried | None = None) -> Insight:
    """What to say of a run, given others to compare it with and any way that Tune chose."""
    name = settings_name(run.settings)
    if run.failure:
        return Insight(Message("insight.about", name=name, text=run.failure.message), "bad")
    if run.model.is_changed:
        return _about_change(run, runs)
    if run.check.diagnosis:
        return Insight(run.check.diagnosis[0], "warn" if run.check.doubt else "bad")
    if run.has_wrong_outputs:
        causes = {each.cause for each in run.check.differences if each.verdict == "differs"}
        key = "insight.dictionary" if causes == {"dictionary"} else "insight.differs"
        return Insight(Message(key, rows=run.check.rows_with("differs")), "bad")
    if not run.shown_memory.fits:
        return Insight(Message("insight.about", name=name, text=run.shown_memory.message), "warn")
    rival = min(_rivals(run, runs), key=lambda each: each.shown_seconds or 0, default=None)
    if run.estimate:
        return Insight(_on_simulated_gpu(run, run.estimate, rival, tuned))
    if rival and too_close(run.times, rival.times):
        smaller, larger = sorted([run, rival], key=lambda each: each.shown_memory.demand)
        saves = smaller.shown_memory.demand < _WORTH_NAMING * larger.shown_memory.demand
        key = "too_close_but" if saves else "too_close"
        if len(run.times) == 1:
            key = "too_close_once"
        names = {"rival": settings_name(rival.settings), "smaller": settings_name(smaller.settings)}
        return Insight(Message(f"insight.{key}", name=name, **names))
    finding, advice = _finding(run, rival), _advice(run, tuned)
    return Insight(Message("insight.sentence", name=name, finding=finding, advice=advice))


def _about_change(run: Run, runs: Sequence[Run]) -> Insight:
    """What a `dtype` or a `max_length` saved, and whether the run passed."""
    said, check = [saving(run, runs)], run.check
    has_others = len({each.model.key for each in runs if each.model.is_changed}) > 1
    if has_others and check.changes():  # the tile tells of only one
        said.append(Message("change.changed", changes=in_a_row(*check.changes())))
    if check.passed:
        is_rounding = check.largest and check.largest.share is not None
        said.append(Message("change.within_rounding" if is_rounding else "change.passed"))
    said += check.diagnosis if check.checked_rows else [Message("change.unchecked")]
    tone = check_tone(run)
    sentences = reduce(lambda first, second: Message("clock.two", first=first, second=second), said)
    return Insight(sentences, "warn" if tone == "good" and not run.shown_memory.fits else tone)


def _rivals(run: Run, runs: Sequence[Run]) -> list[Run]:
    """The model's other ways of batching, on the same text and machine."""
    return [
        each
        for each in runs
        if not each.failure
        and each.can_be_recommended
        and not (each.settings.strategy.is_baseline or each.settings.model.chooses_batches)
        and str(settings_name(each.settings)) != str(settings_name(run.settings))
        and each.shown_memory.fits
        and each.is_comparable_to(run)
    ]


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


def _on_simulated_gpu(
    run: Run, estimate: Estimate, rival: Run | None, tuned: Tried | None
) -> Message:
    """Its estimated speed and the reason for it, and then how it compares or what to try."""
    assert run.cut_estimate
    cut, model = run.cut_estimate, run.model
    if run.settings.strategy.is_baseline:
        key = "clock.baseline"
    elif model.chooses_batches:
        key = "clock.engine"
    elif estimate.is_level_with(cut):
        key = "clock.no_faster"
    else:
        key = "clock.gains" if estimate.seconds < cut.seconds else "clock.loses"
    finding = Message(
        key,
        origin=run.shown_memory.origin,
        name=settings_name(run.settings),
        times=estimated_speed(run),
        launches=rough_count(estimate.launches),
        cut_launches=rough_count(cut.launches),
        busy=estimate.gpu_busy,
        padding=run.padding,
    )
    return Message("clock.two", first=finding, second=_next(run, estimate, rival, tuned))


def _next(run: Run, estimate: Estimate, rival: Run | None, tuned: Tried | None) -> Message:
    if run.check.agreement is not None:
        return Message("clock.draft", share=percent(run.check.agreement))
    larger = estimate.advice
    if rival and rival.estimate:
        name, faster = settings_name(rival.settings), estimate.seconds / rival.estimate.seconds
        if run.model.chooses_batches:
            return Message("clock.against_rival", rival=name, times=about_times(1 / faster))
        if estimate.is_level_with(rival.estimate):
            ours, theirs = (format_size(each.shown_memory.demand) for each in (run, rival))
            if ours == theirs:
                return Message("clock.level", rival=name)
            return Message("clock.level_but", rival=name, ours=ours, theirs=theirs)
        if faster > 1:
            key = "rival_is_larger" if larger and run.settings.batch_size else "rival_is_faster"
            return Message(f"clock.{key}", rival=name, times=about_times(faster))
    if tuned and run.settings.strategy.options and Tried(run.settings).options != tuned.options:
        return Message("clock.try_tuned", way=tuned.label)
    if larger:
        return larger
    ordered = _sorted_padding(run)
    if ordered and estimate.gpu_busy * (run.padding - ordered.share) > _WORTH_SORTING:
        return Message("clock.try_sorting", share=ordered.share)
    return Message(f"clock.limit_{estimate.limit}")


def _sorted_padding(run: Run) -> Padding | None:
    """Its batches if the sentences were sorted by length, where that would change anything."""
    settings = run.settings
    if not run.model.footprint.pads_to_longest:
        return None
    if settings.strategy.own:  # batches of the same sizes
        ordered = Padding(np.sort(run.rows.model_lengths), settings.plan(run.rows).starts)
        return run.model.footprint.as_padded(ordered)
    if "sort" in settings.strategy.options:
        return replace(settings, sort=True).padding(run.rows)
    return None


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
    if ordered := _sorted_padding(run):
        if run.padding - ordered.share > _WORTH_SORTING:
            return Message("insight.try_sorting", share=ordered.share)
        if ordered.share > 2 * _WORTH_SORTING:
            return Message("insight.try_smaller_sorted")
    count = len(run.rows.sentences)  # a batch that holds them all would be all at once again
    key = run.model.wording(settings.strategy.advice)
    return Message(key, size=usual if usual < count else -(-count // 2))
