"""How far a text's batched result is from its result alone.

A difference in numbers is judged against the distance to other texts' results. The numbers' own
size says little: those of a unit vector are all small, and one masked logit is huge.
"""

import reprlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from seglab.models.result_check.results import Floats, Parts, Path, written


class Rounding(NamedTuple):
    """What a type's rounding can account for.

    Attributes:
        of_distance: A share of the distance from a text's result to other texts'.
        of_number: Before that, a share of each number, for the last of its digits.
    """

    of_distance: float
    of_number: float


_ROUNDING = {
    "float32": Rounding(1e-3, 1e-5),
    "float16": Rounding(3e-2, 2e-3),
    "bfloat16": Rounding(1.2e-1, 1.6e-2),
}
FLOAT32 = _ROUNDING["float32"]  # also for float64, which is often only converted from it
_DECIMALS = range(2, 7)  # that a score may have been rounded to
_ALIKE = 1e-6  # confident scores differ only a little more than this
_LARGEST = 1e18  # that a saved run holds


class FloatTypes(NamedTuple):
    """Those that a model was seen to use: in all, and for the arithmetic where errors add up."""

    used: Collection[object]
    arithmetic: Collection[object]

    def joined_with(self, other: "FloatTypes") -> "FloatTypes":
        return FloatTypes({*self.used, *other.used}, {*self.arithmetic, *other.arithmetic})

    def rounding(self, of_results: Iterable[object] = ()) -> Rounding:
        used = _least_exact([*self.used, *self.arithmetic, *of_results])
        arithmetic = _least_exact(self.arithmetic) if self.arithmetic else used
        return Rounding(arithmetic.of_distance, used.of_number)


def _least_exact(types: Iterable[object]) -> Rounding:
    names = (str(each).removeprefix("torch.") for each in types)
    return max((_ROUNDING.get(name, FLOAT32) for name in names), default=FLOAT32)


class Gap(NamedTuple):
    """How one result differs from the reference's.

    Attributes:
        label: The two values of the first label that differs, each after its place in the result.
        number: The same, for the number that differs most.
        size: The difference in that number. None if there are no finite numbers to compare.
        is_large: Whether a number differs by more than rounding, or is only on one side.
        is_too_large: The same or, if the user gave a tolerance, whether one passes that.
    """

    label: tuple[str, str] | None = None
    number: tuple[str, str] | None = None
    size: float | None = None
    is_large: bool = False
    is_too_large: bool = False

    @property
    def fails(self) -> bool:
        return bool(self.label) or self.is_too_large

    @property
    def is_rounding(self) -> bool:
        """Whether it has numbers, and all are close. A label can then still tip."""
        return self.size is not None and not self.is_large

    @property
    def shown(self) -> list[tuple[str, str]]:
        return [each for each in (self.label, self.number) if each]


class Scale:
    """Measures gaps against the results of some different texts."""

    def __init__(self, others: Sequence[Parts], types: FloatTypes, tolerance: float | None) -> None:
        self._tolerance = tolerance
        self._fields = [_by_field(each) for each in others]
        self.rounding = types.rounding(name for each in others for name in each.types)

    def gap(self, ours: Parts, alone: Parts) -> Gap:
        label = _first_other_label(ours, alone)
        paths = [
            path
            for path, numbers in alone.numbers.items()
            if numbers.size and path in ours.numbers and ours.numbers[path].shape == numbers.shape
        ]
        if not paths:
            return Gap(label)
        compared = set(paths)
        is_reshaped = any(
            numbers.size and path not in compared
            for each in (ours, alone)
            for path, numbers in each.numbers.items()
        )
        sizes = {path: _differences(ours.numbers[path], alone.numbers[path]) for path in paths}
        path = max(paths, key=lambda each: sizes[each].max())
        place = tuple(map(int, np.unravel_index(sizes[path].argmax(), sizes[path].shape)))
        if not (size := float(sizes[path][place])):
            return Gap(label, size=0, is_large=bool(label))
        where = written(path) + (str(list(place)) if place else "")
        number = _shown(where, *(f"{each.numbers[path][place]:.7g}" for each in (ours, alone)))
        if size > _LARGEST:
            return Gap(label, number, None, is_large=True, is_too_large=True)
        mine, right = _by_field(ours, paths), _by_field(alone, paths)
        is_large = any(self._is_large(name, mine[name], right[name]) for name in right)
        is_too_large = is_large if self._tolerance is None else size > self._tolerance
        return Gap(label, number, size, is_large or is_reshaped, is_too_large)

    def share(self, ours: Parts, alone: Parts) -> float | None:
        """The largest ratio, in any field, of the difference to the distance to other texts."""
        mine, shares = _by_field(ours), []
        for name, right in _by_field(alone).items():
            if name in mine and (spread := self._spread(name, right)):
                shares.append(min(_distance(mine[name], right) / spread, _LARGEST))
        return max(shares, default=None)

    def _is_large(self, name: Path, ours: Floats, alone: Floats) -> bool:
        beyond = self._beyond_rounding(ours, alone)
        if beyond and _is_next_decimal(ours, alone, [e[name] for e in self._fields if name in e]):
            return False
        return bool(beyond and beyond > self.rounding.of_distance * self._spread(name, alone))

    def _beyond_rounding(self, ours: Floats, alone: Floats) -> float:
        """The distance that is left once each number may be off in its last digits."""
        is_finite = np.isfinite(ours) & np.isfinite(alone)
        if not is_finite.any():
            return 0
        ours, alone = ours[is_finite], alone[is_finite]
        slack = self.rounding.of_number * np.maximum(abs(alone), np.median(abs(alone)))
        return _root_mean_square(np.maximum(0, abs(ours - alone) - slack))

    def _spread(self, name: Path, numbers: Floats) -> float:
        """The median distance from these numbers to those of the texts whose numbers differ."""
        distances = (_distance(numbers, each[name]) for each in self._fields if name in each)
        return float(np.median([each for each in distances if each] or [0]))


def are_alike(one: Parts, other: Parts, texts: Collection[str]) -> bool:
    """Whether two results have the same floats and labels, apart from echoes of their `texts`."""
    paths = one.labels.keys() | other.labels.keys()
    for path in paths:
        labels = one.labels.get(path), other.labels.get(path)
        is_echo = all(isinstance(each, str) and each in texts for each in labels)
        if labels[0] != labels[1] and not is_echo:
            return False
    return one.numbers.keys() == other.numbers.keys() and all(
        numbers.shape == other.numbers[path].shape
        and np.allclose(numbers, other.numbers[path], rtol=_ALIKE, atol=0)
        for path, numbers in one.numbers.items()
    )


def _by_field(parts: Parts, paths: Iterable[Path] | None = None) -> dict[Path, Floats]:
    """The numbers, with those of one field of every item together, such as all entities' scores."""
    found = defaultdict(list)
    for path in parts.numbers if paths is None else paths:
        name = tuple(part for part in path if isinstance(part, str))
        found[name].append(parts.numbers[path].ravel())
    return {name: np.concatenate(arrays) for name, arrays in found.items()}


def _first_other_label(ours: Parts, alone: Parts) -> tuple[str, str] | None:
    """An array's shape counts as a label. A whole number may have become a float, as in pandas."""
    for path in dict.fromkeys([*alone.labels, *ours.labels, *alone.numbers, *ours.numbers]):
        is_label = path in ours.labels or path in alone.labels
        one, other = _label_at(path, ours, is_label), _label_at(path, alone, is_label)
        if one != other:
            return _shown(written(path), _brief(one), _brief(other))
    return None


class _Described(str):
    """Stands for a part of a result, and is shown without quotes."""


def _label_at(path: Path, parts: Parts, is_label: bool) -> object:
    if path in parts.labels:
        return parts.labels[path]
    if path not in parts.numbers:
        return _Described("–")
    numbers = parts.numbers[path]
    if is_label and not numbers.ndim:
        return None if np.isnan(numbers) else float(numbers)
    return _Described(f"shape {list(numbers.shape)}")


def _brief(value: object) -> str:
    if isinstance(value, _Described):
        return value
    return repr(value[-60:]) if isinstance(value, str) else reprlib.repr(value)


def _shown(where: str, ours: str, alone: str) -> tuple[str, str]:
    return f"{where} {ours}".strip(), f"{where} {alone}".strip()


def _differences(ours: Floats, alone: Floats) -> Floats:
    """Infinite where only one of the two is a finite number."""
    with np.errstate(invalid="ignore", over="ignore"):
        sizes = np.nan_to_num(abs(ours - alone), nan=np.inf)
    return np.where(~np.isfinite(ours) & ~np.isfinite(alone), 0, sizes)


def _distance(one: Floats, other: Floats) -> float:
    """Of the finite numbers, as far as both go. Results for each token differ in length."""
    count = min(len(one), len(other))
    with np.errstate(invalid="ignore", over="ignore"):
        differences = one[:count] - other[:count]
    return _root_mean_square(differences[np.isfinite(differences)])


def _root_mean_square(values: Floats) -> float:
    with np.errstate(over="ignore"):
        return float(np.sqrt(np.mean(values**2))) if values.size else 0.0


def _is_next_decimal(ours: Floats, alone: Floats, others: list[Floats]) -> bool:
    """Whether all the numbers were rounded to some decimal, and differ by one in that place."""
    seen = np.concatenate([each[:100] for each in (ours, alone, *others)])
    for decimals in _DECIMALS:
        if np.array_equal(np.round(seen, decimals), seen):
            return bool(abs(ours - alone).max() < 1.5 * 10**-decimals)
    return False
