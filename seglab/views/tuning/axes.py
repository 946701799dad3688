"""What the charts of a measured and of a simulated tuning share. Batch size runs across."""

from collections.abc import Iterable, Sequence
from math import log2
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from seglab.runs.strategies import CHUNKED
from seglab.sizes import MIB, format_size
from seglab.tuning import HEADROOM, SimulatedTrial, Trial
from seglab.tuning.ways import WAYS, Way
from seglab.views.charts import INK, ORANGE, legend, new_chart, plain_numbers, text_width
from seglab.wording import Message, say

AnyTrial = Trial | SimulatedTrial

COLOURS: dict[Way, str] = {"plain": CHUNKED.colour, "sorted": "#56b4e9", "budget": "#b59f00"}
_MARKERS: dict[Way, str] = {"plain": "o", "sorted": "s", "budget": "^"}
_SIZES = {"height": 296, "left": 70, "right": 74, "top": 80, "bottom": 40}
_KEY_TOP, _LEGEND_TOP = 30, 46
_LEAST_RANGE = 16  # so that the first sizes do not fill the chart and then shrink
_SPACE_ABOVE = 1.12
_LONG_NUMBER = 100_000  # it would push the axis's name out of the chart
_LIMIT_IN_VIEW = 4  # times the curve's top; a higher limit would flatten the curve


def size_chart(
    title: str, key: str, trials: Sequence[AnyTrial], chosen: AnyTrial | None, lang: str
) -> tuple[Figure, Axes]:
    """An empty chart, with the recommendation and the trials ruled out. `key` goes under the title.

    Every label lies outside the axes, so that no line can cross one.
    """
    figure, axes = new_chart(title, **_SIZES)
    places = [trial.typical_size for trial in trials]
    axes.set_xscale("log", base=2)
    plain_numbers(axes)
    axes.minorticks_off()
    axes.set_xlim(0.75, 1.35 * max([*places, _LEAST_RANGE]))
    powers = (2**power for power in range(int(log2(max(places, default=1))) + 1))
    sizes = sorted({*powers, *(trial.batch_size for trial in trials)})
    axes.set_xticks(sizes, _tick_labels(axes, sizes))
    axes.locator_params(axis="y", nbins=5)
    axes.grid(axis="y")
    across = axes.get_xaxis_transform()  # x is a size, y a share of the height
    if chosen:
        axes.axvline(chosen.typical_size, color=INK, linewidth=1, alpha=0.45, zorder=1)
        name = say("tune.use", lang, way=chosen.label)
        axes.text(chosen.typical_size, 1.03, name, transform=across, ha="center", weight="bold")
    ruled_out = [trial for trial in trials if trial.is_ruled_out]
    for trial in ruled_out:
        place = trial.typical_size, 0.05 + 0.06 * WAYS.index(trial.way)
        axes.plot(*place, "X", color=COLOURS[trial.way], ms=9, mew=0, transform=across)
    reasons = dict.fromkeys(say(f"tune.{trial.status}", lang) for trial in ruled_out)
    axis = say("tune.axis", lang)
    axes.set_xlabel(f"{axis} · ✕ {' / '.join(reasons)}" if reasons else axis)
    offset = -_SIZES["left"], _SIZES["top"] - _KEY_TOP
    axes.annotate(key, (0, 1), offset, "axes fraction", "offset points", alpha=0.75)
    return figure, axes


def way_legend(figure: Figure, trials: Sequence[AnyTrial], lang: str) -> None:
    """Names the ways that these trials have."""
    entries = {}
    for trial in trials:
        is_sorted_budget = trial.way == "budget" and trial.settings.sort
        name = say("tune.way_budget_sorted" if is_sorted_budget else f"tune.way_{trial.way}", lang)
        entries[name] = {"color": COLOURS[trial.way], "marker": _MARKERS[trial.way]}
    legend(figure, list(entries.items()), _LEGEND_TOP)


def speed_axis(axes: Axes, top: float, lang: str) -> None:
    axes.set(ylim=(0, _SPACE_ABOVE * top), ylabel=say("tune.characters_a_second", lang))
    if top > _LONG_NUMBER:
        axes.yaxis.set_major_formatter(lambda value, _: f"{value / 1000:,.0f}")
        axes.set_ylabel(say("tune.thousands_a_second", lang))


def memory_axis(
    axes: Axes, top: float, kind: str, limit: int | None, lang: str, limit_key: str = "tune.limit"
) -> None:
    """An axis up to `top` MiB, with the limit and its headroom if they are near enough."""
    if limit and (level := limit / MIB) <= _LIMIT_IN_VIEW * top:
        top = max(top, level)
        axes.axhspan(HEADROOM * level, level, color=ORANGE, alpha=0.14, linewidth=0)
        axes.set_xlabel(f"{axes.get_xlabel()} · {say('tune.headroom', lang)}")
        levels(axes, [(level, say(limit_key, lang, limit=format_size(limit)), {"color": ORANGE})])
    label = say("tune.mebibytes", lang, measure=Message(f"tune.measure_{kind}"))
    axes.set(ylim=(0, _SPACE_ABOVE * top), ylabel=label)


def curves(axes: Axes, points: Iterable[tuple[AnyTrial, float, str]], linestyle: str = "-") -> None:
    """A line for each way, through its trials' values. One out of contention is hollow."""
    points = list(points)
    for way, colour in COLOURS.items():
        if line := [(trial.typical_size, value) for trial, value, _ in points if trial.way == way]:
            axes.plot(*zip(*line, strict=True), color=colour, linestyle=linestyle)
    for trial, value, outcome in points:
        colour, marker = COLOURS[trial.way], _MARKERS[trial.way]
        fill = colour if outcome in ("chosen", "level") else "none"
        axes.plot(trial.typical_size, value, marker, color=colour, mfc=fill, ms=6.5, mew=1.5)


def levels(axes: Axes, lines: list[tuple[float, str, dict[str, Any]]]) -> None:
    """Lines across the chart, named in the right margin without one name covering another."""
    apart, last = 0.08 * axes.get_ylim()[1], float("-inf")
    for value, name, look in sorted(lines, key=lambda line: line[0]):
        axes.axhline(value, linewidth=1.5, zorder=1, **look)
        last = max(value, last + apart)
        axes.text(1.015, last, name, transform=axes.get_yaxis_transform(), va="center")


def _tick_labels(axes: Axes, sizes: Sequence[int]) -> list[str]:
    """A size that is no power of two goes unnamed where its name would touch another."""
    places = {size: axes.transData.transform((size, 0))[0] for size in sizes}

    def touch(size: int, other: int) -> bool:
        return bool(abs(places[size] - places[other]) < text_width(f"{size:,} {other:,}") / 2)

    return [
        ""
        if size.bit_count() > 1 and any(touch(size, other) for other in sizes if other != size)
        else f"{size:,}"
        for size in sizes
    ]
