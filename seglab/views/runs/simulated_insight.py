"""What a sound run's estimated time on a simulated GPU shows, and what to try next."""

from seglab.runs.records import Run
from seglab.simulation.estimate import Estimate
from seglab.sizes import format_size
from seglab.tuning.ways import Tried
from seglab.views.formatting import (
    about_times,
    percent,
    rough_count,
)
from seglab.views.runs.labels import estimated_speed, settings_name
from seglab.wording import Message, paragraph

_WORTH_SORTING = 0.08  # of the time


def simulated_insight(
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
    return paragraph(finding, _advice(run, estimate, rival, tuned))


def _advice(run: Run, estimate: Estimate, rival: Run | None, tuned: Tried | None) -> Message:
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
    if_sorted = run.padding_if_sorted
    if if_sorted is not None and estimate.gpu_busy * (run.padding - if_sorted) > _WORTH_SORTING:
        return Message("clock.try_sorting", share=if_sorted)
    return Message(f"clock.limit_{estimate.limit}")
