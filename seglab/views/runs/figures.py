"""Three large figures, for one run or several: how long, how much memory, and the same words?"""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.models.base import shared_wording
from seglab.models.check import OF_A_CHANGE
from seglab.runs.records import Run
from seglab.simulation.memory_trace import FIGURES
from seglab.views.formatting import MISSING, percent
from seglab.views.html import join, signed, tag, tile, tiles
from seglab.views.runs.labels import (
    batching_name,
    check_tone,
    memory_name,
    named_figure,
    need_text,
    peak_text,
    unused_weights,
)
from seglab.views.runs.time_tiles import fastest_tile, time_tile
from seglab.wording import say


def run_figures(run: Run, lang: str) -> Markup:
    memory = run.shown_memory
    peaks = join(_peak(run, name, lang) for name in FIGURES)
    if not memory.peaks:
        peaks = tag("span", peak_text(memory, lang), cls=None if memory.is_measured else "sl-warn")
    return tiles(
        time_tile(run, lang),
        tile(
            say("batching.peak_memory", lang, origin=memory.origin),
            peaks,
            need_text(memory, lang),
            unused_weights(run, lang),
        ),
        tile(_check_name([run], lang), check_figure(run, lang), *_verdicts(run, lang)),
    )


def comparison_figures(runs: Sequence[Run], lang: str) -> Markup:
    """Tiles for the fastest run, the least memory and the check. Two runs must have finished."""
    finished = [run for run in runs if not run.failure]
    sound = [run for run in finished if run.can_be_recommended] or finished
    least = min(sound, key=lambda run: (not run.shown_memory.fits, run.shown_memory.demand))
    trace, figure = least.shown_memory, least.shown_memory.device.capped_figure
    peak = peak_text(trace, lang, figure)
    value, name = named_figure(least.settings, peak, runs, lang)
    memory = tile(
        say("batching.least_memory", lang, origin=trace.origin),
        value if trace.fits else tag("span", peak, cls="sl-warn"),
        name if trace.fits else None,
        say("batching.peak_of", lang, figure=memory_name(figure, lang, trace)),
        say("batching.about_cut", lang) if least.settings.gives_the_reference else None,
        unused_weights(least, lang),
    )

    tones = list(map(check_tone, finished))
    worst = next((each for each in ("bad", "near", "warn") if each in tones), "good")
    named = [run for run in finished if check_tone(run) == worst]
    words = tile(
        _check_name(runs, lang),
        signed(say(f"batching.words_{worst}", lang, runs=len(named), total=len(finished)), worst),
        *(
            _verdicts(min(named, key=_least_proven), lang)
            if worst == "good"
            else _at_fault(named, lang)
        ),
    )
    return tiles(fastest_tile(runs, lang), memory, words)


def _at_fault(runs: Sequence[Run], lang: str) -> list[object]:
    """Their names or, if one change to the model is why they all differ, what that changed."""
    change = runs[-1].model.key.change
    is_shared = len({run.model.key for run in runs}) == 1
    if change and is_shared and all(run.check.cause in OF_A_CHANGE for run in runs):
        return [tag("b", change.text(lang)), *(e.text(lang) for e in runs[-1].check.changes())]
    return [*dict.fromkeys(batching_name(run.settings).text(lang) for run in runs)]


def _least_proven(run: Run) -> tuple[bool, int]:
    """Orders runs that passed, with those of a changed model first."""
    return not run.model.is_changed, run.check.checked_rows


def _check_name(runs: Sequence[Run], lang: str) -> str:
    return say(shared_wording((run.model for run in runs), "batching.check"), lang)


def check_figure(run: Run, lang: str) -> Markup:
    """The rows that equal `cut`'s or, for a draft, the share of the words that agree."""
    check = run.check
    if not check.checked_rows:
        return tag("span", MISSING)
    if check.doubt:
        return signed(say("verdict.cannot_tell", lang), "warn")
    value = f"{check.equal_rows:,} / {check.checked_rows:,}"
    return signed(value if check.agreement is None else percent(check.agreement), check_tone(run))


def _peak(run: Run, figure: str, lang: str) -> Markup:
    name = tag("span", memory_name(figure, lang, run.shown_memory), cls="sl-muted")
    return tag("span", peak_text(run.shown_memory, lang, figure), " ", name, " ", cls="sl-figure")


def _verdicts(run: Run, lang: str) -> list[str]:
    return [message.text(lang) for message in run.check.captions()]
