"""The footprint of a user's model, worked out from its profile with no call of the model."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from seglab.simulation.allocator import Allocator
from seglab.simulation.attention import Memory, Shape, attend
from seglab.simulation.cards import Capability, Card, Host, Room
from seglab.simulation.cpu_formula import ALLOCATOR_SLACK
from seglab.simulation.footprints import Attempt, Footprint, Margin, Workload
from seglab.simulation.profile import ZERO, AttentionOptions, Formula, Path, Profile, terms
from seglab.simulation.profile_schedule import ProfileSchedule
from seglab.simulation.schedule import Schedule
from seglab.sizes import MIB
from seglab.text.batches import Integers, Padding

_MOST_BYTES = 2**50  # of a tensor, so that sums of them stay within 64 bits
_MOST_PIECES = 50  # that stand for the tensors kept by the batches that a summary leaves out


class ProfiledFootprint(Footprint):
    """Replays a profile.

    `is_on_gpu` says whether the weights are on a real GPU now, and so in its pool already.
    """

    margin = Margin(1.1, 20 * MIB)
    counts_host_work = False
    most_shapes, groups = 128, 100  # it has many more tensors than monpa

    def __init__(self, profile: Profile, is_on_gpu: Callable[[], bool] = lambda: False) -> None:
        self.profile, self.weights, self._is_on_gpu = profile, profile.weights, is_on_gpu
        self.users_bytes = sum(profile.weights)
        self.pads_to_longest = len(set(profile.widths.widths)) > 1
        self._scripts = {False: _Script(profile.padded), True: _Script(profile.unpadded)}
        self._matmuls = {each.name for each in profile.operations if each.kind == "matmul"}
        self._schedules: dict[Capability, ProfileSchedule] = {}

    @property
    def load(self) -> "_Loader":  # type: ignore[override]
        # Only a multiplication with a bias goes through cuBLASLt, which has the second workspace.
        workspaces = 2 if "addmm" in self._matmuls else min(1, len(self._matmuls))
        return _Loader(self.weights, workspaces, self._is_on_gpu())

    def replay(
        self, work: Workload, card: Card, resident: int, attempt: Attempt
    ) -> Iterator[tuple[int, bool]]:
        shapes, kept = self._shapes(work.padding).tolist(), self.kept_bytes(work.padding).tolist()
        for batch, (size, width, is_unpadded) in enumerate(shapes):
            call: tuple[Any, ...] = self._scripts[is_unpadded].run, size, width, card.capability
            if kept[batch]:  # so no two batches start alike
                before = 0 if work.kept_before is None else int(work.kept_before[batch])
                call = _after_others, batch, before, kept[batch], *call
            yield size, attempt(*call)

    def schedules(self, work: Workload, card: Card) -> list[Schedule]:
        if card.capability not in self._schedules:
            self._schedules[card.capability] = ProfileSchedule(self.profile, card.capability)
        return self._schedules[card.capability].of(work.padding)

    def as_padded(self, given: Padding) -> Padding:
        """It may pad further than the longest text, to a fixed width or to a multiple of 8."""
        if not self.profile.takes_tokens:
            return given
        widths = self.profile.widths
        return replace(given, padded_to=widths.of(given.longest) - widths.added_tokens)

    def tensor_bytes(self, padding: Padding, room: Room) -> Integers:
        def peak(script: _Script, sizes: Integers, widths: Integers) -> Any:
            script.run(tally := _Tally(), sizes, widths, room.capability)
            return tally.peak

        return self._by_batch(padding, peak)

    def process_bytes(self, padding: Padding, host: Host) -> Integers:
        return (self.tensor_bytes(padding, host) * ALLOCATOR_SLACK).astype(np.int64)

    def kept_bytes(self, padding: Padding) -> Integers:
        if not any(any(each.kept) for each in self._scripts.values()):
            return super().kept_bytes(padding)
        return self._by_batch(padding, lambda script, *shape: _values(script.kept, *shape))

    def result_bytes(self, padding: Padding) -> Integers:
        return self._by_batch(padding, lambda script, *shape: _values(script.results, *shape))

    def _shapes(self, padding: Padding) -> Integers:
        """A row for each batch: its size, its width, and whether it has no padding."""
        widths = self.profile.widths
        return np.stack([padding.sizes, widths.of(padding.longest), widths.is_unpadded(padding)], 1)

    def _by_batch(
        self, padding: Padding, figure: "Callable[[_Script, Integers, Integers], Any]"
    ) -> Integers:
        """Works a figure out once for each shape of batch."""
        shapes, shape_of_batch = np.unique(self._shapes(padding), axis=0, return_inverse=True)
        figures = np.zeros(len(shapes), np.int64)
        for is_unpadded, script in self._scripts.items():
            if (chosen := shapes[:, 2] == is_unpadded).any():
                figures[chosen] = figure(script, shapes[chosen, 0], shapes[chosen, 1])
        return figures[shape_of_batch.ravel()]


class _Loader(NamedTuple):
    """Allocates the weights. It holds no tensor, so remembering it keeps no model alive."""

    weights: tuple[int, ...]
    workspaces: int
    is_on_gpu: bool

    def __call__(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        if not (self.is_on_gpu and pool.allocated):
            for size in self.weights:
                pool.allocate(size, "weights")
        for size in workspace[: self.workspaces]:
            pool.allocate(size, "workspace")


class _Line(NamedTuple):
    """One operation. A formula is given by its row in the script's table."""

    frees: list[int]  # before it, by the order in which they were made
    makes: list[int]
    attention: AttentionOptions | None  # if so, `makes` is its `Shape`, and it makes one tensor


class _Script:
    """A path's allocations and frees, in a form that is quick to repeat."""

    def __init__(self, path: Path) -> None:
        rows: dict[Formula, int] = {}

        def row(formula: Formula) -> int:
            return rows.setdefault(formula, len(rows))

        tensors = [tensor for each in path.operations for tensor in each.tensors]
        frees: list[list[int]] = [[] for _ in range(len(path.operations) + 1)]
        for number, tensor in enumerate(tensors):
            if tensor.lifetime != "kept":
                frees[tensor.freed_before].append(number)
        self._lines = []
        for freed, operation in zip(frees, path.operations, strict=False):
            if call := operation.attention:
                self._lines.append(_Line(freed, [*map(row, call.shape)], call.options))
            elif freed or operation.tensors:
                self._lines.append(_Line(freed, [row(e.size) for e in operation.tensors], None))
        self._last_frees = frees[-1]
        self._inherited = [row(each.size) for each in tensors if each.lifetime == "next_call"]
        self._formulas = np.array([*rows, ZERO], float)
        self.kept = np.sum([ZERO, *(each.size for each in tensors if each.lifetime == "kept")], 0)
        self.results = np.array(path.result_bytes, float)

    def run(self, memory: Memory, size: Any, width: Any, capability: Capability | None) -> None:
        """Allocates and frees one batch's tensors. A `_Tally` takes arrays of sizes and widths."""
        table = np.maximum(1, _values(self._formulas, size, width))
        values = table.tolist() if table.ndim == 1 else list(table)
        new, free = memory.allocate, memory.free
        held = [new(values[row]) for row in self._inherited]  # from a batch like this one
        blocks: list[Any] = []
        for frees, makes, attention in self._lines:
            for number in frees:
                free(blocks[number])
            if attention:
                shape = Shape(*(values[row] for row in makes))
                result, saved = attend(memory, attention, shape, capability)
                blocks.append(result)
                held += saved
            else:
                for row in makes:
                    blocks.append(new(values[row]))
        free(*held, *(blocks[number] for number in self._last_frees))


class _Tally:
    """Stands in for an allocator, and only adds up the live bytes."""

    def __init__(self) -> None:
        self.live: Any = 0
        self.peak: Any = 0

    def allocate(self, size: Any) -> Any:
        self.live = self.live + size
        self.peak = np.maximum(self.peak, self.live)
        return size

    def free(self, *sizes: Any) -> None:
        self.live = self.live - sum(sizes)


def _values(formulas: Any, size: Any, width: Any) -> Integers:
    values: Integers = np.clip(np.rint(formulas @ terms(size, width)), 0, _MOST_BYTES).astype(int)
    return values


def _after_others(
    pool: Allocator, batch: int, before: int, piece: int, run: Callable[..., None], *shape: Any
) -> None:
    """Allocates the bytes that earlier batches keep, in pieces like this one's, and runs it."""
    if before:
        count = min(_MOST_PIECES, max(1, round(before / piece)))
        for _ in range(count):
            pool.allocate(before // count)
    run(pool, *shape)
