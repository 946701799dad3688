"""Where the time goes, for monpa and the engine side by side."""

from matplotlib.figure import Figure

from seglab.experiment.stages import STAGES, StageTimes
from seglab.views.charts import FULL_WIDTH, STRATEGY_COLOURS, legend, new_chart, styled, swatch
from seglab.views.runs.labels import settings_name
from seglab.views.units import seconds
from seglab.wording import say


@styled()
def stages_chart(times: StageTimes, lang: str, width: int = FULL_WIDTH) -> Figure:
    title = say("batching.stages_chart", lang, rows=times.rows, characters=times.characters)
    figure, axes = new_chart(title, width=width, height=266, left=124, top=48)
    sides = (
        (
            f"monpa: {settings_name(times.settings).text(lang)}",
            times.settings.strategy,
            times.monpa,
        ),
        (say("run.fast", lang), "fast", times.fast),
    )
    marks = []
    for shift, (name, strategy, by_stage) in zip((-0.2, 0.2), sides, strict=True):
        values, colour = [by_stage[stage] for stage in STAGES], STRATEGY_COLOURS[strategy]
        total = sum(values) or 1
        bars = axes.barh([at + shift for at in range(len(STAGES))], values, 0.37, color=colour)
        side = name.partition(":")[0]
        labels = [f"{side} {seconds(value, lang)} · {value / total:.0%}" for value in values]
        axes.bar_label(bars, labels, padding=5, size=11)
        marks.append((f"{name} · {seconds(total, lang)}", swatch(colour)))
    axes.set_yticks(range(len(STAGES)), [say(f"stages.{stage}", lang) for stage in STAGES])
    longest = max(*times.monpa.values(), *times.fast.values())
    axes.set(ylim=(len(STAGES) - 0.5, -0.5), xlim=(0, longest * (width - 138) / (width - 280)))
    axes.set_xlabel(say("batching.seconds_axis", lang))
    legend(figure, marks, top=32)
    return figure
