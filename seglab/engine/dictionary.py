"""A user dictionary, and finding its words in a text."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

DEFAULT_TAG = "NER"  # what monpa's manual advises when unsure


class Entry(NamedTuple):
    word: str
    frequency: float = 0.0
    tag: str = DEFAULT_TAG


class Dictionary:
    """Words kept whole. Where two overlap, the more frequent wins, then the one listed first."""

    def __init__(self, entries: Iterable[Entry] = (), name: str | None = None) -> None:
        self.name = name
        self.tags: dict[str, str] = {}  # by word, in order of precedence
        for entry in sorted(entries, key=lambda entry: -entry.frequency):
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

    def split(self, text: str) -> Iterator[tuple[str, str | None]]:
        """The text in pieces: (dictionary word, its tag), or (the text between them, None).

        >>> list(Dictionary([Entry("哈哈", 100, "V")]).split("他說哈哈哈好"))
        [('他說', None), ('哈哈', 'V'), ('哈好', None)]
        """
        done = 0
        for start, end in self._matches(text) if self.tags else ():
            if start > done:
                yield text[done:start], None
            yield text[start:end], self.tags[text[start:end]]
            done = end
        if done < len(text):
            yield text[done:], None

    def _matches(self, text: str) -> list[tuple[int, int]]:
        found = []
        for start in range(len(text)):
            end = start + 1
            while end <= len(text) and (word := text[start:end]) in self._prefixes:
                if word in self._ranks:
                    found.append((self._ranks[word], start, end))
                end += 1
        taken = bytearray(len(text))
        kept = []
        for _, start, end in sorted(found):
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                kept.append((start, end))
        return sorted(kept)
