"""How long a job will take, from timing the engine on a few of its texts."""

import random
import time
from collections.abc import Callable, Iterator

from seglab.job.cutter import Cell, Cutter, characters_in
from seglab.progress import Progress, Steps
from seglab.wording import Message

_FIRST_SAMPLE = 2_000  # characters
_ENOUGH_SECONDS = 0.4


def forecast_seconds(
    cells: list[Cell], cutter: Cutter, clock: Callable[[], float] = time.perf_counter
) -> Steps[float]:
    """The sample grows until it takes a while, because a GPU is only fast on large batches."""
    distinct = list(dict.fromkeys(cells))
    total = characters_in(distinct)
    random.Random(0).shuffle(distinct)
    cutter.cut(list(_sample(distinct, 100)))  # warms up
    size = _FIRST_SAMPLE
    while True:
        yield Progress(Message("job.forecasting"))
        start = clock()
        cutter.cut(list(_sample(distinct, size)))
        seconds = clock() - start
        if seconds >= _ENOUGH_SECONDS or size >= total:
            return seconds * max(1, total / size)
        size *= 4


def _sample(cells: list[Cell], characters: int) -> Iterator[Cell]:
    for text in (text for cell in cells for text in cell):
        yield (text[:characters],)
        if (characters := characters - len(text)) <= 0:
            return
