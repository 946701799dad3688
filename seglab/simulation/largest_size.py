"""The largest batch size that fits a GPU.

One size can fit where a smaller one does not, since other texts then share a batch and other gaps
are left. So the search goes down from a size that cannot fit, and is no bisection.
"""

from bisect import bisect_left

import numpy as np

from seglab.simulation.cards import Card
from seglab.simulation.footprints import Workload
from seglab.simulation.forecast import fits
from seglab.text.batches import Padding

_STEPS_PER_SIZE = 500  # so it tries every size below 1,000, and every 0.2% above


def largest_size(work: Workload, card: Card) -> int:
    """The largest size that fits for the work's sentences, in their order. 0 if none does."""
    lengths, footprint = work.padding.lengths, work.footprint
    room = card.limit(work.cap) - sum(footprint.weights)

    def first_batch_is_too_large(size: int) -> bool:
        first = Padding(lengths[:size], np.array([0]))
        return bool(footprint.tensor_bytes(first, card)[0] > room)

    def size_fits(size: int) -> bool:
        padding = Padding(lengths, np.arange(0, len(lengths), size))
        return fits(work._replace(padding=padding), card)

    size = bisect_left(range(1, len(lengths) + 1), True, key=first_batch_is_too_large)
    failed = size + 1
    while size and not size_fits(size):
        failed, size = size, size - max(1, size // _STEPS_PER_SIZE)
    return next(filter(size_fits, range(failed - 1, size, -1)), size)
