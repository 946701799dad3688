"""Which sentences go in which batch, known before the model runs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seglab.experiment.settings import Settings
from seglab.text.padding import Integers, Padding
from seglab.text.rows import Rows
from seglab.text.sentences import MAX_SENTENCE


@dataclass(frozen=True, eq=False)
class Plan:
    order: Integers  # sentence numbers, as they are fed
    padding: Padding

    def __len__(self) -> int:
        return len(self.padding.starts)

    def __getitem__(self, batch: int) -> list[int]:
        start = self.padding.starts[batch]
        numbers: list[int] = self.order[start : start + self.padding.sizes[batch]].tolist()
        return numbers

    def __iter__(self) -> Iterator[list[int]]:
        return (self[batch] for batch in range(len(self)))


def plan_batches(rows: Rows, settings: Settings) -> Plan:
    """For `cut` and `fast`, which pad nothing or next to nothing, each sentence stands alone."""
    count = len(rows.sentences)
    lengths = np.minimum(rows.lengths, MAX_SENTENCE)  # invisible characters may add to a length
    order = np.argsort(lengths, kind="stable") if settings.sort else np.arange(count)
    if settings.strategy == "per_row":
        bounds = np.array(rows.bounds)
        starts = bounds[:-1][np.diff(bounds) > 0]
    else:
        size = count if settings.strategy == "all_at_once" else settings.batch_size or 1
        starts = np.arange(0, count, max(1, min(size, count)))
    return Plan(order, Padding(lengths[order], starts))
