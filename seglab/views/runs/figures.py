"""Three large figures, for one run or several: how long, how much memory, and the same words?"""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.models.base import shared_wording
from seglab.runs.records import Run
from seglab.simulation.estimate import Estimate
from seglab.simulation.memory_trace import FIGURES
from seglab.views.formatting import (
    MISSING,
    ONE_PASS_NOISE,
    percent,
    ratio,
    seconds,
    too_close,
)
from seglab.views.html import join, signed, tag, tile, tiles
from seglab.views.runs.labels import (
    batching_name,
    check_tone,
    dotted_name,
    estimated_speed,
    measured_time_name,
    memory_name,
    need_text,
    peak_text,
    time_name,
)
from seglab.wording import say

_NOTICEABLE_SECONDS = 0.01


def run_figures(run: Run, lang: str) -> Markup:
    memory = run.shown_memory
    peaks = join(_peak(run, name, lang) for name in FIGURES)
    if not memory.peaks:
        peaks = tag("span", peak_text(memory, lang), cls=None if memory.is_measured else "sl-warn")
    return tiles(
        _time_tile(run, lang),
        tile(
            say("batching.peak_memory", lang, origin=memory.origin), peaks, need_text(memory, lang)
        ),
        tile(_check_name([run], lang), check_figure(run, lang), *_verdicts(run, lang)),
    )


def comparison_figures(runs: Sequence[Run], lang: str) -> Markup:
    """Tiles for the fastest run, the least memory and the check. Two runs must have finished."""
    finished = [run for run in runs if not run.failure]
    least = min(finished, key=lambda run: (not run.shown_memory.fits, run.shown_memory.demand))
    trace, figure = least.shown_memory, least.shown_memory.device.capped_figure
    peak = peak_text(trace, lang, figure)
    memory = tile(
        say("batching.least_memory", lang, origin=trace.origin),
        _named(least, peak, lang) if trace.fits else tag("span", peak, cls="sl-warn"),
        say("batching.peak_of", lang, figure=memory_name(figure, lang, trace)),
        say("batching.about_cut", lang) if least.settings.gives_the_reference else None,
    )

    tones = list(map(check_tone, finished))
    worst = next((each for each in ("bad", "near", "warn") if each in tones), "good")
    named = [run for run in finished if check_tone(run) == worst]
    words = tile(
        _check_name(runs, lang),
        signed(say(f"batching.words_{worst}", lang, runs=len(named), total=len(finished)), worst),
        *(
            _verdicts(min(named, key=lambda run: run.check.checked_rows), lang)
            if worst == "good"
            else dict.fromkeys(batching_name(run.settings).text(lang) for run in named)
        ),
    )
    return tiles(_fastest_tile(finished, lang), memory, words)


def _time_tile(run: Run, lang: str) -> Markup:
    """Its time on the device in view. One that failed says so first."""
    is_slow_to_plan = run.strategy_seconds > max(_NOTICEABLE_SECONDS, ONE_PASS_NOISE * run.seconds)
    planning = own_time(run, lang) if is_slow_to_plan else None
    name, estimate = measured_time_name([run], lang), run.estimate
    if run.failure:
        there = estimate and say("clock.there", lang, card=estimate.card, time=estimate.message)
        return tile(name, outcome(run, lang), there, planning)
    if not run.simulated:
        return tile(name, seconds(run.seconds, lang), _speed(run, lang), planning)
    value = estimate_figure(estimate, lang) if estimate else MISSING
    return tile(time_name(run, lang), value, _speed(run, lang), _measured(run, lang), planning)


def _fastest_tile(finished: Sequence[Run], lang: str) -> Markup:
    """The fastest way to batch. The engine is no way to batch, so it has a line of its own."""
    timed = [run for run in finished if run.shown_seconds is not None]
    if not timed:
        return tile(time_name(finished[0], lang), MISSING, _measured(finished[-1], lang))
    timed.sort(key=lambda run: run.shown_seconds or 0)
    engines = [run for run in timed if run.model.chooses_batches]
    ways = [run for run in timed if not run.model.chooses_batches]
    contenders, apart = (ways, engines[:1]) if ways else (engines, [])
    fastest, rival = _best(contenders)
    key = "batching.fastest_way" if apart else "batching.fastest"
    label, remark = say(key, lang, place=fastest.memory.device.place), _speed(fastest, lang)
    if rival:
        remark = say("batching.close_to", lang, name=batching_name(rival.settings))
    details: list[object] = [remark]
    if estimate := fastest.estimate:
        label = say("clock.fastest_way" if apart else "clock.fastest", lang, card=estimate.card)
        if rival:
            remark = say("clock.level_with", lang, name=batching_name(rival.settings))
        details = [remark, _measured(fastest, lang)]
    value = _named(fastest, _time_figure(fastest, lang), lang)
    engine_lines = (_engine_line(run, lang) for run in apart)
    return tile(label, value, join([join(details, " · "), *engine_lines]), wide=bool(estimate))


def _best(by_time: Sequence[Run]) -> tuple[Run, Run | None]:
    """The fastest run, and another way of batching that is too close to call.

    Among estimates that are level with the fastest, the one with the least memory is the best.
    """
    best, first = by_time[0], by_time[0].estimate
    if first:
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


def estimate_figure(estimate: Estimate, lang: str) -> Markup:
    """Such as "about 4.2 s", with its range in small type."""
    between = tag("span", say("clock.bracketed", lang, range=estimate.between), cls="sl-muted")
    return tag("span", estimate.about.text(lang), between, cls="sl-figure")


def _time_figure(run: Run, lang: str) -> object:
    return estimate_figure(run.estimate, lang) if run.estimate else seconds(run.seconds, lang)


def _measured(run: Run, lang: str) -> str:
    time = seconds(run.seconds, lang)
    return say("clock.measured", lang, time=time, place=run.memory.device.place)


def _check_name(runs: Sequence[Run], lang: str) -> str:
    return say(shared_wording((run.model for run in runs), "batching.check"), lang)


def own_time(run: Run, lang: str) -> str:
    return say("batching.own_time", lang, time=seconds(run.strategy_seconds, lang))


def outcome(run: Run, lang: str) -> Markup:
    assert run.failure
    return signed(run.failure.outcome.text(lang), "bad")


def check_figure(run: Run, lang: str) -> Markup:
    """The rows that equal `cut`'s or, for a draft, the share of the words that agree."""
    check = run.check
    if not check.checked_rows:
        return tag("span", MISSING)
    if check.doubt:
        return signed(say("verdict.cannot_tell", lang), "warn")
    value = f"{check.equal_rows:,} / {check.checked_rows:,}"
    return signed(value if check.agreement is None else percent(check.agreement), check_tone(run))


def _named(run: Run, figure: object, lang: str) -> Markup:
    return join([dotted_name(run.settings, lang), tag("span", "· ", figure, cls="sl-light")], " ")


def _peak(run: Run, figure: str, lang: str) -> Markup:
    name = tag("span", memory_name(figure, lang, run.shown_memory), cls="sl-muted")
    return tag("span", peak_text(run.shown_memory, lang, figure), " ", name, " ", cls="sl-figure")


def _speed(run: Run, lang: str) -> str | None:
    if run.simulated:
        return estimated_speed(run).text(lang) if run.estimate else None
    key = run.model.wording("batching.times_cut")
    return say(key, lang, times=ratio(run.times_cut)) if run.times_cut else None


def _verdicts(run: Run, lang: str) -> list[str]:
    return [message.text(lang) for message in run.check.captions()]
