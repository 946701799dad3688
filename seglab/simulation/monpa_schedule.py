"""The kernels that `monpa.cut_batch` launches, and its waits. Tests hold them to torch's own."""

import numpy as np

from seglab.simulation.monpa_sizes import (
    EMBEDDED,
    EXPANDED,
    FLOAT,
    HEADS,
    HIDDEN,
    LAYERS,
    TAGS,
)
from seglab.simulation.schedule import Floats, Kernels, Schedule, Shapes, Stage, matmul
from seglab.text.batches import Padding

# Seconds on the usual host, from `benchmarks/host_work.py`.
_CALL, _TOKENIZING, _ASSEMBLING = 250e-6, 1e-6, 0.5e-6  # a batch, and then each a token


def monpa_schedule(padding: Padding) -> Schedule:
    shapes = Shapes.of(padding)
    sizes, real = shapes.sizes.astype(float), shapes.mean_length + 2  # with [CLS] and [SEP]
    padded = _stages(sizes, shapes.longest.astype(float) + 2, real)
    return Schedule(padded, _stages(sizes, real, real), shapes.repeats)


def _stages(size: Floats, width: Floats, real: Floats) -> list[Stage]:
    """For batches of `size` sentences, which have `real` tokens each and are padded to `width`."""
    tokens, steps = size * width, width - 1
    table = FLOAT * size * TAGS * TAGS  # the Viterbi's, of every tag against every tag
    viterbi = [Kernels(4 * steps, 4 * table * steps), Kernels(5)]
    return [
        Stage(waits=3, host_seconds=_CALL + _TOKENIZING * size * real),  # it copies the inputs in
        Stage(_encoder(size, width), waits=1),  # it checks the mask, twice
        Stage([Kernels(1, tokens)], waits=1),
        Stage(viterbi, waits=1),
        # It follows each sentence's path back, and reads each tag on its own.
        Stage([Kernels(size)], waits=size * (real + 1) - 1),
        Stage(host_seconds=_ASSEMBLING * size * real),
    ]


def _encoder(size: Floats, width: Floats) -> list[Kernels]:
    tokens, copies = size * width, np.where(size > 1, 1.0, 0.0)  # one sentence needs fewer copies
    hidden, scores = FLOAT * tokens * HIDDEN, FLOAT * tokens * HEADS * width
    layer = [
        matmul(4, tokens, HIDDEN, HIDDEN),  # the query, key, value and output
        Kernels(2, 2 * scores + 4 * hidden, 4 * tokens * width * HIDDEN, "batched_matmul"),
        Kernels(3, 6 * scores),  # scaling, masking and softmax
        Kernels(3 * copies + 3, (3 * copies + 2) * 2 * hidden + 2 * FLOAT * HIDDEN**2),
        Kernels(5, 12 * hidden),  # a bias, two residuals and two norms
        matmul(1, tokens, HIDDEN, EXPANDED),
        Kernels(1, 2 * FLOAT * tokens * EXPANDED),
        matmul(1, tokens, EXPANDED, HIDDEN),
    ]
    return [
        Kernels(10 + copies, 14 * FLOAT * tokens * EMBEDDED),  # the mask and the embeddings
        matmul(1, tokens, EMBEDDED, HIDDEN),
        *(each.times(LAYERS) for each in layer),
        matmul(1, size, HIDDEN, HIDDEN),  # a pooled output, which nothing reads
        matmul(1, tokens, HIDDEN, TAGS),
        Kernels(3),
    ]
