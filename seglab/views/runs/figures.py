"""The large figures of one run."""

from collections.abc import Iterable

from markupsafe import Markup

from seglab.memory_usage.trace import MemoryTrace
from seglab.runs.records import Run
from seglab.sizes import format_size
from seglab.views.formatting import MISSING, percent, ratio, seconds, shorten
from seglab.views.html import join, signed, tag, tile, tiles
from seglab.views.runs.labels import check_tone, memory_name
from seglab.wording import say


def run_figures(run: Run, lang: str) -> Markup:
    return tiles(_time(run, lang), _speed(run, lang), *_memory(run, lang), _verdict(run, lang))


def spread(run: Run, lang: str) -> str:
    low, high = (seconds(pick(run.times), lang) for pick in (min, max))
    return say("batching.spread", lang, passes=len(run.times), low=low, high=high)


def _time(run: Run, lang: str) -> Markup:
    label = say("batching.time", lang)
    if run.failure:
        return tile(label, MISSING, say("batching.did_not_finish", lang))
    cpu, cold = seconds(run.cpu_seconds, lang), seconds(run.cold_seconds, lang)
    details = [
        spread(run, lang) if len(run.times) > 1 else None,
        say("batching.cpu_time", lang, time=cpu),
        say("batching.cold_start", lang, time=cold),
    ]
    return tile(label, seconds(run.seconds, lang), _lines(details))


def _speed(run: Run, lang: str) -> Markup:
    speeds = ("own_speed", run.characters_per_second), ("cut_speed", run.cut_speed)
    details = [say(f"batching.{key}", lang, speed=speed) for key, speed in speeds if speed]
    return tile(say("batching.against_cut", lang), ratio(run.times_cut), _lines(details))


def _memory(run: Run, lang: str) -> list[Markup]:
    memory = run.shown_memory

    def figure(name: str) -> Markup:
        label = say("batching.peak_of", lang, figure=memory_name(name, memory, lang))
        text = peak_text(memory, name, lang)
        value = text if memory.peaks or memory.is_measured else tag("small", signed(text, "warn"))
        return tile(label, value, memory.origin.text(lang))

    return [figure("reserved"), figure("allocated")]


def peak_text(memory: MemoryTrace, figure: str, lang: str) -> str:
    """The peak of "reserved" or "allocated" memory, or what stands in its place."""
    if memory.peaks:
        return format_size(getattr(memory.peaks, figure))
    return MISSING if memory.is_measured else say("simulation.would_not_fit", lang)


def row_label(run: Run, position: int) -> str:
    return shorten(run.rows.index[position : position + 1].tolist()[0], 24)


def check_figure(run: Run) -> Markup:
    """The rows that equal `cut`'s or, for a draft, the share of the words that agree."""
    check = run.check
    value = f"{check.equal_rows:,} / {check.checked_rows:,}" if check.checked_rows else MISSING
    return signed(value if check.agreement is None else percent(check.agreement), check_tone(run))


def _verdict(run: Run, lang: str) -> Markup:
    label, check = say("batching.check", lang), run.check
    if run.failure:
        outcome = say(f"batching.failed_{run.failure.kind}", lang)
        return tile(say("batching.outcome", lang), tag("small", signed(outcome, "bad")))
    details = [message.text(lang) for message in check.messages()]
    details += [say("batching.not_right", lang)] * (check_tone(run) == "good")
    return tile(label, check_figure(run), _lines(details))


def _lines(lines: Iterable[str | None]) -> Markup:
    return join(tag("div", line) for line in lines if line)
