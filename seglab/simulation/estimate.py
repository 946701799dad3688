"""A run's time on a simulated GPU, as the `clock` works it out. Times are in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import floor, log10
from typing import Literal, NamedTuple

from seglab.wording import Message

Limit = Literal["launches", "waits", "host", "arithmetic", "memory"]
Activity = Literal["own_work", "launching", "waiting", "working"]  # the last is the GPU's

LEVEL = 0.05  # of the time: a saving that does not count
_UNITS = {"hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 0.001}
_LEAST_OF_UNIT = {"hours": 1.5, "minutes": 1.6, "seconds": 0.1, "milliseconds": 0}


@dataclass(frozen=True)
class Estimate:
    """A run's time. It is for the usual host, but for its range, so two can be compared.

    Attributes:
        speed_of: The GPU whose speed is assumed, if it is another.
        low, high: From a fast host and a slow one, with an allowance for the GPU's rates.
        parts: The time that each limit accounts for.
        padding_seconds: The part of `gpu_seconds` that went on padding.
        can_grow: Whether the batches could be larger.
        unmeasured: What widened the range, each as the end of a key in `clock.toml`.
    """

    card: str
    speed_of: str | None
    seconds: float
    low: float
    high: float
    parts: Mapping[Limit, float]
    gpu_seconds: float
    padding_seconds: float
    launches: int
    waits: int
    can_grow: bool
    unmeasured: tuple[str, ...]
    counts_host_work: bool

    @property
    def range(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def gpu_busy(self) -> float:
        return self.gpu_seconds / self.seconds

    @property
    def limit(self) -> Limit:
        """What takes the most time. While the GPU is mostly busy, that is one of its own two."""
        own: list[Limit] = ["arithmetic", "memory"]
        is_own = sum(self.parts[each] for each in own) > self.seconds / 2
        among = (each for each in self.parts if (each in own) == is_own)
        return max(among, key=self.parts.__getitem__)

    @property
    def advice(self) -> Message | None:
        """To use larger batches, if launches take enough of the time for that to count."""
        share = self.parts["launches"] / self.seconds
        would_help = self.can_grow and share > 2 * LEVEL
        return Message("clock.try_larger", share=share) if would_help else None

    def is_level_with(self, other: "Estimate") -> bool:
        """Whether the faster saves too little to count, on the same host."""
        faster, slower = sorted([self.seconds, other.seconds])
        return faster >= (1 - LEVEL) * slower

    @property
    def about(self) -> Message:
        """Such as "about 4.2 s"."""
        return about_seconds(self.seconds)

    @property
    def between(self) -> Message:
        """Such as "2.5 to 7.1", in the unit of `about`."""
        unit = _UNITS[_unit_for(self.seconds)]
        low, high = (two_figures(each / unit) for each in self.range)
        return Message("clock.between", low=low, high=high)

    @property
    def message(self) -> Message:
        """Such as "about 4.2 s (2.5 to 7.1)"."""
        return Message("clock.with_range", about=self.about, between=self.between)

    @property
    def caveats(self) -> list[Message]:
        """What it assumes, or leaves out."""
        found = [Message(f"clock.unmeasured_{each}") for each in self.unmeasured]
        if self.speed_of:
            found.insert(0, Message("clock.borrowed_speed", card=self.speed_of))
        return found if self.counts_host_work else [*found, Message("clock.host_left_out")]


class Span(NamedTuple):
    """A stretch of one activity. `busy` is the share of it that the GPU's kernels fill."""

    activity: Activity
    start: float
    end: float
    busy: float = 1


class Timeline(NamedTuple):
    """A run's first batches. `ends` has the moment that each one ends."""

    spans: tuple[Span, ...]
    ends: tuple[float, ...]


def about_seconds(seconds: float) -> Message:
    """An estimated time, in the unit that suits it.

    >>> str(about_seconds(0.0421)), str(about_seconds(421))
    ('about 42 ms', 'about 7.0 min')
    """
    unit = _unit_for(seconds)
    time = Message(f"clock.{unit}", count=two_figures(seconds / _UNITS[unit]))
    return Message("clock.about", time=time)


def rounded(value: float) -> float:
    """To two significant figures, since an estimate has no third.

    >>> rounded(0.04567), rounded(9.97), rounded(4567)
    (0.046, 10.0, 4600.0)
    """
    return float(f"{value:.2g}")


def two_figures(value: float) -> str:
    """The `rounded` value as text, with a final zero where that is its second figure.

    >>> [two_figures(each) for each in (0.456, 4, 9.97, 4567)]
    ['0.46', '4.0', '10', '4,600']
    """
    value = rounded(value)
    return f"{value:,.{max(0, 1 - floor(log10(value or 10)))}f}"


def _unit_for(seconds: float) -> str:
    return next(unit for unit, size in _UNITS.items() if seconds >= _LEAST_OF_UNIT[unit] * size)
