"""One sentence on what a run shows and what to try next, derived from its figures."""

from collections.abc import Sequence
from typing import NamedTuple

from seglab.runs.records import Run
from seglab.tuning.ways import Tried
from seglab.views.runs.labels import check_tone, settings_name
from seglab.views.runs.measured_insight import measured_insight
from seglab.views.runs.saving import saving
from seglab.views.runs.simulated_insight import simulated_insight
from seglab.wording import Message, in_a_row, paragraph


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
        return Insight(simulated_insight(run, run.estimate, rival, tuned))
    return Insight(measured_insight(run, rival, tuned))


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
    return Insight(
        paragraph(*said), "warn" if tone == "good" and not run.shown_memory.fits else tone
    )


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
