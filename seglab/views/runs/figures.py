"""The large figures of one run."""

from collections.abc import Iterable

from markupsafe import Markup

from seglab.experiment.records import Run
from seglab.sizes import format_size
from seglab.views.formatting import MISSING, percent, ratio, seconds, shorten
from seglab.views.html import join, signed, tag, tile, tiles
from seglab.views.runs.labels import check_tone, memory_name
from seglab.views.runs.simulated import simulation_of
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
    memory, kind = run.memory, run.memory.kind
    reserved = [
        say("batching.not_gpu", lang)
        if kind == "cpu"
        else say("batching.of_card", lang, total=format_size(memory.total)),
        say("batching.before_run", lang, size=format_size(memory.before.reserved)),
    ]
    allocated = []
    if (simulated := simulation_of(run, None)) and simulated.fits:
        reserved.append(
            say("simulation.was_simulated", lang, size=format_size(simulated.peak_reserved))
        )
        allocated.append(
            say("simulation.was_simulated", lang, size=format_size(simulated.peak_allocated))
        )
    elif kind != "cuda" and (forecast := run.settings.definition.forecast):
        size = format_size(forecast(run.settings.padding(run.rows)).max())
        allocated.append(say("batching.was_forecast", lang, size=size))
    if memory.batches:
        allocated.append(peak_place(run, lang))

    def figure(name: str, peak: int, details: list[str]) -> Markup:
        label = say("batching.peak_of", lang, figure=memory_name(name, kind, lang))
        return tile(label, format_size(peak) if memory.batches else MISSING, _lines(details))

    return [
        figure("reserved", memory.peak_reserved, reserved),
        figure("allocated", memory.peak_allocated, allocated),
    ]


def peak_place(run: Run, lang: str) -> str:
    """The batch with the most allocated, and its longest row."""
    number = run.memory.peak_batch
    row = row_label(run, run.memory.batches[number].longest_row)
    return say("batching.peak_place", lang, batch=number + 1, row=row)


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
