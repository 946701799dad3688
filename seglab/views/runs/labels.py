"""What runs, machines and kinds of memory are called."""

from markupsafe import Markup

from seglab.experiment.records import Check, Machine, Run
from seglab.experiment.settings import Settings
from seglab.sizes import format_size
from seglab.views.charts import STRATEGY_COLOURS
from seglab.views.html import tag
from seglab.wording import Message, say


def settings_name(settings: Settings) -> Message:
    """Such as "chunked 8, sorted"."""
    name = Message(f"run.{settings.strategy}")
    if not settings.batch_size:
        return name
    key = "batching.name_sorted" if settings.sort else "batching.name_sized"
    return Message(key, strategy=name, size=settings.batch_size)


def dotted_name(settings: Settings, lang: str) -> Markup:
    dot = tag("span", cls="sl-dot", style=f"background:{STRATEGY_COLOURS[settings.strategy]}")
    return tag("span", dot, settings_name(settings).text(lang), cls="sl-nowrap")


def memory_name(figure: str, kind: str, lang: str) -> str:
    """`figure` is "reserved" or "allocated". A CPU has neither, so it gets its own words."""
    return say(f"batching.{figure}_{'cpu' if kind == 'cpu' else 'gpu'}", lang)


def memory_place(kind: str) -> str:
    return "CPU" if kind == "cpu" else "GPU"


def machine_line(machine: Machine, total: int, lang: str) -> str:
    if machine.device == "cpu":
        return say("batching.cpu_machine", lang, threads=machine.threads, total=format_size(total))
    return f"{machine.name} · {format_size(total)}"


def conditions(run: Run, lang: str) -> list[str]:
    """What sets a run apart, besides its strategy."""
    limit = run.settings.memory_limit
    found = [
        limit and Message("batching.capped", limit=format_size(limit)),
        run.userdict and Message("batching.with_dictionary", name=run.userdict),
        run.recorded and Message("batching.recorded", name=run.machine.name, date=run.date[:10]),
    ]
    return [each.text(lang) for each in found if isinstance(each, Message)]


def check_tone(check: Check) -> str:
    if not check.passed:
        return "bad"
    return "good" if check.checked_rows and not check.differences else "warn"
