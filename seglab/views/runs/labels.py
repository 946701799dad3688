"""What runs, machines and kinds of memory are called."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from seglab.device_kinds import DeviceKind
from seglab.probes.machine import Machine
from seglab.runs.options import OPTIONS
from seglab.runs.records import Run, TableName
from seglab.runs.settings import Settings
from seglab.simulation.memory_trace import MemoryTrace
from seglab.sizes import format_size
from seglab.views.data import counts
from seglab.views.formatting import MISSING, legible, rough_ratio, shorten
from seglab.views.html import join, tag
from seglab.wording import Message, say

_LONGEST_NAME = 28  # characters


def settings_name(settings: Settings) -> Message:
    """A run's label: how it batches and, beside another model, its own model."""
    name = batching_name(settings)
    if label := model_label(settings):
        return Message("batching.name_of_model", strategy=name, model=label)
    return name


def batching_name(settings: Settings) -> Message:
    """Such as "chunked 8, sorted, float16"."""
    return settings.with_change(strategy_label(settings))


def strategy_label(settings: Settings) -> Message:
    """Such as "chunked 8, sorted", after any name that the user gave the run."""
    name = settings.title
    if own := settings.strategy.own:
        name = Message("batching.named", name=legible(own.name, _LONGEST_NAME))
    for option, value in settings.chosen.items():
        if key := OPTIONS[option].label:
            shown = legible(value, _LONGEST_NAME) if isinstance(value, str) else value
            name = Message(key, strategy=name, value=shown)
    return name


def model_label(settings: Settings, longest: int = _LONGEST_NAME) -> Message | None:
    return _legible_name(settings.model_label, longest) if settings.model_label else None


def model_names(settings: Settings) -> list[Message]:
    """What a line about a result's data says of its model."""
    if label := model_label(settings, 50):
        return [Message("model.named", name=label)]
    return [_legible_name(each, 50) for each in settings.model.description]


def _legible_name(message: Message, longest: int) -> Message:
    name = legible(str(message.fields["name"]), longest)
    return Message(message.key, **{**message.fields, "name": name})


def dotted_name(settings: Settings, lang: str, *, with_model: bool = False) -> Markup:
    """The strategy's colour and name. Most stand under a line that names their model already."""
    name = settings_name(settings) if with_model else batching_name(settings)
    dot = tag("span", cls="sl-dot", style=f"background:{settings.strategy.colour}")
    wraps = "sl-nowrap-if-wide" if settings.model.is_changed else "sl-nowrap"
    return tag("span", dot, name.text(lang), cls=wraps)


def named_figure(
    settings: Settings, figure: object, among: Sequence[Run], lang: str
) -> tuple[Markup, Markup | None]:
    """A tile's value, which says which run has the figure, and any line to put under it.

    Names with a `dtype` or a `max_length` are too long for large type, so they go in that line.
    """
    name = dotted_name(settings, lang)
    if any(run.model.is_changed for run in among):
        return tag("span", figure), tag("b", name)
    return join([name, tag("span", "· ", figure, cls="sl-light")], " "), None


def memory_name(figure: str, lang: str, *traces: MemoryTrace) -> str:
    """The name of "reserved" or "allocated" memory. A CPU has other names for them."""
    places = dict.fromkeys(each.device.place.lower() for each in traces)
    return " / ".join(say(f"batching.{figure}_{place}", lang) for place in places)


def unused_weights(run: Run, lang: str) -> str | None:
    """What to say under a peak that includes the model as given."""
    size = run.unused_weights
    return say("change.unused", lang, size=format_size(size)) if size else None


def machine_line(machine: Machine, kind: DeviceKind, total: int, lang: str) -> str:
    fields = {"name": machine.name, "threads": machine.threads, "total": format_size(total)}
    return say(f"batching.{kind.place.lower()}_machine", lang, **fields)


def measured_time_name(runs: Sequence[Run], lang: str) -> str:
    """Such as "time on the CPU"."""
    return say("batching.time_on", lang, place=places(runs))


def places(runs: Sequence[Run]) -> str:
    """Where they were measured."""
    return " / ".join(sorted({run.memory.device.place for run in runs}))


def time_name(run: Run, lang: str) -> str:
    """The name of its time on the device in view."""
    if run.simulated:
        return say("clock.time_on", lang, card=run.simulated.card)
    return measured_time_name([run], lang)


def estimated_speed(run: Run) -> Message:
    """Such as "about 4.5× the speed of cut"."""
    times = rough_ratio(run.estimated_times_cut)
    return Message(run.model.wording("clock.about_times_cut"), times=times)


def caveats(runs: Iterable[Run], lang: str) -> list[str]:
    """What their estimates assume or leave out."""
    found = (each for run in runs if run.estimate for each in run.estimate.caveats)
    return list(dict.fromkeys(each.text(lang) for each in found))


def origins(runs: Sequence[Run], lang: str) -> list[str]:
    """Where their memory figures come from."""
    return list(dict.fromkeys(run.shown_memory.origin.text(lang) for run in runs))


def peak_text(memory: MemoryTrace, lang: str, *figures: str) -> str:
    """The peaks of "reserved" and "allocated" memory, or what stands in their place."""
    if memory.peaks:
        return " / ".join(format_size(getattr(memory.peaks, each)) for each in figures)
    key = "model.in_doubt" if memory.fails_by_margin else "simulation.would_not_fit"
    return MISSING if memory.is_measured else "△ " + say(key, lang)


def need_text(memory: MemoryTrace, lang: str) -> str | None:
    """What the batch that did not fit needs, and what there is."""
    if not (failure := memory.failure):
        return None
    key = "simulation.batch_needs" if failure.needed else "simulation.batch_needs_more"
    if memory.fails_by_margin:
        key = "model.too_close"
    sizes = {"needed": format_size(failure.needed), "room": format_size(failure.room)}
    return say(key, lang, batch=failure.batch + 1, **sizes)


def row_label(run: Run, position: int) -> str:
    return shorten(run.rows.label(position), 24)


def data_names(run: Run, lang: str) -> list[str]:
    """What a run ran on: its model, table, sheet, columns and dictionary, where it has them."""
    sources = source_names(run.table, run.rows.column, run.userdict, run.rows.pair)
    return [each.text(lang) for each in model_names(run.settings) + sources]


def source_names(
    table: TableName | None, column: object, userdict: str | None, pair: object = None
) -> list[Message]:
    names: dict[str, object] = {}
    if table:
        names["batching.sample_named" if table.kind == "sample" else "batching.named"] = table.name
        names["batching.sheet_named"] = table.sheet
    names |= {
        "batching.column_named": column,
        "pairs.named": pair,
        "batching.with_dictionary": userdict,
    }
    return [Message(key, name=shorten(name, 40)) for key, name in names.items() if name is not None]


def data_line(run: Run, lang: str) -> list[str]:
    return [*data_names(run, lang), counts(run.rows.limited_to(None), len(run.rows), lang)]


def capped(run: Run, lang: str) -> list[str]:
    """A phrase for the run's cap, which names the device and the figure that were capped."""
    if not (limit := run.settings.memory_limit):
        return []
    device = run.memory.device
    fields = {"place": device.place, "figure": memory_name(device.capped_figure, lang, run.memory)}
    return [say("batching.capped", lang, limit=format_size(limit), **fields)]


def recorded(run: Run, lang: str) -> list[str]:
    if not run.recorded:
        return []
    return [say("batching.recorded", lang, name=run.machine.name, date=run.date[:10])]


def check_tone(run: Run) -> str:
    if run.failure or run.has_wrong_outputs:
        return "bad"
    if run.check.agreement is not None:
        return "near"
    return "good" if run.check.passed and not run.check.differences else "warn"
