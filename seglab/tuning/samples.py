"""Which sizes to try, and which of the data's own batches to time for each."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

import numpy as np

from seglab.text.batches import Integers, Padding
from seglab.text.rows import Rows

_LARGEST = 1024
_LEAST_STEP = 1.25  # times the size below
_GOLDEN = 0.6180339887  # steps of this size cover 0 to 1 evenly, however few are taken


def sizes_to_try(rows: Rows, fits: Callable[[Padding], bool]) -> list[int]:
    """The powers of two, the number of sentences, and the largest size whose worst batch fits."""
    count = min(len(rows.sentences), _LARGEST)
    fitting = bisect_right(range(1, count + 1), False, key=lambda n: not fits(worst_batch(rows, n)))
    sizes = [1]
    for size in sorted({*(2**power for power in range(count.bit_length())), fitting, count}):
        if _LEAST_STEP * sizes[-1] <= size <= count:
            sizes.append(size)
    return sizes


def worst_batch(rows: Rows, size: int) -> Padding:
    """A batch of that size, of the longest sentence. Then the same with one short sentence in it.

    Padding makes some models need more memory, and others less.
    """
    lengths = np.full(2 * size, rows.model_lengths.max())
    lengths[-1] = rows.model_lengths.min()
    return Padding(lengths, np.array([0, size]))


def longest_sentences(rows: Rows, size: int) -> list[int]:
    return list(map(int, np.argsort(rows.model_lengths, kind="stable")[-size:]))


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


def as_rows(rows: Rows, numbers: Sequence[int]) -> Rows:
    """Those sentences, each as a row under the label of the row it came from."""
    owners = [bisect_right(rows.bounds, number) - 1 for number in numbers]
    return rows.regroup(owners, [[number] for number in numbers])
