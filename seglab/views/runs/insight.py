"""One sentence on what a run shows and what to try next, derived from its figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from seglab.runs.records import Run
from seglab.runs.strategies import BASELINE
from seglab.sizes import format_size
from seglab.views.formatting import ONE_PASS_NOISE, percent, ratio, too_close
from seglab.views.runs.labels import settings_name
from seglab.wording import Message

_WORTH_SORTING = 0.08  # of all positions


class Insight(NamedTuple):
    message: Message
    tone: str | None = None


def insight(run: Run, runs: Sequence[Run] = (), tuned_size: int | None = None) -> Insight:
    """What to say of a run, given others to compare it with and any size that Tune chose."""
    if run.failure:
        return Insight(run.failure.message, "bad")
    if run.has_wrong_words:
        causes = {each.cause for each in run.check.differences if each.verdict == "differs"}
        key = "insight.dictionary" if causes == {"dictionary"} else "insight.differs"
        return Insight(Message(key, rows=run.check.rows_with("differs")), "bad")
    if not run.shown_memory.fits:
        return Insight(run.shown_memory.message, "warn")
    rival = min(_rivals(run, runs), key=lambda each: each.seconds, default=None)
    name = settings_name(run.settings)
    if rival and too_close(run.times, rival.times):
        key = "insight.too_close" if len(run.times) > 1 else "insight.too_close_once"
        return Insight(Message(key, name=name, rival=settings_name(rival.settings)))
    finding, advice = _finding(run, rival), _advice(run, tuned_size)
    return Insight(Message("insight.sentence", name=name, finding=finding, advice=advice))


def _rivals(run: Run, runs: Sequence[Run]) -> list[Run]:
    """monpa's other ways of batching, on the same text and machine."""
    return [
        each
        for each in runs
        if not each.failure
        and not (each.settings.definition is BASELINE or each.settings.model.chooses_batches)
        and replace(each.settings, memory_limit=run.settings.memory_limit) != run.settings
        and (each.machine, each.userdict) == (run.machine, run.userdict)
        and each.rows.sentences == run.rows.sentences
    ]


def _finding(run: Run, rival: Run | None) -> Message:
    peak, times = format_size(run.shown_memory.peak_allocated), run.times_cut
    if run.settings.definition is BASELINE:
        return Message("insight.baseline", peak=peak)
    if times is None:
        return Message("insight.unchecked", peak=peak)
    if run.check.agreement is not None:
        return Message("insight.draft", times=ratio(times), share=percent(run.check.agreement))
    if run.settings.model.chooses_batches:
        if rival is None:
            return Message("insight.fast", times=ratio(times), peak=peak)
        lead, name = ratio(rival.seconds / run.seconds), settings_name(rival.settings)
        return Message("insight.fast_against", times=ratio(times), lead=lead, rival=name)
    share = run.settings.padding(run.rows).share
    level = abs(times - 1) <= 2 * ONE_PASS_NOISE
    key = "insight.level" if level else "insight.faster" if times > 1 else "insight.slower"
    return Message(key, times=ratio(times), peak=peak, share=share)


def _advice(run: Run, tuned_size: int | None) -> Message:
    settings, usual = run.settings, tuned_size or run.memory.device.batch_size
    if settings.batch_size:
        if tuned_size:
            key = "insight.is_tuned" if settings.batch_size == tuned_size else "insight.try_tuned"
            return Message(key, size=tuned_size)
        if settings.batch_size > 2 * usual and (run.times_cut or 1) < 1:
            return Message("insight.try_smaller", size=usual)
        sorted_share = replace(settings, sort=True).padding(run.rows).share
        if settings.padding(run.rows).share - sorted_share > _WORTH_SORTING:
            return Message("insight.try_sorting", share=sorted_share)
    count = len(run.rows.sentences)  # a batch that holds them all would be all at once again
    return Message(settings.definition.advice, size=usual if usual < count else -(-count // 2))
