"""What a `dtype` or a `max_length` saved, against the same batching with the model as given."""

from collections.abc import Sequence

from seglab.runs.records import Cost, Run
from seglab.sizes import format_size
from seglab.views.formatting import about_times, duration, ratio, too_close
from seglab.views.runs.labels import settings_name
from seglab.wording import Message

_SAME_MEMORY = 0.01  # a smaller share is no saving


def saving(run: Run, runs: Sequence[Run]) -> Message:
    """One sentence for a run with either. `runs` may have its batching with the model as given."""
    before, after = run.cost_as_given(runs), run.cost
    fields = {"name": settings_name(run.settings), "origin": after.memory.origin}
    if not after.memory.fits:
        return Message("insight.about", name=fields["name"], text=after.memory.message)
    if not before:
        return Message("change.not_compared", **fields)
    if not before.memory.fits:
        return Message("change.makes_it_fit", **fields)
    return Message("change.saves", **fields, time=_time(before, after), memory=_memory(run, before))


def _time(before: Cost, after: Cost) -> Message:
    quick, slow = sorted([after.seconds, before.seconds])
    times: Message | str
    if before.estimate and after.estimate:
        ours, theirs = after.estimate.about, before.estimate.about
        is_level, times = after.estimate.is_level_with(before.estimate), about_times(slow / quick)
    else:
        ours, theirs = duration(after.seconds), duration(before.seconds)
        is_level, times = too_close(after.times, before.times), ratio(slow / quick)
    if is_level:
        return Message("change.as_fast", ours=ours, theirs=theirs)
    key = "change.faster" if after.seconds < before.seconds else "change.slower"
    return Message(key, times=times, ours=ours, theirs=theirs)


def _memory(run: Run, before: Cost) -> Message:
    """Of the tensors, from which weights that were not used can be taken away."""
    theirs = before.memory.peak_allocated
    ours = run.shown_memory.peak_allocated - run.unused_weights
    share = abs(ours - theirs) / max(theirs, 1)
    key = "same_memory" if share < _SAME_MEMORY else "less" if ours < theirs else "more"
    sizes = {"ours": format_size(ours), "theirs": format_size(theirs)}
    figure = Message(f"batching.allocated_{before.memory.device.place.lower()}")
    return Message(f"change.{key}", share=share, figure=figure, **sizes)
