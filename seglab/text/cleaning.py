"""What `clean=True` and `wrapped=True` do to a text, before and after the model reads it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import regex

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
_SIGN = "[-+±−－＋]"
# Amounts that can be negative. Each has two characters, as a look-behind needs one width.
_AMOUNT = (
    "虧損|損益|盈虧|盈餘|獲利|利潤|淨利|淨損|毛利|淨值|淨額|餘額|結餘|差額|收益|報酬|買超|賣超"
    "|漲跌|成長|折扣|折抵|誤差|溫度|氣溫|海拔"
)
# The places where a dash before a number is its sign.
_BEFORE_SIGN = rf"(?:(?<=[為是到至=＝:：(（])|(?<={_AMOUNT}))"
# The space in `淨利 -300` stays, so that the sign is still known. The last look-behind starts
# each try at the head of a run of blanks, which keeps the search linear.
_LOOSE_SPACE = re.compile(
    rf"(?<={_CHINESE})(?!{_BEFORE_SIGN} {_SIGN}\d)\s+|(?<!\s)\s+(?={_CHINESE})"
)
_WRAP = re.compile(rf"(?<={_CHINESE})[ \t]*(?:\r\n?|\n)[ \t]*(?={_CHINESE})")
_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")  # a terminal's colours, as on PTT

_IN_URL = r"(?:(?!(?<![/=])https?://)[!#-'*-;=?-~]|\([!-'*-~]{0,99}?\))"  # up to the next one
_DATE = r"\d{3,4}(?:-\d\d?-|/\d\d?/)\d\d?"
_CLOCK = r"[0-2]?\d[:：][0-5]\d(?:[:：][0-5]\d)?"
# Each group's name is its tag.
_ONE_WORD = re.compile(
    rf"(?P<URL>(?:https?://|\bwww\.){_IN_URL}+(?<![.,:;!?'\]]))"
    r"|(?P<EMAIL>(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+)"
    rf"|(?<![\d./])(?<!\d[:：])(?P<Nd>{_DATE}(?:T{_CLOCK})?|{_CLOCK})(?!\d|[:：./]\d)",
    re.ASCII | re.IGNORECASE,
)

WIDE_DIGIT = re.compile("[０-９]")
_WIDE_NUMBER = re.compile(r"[０-９]+(?:[．／－][０-９]+)*％?")

NUMBER_MARK = re.compile(f"{_SIGN}|[%％‰]")
_DIGITS = r"\d+(?:,\d{3})*(?:[.．]\d+)?"
_PLAIN_NUMBER = re.compile(_DIGITS)
_DEGREE = "[度°℃℉]"
# What a dash joins to the number after it, as in `F-16`, `3 -5`, `10%-20%` and `20度-25度`.
_JOINED = rf"[^\W\p{{Han}}]|[)）]|{_SIGN}|(?:[\d%％‰°℃℉]|[\d零一二三四五六七八九十]度) ?"
# `台北-101` looks like `只有-5度`, so a dash is a sign only where something else says so.
_SURE_SIGN = (
    rf"[±−]|{_SIGN}(?={_DIGITS}(?:[~～到至]{_SIGN}?{_DIGITS})?(?:[%％‰]|{_DEGREE}))"
    rf"|(?<={_BEFORE_SIGN} ?){_SIGN}(?!\d+[.、](?!\d))"
)
_NUMBER = regex.compile(
    rf"(?P<sign>(?={_SIGN})(?<!{_JOINED})(?:{_SURE_SIGN}))?(?P<size>{_DIGITS}(?P<percent>[%％‰])?)"
)

# Flags come first, since \X looks back along a whole run of them.
_GRAPHEME = regex.compile(rf"{_FLAG}\p{{M}}*|\X")
_LATIN_WORD = regex.compile(r"(?:\p{Latin}\p{M}*)+")
_NAME = regex.compile(r"(?:(?=\S*[\p{Lu}\d])[\w.'&-]+(?<![\p{Ll}\d]\.)(?: |$))+")
_IN_ENGLISH = regex.compile(r'[!?;()\[\]"]+|(?<!\d),|,(?!\d)|(?<!\b\p{Lu})[.:]+(?![\w/])')

# PDFs give these radicals for the characters that look the same. Unicode maps only the Kangxi ones.
_RADICALS = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)}
_RADICALS |= dict(zip(map(ord, "⺟⺠⻁⻄⻆⻑⻘⻝⻣⻤"), "母民虎西角長青食骨鬼", strict=True))


def unwrap(text: str) -> str:
    r"""The text without the lone line breaks that lie between Chinese characters.

    >>> unwrap("台\n灣。\n\n夜市")
    '台灣。\n\n夜市'
    """
    return _WRAP.sub("", text)


def hide_escapes(text: str) -> str:
    """The text with each terminal escape replaced by as many NULs, which the model never reads."""
    return _ESCAPE.sub(lambda found: "\0" * len(found[0]), text)


def split_for_cleaning(text: str) -> Iterator[tuple[str, str | None]]:
    """The text in pieces: (a finished word, its tag), or (text to segment on its own, None).

    >>> list(split_for_cleaning("難吃😡 14:30 New York"))
    [('難吃', None), ('😡', 'EMOJI'), ('14:30', 'Nd'), ('New York', None)]
    """
    done = 0
    for found in _ONE_WORD.finditer(_narrow(text)):
        yield from _split_at_emoji(text[done : found.start()])
        yield text[found.start() : found.end()], found.lastgroup
        done = found.end()
    yield from _split_at_emoji(text[done:])


def piece_spans(text: str) -> Iterator[tuple[int, int, str | None]]:
    """The start, end and tag of each piece that `split_for_cleaning` gives."""
    end = 0
    for piece, tag in split_for_cleaning(text):
        start = text.index(piece, end)
        end = start + len(piece)
        yield start, end, tag


def _narrow(text: str) -> str:
    """The text with its full-width numbers in half width. Every character keeps its position."""
    return _WIDE_NUMBER.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _split_at_emoji(text: str) -> Iterator[tuple[str, str | None]]:
    for position, part in enumerate(_EMOJI.split(text)):
        if position % 2:
            yield part, "EMOJI"
        else:
            for line in re.split("[\r\n]", part):
                yield from ((piece, None) for piece in _LOOSE_SPACE.split(line.strip()) if piece)


def simplify(sentence: str) -> tuple[str, list[int]]:
    """The sentence with one plain character for each grapheme, and the graphemes' boundaries."""
    graphemes = _GRAPHEME.findall(sentence)
    plain = "".join(unicodedata.normalize("NFC", each)[0] for each in graphemes)
    return _narrow(plain).translate(_RADICALS), list(accumulate(map(len, graphemes), initial=0))


def marked_numbers(text: str) -> Iterator["regex.Match[str]"]:
    """The numbers that have a `sign`, a `percent` mark or both.

    >>> [each[0] for each in marked_numbers("成長-3.2%，只有-5度，賣5元-8元")]
    ['-3.2%', '-5']
    """
    return (each for each in _NUMBER.finditer(text) if each["sign"] or each["percent"])


def number_parts(words: Sequence[str]) -> set[int]:
    """The positions of the words that lie inside a number with a sign or a percent mark.

    >>> sorted(number_parts(["成長", "-", "3.2", "%", "，", "3", "-", "5"]))
    [1, 2, 3]
    """
    places = {at for found in marked_numbers("".join(words)) for at in range(*found.span())}
    starts = accumulate(map(len, words), initial=0)
    return {position for position, start in enumerate(starts) if start in places}


def unbreakable(text: str) -> set[int]:
    """The places inside a grapheme, a Latin word, an address, a date, a time or a marked number.

    The place after a sign is not one, since a sign is a guess that a dictionary may overrule.
    """
    narrow = _narrow(text)
    spans = [found.span("size") for found in marked_numbers(text)]
    for pattern in _GRAPHEME, _LATIN_WORD, _ONE_WORD:
        spans += (found.span() for found in pattern.finditer(narrow))
    return places_inside(spans)


def inside_numbers(text: str) -> set[int]:
    """The places inside any number, such as `140` or `14.5`."""
    return places_inside(found.span() for found in _PLAIN_NUMBER.finditer(text))


def places_inside(spans: Iterable[tuple[int, int]]) -> set[int]:
    return {place for start, end in spans for place in range(start + 1, end)}


def english_breaks(word: str) -> set[int]:
    """The positions at which to split English that the model took for one word, unless a name.

    >>> sorted(english_breaks("is tall.")), english_breaks("New York")
    ([2, 3, 7, 8], set())
    """
    marks = [*_IN_ENGLISH.finditer(word)] if _LATIN_WORD.search(word) else []
    if not _NAME.fullmatch(word.strip()):
        marks += regex.finditer(" +", word)
    return {place for mark in marks for place in mark.span()}
