"""From recordings of a few batches to formulas that hold for any batch, and their proof."""

import gc
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seglab.models.profiling.recordings import Made, NoProfile, Recording, Step
from seglab.simulation.profile import (
    ZERO,
    Attention,
    Formula,
    Lifetime,
    Operation,
    Path,
    Tensor,
    terms,
)

SIZES = 2, 3  # of the batches to solve from. With one text, torch skips some copies
_PEAK_ERROR = 0.03
_NEGLIGIBLE = 0.002  # of the peak
_OVER_BOUND = 1.25  # a size that follows the texts' values can pass its bound by chance
_LIFETIMES: tuple[Lifetime, ...] = "call", "next_call", "kept"


class Call(NamedTuple):
    size: int
    width: int
    tokens: int  # without the padding
    recording: Recording


def solve(calls: Sequence[Call], proofs: Sequence[Call]) -> Path:
    """The path that gives the `calls`. It raises `NoProfile` unless that predicts the `proofs`.

    The calls have each of `SIZES` at each of up to three widths.
    """
    return _path(calls, proofs, _Fitter(calls, proofs))


def solve_like(other: Path, call: Call, proof: Call) -> Path:
    """From one call, for a path whose every tensor has a formula that the other path has too."""
    return _path([call], [proof], _Borrower(other, call, proof))


def _path(calls: Sequence[Call], proofs: Sequence[Call], fitter: "_Fitter") -> Path:
    everything = [*calls, *proofs]
    made = (each for step in calls[0].recording.steps for each in step.made)
    if any(each.lifetime == "kept" for each in made):
        gc.collect()  # it may only be in a reference cycle
    # One call cannot show which lines are in a loop over the texts.
    groups = _aligned(calls if len(calls) > 1 else everything, everything)
    operations = tuple(
        _operation(everything, groups, number, fitter) for number in range(len(groups[0].steps))
    )
    results = fitter.exact([each.recording.result_bytes for each in everything])
    path = Path(operations, results or ZERO)
    for proof in proofs:
        found = proof.recording.peak
        if abs(peak(path, proof.size, proof.width) - found) > _PEAK_ERROR * found:
            raise NoProfile("mispredicts")
    return path


def peak(path: Path, size: int, width: int) -> float:
    """The most bytes alive at once, without those inside attention."""
    basis, changes = terms(size, width), np.zeros(len(path.operations) + 1)
    for position, operation in enumerate(path.operations):
        for tensor in operation.tensors:
            changes[position] += (amount := np.dot(tensor.size, basis))
            changes[tensor.freed_before] -= amount
    return float(changes.cumsum().max())


class _Groups(NamedTuple):
    """One recording's steps, by the operation that they belong to."""

    steps: list[list[int]]
    begun_before: list[int]  # for each step, and for the end: how many operations have begun


def _aligned(calls: Sequence[Call], everything: Sequence[Call]) -> list[_Groups]:
    """A step is an operation of its own, unless its line of code runs more often in some calls.

    Such a line is in a loop over the texts, and all its steps are one operation.
    """
    counts = [Counter(_place(step) for step in each.recording.steps) for each in everything]
    places = set().union(*counts)
    repeated = {p for p in places if len({each[p] for each in counts[: len(calls)]}) > 1}
    # Small steps that only some results lead to, such as reading the score of an entity.
    irregular = {p for p in places - repeated if len({each[p] for each in counts}) > 1}
    irregular |= {place for place in places if not all(each[place] for each in counts)}
    passed_over = irregular - {place for each in everything for place in _large(each.recording)}

    found, orders = [], []
    for call in everything:
        groups, seen = defaultdict[Hashable, list[int]](list), Counter[Hashable]()
        begun_before = []
        for position, step in enumerate(call.recording.steps):
            begun_before.append(len(groups))
            if (place := _place(step)) not in passed_over:
                groups[place, 0 if place in repeated else seen[place]].append(position)
                seen[place] += 1
        found.append(_Groups(list(groups.values()), [*begun_before, len(groups)]))
        orders.append(list(groups))
    if any(order != orders[0] for order in orders):
        raise NoProfile("mispredicts")
    return found


def _large(recording: Recording) -> Iterator[Hashable]:
    least = _NEGLIGIBLE * recording.peak
    for step in recording.steps:
        is_lasting = any(each.outlives_call for each in step.made)
        if step.kind == "matmul" or is_lasting or sum(each.size for each in step.made) > least:
            yield _place(step)


def _place(step: Step) -> Hashable:
    return step.site, step.name, step.dtype, len(step.made)


def _operation(
    calls: Sequence[Call], groups: Sequence[_Groups], number: int, fitter: "_Fitter"
) -> Operation:
    pairs = list(zip(calls, groups, strict=True))
    steps = [[call.recording.steps[at] for at in its.steps[number]] for call, its in pairs]
    first, is_repeated = steps[0][0], any(len(each) > 1 for each in steps)

    def tensor(sizes: list[int], made: list[list[Made]]) -> Tensor:
        ends = (
            its.begun_before[call.recording.end_of(each)]
            for (call, its), some in zip(pairs, made, strict=True)
            for each in some
        )
        return Tensor(fitter.exact(sizes) or fitter.bound(sizes), max(ends), _lifetime(made))

    def cost(figure: Callable[[Step], int]) -> Formula:
        values = [sum(map(figure, each)) for each in steps]
        return fitter.exact(values) or fitter.by_tokens(values)

    if is_repeated and first.made:
        peaks = [call.recording.peak_of(its.steps[number]) for call, its in pairs]
        tensors = [tensor(peaks, [[made for e in each for made in e.made] for each in steps])]
    else:
        outputs = ([each[0].made[at] for each in steps] for at in range(len(first.made)))
        tensors = [tensor([e.size for e in made], [[e] for e in made]) for made in outputs]
    return Operation(
        first.name,
        first.kind,
        first.dtype,
        count=cost(lambda _: 1),
        flops=cost(lambda step: step.flops),
        bytes_moved=cost(lambda step: step.bytes_moved),
        tensors=tuple(tensors),
        attention=_attention(steps, fitter) if first.attention else None,
    )


def _lifetime(made: list[list[Made]]) -> Lifetime:
    """The longest lifetime in any call but the last, whose tensors no later call could free."""
    return max((each.lifetime for some in made[:-1] for each in some), key=_LIFETIMES.index)


def _attention(steps: list[list[Step]], fitter: "_Fitter") -> Attention:
    calls = [step.attention for each in steps for step in each if step.attention]
    if len(calls) != len(steps) or len({options for options, _ in calls}) > 1:
        raise NoProfile("mispredicts")
    formulas = []
    for values in zip(*(shape for _, shape in calls), strict=True):
        if not (formula := fitter.exact(values)):
            raise NoProfile("mispredicts")
        formulas.append(formula)
    return Attention(calls[0][0], *formulas)


class _Fitter:
    """Finds a formula for values that are given for the calls and then for the proofs."""

    def __init__(self, calls: Sequence[Call], proofs: Sequence[Call]) -> None:
        self._calls, self._proofs = calls, proofs
        self._known: dict[tuple[int, ...], Formula | None] = {}

    def exact(self, values: Sequence[int]) -> Formula | None:
        """The formula that gives the calls' values, if it gives the proofs' too."""
        if (key := tuple(values)) not in self._known:
            formula = self._through(key)
            predicted = [np.dot(formula, terms(each.size, each.width)) for each in self._proofs]
            holds = np.allclose(predicted, key[len(self._calls) :], rtol=1e-9, atol=0.01)
            self._known[key] = formula if holds else None
        return self._known[key]

    def by_tokens(self, values: Sequence[int]) -> Formula:
        """A formula that gives each position of a batch the most that any call had a token."""
        rate = max(value / call.tokens for value, call in zip(values, self._calls, strict=False))
        return 0, 0, 0, 0, rate, 0

    def bound(self, values: Sequence[int]) -> Formula:
        """For a size that depends on each text, such as a result without its padding."""
        formula = self.by_tokens(values)
        for value, proof in zip(values[len(self._calls) :], self._proofs, strict=True):
            if value > _OVER_BOUND * np.dot(formula, terms(proof.size, proof.width)):
                raise NoProfile("mispredicts")
        return formula

    def _through(self, values: Sequence[int]) -> Formula:
        points = list(zip(self._calls, values, strict=False))
        two, three = (
            _polynomial([(call.width, value) for call, value in points if call.size == size])
            for size in SIZES
        )
        d, e, f = per_text = [more - less for less, more in zip(two, three, strict=True)]
        a, b, c = (total - 2 * each for total, each in zip(two, per_text, strict=True))
        return float(a), float(b), float(c), float(d), float(e), float(f)


class _Borrower(_Fitter):
    """Picks from another path's formulas. Its two calls differ in both size and width."""

    def __init__(self, other: Path, call: Call, proof: Call) -> None:
        super().__init__([call], [proof])
        formulas = {ZERO, other.result_bytes}
        for each in other.operations:
            formulas |= {each.count, each.flops, each.bytes_moved, *(e.size for e in each.tensors)}
            if attention := each.attention:
                formulas.update(attention.shape)
        bases = [terms(each.size, each.width) for each in (call, proof)]
        self._known = {tuple(round(np.dot(f, each)) for each in bases): f for f in sorted(formulas)}

    def exact(self, values: Sequence[int]) -> Formula | None:
        return self._known.get(tuple(values))

    def bound(self, values: Sequence[int]) -> Formula:
        raise NoProfile("mispredicts")


def _polynomial(points: Sequence[tuple[int, int]]) -> tuple[Fraction, Fraction, Fraction]:
    """The coefficients of the polynomial of lowest degree through up to three points.

    >>> [int(each) for each in _polynomial([(1, 6), (2, 17), (4, 57)])]
    [1, 2, 3]
    """
    slopes = [Fraction(y1 - y0, x1 - x0) for (x0, y0), (x1, y1) in pairwise(points)]
    (x, y), square, linear = points[0], Fraction(0), Fraction(0)
    if len(slopes) == 2:
        square = (slopes[1] - slopes[0]) / (points[2][0] - x)
    if slopes:
        linear = slopes[0] - square * (x + points[1][0])
    return y - linear * x - square * x * x, linear, square
