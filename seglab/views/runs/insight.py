"""One sentence on what a run shows and what to try next, derived from its figures."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from seglab.experiment.plan import plan_batches
from seglab.experiment.records import Run
from seglab.experiment.settings import BASELINE, Settings, defaults_for
from seglab.sizes import format_size
from seglab.views.runs.labels import settings_name
from seglab.views.units import ratio
from seglab.wording import Message

_ONE_PASS_NOISE = 0.05  # either way, standing in for the spread that a single pass lacks
_WORTH_SORTING = 0.08  # of all positions


class Insight(NamedTuple):
    message: Message
    tone: str | None = None


def insight(run: Run, runs: Sequence[Run] = ()) -> Insight:
    """`runs` may hold others to compare it with."""
    if run.failure:
        return Insight(run.failure.message, "bad")
    if not run.check.passed:
        causes = {each.cause for each in run.check.differences if each.verdict == "differs"}
        key = "insight.dictionary" if causes == {"dictionary"} else "insight.differs"
        return Insight(Message(key, rows=run.check.rows_with("differs")), "bad")
    rival = min(_rivals(run, runs), key=lambda each: each.seconds, default=None)
    name = settings_name(run.settings)
    if rival and too_close(run, rival):
        key = "insight.too_close" if len(run.times) > 1 else "insight.too_close_once"
        return Insight(Message(key, name=name, rival=settings_name(rival.settings)))
    finding, advice = _finding(run, rival), _advice(run)
    return Insight(Message("insight.sentence", name=name, finding=finding, advice=advice))


def too_close(first: Run, second: Run) -> bool:
    (low, high), (other_low, other_high) = _range(first), _range(second)
    return low <= other_high and other_low <= high


def _range(run: Run) -> tuple[float, float]:
    noise = 0 if len(run.times) > 1 else _ONE_PASS_NOISE
    return min(run.times) * (1 - noise), max(run.times) * (1 + noise)


def _rivals(run: Run, runs: Sequence[Run]) -> list[Run]:
    """monpa's other ways of batching, on the same text and machine."""
    return [
        each
        for each in runs
        if not each.failure
        and each.strategy not in (BASELINE, "fast")
        and replace(each.settings, memory_limit=run.settings.memory_limit) != run.settings
        and (each.machine, each.userdict) == (run.machine, run.userdict)
        and each.rows.sentences == run.rows.sentences
    ]


def _finding(run: Run, rival: Run | None) -> Message:
    peak, times = format_size(run.memory.peak_allocated), run.times_cut
    if run.strategy == BASELINE:
        return Message("insight.baseline", peak=peak)
    if times is None:
        return Message("insight.unchecked", peak=peak)
    if run.strategy == "fast":
        if rival is None:
            return Message("insight.fast", times=ratio(times), peak=peak)
        lead, name = ratio(rival.seconds / run.seconds), settings_name(rival.settings)
        return Message("insight.fast_against", times=ratio(times), lead=lead, rival=name)
    share = _padding(run, run.settings)
    level = abs(times - 1) <= 2 * _ONE_PASS_NOISE
    key = "insight.level" if level else "insight.faster" if times > 1 else "insight.slower"
    return Message(key, times=ratio(times), peak=peak, share=share)


def _advice(run: Run) -> Message:
    settings, on_cuda = run.settings, run.memory.kind == "cuda"
    usual = defaults_for(run.memory.kind).batch_size
    if settings.strategy == "fast":
        return Message("insight.try_segment")
    if settings.strategy == "all_at_once":
        return Message("insight.try_bounded", size=usual)
    if settings.strategy != "chunked":
        return Message("insight.try_chunked", size=usual)
    if not on_cuda and (settings.batch_size or 0) > 2 * usual and (run.times_cut or 1) < 1:
        return Message("insight.try_smaller", size=usual)
    sorted_share = _padding(run, replace(settings, sort=True))
    if _padding(run, settings) - sorted_share > _WORTH_SORTING:
        return Message("insight.try_sorting", share=sorted_share)
    return Message("insight.try_fast")


def _padding(run: Run, settings: Settings) -> float:
    return plan_batches(run.rows, settings).padding.share
