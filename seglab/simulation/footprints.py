"""What each model asks of a GPU: its memory when it loads, and each batch's memory and kernels."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from seglab.engine import gpu_batches
from seglab.errors import SeglabError
from seglab.simulation import allocations, cpu_formula
from seglab.simulation.allocator import Allocator, Use
from seglab.simulation.cards import Card, Host, Room
from seglab.simulation.engine_schedule import engine_schedule
from seglab.simulation.loading import after_loading
from seglab.simulation.memory_trace import Failure
from seglab.simulation.monpa_schedule import monpa_schedule
from seglab.simulation.schedule import Schedule
from seglab.sizes import engine_limit
from seglab.text.batches import Integers, Padding
from seglab.wording import Message

# attempt(batch, *shape) replays batch(allocator, *shape), and says whether it fitted.
Attempt = Callable[..., bool]


class CannotSimulate(SeglabError):
    """A model's memory and time cannot be worked out, so there is no figure."""


class Margin(NamedTuple):
    """Room that "fits" leaves for an error in reserved memory."""

    times: float = 1
    more: int = 0

    def within(self, limit: int) -> float:
        return (limit - self.more) / self.times


NO_MARGIN = Margin()


class Workload(NamedTuple):
    """All that a run's memory and time depend on."""

    footprint: "Footprint"
    padding: Padding
    cap: int | None = None
    rows: Integers | None = None  # the row of each sentence in `padding`
    kept_before: Integers | None = None  # by batch: what those left out before it keep on a GPU

    def largest(self, room: Room) -> int:
        """The batch that needs the most memory."""
        return int(self.footprint.tensor_bytes(self.padding, room).argmax())

    def out_of_memory(self, room: Room, batch: int, sentences: int, needed: int) -> Failure:
        """The failure. Its remedy never counts the model's weights among the tensors to delete."""
        failure = room.out_of_memory(self.cap, batch, sentences, needed)
        others = max(0, failure.own_tensors - self.footprint.users_bytes)
        return replace(failure, own_tensors=others)

    def only(self, batches: Iterable[int]) -> "Workload":
        batches = list(batches)
        starts, sizes = self.padding.starts[batches], self.padding.sizes[batches]
        kept = np.concatenate(list(map(np.arange, starts, starts + sizes)))
        padding = Padding.of_sizes(self.padding.lengths[kept], sizes)
        return self._replace(padding=padding, rows=None if self.rows is None else self.rows[kept])

    def standing_for_all(self, batches: list[int]) -> "Workload":
        """A summary with only these batches, each after the tensors that the others would keep."""
        left_out = self.footprint.kept_bytes(self.padding)
        left_out[batches] = 0
        kept_before = np.diff(left_out.cumsum()[batches], prepend=0)
        return self.only(batches)._replace(kept_before=kept_before)


class Footprint:
    """A model's use of a device."""

    weights: tuple[int, ...] = ()
    chooses_batches = False  # whether it splits what it is given, to keep within memory
    users_bytes = 0  # of its weights, which a probe counts among the user's tensors
    margin = NO_MARGIN
    pads_to_longest = True  # and not to one fixed width
    counts_host_work = True  # whether its schedules have the time of tokenizing and decoding
    # With more shapes of batch than this, only the largest batch of each group is replayed.
    most_shapes, groups = 420, 300

    def load(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        """Replays its first call, which decides where its weights and cuBLAS's workspace lie."""
        raise NotImplementedError

    def replay(
        self, work: Workload, card: Card, resident: int, attempt: Attempt
    ) -> Iterator[tuple[int, bool]]:
        """The size of each batch that it runs, and whether that fitted."""
        raise NotImplementedError

    def schedules(self, work: Workload, card: Card) -> list[Schedule]:
        """What its batches ask of the GPU. If it splits one, the parts are in order."""
        raise NotImplementedError

    def as_padded(self, given: Padding) -> Padding:
        """The batches as it pads them. One that chooses its own counts as padding nothing."""
        if self.chooses_batches:
            return Padding(given.lengths, np.arange(len(given.lengths)))
        return given

    def tensor_bytes(self, padding: Padding, room: Room) -> Integers:
        """Each batch's peak of live tensors, without the weights."""
        return cpu_formula.tensor_bytes(padding)

    def process_bytes(self, padding: Padding, host: Host) -> Integers:
        """The most that each batch can add to the process while it runs on a CPU."""
        return cpu_formula.process_bytes(padding)

    def kept_bytes(self, padding: Padding) -> Integers:
        """The tensors that each batch leaves alive on its device."""
        return np.zeros(len(padding.starts), np.int64)

    def result_bytes(self, padding: Padding) -> Integers:
        """The arrays among each batch's results, which a run keeps in RAM."""
        return np.zeros(len(padding.starts), np.int64)


class UnknownFootprint(Footprint):
    """For a model with no profile. Any question about it raises `CannotSimulate`."""

    def __init__(self, why: Message, weights: tuple[int, ...] = ()) -> None:
        self._why, self.weights, self.users_bytes = why, weights, sum(weights)

    def load(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        raise CannotSimulate("model.no_figure", why=self._why)

    def schedules(self, work: Workload, card: Card) -> list[Schedule]:
        raise CannotSimulate("model.no_figure", why=self._why)

    def tensor_bytes(self, padding: Padding, room: Room) -> Integers:
        raise CannotSimulate("model.no_figure", why=self._why)

    def process_bytes(self, padding: Padding, host: Host) -> Integers:
        raise CannotSimulate("model.no_figure", why=self._why)


class _Monpa(Footprint):
    weights = allocations.MONPA_WEIGHTS

    def load(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        keep = _keeping(pool, self.weights, "weights"), _keeping(pool, workspace, "workspace")
        allocations.monpa_batch(pool, 1, 3, *keep)  # a warm-up begins with one character

    def replay(
        self, work: Workload, card: Card, resident: int, attempt: Attempt
    ) -> Iterator[tuple[int, bool]]:
        padding = work.padding
        for size, longest in zip(padding.sizes.tolist(), padding.longest.tolist(), strict=True):
            yield size, attempt(allocations.monpa_batch, size, longest + 2)

    def schedules(self, work: Workload, card: Card) -> list[Schedule]:
        return [monpa_schedule(work.padding)]


class _Engine(Footprint):
    chooses_batches = True

    def __init__(self, weights: tuple[int, ...], draft: bool) -> None:
        self.weights, self.draft = weights, draft

    def load(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        _keeping(pool, self.weights, "weights")()
        keep = _keeping(pool, workspace, "workspace")
        pool.free(allocations.engine_encoder(pool, [2], 0, self.draft, keep))

    def replay(
        self, work: Workload, card: Card, resident: int, attempt: Attempt
    ) -> Iterator[tuple[int, bool]]:
        """As `segment_in_batches` does, it halves a batch that runs out, down to one sentence."""
        for given in np.split(work.padding.lengths, work.padding.starts[1:]):
            first, capacity = 0, gpu_batches.capacity(engine_limit(work.cap), resident)
            costs = list(accumulate(map(gpu_batches.cost, given.tolist()), initial=0))
            while first < len(given):
                end = bisect_left(costs, costs[first] + capacity, first + 1, len(given))
                tokens = tuple((np.sort(given[first:end])[::-1] + 2).tolist())
                fitted = attempt(allocations.engine_batch, tokens, capacity, self.draft)
                if fitted or len(tokens) == 1:
                    yield len(tokens), fitted
                    first = end
                else:
                    capacity = min(capacity, costs[end] - costs[first]) // 2

    def schedules(self, work: Workload, card: Card) -> list[Schedule]:
        """The schedule of the batches as it plans them, so with none halved."""
        batches: list[tuple[tuple[int, ...], int]] = []

        def note(_: object, tokens: tuple[int, ...], capacity: int, draft: bool) -> bool:
            batches.append((tokens, capacity))
            return True

        list(self.replay(work, card, after_loading(self.load, card).resident, note))
        return [engine_schedule(batches, self.draft)]


MONPA: Footprint = _Monpa()
ENGINE: Footprint = _Engine(allocations.ENGINE_WEIGHTS, draft=False)
DRAFT: Footprint = _Engine(allocations.DRAFT_WEIGHTS, draft=True)


def _keeping(pool: Allocator, sizes: tuple[int, ...], use: Use) -> Callable[[], object]:
    return lambda: [pool.allocate(size, use) for size in sizes]
