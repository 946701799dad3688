"""Which of a plan's own batches to time."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from seglab.text.batches import Integers, Padding
from seglab.text.rows import Rows

_GOLDEN = 0.6180339887  # steps of this size cover 0 to 1 evenly, however few are taken


def tokens(padding: Padding) -> Integers:
    """Each batch's work: its positions, with padding, [CLS] and [SEP]."""
    return padding.sizes * (padding.longest + 2)


def sample_batches(padding: Padding, wanted: float, turn: int, *, least: int = 1) -> list[int]:
    """Whole batches of about `wanted` tokens in all, evenly spread from shortest to longest.

    Whole batches keep the padding that the real run will have. Each turn takes other ones, so
    the spread between turns shows the sampling error as well as the machine's noise.
    """
    work, sizes = tokens(padding), padding.sizes
    is_last_short = len(sizes) > 1 and sizes[-1] < sizes[-2]  # and so not typical
    full = np.arange(len(sizes) - 1 if is_last_short else len(sizes))
    count = max(least, round(wanted / work[full].mean()))
    if count >= len(sizes):
        return list(range(len(sizes)))
    by_length = full[np.argsort(padding.longest[full], kind="stable")]
    offset = (0.5 + turn * _GOLDEN) % 1
    spread = [int(by_length[int((at + offset) * len(full) / count)]) for at in range(count)]
    return _balanced(spread, work, sizes) if count > 1 else spread


def _balanced(batches: list[int], work: Integers, sizes: Integers) -> list[int]:
    """The sample with one batch swapped, so that its tokens a sentence are nearest the plan's.

    Its time then scales to the whole plan, whether a model pays by the token or by the sentence.
    """
    excess = work - sizes * (work.sum() / sizes.sum())
    total = excess[batches].sum()
    swapped = batches[int(np.argmax(np.sign(total) * excess[batches]))]
    kept = [batch for batch in batches if batch != swapped]
    misses = np.abs(excess[kept].sum() + excess)
    misses[kept] = np.inf
    return batches if misses.min() >= misses[swapped] else [*kept, int(misses.argmin())]


def as_rows(rows: Rows, numbers: Sequence[int]) -> Rows:
    """Those sentences, each as a row under the label of the row it came from."""
    owners = [bisect_right(rows.bounds, number) - 1 for number in numbers]
    return rows.regroup(owners, [[number] for number in numbers])
