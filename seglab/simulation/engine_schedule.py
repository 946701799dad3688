"""The kernels that the engine launches, and its waits. Tests hold them to torch's own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seglab.engine import gpu_batches
from seglab.simulation.monpa_sizes import (
    EMBEDDED,
    ENDINGS,
    EXPANDED,
    FLOAT,
    HIDDEN,
    INNER,
    LAYERS,
    TAGS,
    WIDE_HEADS,
)
from seglab.simulation.schedule import Floats, Kernels, Schedule, Stage

# For any other length, torch pads the mask: a fill, and for several rows a copy.
_MASK_ALIGNMENT = 8


class HostWork(NamedTuple):
    """Seconds on the usual host, from `benchmarks/host_work.py`."""

    batch: float = 0
    sentence: float = 0
    token: float = 0
    position: float = 0  # of the longest sentence


PREPARING = HostWork(80e-6, 6e-6, 0.06e-6)  # splitting, ids and layout
HOST_VITERBI = HostWork(position=45e-6, token=5e-6)
FINISHING = HostWork(80e-6, 10e-6, 0.2e-6)  # looking for near ties, and assembling words


class _Batches(NamedTuple):
    """Each has a number for each batch. A pass is one of a batch's `encoder_batches`."""

    sentences: Floats
    tokens: Floats
    longest: Floats
    passes: Floats
    groups: Floats
    mask_launches: Floats  # in each layer
    positions: Floats  # tokens and padding
    pairs: Floats  # of positions that attend to each other
    real_pairs: Floats
    on_host: Floats  # 1 if the host's Viterbi takes it, and otherwise 0

    def host_seconds(self, work: HostWork) -> Floats:
        by_size = work.sentence * self.sentences + work.token * self.tokens
        return work.batch + by_size + work.position * self.longest


def engine_schedule(batches: Sequence[tuple[Sequence[int], int]], draft: bool) -> Schedule:
    """Each batch is its sentences' numbers of tokens, longest first, and its capacity."""
    found = _Batches(*np.array([_measure(*batch, draft) for batch in batches], float).T)
    unpadded = found._replace(positions=found.tokens, pairs=found.real_pairs)
    repeats = np.ones(len(batches), np.int64)
    return Schedule(_stages(found, draft), _stages(unpadded, draft), repeats)


def _measure(tokens: Sequence[int], capacity: int, draft: bool) -> tuple[int, ...]:
    """One batch's figures, in the order of `_Batches`."""
    passes = list(gpu_batches.encoder_batches(tokens, capacity, draft))
    groups = [group for each in passes for group in each.groups]
    return (
        len(tokens),
        sum(tokens),
        tokens[0],
        len(passes),
        len(groups),
        sum(min(rows, 2) for rows, length in groups if length % _MASK_ALIGNMENT),
        sum(each.tokens for each in passes),
        sum(rows * length**2 for rows, length in groups),
        sum(length * length for length in tokens),
        gpu_batches.decodes_on_host(tokens),
    )


def _stages(batches: _Batches, draft: bool) -> list[Stage]:
    on_host, on_gpu = batches.on_host, 1 - batches.on_host
    return [
        # It copies in the ids, and the layout for the GPU's Viterbi.
        Stage(waits=1 + on_gpu, host_seconds=batches.host_seconds(PREPARING)),
        Stage(_encoder(batches, draft), waits=on_host),  # the host's Viterbi needs the scores
        Stage(host_seconds=on_host * batches.host_seconds(HOST_VITERBI)),
        Stage([each.times(on_gpu) for each in _viterbi(batches)], waits=2 * on_gpu),
        Stage(host_seconds=batches.host_seconds(FINISHING)),
    ]


def _encoder(batches: _Batches, draft: bool) -> list[Kernels]:
    dtype, layers = ("float16", LAYERS - 1) if draft else ("float32", LAYERS)
    passes, positions, number = batches.passes, batches.positions, np.dtype(dtype).itemsize

    def linear(inputs: int, outputs: int) -> Kernels:
        numbers = positions * (inputs + outputs) + passes * inputs * outputs
        return Kernels(passes, number * numbers, 2 * positions * inputs * outputs, "matmul", dtype)

    def elementwise(launches: int, numbers_a_position: int) -> Kernels:
        return Kernels(launches * passes, number * numbers_a_position * positions)

    heads = number * positions * WIDE_HEADS
    layer = [
        linear(HIDDEN, 3 * WIDE_HEADS),
        Kernels(batches.mask_launches),
        Kernels(batches.groups, 4 * heads, 4 * batches.pairs * WIDE_HEADS, "attention", dtype),
        linear(WIDE_HEADS, HIDDEN),
        elementwise(4, 10 * HIDDEN),  # two residuals and two norms
        linear(HIDDEN, EXPANDED),
        elementwise(1, 2 * EXPANDED),
        linear(EXPANDED, HIDDEN),
    ]
    scores = FLOAT * batches.tokens * TAGS
    ends = [
        elementwise(7, 9 * EMBEDDED),  # the mask and the embeddings
        linear(EMBEDDED, HIDDEN),
        linear(HIDDEN, TAGS),
        Kernels(passes + np.where(passes > 1, 3, 2), 7 * scores),  # it gathers and levels them
    ]
    if draft:
        layer.append(elementwise(1, 2 * WIDE_HEADS))  # it joins the groups
        ends += [elementwise(2, 5 * HIDDEN), Kernels(1, 1.5 * scores)]  # the guess, and float32
    return [*(each.times(layers) for each in layer), *ends]


def _viterbi(batches: _Batches) -> list[Kernels]:
    tokens, scores = batches.tokens, FLOAT * batches.tokens * TAGS
    tables = FLOAT * tokens * (ENDINGS**2 + 3 * INNER)
    return [
        Kernels(7 * (batches.longest - 1), 2 * tables + 11 * scores),
        Kernels(3 * batches.longest, 6 * scores),
        Kernels(11, 9 * scores),  # the layout, the path and its gaps
    ]
