"""Gathering the texts for a tokenizer, limiting them, and stepping through them."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import Any

from seglab.errors import SeglabError
from seglab.progress import Progress
from seglab.text.cells import cells_of, texts_of
from seglab.text.characters import encodable
from seglab.wording import Message

Texts = Iterable[Any]

_STEP = 200_000  # characters between chances to stop


def one_text(cell: Any) -> str:
    return encodable(" ".join(texts_of(cell)))


def gather(texts: Texts) -> list[str]:
    """The texts of a column or a list, without the missing and the blank."""
    found = [encodable(text) for cell in cells_of(texts) for text in texts_of(cell) if text.strip()]
    if not found:
        raise SeglabError("tokens.no_text")
    return found


def distinct(texts: Texts) -> list[str]:
    return list(dict.fromkeys(gather(texts)))


def head(texts: Sequence[str], characters: int) -> list[str]:
    """The first texts that fit in `characters`, and part of the next if they fill under half.

    >>> head(["ab", "cd", "ef"], 5), head(["a", "bcdefg"], 5)
    (['ab', 'cd'], ['a', 'bcde'])
    """
    totals = [0, *takewhile(lambda total: total <= characters, accumulate(map(len, texts)))]
    whole, left = len(totals) - 1, characters - totals[-1]
    part = [texts[whole][:left]] if whole < len(texts) and left > characters / 2 else []
    return [*texts[:whole], *part]


def in_steps(
    texts: Sequence[str], stage: str, characters: int = _STEP
) -> Iterator[tuple[Progress, list[str]]]:
    """The texts in parts of about `characters`, each with the progress made before it."""
    total, started = sum(map(len, texts)), time.perf_counter()
    part: list[str] = []
    done = size = 0
    for number, text in enumerate(texts, 1):
        part.append(text)
        size += len(text)
        if size >= characters or number == len(texts):
            yield Progress(Message(stage), done, total, time.perf_counter() - started), part
            part, done, size = [], done + size, 0
