"""Speed and memory against batch size, for a sweep that may still be running."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seglab.runs.strategies import CHUNKED
from seglab.sizes import MIB, format_size
from seglab.tuning import HEADROOM, Sweep, Trial
from seglab.views.charts import GREY, INK, ORANGE, new_chart, plain_numbers, styled
from seglab.wording import Message, say

_SIZES = {"height": 284, "left": 70, "right": 74, "top": 62, "bottom": 40}
_LEAST_RANGE = 16  # so that the first sizes do not fill the chart and then shrink
_SPACE_ABOVE = 1.12
_LIMIT_IN_VIEW = 4  # times the curve's top; a higher limit would flatten the curve


@styled()
def tuning_charts(sweep: Sweep, chosen: Trial | None, lang: str) -> dict[str, Figure]:
    """Speed and memory apart, so that a narrow page can stack them."""
    figures = {}
    for name, draw in (("speed", _speed), ("memory", _memory)):
        figures[f"tuning-{name}"], axes = new_chart(say(f"tune.{name}", lang), **_SIZES)
        draw(axes, sweep, chosen, lang)
    return figures


def _speed(axes: Axes, sweep: Sweep, chosen: Trial | None, lang: str) -> None:
    timed = [trial for trial in sweep.trials if trial.speeds]
    references = [trial for trial in sweep.references if trial.speeds]
    highs = [max(trial.speeds) for trial in timed] + [trial.speed for trial in references]
    top = max(highs, default=1000)
    _frame(axes, sweep, chosen, top, say("tune.characters_a_second", lang), lang)
    sizes = [trial.batch_size for trial in timed]
    slowest, fastest = ([pick(trial.speeds) for trial in timed] for pick in (min, max))
    axes.vlines(sizes, slowest, fastest, color=CHUNKED.colour, linewidth=7, alpha=0.35)
    _curve(axes, sweep, timed, [trial.speed for trial in timed])
    levels = []
    for trial in references:
        look = {"color": trial.settings.strategy.colour, "linestyle": "--"}
        levels.append((trial.speed, trial.settings.title.text(lang), look))
    _levels(axes, levels)
    _subtitle(axes, say("tune.speed_key", lang))


def _memory(axes: Axes, sweep: Sweep, chosen: Trial | None, lang: str) -> None:
    known = [trial for trial in sweep.trials if trial.peak]
    peaks = [(trial.peak or 0) / MIB for trial in known]
    forecasts = [(trial.forecast or 0) / MIB for trial in sweep.trials]
    top, limit = max([*peaks, *forecasts], default=10), (sweep.memory_limit or 0) / MIB
    in_view = 0 < limit <= _LIMIT_IN_VIEW * top
    label = say("tune.mebibytes", lang, measure=Message(f"tune.measure_{sweep.kind}"))
    _frame(axes, sweep, chosen, max(top, limit * in_view), label, lang)
    sizes = [trial.batch_size for trial in sweep.trials]
    axes.plot(sizes, forecasts, color=GREY, linestyle=":", linewidth=1.5)
    _curve(axes, sweep, known, peaks)
    if in_view:
        axes.axhspan(HEADROOM * limit, limit, color=ORANGE, alpha=0.14, linewidth=0)
        axes.set_xlabel(f"{axes.get_xlabel()} · {say('tune.headroom', lang)}")
        name = say("tune.limit", lang, limit=format_size(limit * MIB))
        _levels(axes, [(limit, name, {"color": ORANGE})])
    _subtitle(axes, say("tune.memory_key", lang, how=how_known(sweep)))


def how_known(sweep: Sweep) -> Message:
    """Where the sizes' peaks come from."""
    return Message(f"tune.by_{sweep.peaks_are}")


def _frame(
    axes: Axes, sweep: Sweep, chosen: Trial | None, top: float, label: str, lang: str
) -> None:
    """The axes that both charts share, with the recommended size and those ruled out.

    Every label lies outside the axes, so that no line can cross one.
    """
    sizes = [trial.batch_size for trial in sweep.trials]
    axes.set_xscale("log", base=2)
    plain_numbers(axes)
    axes.minorticks_off()
    axes.set_xticks(sizes)
    axes.set(xlim=(0.75, 1.35 * max([*sizes, _LEAST_RANGE])), ylim=(0, _SPACE_ABOVE * top))
    axes.locator_params(axis="y", nbins=5)
    axes.grid(axis="y")
    across = axes.get_xaxis_transform()  # x is a size, y a share of the height
    if chosen:
        axes.axvline(chosen.batch_size, color=INK, linewidth=1, alpha=0.45, zorder=1)
        name = say("tune.use", lang, size=chosen.batch_size)
        axes.text(chosen.batch_size, 1.03, name, transform=across, ha="center", weight="bold")
    ruled_out: dict[str, list[str]] = {}
    for trial in sweep.trials:
        if trial.is_ruled_out:
            colour, size = ORANGE if trial.failed else GREY, trial.batch_size
            axes.plot(size, 0.05, "X", color=colour, ms=10, markeredgewidth=0, transform=across)
            ruled_out.setdefault(trial.status, []).append(f"{size:,}")
    key = (
        say("tune.ruled_out", lang, sizes=", ".join(sizes), reason=Message(f"tune.{status}"))
        for status, sizes in ruled_out.items()
    )
    axes.set(xlabel=" · ".join([say("tune.axis", lang), *key]), ylabel=label)


def _curve(axes: Axes, sweep: Sweep, trials: list[Trial], values: list[float]) -> None:
    """A line through the trials' values. A size that is out of contention has a hollow point."""
    axes.plot([trial.batch_size for trial in trials], values, color=CHUNKED.colour)
    for trial, value in zip(trials, values, strict=True):
        fill = CHUNKED.colour if sweep.outcome(trial) in ("chosen", "level") else "none"
        axes.plot(trial.batch_size, value, "o", color=CHUNKED.colour, mfc=fill, ms=7, mew=1.5)


def _levels(axes: Axes, levels: list[tuple[float, str, dict[str, Any]]]) -> None:
    """Lines across the chart, named in the right margin without one name covering another."""
    apart, last = 0.08 * axes.get_ylim()[1], float("-inf")
    for value, name, look in sorted(levels, key=lambda level: level[0]):
        axes.axhline(value, linewidth=1.5, zorder=1, **look)
        last = max(value, last + apart)
        axes.text(1.015, last, name, transform=axes.get_yaxis_transform(), va="center")


def _subtitle(axes: Axes, text: str) -> None:
    place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    axes.annotate(text, (0, 1), (-_SIZES["left"], _SIZES["top"] - 30), alpha=0.75, **place)
