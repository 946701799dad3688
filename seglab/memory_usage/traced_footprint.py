"""The footprint of a user's torch function, from traces of it on the batches that it is given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from seglab.memory_usage.allocator import Allocator, Block
from seglab.memory_usage.cpu_formula import ALLOCATOR_SLACK
from seglab.memory_usage.footprints import Attempt, CannotSimulate, Footprint, Workload
from seglab.memory_usage.tracing import Recording, model_unchanged, record
from seglab.text.batches import Integers
from seglab.text.rows import Rows
from seglab.wording import Message

_MOST_TOKENS = 2**20  # in a trace. Tokenizing more is slow, so a part is traced and scaled up
_MOST_REMEMBERED = 500  # traces
_SMALL = 2**14  # bytes, such as printing a result takes
_OVER_ANY_DEFAULT = 65  # texts. Libraries split a list into batches of up to 64


class _Weights(NamedTuple):
    """Loads them. It holds no tensor, so remembering it keeps no model alive."""

    sizes: tuple[int, ...]
    are_on_gpu: bool

    def __call__(self, pool: Allocator, workspace: tuple[int, ...]) -> None:
        if not (self.are_on_gpu and pool.allocated):  # a real GPU's pool has them already
            for size in self.sizes:
                pool.allocate(size, "weights")
        for size in workspace:
            pool.allocate(size, "workspace")


class TracedFootprint(Footprint):
    """Making one calls the function on two texts, so its exceptions come before any run."""

    is_traced = True

    def __init__(self, call: Callable[[list[str]], object], rows: Rows) -> None:
        self._call, self._traces = call, dict[tuple[str, ...], Recording]()
        self._text_of_length = dict(zip(rows.model_lengths.tolist(), rows.sentences, strict=True))
        ordered = [rows.sentences[at] for at in np.argsort(rows.model_lengths)]
        self.sample = [ordered[0], ordered[len(ordered) // 2]]
        self.first = first = _tried(partial(call, self.sample))
        self.weights = first.weights
        starts = [] if first.obstacle else record(partial(call, ordered[:_OVER_ANY_DEFAULT])).starts
        is_split = len(starts) > 1 and max(starts) < len(ordered[:_OVER_ANY_DEFAULT])
        self.inner_batch_size = max(starts) if is_split else None

    @property
    def load(self) -> _Weights:  # type: ignore[override]
        self._require(self.first)
        weight = self.first.largest_weight
        return _Weights(self.weights, weight is not None and weight.is_cuda)

    def replay(self, work: Workload, resident: int, attempt: Attempt) -> Iterator[tuple[int, bool]]:
        for batch, size in enumerate(work.padding.sizes.tolist()):
            yield size, attempt(self._replay_batch, *self._batch(work, batch))

    def host_bytes(self, work: Workload) -> tuple[Integers, Integers]:
        """Only the largest batch is traced. The others are taken to be in proportion."""
        largest, cells = work.largest, work.padding.cells
        texts, scale = self._batch(work, largest)
        tensors = cells * (self._trace(texts).peak * scale / cells[largest])
        return tensors.round().astype(np.int64), (tensors * ALLOCATOR_SLACK).astype(np.int64)

    def _batch(self, work: Workload, batch: int) -> tuple[tuple[str, ...], float]:
        """The texts to trace for a batch, and how many times more it has."""
        padding, start = work.padding, work.padding.starts[batch]
        places = np.arange(start, start + (size := int(padding.sizes[batch])))
        if (stride := -(-int(padding.cells[batch]) // _MOST_TOKENS)) > 1:
            places = places[np.argsort(-padding.lengths[places])[::stride]]
        if work.texts is None:
            texts = (self._text_of_length[each] for each in padding.lengths[places].tolist())
            return tuple(texts), size / len(places)
        return tuple(work.texts[places]), size / len(places)

    def _replay_batch(self, pool: Allocator, texts: tuple[str, ...], scale: float) -> None:
        blocks: dict[int, Block] = {}
        for number, size in self._trace(texts).events:
            if size > 0:
                blocks[number] = pool.allocate(round(size * scale))
            else:
                pool.free(blocks.pop(number))
        pool.free(*blocks.values())

    def _trace(self, texts: Sequence[str]) -> Recording:
        self._require(self.first)
        if len(self._traces) >= _MOST_REMEMBERED:
            self._traces.clear()
        if (key := tuple(texts)) not in self._traces:
            self._traces[key] = record(partial(self._call, list(texts)))
        return self._require(self._traces[key])

    def _require(self, found: Recording) -> Recording:
        if found.obstacle:
            why = Message(f"model.{found.obstacle}")
            key = "model.no_figure_after" if found.error else "model.no_figure"
            raise CannotSimulate(key, why=why, error=found.error)
        return found


def _tried(call: Callable[[], object]) -> Recording:
    """A trace, with an obstacle if the call takes another path when it has real values."""
    with model_unchanged():
        call()  # raises its own errors, and fills with real values whatever it sets up on first use
    real = record(call, computes=True)
    if real.obstacle or not real.float_types:
        return replace(real, obstacle=real.obstacle or "not_torch")
    traced = record(call)
    is_alike = abs(real.peak - traced.peak) <= 0.05 * real.peak + _SMALL
    is_alike &= sum(real.weights) == sum(traced.weights)
    obstacle = traced.obstacle or (None if is_alike else "branches")
    return replace(traced, obstacle=obstacle, float_types=real.float_types)
