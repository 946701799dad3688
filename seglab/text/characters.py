"""Which characters of a text reach the model."""

import unicodedata

_REPLACEMENT = "\ufffd"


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
    """What segmenting must never lose: the visible characters other than whitespace."""
    return "".join(visible(text).split())
