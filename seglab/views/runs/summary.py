"""Runs put together, alike for the panel, a report and a terminal. Runs are given by number."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.runs.records import Run
from seglab.sizes import format_size
from seglab.tuning.ways import Tried
from seglab.views.data import counts
from seglab.views.formatting import seconds
from seglab.views.html import folded, join, muted, note, stack, tag
from seglab.views.images import chart_row
from seglab.views.runs import labels
from seglab.views.runs.charts import comparison_chart
from seglab.views.runs.figures import comparison_figures, run_figures
from seglab.views.runs.insight import Insight, insight
from seglab.views.runs.memory_charts import memory_chart
from seglab.views.runs.outputs import differences_view
from seglab.views.runs.tables import runs_table, runs_text
from seglab.views.runs.time_tiles import own_time
from seglab.wording import Message, say


def runs_summary(
    runs: Mapping[int, Run], shown: int, lang: str, *, compares: bool, tuned: Tried | None = None
) -> Markup:
    """The figures of the shown run or, if it `compares`, of the best of those comparable to it."""
    run, listed = runs[shown], list(runs.values())
    group = [each for each in listed if each.is_comparable_to(run)]
    finished = sum(not each.failure for each in group)
    if compares and finished > 1:
        key = "batching.compared" if finished == len(group) else "batching.compared_some_failed"
        caps = {tuple(labels.capped(each, lang)) for each in group}
        shared_cap = caps.pop() if len(caps) == 1 else ()  # or else the table names them
        title = join(
            [tag("b", say(key, lang, runs=len(group), finished=finished)), muted(*shared_cap)]
        )
        figures, found = comparison_figures(group, lang), _notable(group, run, tuned)
    else:
        title = join([_title(run, shown, lang), muted(*labels.capped(run, lang))])
        figures, found = run_figures(run, lang), [insight(run, listed, tuned)]
    about = muted(*labels.data_line(run, lang), *labels.recorded(run, lang))
    return tag(
        "div",
        folded(tag("div", title, about, cls="sl-line"), _small_print(run, lang)),
        figures,
        chart_row(runs_charts(runs, shown, lang).values()),
        *_notes(found, lang),
        cls="sl-stack sl-summary",
    )


def runs_charts(runs: Mapping[int, Run], shown: int, lang: str) -> dict[str, Figure]:
    memory = memory_chart(runs[shown].shown_memory, runs[shown].settings, lang)
    return {"runs": comparison_chart(runs, lang, shown), "memory": memory}


def runs_overview(runs: Mapping[int, Run], shown: int, lang: str) -> Markup:
    """The summary over the table, and each run folded away."""
    summary = join(
        [
            runs_summary(runs, shown, lang, compares=True),
            *_notes(_about_models(list(runs.values())), lang),
            *(muted(each) for each in labels.caveats(runs.values(), lang)),
        ]
    )
    if len(runs) == 1:
        return join([summary, differences_view(runs[shown], lang)])
    details = []
    for number, run in runs.items():
        chart = chart_row([memory_chart(run.shown_memory, run.settings, lang)])
        notes = _notes([insight(run, list(runs.values()))], lang)
        parts = run_figures(run, lang), chart, *notes, differences_view(run, lang)
        details.append(folded(_title(run, number, lang), stack(*parts, _small_print(run, lang))))
    return join([summary, runs_table(runs, lang), tag("div", *details)])


def where(run: Run, lang: str) -> list[str]:
    """Its machine and its date."""
    line = labels.machine_line(run.machine, run.memory.device, run.memory.total, lang)
    if run.machine.name in line:
        return [line, run.date[:10]]
    return [run.machine.name, line, run.date[:10]]


def comparison_text(runs: Sequence[Run], used: int, total: int, lang: str) -> str:
    """What `seglab compare` prints, for runs on `used` of a table's `total` rows."""
    first, copies = runs[0], len(runs[0].rows) // used
    data = [
        *labels.data_names(first, lang),
        counts(first.rows.limited_to(None), total, lang, used=used),
    ]
    data += labels.capped(first, lang)
    if copies > 1:
        data.append(say("batching.repeated", lang, copies=copies))
    cold = say("batching.cold_start", lang, time=seconds(first.cold_seconds, lang))
    lines = [" · ".join(data), " · ".join([*where(first, lang), cold]), "", runs_text(runs, lang)]
    found = _notable(runs, runs[-1]) + _about_models(runs)
    sentences = dict.fromkeys(each.message.text(lang) for each in found)
    return "\n".join([*lines, "", *sentences, *labels.caveats(runs, lang)])


def _title(run: Run, number: int, lang: str) -> Markup:
    name = labels.dotted_name(run.settings, lang, with_model=True)
    return tag("b", say("batching.run_number", lang, number=number), " ", name)


def _notable(runs: Sequence[Run], shown: Run, tuned: Tried | None = None) -> list[Insight]:
    """What went wrong, and what each change to the model did. Or else about the shown run."""
    notable, of_change = [], {}
    for run in sorted(runs, key=lambda run: (bool(run.cost_as_given(runs)), run is shown)):
        if run.model.is_changed and not run.failure and run.shown_memory.fits:
            of_change[run.model.key, run.check.cause] = run  # one stands for all its batchings
    for run in runs:
        is_wrong = run.has_wrong_outputs or run.check.doubt
        if run.failure or not run.shown_memory.fits or (is_wrong and not run.model.is_changed):
            notable.append(run)
    return [insight(run, runs, tuned) for run in [*notable, *of_change.values()] or [shown]]


def _about_models(runs: Sequence[Run]) -> list[Insight]:
    """What to know about their models before trusting their figures."""
    found = []
    for run in runs:
        messages = [*run.rows.truncation, *run.model.warnings]
        if size := run.unused_weights:
            messages.append(Message("change.about_unused", size=format_size(size)))
        if run.memory.kind != "cuda":
            messages += run.model.simulation_notes
        if label := labels.model_label(run.settings):
            messages = [Message("insight.about", name=label, text=each) for each in messages]
        found += [Insight(message, "warn") for message in messages]
    return found


def _notes(found: Sequence[Insight], lang: str) -> list[Markup]:
    return list(dict.fromkeys(note(message.text(lang), tone) for message, tone in found))


def _small_print(run: Run, lang: str) -> Markup:
    cpu, cold = seconds(run.cpu_seconds, lang), seconds(run.cold_seconds, lang)
    speed, passes = run.characters_per_second, len(run.times)
    timing = muted(
        labels.settings_name(run.settings).text(lang),
        say("batching.passes", lang, passes=passes) if passes > 1 else None,
        say("batching.own_speed", lang, speed=speed) if speed else None,
        None if run.failure else say("batching.cpu_time", lang, time=cpu),
        say("batching.cold_start", lang, time=cold),
        own_time(run, lang) if run.settings.strategy.own else None,
    )
    versions = (f"{name} {version}" for name, version in run.machine.versions.items())
    machine = muted(*where(run, lang), run.machine.system, *versions)
    return join([timing, machine, *map(muted, labels.caveats([run], lang))])
