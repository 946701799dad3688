"""Which characters reach the model, and where its words lie in the text as given."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate, pairwise

import regex

CHINESE = re.compile("[\u3400-\u9fff]")

_REPLACEMENT = "\ufffd"
_BLANK = regex.compile(r"[\t\n\r\p{Zs}]")


class _Visibility(dict[int, int | None]):
    """A `str.translate` table that fills itself, which spares a scan of all Unicode."""

    def __missing__(self, code: int) -> int | None:
        character = chr(code)
        category = unicodedata.category(character)
        seen_as: int | None = code
        if character in "\t\n\r" or category == "Zs":
            seen_as = ord(" ")
        elif character == _REPLACEMENT or category in ("Cc", "Cf"):
            seen_as = None
        self[code] = seen_as
        return seen_as


_VISIBILITY = _Visibility()


def visible(text: str) -> str:
    r"""The text as monpa reads it: stripped, without invisible characters, blanks as spaces.

    >>> visible(" 甲\u200b乙\t丙\n")
    '甲乙 丙'
    """
    text = text.strip()
    if text.isprintable() and _REPLACEMENT not in text:
        return text
    return text.translate(_VISIBILITY)


def content(text: str) -> str:
    """The visible characters other than whitespace, which segmenting must never lose."""
    return "".join(visible(text).split())


def content_spans(words: Iterable[str]) -> list[tuple[int, int]]:
    """Where each word starts and ends in the text's `content`. A blank word has no width.

    >>> content_spans(["在", " ", "New York"])
    [(0, 1), (1, 1), (1, 8)]
    """
    return list(pairwise(accumulate((len(content(word)) for word in words), initial=0)))


def encodable(text: str) -> str:
    r"""The text with lone surrogates replaced, as they have no UTF-8 form to send or save.

    >>> encodable("a\ud83d") == "a\ufffd"
    True
    """
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def locate(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    r"""Where each word starts and ends in the text, from which characters may have been dropped.

    >>> locate(" 甲\u200b乙\t丙", ["甲乙", " ", "丙"])
    [(1, 4), (4, 5), (5, 6)]
    """
    text, spans, end = _BLANK.sub(" ", text), [], 0
    for word in words:
        first, *rest = list(_BLANK.sub(" ", word))
        start = text.index(first, end)
        end = start + 1
        for character in rest:
            end = text.index(character, end) + 1
        spans.append((start, end))
    return spans
