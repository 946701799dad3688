"""What runs, machines and kinds of memory are called."""

from markupsafe import Markup

from seglab.device_kinds import DeviceKind
from seglab.memory_usage.trace import MemoryTrace
from seglab.runs.records import Machine, Run
from seglab.runs.settings import Settings
from seglab.sizes import format_size
from seglab.views.data import counts
from seglab.views.formatting import shorten
from seglab.views.html import tag
from seglab.wording import Message, say


def settings_name(settings: Settings) -> Message:
    """Such as "chunked 8, sorted"."""
    name = settings.title
    if not settings.batch_size:
        return name
    key = "batching.name_sorted" if settings.sort else "batching.name_sized"
    return Message(key, strategy=name, size=settings.batch_size)


def dotted_name(settings: Settings, lang: str) -> Markup:
    dot = tag("span", cls="sl-dot", style=f"background:{settings.definition.colour}")
    return tag("span", dot, settings_name(settings).text(lang), cls="sl-nowrap")


def memory_name(figure: str, memory: MemoryTrace, lang: str) -> str:
    """The name of "reserved" or "allocated" memory. A CPU has other names for them."""
    return say(f"batching.{figure}_{memory.device.place.lower()}", lang)


def machine_line(machine: Machine, kind: DeviceKind, total: int, lang: str) -> str:
    fields = {"name": machine.name, "threads": machine.threads, "total": format_size(total)}
    return say(f"batching.{kind.place.lower()}_machine", lang, **fields)


def memory_origin(run: Run, lang: str) -> str:
    return say("batching.memory_from", lang, origin=run.shown_memory.origin)


def data_names(run: Run, lang: str) -> list[str]:
    """What a run ran on: its table, sheet, column and dictionary, as far as it has them."""
    table = run.table
    names = {
        "sheet_named": table and table.sheet,
        "column_named": run.rows.column,
        "with_dictionary": run.userdict,
    }
    if table:
        names = {"sample_named" if table.kind == "sample" else "named": table.name, **names}
    return [
        say(f"batching.{key}", lang, name=shorten(name, 40))
        for key, name in names.items()
        if name is not None
    ]


def data_line(run: Run, lang: str) -> list[str]:
    return [*data_names(run, lang), counts(run.rows, len(run.rows), lang)]


def conditions(run: Run, lang: str) -> list[str]:
    """What sets a run apart, besides its strategy and its data."""
    return capped(run, lang) + recorded(run, lang)


def capped(run: Run, lang: str) -> list[str]:
    limit = run.settings.memory_limit
    return [say("batching.capped", lang, limit=format_size(limit))] if limit else []


def recorded(run: Run, lang: str) -> list[str]:
    return [
        say("batching.recorded", lang, name=run.machine.name, date=run.date[:10])
    ] * run.recorded


def check_tone(run: Run) -> str:
    if run.failure or run.has_wrong_words:
        return "bad"
    if run.check.agreement is not None:
        return "near"
    return "good" if run.check.checked_rows and not run.check.differences else "warn"
