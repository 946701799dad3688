"""Which characters reach the model, and the emoji and spaces that cleaning splits at."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

_REPLACEMENT = "\ufffd"

EMOJI_TAG = "EMOJI"

# Whole blocks, so that emoji newer than this Python's Unicode tables count too.
_PICTURE = (
    "[\U0001f000-\U0001f0ff\U0001f170-\U0001faff\u2600-\u2767\u2794-\u27bf"
    "\u231a\u231b\u2328\u23cf\u23e9-\u23fa\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55]"
)
_SYMBOL_AS_PICTURE = "[©®\u203c-\u2b55\u3030\u303d\u3297\u3299]\ufe0f"
_MODIFIER = "[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]"  # style, skin, region
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_KEYCAP = "[0-9#*]\ufe0f?\u20e3"
_FIGURE = f"(?:{_PICTURE}|{_SYMBOL_AS_PICTURE}){_MODIFIER}*"
_EMOJI = re.compile(f"({_FLAG}|{_KEYCAP}|{_FIGURE}(?:\u200d{_FIGURE})*)")

# Han, Bopomofo and full-width punctuation. The ideographic space, U+3000, is whitespace.
_CHINESE = (
    "[\u2e80-\u2fdf\u3001-\u9fff\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff65\U00020000-\U0003ffff]"
)
# The look-behind starts each try at the head of a run of blanks, which keeps the search linear.
_LOOSE_SPACE = re.compile(rf"(?<={_CHINESE})\s+|(?<!\s)\s+(?={_CHINESE})")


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


def split_for_cleaning(text: str) -> Iterator[tuple[str, str | None]]:
    """The text in pieces: (an emoji, its tag), or (text to segment on its own, None).

    >>> list(split_for_cleaning("難吃😡 不如 New York"))
    [('難吃', None), ('😡', 'EMOJI'), ('不如', None), ('New York', None)]
    """
    for position, part in enumerate(_EMOJI.split(text)):
        if position % 2:
            yield part, EMOJI_TAG
        else:
            yield from ((piece, None) for piece in _LOOSE_SPACE.split(part.strip()) if piece)
