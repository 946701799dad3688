"""Which sentences are so close to a tie that rounding could decide them."""

import numpy as np
from numpy.typing import NDArray

from seglab.engine.alphabet import Ids

Floats = NDArray[np.float32]

# Kernels round the emissions differently, and monpa sums scores that grow along the sentence in
# float32, losing more digits as it goes. `benchmarks/exactness.py` measures how much is used.
_MARGIN = 5e-4
_MARGIN_PER_TOKEN = 1.5e-5
MARGINS = _MARGIN + _MARGIN_PER_TOKEN * np.arange(256)


def near_ties(gaps: Floats) -> Ids:
    """The positions in one sentence where another path comes within the margin."""
    return np.flatnonzero(gaps < MARGINS[: len(gaps)])


def rival_moves_a_boundary(
    path: Ids, ties: Ids, scores: Floats, into: Floats, starts_word: NDArray[np.bool_]
) -> bool:
    """Whether any path within the margin splits the words differently; most only change a tag.

    Walks back from the last tie, keeping every tag that such a path could have at each position.
    """
    margin = MARGINS[ties[-1]]
    tags = np.append(path, len(into) - 1)[ties[-1] + 1, None]
    behind = np.zeros(1, dtype=np.float32)
    for position in range(ties[-1], 0, -1):
        arrivals = scores[position] + into[tags]  # [following tags, tags here]
        shortfall = (arrivals.max(axis=1, keepdims=True) - arrivals + behind[:, None]).min(axis=0)
        tags = np.flatnonzero(shortfall < margin)
        behind = shortfall[tags]
        if (starts_word[tags] != starts_word[path[position]]).any():
            return True
        if len(tags) == 1 and position <= ties[0]:
            break
    return False
