"""The tile of time: one run's, or the best of several, on the device in view."""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.runs.records import Run
from seglab.simulation.estimate import Estimate
from seglab.views.formatting import (
    MISSING,
    ONE_PASS_NOISE,
    ratio,
    seconds,
    too_close,
)
from seglab.views.html import join, signed, tag, tile
from seglab.views.runs.labels import (
    batching_name,
    dotted_name,
    estimated_speed,
    measured_time_name,
    named_figure,
    strategy_label,
    time_name,
)
from seglab.wording import say

_NOTICEABLE_SECONDS = 0.01


def time_tile(run: Run, lang: str) -> Markup:
    """A run's time on the device in view, or else how it failed."""
    is_slow_to_plan = run.strategy_seconds > max(_NOTICEABLE_SECONDS, ONE_PASS_NOISE * run.seconds)
    planning = own_time(run, lang) if is_slow_to_plan else None
    name, estimate = measured_time_name([run], lang), run.estimate
    if run.failure:
        there = estimate and say("clock.there", lang, card=estimate.card, time=estimate.message)
        return tile(name, outcome(run, lang), there, planning)
    if not run.simulated:
        return tile(name, seconds(run.seconds, lang), _speed(run, lang), planning)
    value = _estimate_figure(estimate, lang) if estimate else MISSING
    return tile(time_name(run, lang), value, _speed(run, lang), _measured(run, lang), planning)


def fastest_tile(runs: Sequence[Run], lang: str) -> Markup:
    """The fastest way to batch with the right outputs. The engine has a line of its own."""
    timed = [run for run in runs if run.shown_seconds is not None]
    if not timed:
        return tile(time_name(runs[0], lang), MISSING)
    if not (timed := [run for run in timed if run.can_be_recommended]):
        return tile(time_name(runs[0], lang), MISSING, say("change.none_passed", lang))
    timed.sort(key=lambda run: run.shown_seconds or 0)
    engines = [run for run in timed if run.model.chooses_batches]
    ways = [run for run in timed if not run.model.chooses_batches]
    contenders, apart = (ways, engines[:1]) if ways else (engines, [])
    fastest, rival = _best(contenders)
    if estimate := fastest.estimate:
        key = "clock.fastest_way" if ways else "clock.fastest"
        label, tie = say(key, lang, card=estimate.card), "clock.level_with"
    else:
        key = "batching.fastest_way" if apart else "batching.fastest"
        label, tie = say(key, lang, place=fastest.memory.device.place), "batching.close_to"
    remark = _speed(fastest, lang)
    if rival:
        name_of = strategy_label if rival.model.key == fastest.model.key else batching_name
        remark = say(tie, lang, name=name_of(rival.settings))
    measured = _measured(fastest, lang) if estimate else None
    value, name = named_figure(fastest.settings, _time_figure(fastest, lang), runs, lang)
    line = join([name, measured, remark], " · ")
    details = join([line, *(_engine_line(run, lang) for run in apart)])
    return tile(label, value, details, wide=bool(estimate))


def _best(by_time: Sequence[Run]) -> tuple[Run, Run | None]:
    """The fastest run, and another way of batching that is too close to call.

    Among estimates that are level with the fastest, the one with the least memory is the best.
    """
    best = by_time[0]
    if first := best.estimate:
        level = [run for run in by_time if run.estimate and run.estimate.is_level_with(first)]
        best = min(level, key=lambda run: run.shown_memory.demand)
    else:
        level = [run for run in by_time if too_close(best.times, run.times)]
    name = str(batching_name(best.settings))
    return best, next((run for run in level if str(batching_name(run.settings)) != name), None)


def _engine_line(run: Run, lang: str) -> Markup:
    figures = [dotted_name(run.settings, lang), _time_figure(run, lang)]
    if not run.estimate:  # whose range takes the room
        figures.append(_speed(run, lang))
    return tag("div", say("batching.other_engine", lang), " ", join(figures, " · "))


def _estimate_figure(estimate: Estimate, lang: str) -> Markup:
    """Such as "about 4.2 s", with its range in small type."""
    between = tag("span", say("clock.bracketed", lang, range=estimate.between), cls="sl-muted")
    return tag("span", estimate.about.text(lang), between, cls="sl-figure")


def _time_figure(run: Run, lang: str) -> object:
    return _estimate_figure(run.estimate, lang) if run.estimate else seconds(run.seconds, lang)


def _measured(run: Run, lang: str) -> object:
    """What happened on the real device, to stand beside an estimate."""
    place = run.memory.device.place
    if run.failure:
        return signed(say("clock.failed_on", lang, outcome=run.failure.outcome, place=place), "bad")
    return say("clock.measured", lang, time=seconds(run.seconds, lang), place=place)


def own_time(run: Run, lang: str) -> str:
    return say("batching.own_time", lang, time=seconds(run.strategy_seconds, lang))


def outcome(run: Run, lang: str) -> Markup:
    assert run.failure
    return signed(run.failure.outcome.text(lang), "bad")


def _speed(run: Run, lang: str) -> str | None:
    if run.simulated:
        return estimated_speed(run).text(lang) if run.estimate else None
    key = run.model.wording("batching.times_cut")
    return say(key, lang, times=ratio(run.times_cut)) if run.times_cut else None
