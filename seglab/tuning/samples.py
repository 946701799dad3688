"""Which of a plan's own batches to time."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from seglab.text.batches import Integers, Padding
from seglab.text.rows import Rows

_GOLDEN = 0.6180339887  # steps of this size cover 0 to 1 evenly, however few are taken
_LEAST_STRATA = 3


def tokens(padding: Padding) -> Integers:
    """Each batch's work: its positions, with padding, [CLS] and [SEP]."""
    return padding.sizes * (padding.longest + 2)


def sample_batches(padding: Padding, wanted: float, turn: int) -> list[int]:
    """Whole batches of about `wanted` tokens in all, evenly spread from shortest to longest.

    Whole batches keep the padding that the real run will have. Each turn takes other ones, so
    the spread between turns shows the sampling error as well as the machine's noise.
    """
    work, sizes = tokens(padding), padding.sizes
    full = np.flatnonzero(sizes == sizes[0])  # a short last batch is not typical
    count = max(1, round(wanted / work[full].mean()))
    if count >= len(sizes):
        return list(range(len(sizes)))
    by_length = full[np.argsort(work[full], kind="stable")]
    offset = (0.5 + turn * _GOLDEN) % 1
    return [int(by_length[int((at + offset) * len(full) / count)]) for at in range(count)]


def stratified_sample(padding: Padding, wanted: float, turn: int) -> dict[int, float]:
    """For batches in order of length: some of them, each with how many it stands for.

    The plan is cut into strata of equal work, so that its few long batches get their share. Each
    gives a batch of about its mean length, which is typical whether a model pays by the token or
    by the sentence.
    """
    work, sizes = tokens(padding), padding.sizes
    typical = (work**2.0).sum() / work.sum()
    count = max(_LEAST_STRATA, round(wanted / typical))
    if count >= len(work):
        return dict.fromkeys(range(len(work)), 1.0)
    stratum = ((work.cumsum() - work / 2) * count / work.sum()).astype(np.int64)
    weights = {}
    for batches in np.split(np.arange(len(work)), np.flatnonzero(np.diff(stratum)) + 1):
        mean = work[batches].sum() / sizes[batches].sum()
        nearest = np.argsort(np.abs(work[batches] / sizes[batches] - mean), kind="stable")
        batch = int(batches[nearest[turn % max(1, len(batches) // 4)]])
        weights[batch] = float(work[batches].sum() / work[batch])
    return weights


def as_rows(rows: Rows, numbers: Sequence[int]) -> Rows:
    """Those sentences, each as a row under the label of the row it came from."""
    owners = [bisect_right(rows.bounds, number) - 1 for number in numbers]
    return rows.regroup(owners, [[number] for number in numbers])
