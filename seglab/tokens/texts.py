"""The texts that a tokenizer is given."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile
from typing import Any

from seglab.errors import SeglabError
from seglab.text.cells import cells_of, texts_of

Texts = Iterable[Any]


def encodable(text: str) -> str:
    r"""Half of a surrogate pair has no UTF-8 form, and the library refuses it.

    >>> encodable("a\ud83d") == "a\ufffd"
    True
    """
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def gather(texts: Texts) -> list[str]:
    """The texts of a column or a list, without the missing and the blank."""
    found = [encodable(text) for cell in cells_of(texts) for text in texts_of(cell) if text.strip()]
    if not found:
        raise SeglabError("tokens.no_text")
    return found


def distinct(texts: Texts) -> list[str]:
    return list(dict.fromkeys(gather(texts)))


def head(texts: Sequence[str], characters: int) -> list[str]:
    """The first texts that fit in so many characters, or else the start of the first.

    >>> head(["ab", "cd", "ef"], 5), head(["abcdef"], 5)
    (['ab', 'cd'], ['abcde'])
    """
    totals = takewhile(lambda total: total <= characters, accumulate(map(len, texts)))
    return list(texts[: len(list(totals))]) or [texts[0][:characters]]
