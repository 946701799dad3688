"""A tuning's recommendation and figures, as HTML and as plain text."""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.models.base import BaseModel
from seglab.progress import rough_duration
from seglab.sizes import format_size
from seglab.tuning import SimulatedTuning, Sweep, Tuning
from seglab.views.formatting import MISSING, ratio, seconds, text_table
from seglab.views.html import folded, join, muted, note, stack, table, tag, tile, tiles
from seglab.views.images import chart_row
from seglab.views.tuning.measured_charts import how_known, sweep_charts, tuning_charts
from seglab.wording import Message, paragraph, say

_COLUMNS = ("way", "characters_a_second", "range", "rounds", "times_cut", "peak", "worst_peak")


def sweep_view(sweep: Sweep, lang: str) -> Markup:
    """The curves so far."""
    return chart_row(sweep_charts(sweep, None, lang).values())


def tuning_view(tuning: Tuning, lang: str) -> Markup:
    advice, *details = tuning.messages()
    why, details = tuning.check.diagnosis, details[len(tuning.check.diagnosis) :]
    tone = "bad" if tuning.changes_results else None if tuning.check.passed else "warn"
    return stack(
        note(
            join([tag("b", advice.text(lang)), paragraph(*why).text(lang) if why else None], " "),
            tone,
        ),
        _tiles(tuning, lang),
        chart_row(tuning_charts(tuning, lang).values()),
        tag("div", paragraph(*details).text(lang)),
        every_size(_figures(tuning, lang), _conditions(tuning, lang), lang),
    )


def tuning_text(tuning: Tuning, lang: str) -> str:
    return as_text(_figures(tuning, lang), _conditions(tuning, lang), tuning.messages(), lang)


def model_named(model: BaseModel, lang: str) -> list[str]:
    """Its name, and any `dtype` and `max_length`."""
    names = Message("model.named", name=model.name), model.key.change
    return [each.text(lang) for each in names if each]


def way_tile(tuning: Tuning | SimulatedTuning, label: str, lang: str) -> Markup:
    """The recommended size or budget, its order, and the best plain size if that is another."""
    chosen = tuning.chosen
    is_plain = chosen is tuning.plain
    return tile(
        say(label, lang),
        chosen.amount.text(lang),
        say("tune.is_sorted" if chosen.settings.sort else "tune.in_order", lang),
        None if is_plain else say("tune.best_plain_is", lang, size=tuning.batch_size),
    )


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
    advice, *details = (each.text(lang) for each in messages)
    return "\n".join([advice, "", " · ".join(conditions), "", sizes, "", *details])


def _tiles(tuning: Tuning, lang: str) -> Markup:
    sweep, limit = tuning.sweep, tuning.memory_limit
    return tiles(
        way_tile(tuning, "tune.differs" if tuning.changes_results else "tune.recommended", lang),
        tile(
            say(tuning.model.wording("batching.against_cut"), lang),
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
    """The head, each trial, and the two references."""
    sweep = tuning.sweep
    keys = [f"tune.{name}" for name in (*_COLUMNS, "outcome")]
    keys[_COLUMNS.index("times_cut")] = tuning.model.wording("batching.head_times_cut")
    lines = [[say(key, lang, how=how_known(sweep)) for key in keys]]
    for trial in (*sweep.trials, *sweep.references):
        is_reference, speeds = trial in sweep.references, trial.speeds
        outcome = "reference" if is_reference and not trial.failed else tuning.outcome(trial)
        lines.append(
            [
                (trial.settings.title if is_reference else trial.label).text(lang),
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
        *model_named(tuning.model, lang),
        say("tune.data", lang, rows=sweep.rows, characters=sweep.characters),
        say("tune.took", lang, time=seconds(tuning.seconds, lang)),
    ]
