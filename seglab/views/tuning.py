"""A tuning's recommendation and figures, as HTML and as plain text."""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.progress import rough_duration
from seglab.sizes import format_size
from seglab.tuning import Sweep, Trial, Tuning
from seglab.views.formatting import MISSING, ratio, seconds, text_table
from seglab.views.html import folded, join, muted, note, stack, table, tag, tile, tiles
from seglab.views.images import chart_row
from seglab.views.tuning_charts import how_known, tuning_charts
from seglab.wording import Message, say

_COLUMNS = ("axis", "characters_a_second", "range", "rounds", "times_cut", "peak", "worst_peak")


def sweep_view(sweep: Sweep, lang: str, *, chosen: Trial | None = None) -> Markup:
    """The curves so far."""
    return chart_row(tuning_charts(sweep, chosen, lang).values())


def tuning_view(tuning: Tuning, lang: str) -> Markup:
    return stack(
        _tiles(tuning, lang),
        sweep_view(tuning.sweep, lang, chosen=tuning.chosen),
        advice_note(tuning.messages(), lang, None if tuning.check.passed else "warn"),
        every_size(_figures(tuning, lang), _conditions(tuning, lang), lang),
    )


def tuning_text(tuning: Tuning, lang: str) -> str:
    return as_text(_figures(tuning, lang), _conditions(tuning, lang), tuning.messages(), lang)


def advice_note(messages: Sequence[Message], lang: str, tone: str | None = None) -> Markup:
    """The recommendation in bold, and then its details."""
    advice, *details = (message.text(lang) for message in messages)
    return note(join([tag("b", advice), *details], " " if lang == "en" else ""), tone)


def every_size(figures: list[list[str]], conditions: list[str], lang: str) -> Markup:
    """The table, folded away. The first of `figures` is its head."""
    head, *rows = figures
    return folded(
        tag("span", say("tune.every_size", lang), cls="sl-muted"),
        table(head, rows, numeric=range(1, len(head) - 1)),
        muted(*conditions),
    )


def as_text(
    figures: list[list[str]], conditions: list[str], messages: Sequence[Message], lang: str
) -> str:
    head, *rows = figures
    sizes = text_table(head, rows, numeric=range(1, len(head) - 1))
    return "\n".join([" · ".join(conditions), "", sizes, "", *(e.text(lang) for e in messages)])


def _tiles(tuning: Tuning, lang: str) -> Markup:
    sweep, limit = tuning.sweep, tuning.memory_limit
    return tiles(
        tile(
            say("tune.recommended", lang), f"{tuning.batch_size:,}", say("tune.for_chunked", lang)
        ),
        tile(
            say(sweep.model.wording("batching.against_cut"), lang),
            ratio(tuning.times_cut),
            say("batching.own_speed", lang, speed=tuning.chosen.speed),
        ),
        tile(
            say("tune.proven_peak", lang),
            format_size(tuning.peak_memory),
            say(f"tune.measure_{sweep.kind}", lang),
            say("tune.measured_on", lang),
            say("tune.under", lang, limit=format_size(limit)) if limit else None,
        ),
        tile(
            say("tune.forecast", lang),
            rough_duration(tuning.forecast_seconds).text(lang),
            say("tune.whole_data", lang, rows=sweep.rows),
        ),
    )


def _figures(tuning: Tuning, lang: str) -> list[list[str]]:
    """The head, each size, and the two references."""
    sweep = tuning.sweep
    keys = [f"tune.{name}" for name in (*_COLUMNS, "outcome")]
    keys[_COLUMNS.index("times_cut")] = sweep.model.wording("batching.head_times_cut")
    lines = [[say(key, lang, how=how_known(sweep)) for key in keys]]
    for trial in (*sweep.trials, *sweep.references):
        size, speeds = trial.settings.batch_size, trial.speeds
        outcome = sweep.outcome(trial) if size or trial.failed else "reference"
        lines.append(
            [
                f"{size:,}" if size else trial.settings.title.text(lang),
                f"{trial.speed:,.0f}" if speeds else MISSING,
                f"{min(speeds):,.0f}–{max(speeds):,.0f}" if len(speeds) > 1 else MISSING,
                str(len(speeds)),
                ratio(trial.speed / sweep.cut.speed if speeds else None),
                *(format_size(peak) if peak else MISSING for peak in (trial.peak, trial.forecast)),
                say(f"tune.{outcome}", lang),
            ]
        )
    return lines


def _conditions(tuning: Tuning, lang: str) -> list[str]:
    sweep = tuning.sweep
    return [
        f"{sweep.machine.name} ({tuning.device})",
        say("model.named", lang, name=sweep.model.name),
        say("tune.data", lang, rows=sweep.rows, characters=sweep.characters),
        say("tune.took", lang, time=seconds(tuning.seconds, lang)),
    ]
