"""The recommendation and figures for a simulated GPU, as HTML and as plain text."""

from markupsafe import Markup

from seglab.sizes import format_size
from seglab.tuning import SimulatedTuning
from seglab.views.formatting import MISSING, about_times
from seglab.views.html import muted, note, stack, tag, tile, tiles
from seglab.views.images import chart_row
from seglab.views.tuning.measured import as_text, every_size, model_named, way_tile
from seglab.views.tuning.simulated_charts import simulated_tuning_charts
from seglab.wording import paragraph, say


def simulated_tuning_view(tuning: SimulatedTuning, lang: str) -> Markup:
    advice, *details = tuning.messages()
    return stack(
        note(tag("b", advice.text(lang))),
        _tiles(tuning, lang),
        chart_row(simulated_tuning_charts(tuning, lang).values()),
        tag("div", paragraph(*details).text(lang)),
        *(tag("div", each.text(lang)) for each in tuning.other_engine),
        *(note(each.text(lang), "warn") for each in tuning.model.warnings),
        muted(paragraph(*tuning.caveats).text(lang)),
        every_size(_figures(tuning, lang), simulated_conditions(tuning, lang), lang),
    )


def simulated_tuning_text(tuning: SimulatedTuning, lang: str) -> str:
    said = *tuning.messages(), *tuning.other_engine, *tuning.caveats
    return as_text(_figures(tuning, lang), simulated_conditions(tuning, lang), said, lang)


def simulated_conditions(tuning: SimulatedTuning, lang: str) -> list[str]:
    return [
        say("simulation.simulated", lang, card=tuning.card.name),
        *model_named(tuning.model, lang),
        say("tune.data", lang, rows=tuning.rows, characters=tuning.characters),
    ]


def _tiles(tuning: SimulatedTuning, lang: str) -> Markup:
    estimate, limit = tuning.chosen.estimate, tuning.memory_limit
    return tiles(
        way_tile(tuning, "tune.recommended", lang),
        tile(
            say(tuning.model.wording("batching.against_cut"), lang),
            about_times(tuning.times_cut).text(lang),
            say("tune.same_host", lang),
        ),
        tile(
            say("tune.proven_peak", lang),
            format_size(tuning.peak_memory),
            say("tune.measure_cuda", lang),
            say("tune.by_simulated", lang),
            say("tune.under", lang, limit=format_size(limit)) if limit else None,
        ),
        tile(
            say("tune.estimated_time", lang),
            estimate.about.text(lang),
            estimate.between.text(lang),
            say("common.rows", lang, rows=tuning.rows),
        ),
    )


def _figures(tuning: SimulatedTuning, lang: str) -> list[list[str]]:
    """The head, and each trial."""
    against = tuning.model.wording("batching.head_times_cut")
    head = "tune.way", "tune.estimated_time", against, "tune.gpu_busy", "tune.proven_peak"
    lines = [[say(key, lang) for key in (*head, "tune.outcome")]]
    for trial in tuning.trials:
        estimate = trial.estimate
        times = [
            estimate.message.text(lang),
            about_times(tuning.cut.seconds / estimate.seconds).text(lang),
            f"{estimate.gpu_busy:.0%}",
        ]
        lines.append(
            [
                trial.label.text(lang),
                *([MISSING] * len(times) if trial.is_ruled_out else times),
                format_size(trial.peak),
                say(f"tune.{tuning.outcome(trial)}", lang),
            ]
        )
    return lines
