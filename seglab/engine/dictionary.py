"""A user dictionary: its words in order of precedence, and finding them in a text."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from seglab.wording import Message

DEFAULT_TAG = "NER"  # what monpa's manual advises when unsure
_INSIDE_LATIN = re.compile("(?<=[A-Za-zÀ-ɏＡ-Ｚａ-ｚ])(?=[A-Za-zÀ-ɏＡ-Ｚａ-ｚ])")


class Entry(NamedTuple):
    word: str
    frequency: float | None = None
    tag: str = DEFAULT_TAG


class Dictionary:
    """Words kept whole. Where two overlap, the more frequent wins, then the one listed first.

    Among those with no frequency, the longer wins.
    """

    # Defaults for those from older pickles.
    warnings: tuple[Message, ...] = ()  # from reading it
    _entries: tuple[Entry, ...] = ()

    def __init__(self, entries: Iterable[Entry] = (), name: str | None = None) -> None:
        self.name, self._entries = name, tuple(entries)
        self.tags: dict[str, str] = {}  # by word, in order of precedence
        for entry in sorted(self._entries, key=_precedence):
            self.tags.setdefault(entry.word, entry.tag)
        self._ranks = {word: rank for rank, word in enumerate(self.tags)}
        self._prefixes = {word[:end] for word in self.tags for end in range(1, len(word) + 1)}

    @cached_property
    def in_monpa_form(self) -> list[list[str]]:
        return [[word, "0", tag] for word, tag in self.tags.items()]

    @cached_property
    def fingerprint(self) -> int:
        """Equal for dictionaries that give the same words."""
        return hash(tuple(self.tags))

    def equivalent_orders(self) -> list[list[tuple[str, str]]]:
        """Its words and tags by precedence and, if no two can overlap, by frequency and listing."""
        orders = [list(self.tags.items())]
        ends = (word[start:] for word in self.tags for start in range(1, len(word)))
        overlap = any(end in self._prefixes for end in ends)
        if not (overlap or any(len(self._candidates(word)) > 1 for word in self.tags)):
            listed = sorted(self._entries, key=lambda entry: -(entry.frequency or 0))
            orders.append(list({each.word: self.tags[each.word] for each in listed}.items()))
        return orders

    def hidden_words(self) -> dict[str, str]:
        """The words that can never match, each with a part of it that is cut out first."""
        return {
            word: word[start:end]
            for word, rank in self._ranks.items()
            for place, start, end in self._candidates(word)
            if place < rank
        }

    def split(self, text: str, *, whole_latin: bool = False) -> Iterator[tuple[str, str | None]]:
        """The text in pieces: (dictionary word, its tag), or (the text between them, None).

        With `whole_latin`, no match begins or ends inside a run of Latin letters.

        >>> list(Dictionary([Entry("哈哈", 100, "V")]).split("他說哈哈哈好"))
        [('他說', None), ('哈哈', 'V'), ('哈好', None)]
        """
        done = 0
        for start, end in self._matches(text, whole_latin) if self.tags else ():
            if start > done:
                yield text[done:start], None
            yield text[start:end], self.tags[text[start:end]]
            done = end
        if done < len(text):
            yield text[done:], None

    def _candidates(self, text: str) -> list[tuple[int, int, int]]:
        """The rank, start and end of each dictionary word in the text."""
        found = []
        for start in range(len(text)):
            end = start + 1
            while end <= len(text) and (word := text[start:end]) in self._prefixes:
                if word in self._ranks:
                    found.append((self._ranks[word], start, end))
                end += 1
        return found

    def _matches(self, text: str, whole_latin: bool) -> list[tuple[int, int]]:
        inside = {each.start() for each in _INSIDE_LATIN.finditer(text)} if whole_latin else ()
        taken = bytearray(len(text))
        kept = []
        for _, start, end in sorted(self._candidates(text)):
            if not (any(taken[start:end]) or start in inside or end in inside):
                taken[start:end] = b"\1" * (end - start)
                kept.append((start, end))
        return sorted(kept)


def _precedence(entry: Entry) -> tuple[float, int]:
    return (0, -len(entry.word)) if entry.frequency is None else (-entry.frequency, 0)
