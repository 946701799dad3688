"""Telling gold words from lines that also carry tags, separators or offsets.

`IBM`, `A` and `B` look like tags, so a tag is known by where it stands and not by its look alone.
"""

import re
from collections.abc import Sequence

from seglab.text.characters import CHINESE
from seglab.wording import entries

_ATTACHED = re.compile(
    r".+([/_][A-Za-z][\w-]*|\([A-Za-z]\w*\))|.*[^\x00-\x7f][/_／#|(（]([A-Za-z].*|.+詞|)", re.ASCII
)
_SEPARATOR = re.compile("[_/|／｜│]")
_CHINESE_TAG = re.compile("[名動形副介連助代數量].?詞")
_LATIN_TAG = re.compile(r"[A-Z][\w-]*|[a-z]{1,2}", re.ASCII)
_ENOUGH = 4  # tags in their places, where each could also be a word


def first_tag(lines: Sequence[Sequence[str]]) -> str | None:
    """An example of a tag, if the lines hold too many to be plain words. Otherwise None."""
    words = [word for line in lines for word in line]
    attached = list(filter(_ATTACHED.fullmatch, words))
    numbers = list(filter(str.isdigit, words))
    for found in attached, numbers:
        if 2 * len(found) > len(words):
            return found[0]
    after_chinese = [word for word in attached if not word.isascii()]  # unlike A/B
    if 4 * len(after_chinese) > len(words):
        return after_chinese[0]
    apart = _in_a_column(lines) or _in_most_lines(lines)
    if not any(map(CHINESE.search, words)):  # where any short word looks like a tag
        apart = list(filter(_SEPARATOR.fullmatch, apart))
    return apart[0] if any(map(_is_no_word, apart)) or _is_a_tag_set(apart, words) else None


def _is_a_tag_set(tags: Sequence[str], words: Sequence[str]) -> bool:
    """Whether these are tags: few kinds, for many words.

    Capitals that never recur are names, as in 維生素 A.
    """
    kinds = set(tags)
    are_names = len(kinds) == len(tags) and all(map(str.isupper, kinds))
    return len(tags) >= _ENOUGH and len(kinds) <= len(set(words) - kinds) and not are_names


def _in_a_column(lines: Sequence[Sequence[str]]) -> list[str]:
    """The tags of a file that has a word or a character on each line, with fields after it."""
    if len(set(map(len, lines))) > 1 or _are_tags([line[0] for line in lines]):
        return []
    fields = [list(column) for column in zip(*lines, strict=True)][1:]
    return next((each for each in fields if len(each) >= _ENOUGH and _are_tags(each)), [])


def _in_most_lines(lines: Sequence[Sequence[str]]) -> list[str]:
    tagged = list(filter(None, map(_in_line, lines)))
    return [tag for tags in tagged for tag in tags] if 2 * len(tagged) > len(lines) else []


def _in_line(line: Sequence[str]) -> list[str]:
    """The line's tags, if they alternate with its words or follow them all."""
    half = (len(line) + 1) // 2
    layouts = [(line[::2], line[1::2]), (line[:half], line[half:])]
    if len(line) % 2 == 0:  # a tag before each word
        layouts.append((line[1::2], line[::2]))
    for words, tags in [*layouts, (line[:1], line[1:])]:
        if _are_tags(tags) and 2 * sum(map(_may_be_a_tag, words)) < len(words):
            return list(filter(_may_be_a_tag, tags))
    return []


def _are_tags(words: Sequence[str]) -> bool:
    """Whether nearly all look like tags. A tag set can have a few odd names."""
    return bool(words) and sum(map(_may_be_a_tag, words)) >= 0.8 * len(words)


def _may_be_a_tag(word: str) -> bool:
    return any(form.fullmatch(word) for form in (_SEPARATOR, _CHINESE_TAG, _LATIN_TAG))


def _is_no_word(tag: str) -> bool:
    return bool(_SEPARATOR.fullmatch(tag)) or (tag in entries("tags") and tag[1:].islower())
