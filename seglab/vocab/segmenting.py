"""Chinese text to the words of a vocabulary, on the fast engine."""

import time
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby

from seglab.engine.segmenter import Segmenter
from seglab.progress import Progress, Steps
from seglab.wording import Message

_CHARACTERS_A_STEP = 16_000


def without_blanks(words: Iterable[str]) -> list[str]:
    """monpa returns spaces as words and inside words, and a space would often rank first.

    >>> without_blanks(["在", " ", " New York"])
    ['在', 'New York']
    """
    return [word for word in map(str.strip, words) if word]


def segment_texts(texts: Sequence[str], segmenter: Segmenter) -> Steps[list[list[str]]]:
    offsets = list(accumulate(map(len, texts), initial=0))
    words: list[list[str]] = []
    seconds = 0.0
    for _, step in groupby(range(len(texts)), lambda at: offsets[at] // _CHARACTERS_A_STEP):
        yield Progress(Message("vocab.segmenting"), offsets[len(words)], offsets[-1], seconds)
        start = time.perf_counter()
        words += map(without_blanks, segmenter.cut_batch(texts[at] for at in step))
        seconds += time.perf_counter() - start
    return words
