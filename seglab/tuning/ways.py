"""The ways to batch that Tune tries, and the worst batches that each can make."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from seglab.models.base import BaseModel
from seglab.runs.settings import Settings
from seglab.runs.strategies import CHUNKED
from seglab.simulation.cards import Room
from seglab.simulation.footprints import CannotSimulate
from seglab.text.batches import Padding
from seglab.text.rows import Rows
from seglab.wording import Message

Way = Literal["plain", "sorted", "budget"]
WAYS: tuple[Way, ...] = get_args(Way)  # the simplest first

_LARGEST = 1024
_LEAST_STEP = 1.25  # times the size below


@dataclass(frozen=True)
class Tried:
    """One way to batch at one size, whether it was timed or estimated."""

    settings: Settings
    mean_size: float = field(default=1, kw_only=True)  # sentences a batch

    @property
    def way(self) -> Way:
        if self.settings.max_tokens:
            return "budget"
        return "sorted" if self.settings.sort else "plain"

    @property
    def options(self) -> dict[str, Any]:
        return {name: getattr(self.settings, name) for name in CHUNKED.options}

    @property
    def batch_size(self) -> int:
        return self.settings.batch_size or 1

    @property
    def typical_size(self) -> float:
        """Its batch size or, for a token budget, the mean."""
        return self.settings.batch_size or self.mean_size

    @property
    def name(self) -> Message:
        """Such as "batch size 8, sorted by length"."""
        budget = self.settings.max_tokens
        name = Message("tune.budget" if budget else "tune.size", size=budget or self.batch_size)
        return Message("tune.sorted_by_length", name=name) if self.settings.sort else name

    @property
    def amount(self) -> Message:
        """Such as "size 8" or "≤512 tokens"."""
        if budget := self.settings.max_tokens:
            return Message("tune.budget_label", size=budget)
        return Message("tune.size_label", size=self.batch_size)

    @property
    def label(self) -> Message:
        """Such as "size 8, sorted"."""
        return Message("tune.sorted_label", name=self.amount) if self.settings.sort else self.amount


class Shape(NamedTuple):
    """A batch of `size` sentences, padded to `length`."""

    size: int
    length: int

    def batches(self, rows: Rows) -> Padding:
        """That batch with no padding, and then with one short sentence in it.

        Padding makes some models need more memory, and others less.
        """
        lengths = np.full(2 * self.size, self.length)
        lengths[-1] = rows.model_lengths.min()
        return Padding(lengths, np.array([0, self.size]))

    def sentences(self, rows: Rows) -> list[int]:
        """The numbers of the sentences that come nearest to filling it."""
        within = np.flatnonzero(rows.model_lengths <= self.length)
        by_length = within[np.argsort(rows.limited_to(None).model_lengths[within], kind="stable")]
        return list(map(int, by_length[-self.size :]))


def longest_batch(rows: Rows, size: int) -> Shape:
    return Shape(size, int(rows.model_lengths.max()))


def worst_shapes(rows: Rows, settings: Settings, room: Room) -> list[Shape]:
    """The batches that need the most memory, in whatever order the rows come.

    Under a token budget those are the widest, the longest, and the heaviest of any between them.
    """
    if not settings.max_tokens:
        return [longest_batch(rows, settings.batch_size or 1)]
    lengths, counts = np.unique(rows.model_lengths, return_counts=True)
    sizes = np.clip(settings.max_tokens // np.maximum(1, lengths), 1, counts.cumsum())
    every_shape = Padding.of_sizes(np.repeat(lengths, sizes), sizes)
    try:
        weights = settings.model.footprint.tensor_bytes(every_shape, room)
    except CannotSimulate:
        weights = sizes * lengths**2  # as attention grows
    widest = np.lexsort((lengths, sizes))[-1]
    worst = sorted({widest, weights.argmax(), len(lengths) - 1})
    return [Shape(int(sizes[at]), int(lengths[at])) for at in worst]


def sizes_to_try(rows: Rows, fits: Callable[[Shape], bool]) -> list[int]:
    """The powers of two, the number of sentences, and the largest size whose worst batch fits."""
    count = min(len(rows.sentences), _LARGEST)
    fitting = bisect_right(
        range(1, count + 1), False, key=lambda n: not fits(longest_batch(rows, n))
    )
    sizes = [1]
    for size in sorted({*(2**power for power in range(count.bit_length())), fitting, count}):
        if _LEAST_STEP * sizes[-1] <= size <= count:
            sizes.append(size)
    return sizes


def why_only_plain(rows: Rows, model: BaseModel) -> Message | None:
    """Why neither sorting nor a token budget can save any padding, if that is so."""
    if not np.ptp(rows.model_lengths):
        return Message("tune.same_lengths")
    return None if model.footprint.pads_to_longest else Message("tune.fixed_width")


def ladder(
    way: Way, rows: Rows, plain: Settings, sizes: list[int], least: float = 2
) -> list[Settings]:
    """A way's settings, rising from about `least` sentences a batch. The plain way starts at 1.

    A budget pads least on sorted sentences, so it is unsorted only if they are in order already.
    """
    if way == "plain":
        return [replace(plain, batch_size=size) for size in sizes]
    if why_only_plain(rows, plain.model):
        return []
    lengths = rows.model_lengths
    steps = np.diff(lengths)
    sort = bool(steps.min() < 0 < steps.max())
    if way == "sorted":
        useful = [size for size in sizes if sort and least <= size < len(lengths)]
        return [replace(plain, batch_size=size, sort=True) for size in useful]
    low, high = least * lengths.mean(), min(len(lengths), _LARGEST) * lengths.mean()
    budgets = [2**power for power in range(int(high).bit_length()) if 2**power >= low]
    return [replace(plain, batch_size=None, max_tokens=budget, sort=sort) for budget in budgets]
