"""A user dictionary: its words in order of precedence, and finding them in a text."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from seglab.text.characters import visible
from seglab.text.cleaning import split_for_cleaning
from seglab.wording import Message

DEFAULT_TAG = "NER"  # what monpa's manual advises when unsure
HIDDEN_WORDS = "engine.hidden_words"
_USUAL_FREQUENCY = 100


class Entry(NamedTuple):
    word: str
    frequency: float | None = None
    tag: str = DEFAULT_TAG


class Dictionary:
    """Words kept whole. Where two overlap, the more frequent wins, then the one listed first.

    Among those with no frequency, the longer wins.
    """

    def __init__(self, entries: Iterable[Entry] = (), name: str | None = None) -> None:
        self.name, self._entries = name, tuple(entries)
        self.warnings: tuple[Message, ...] = ()  # from reading its file
        self.tags: dict[str, str] = {}  # by word, in order of precedence
        for entry in sorted(self._entries, key=_precedence):
            self.tags.setdefault(entry.word, entry.tag)
        self._ranks = {word: rank for rank, word in enumerate(self.tags)}
        self._prefixes = {word[:end] for word in self.tags for end in range(1, len(word) + 1)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fills in the attributes that an older pickle lacks."""
        vars(self).update({"warnings": (), "_entries": ()} | state)

    @cached_property
    def in_monpa_form(self) -> list[list[str]]:
        return [[word, "0", tag] for word, tag in self.tags.items()]

    @cached_property
    def fingerprint(self) -> int:
        """A hash that is equal for dictionaries that segment alike."""
        return hash(tuple(self.tags))

    @cached_property
    def checksum(self) -> str:
        """A CRC-32 of its words in order, to tell two dictionaries of one name apart."""
        return f"{zlib.crc32(ascii(list(self.tags)).encode()):08x}"

    @cached_property
    def parted_by_cleaning(self) -> "Dictionary":
        """The entries that cleaning would split before the model sees them, such as `小米 14`.

        Entries with an invisible character are left out, since the model never sees one.
        """
        mixed = (word for word in self.tags if not word.isalpha() and visible(word) == word)
        parted = (word for word in mixed if len(list(split_for_cleaning(word))) > 1)
        return Dictionary(Entry(word, None, self.tags[word]) for word in parted)

    def warnings_for(self, match: str) -> list[Message]:
        """The warnings that apply in that match mode. Only a forced entry hides a longer one."""
        return [each for each in self.warnings if match == "forced" or each.key != HIDDEN_WORDS]

    def has_overlaps(self) -> bool:
        """Whether two matches could claim the same characters of some text."""
        suffixes = (word[start:] for word in self.tags for start in range(1, len(word)))
        if any(suffix in self._prefixes for suffix in suffixes):
            return True
        return any(len(self._candidates(word)) > 1 for word in self.tags)

    def listed_frequencies(self) -> list[tuple[str, float | None]]:
        """Each word and its frequency, in the order in which they were given."""
        return [(entry.word, entry.frequency) for entry in self._entries]

    @property
    def entries(self) -> list[Entry]:
        """The entries in order of precedence, each with a frequency that keeps it in its place."""
        frequencies = {
            each.word: each.frequency for each in sorted(self._entries, key=_precedence)[::-1]
        }
        return [Entry(word, frequencies.get(word) or 0, tag) for word, tag in self.tags.items()]

    def without(self, word: str) -> "Dictionary":
        return Dictionary(each for each in self.entries if each.word != word)

    def with_word(self, word: str, tag: str = "", frequency: float | None = None) -> "Dictionary":
        """A copy with the word added or, if it is there, with its tag and frequency changed.

        A new word with no frequency goes just after the last entry that contains it, or else first.
        """
        entries = self.entries
        if word in self.tags:
            place = list(self.tags).index(word)
            old = entries.pop(place)
        else:
            place = max((at + 1 for at, each in enumerate(entries) if word in each.word), default=0)
            old = Entry(word, entries[max(0, place - 1)].frequency if entries else _USUAL_FREQUENCY)
        new = Entry(word, old.frequency if frequency is None else frequency, tag or old.tag)
        return Dictionary([*entries[:place], new, *entries[place:]])

    def as_text(self) -> str:
        """One `word frequency tag` a line, as monpa reads it."""
        return "".join(f"{word} {frequency:.15g} {tag}\n" for word, frequency, tag in self.entries)

    def hidden_words(self) -> dict[str, str]:
        """The words that can never match, each with a part of it that is cut out first."""
        return {
            word: word[start:end]
            for word, rank in self._ranks.items()
            for place, start, end in self._candidates(word)
            if place < rank
        }

    def split(self, text: str, inside: Collection[int] = ()) -> Iterator[tuple[str, str | None]]:
        """The text in pieces: (dictionary word, its tag), or (the text between them, None).

        No match begins or ends at a position that is in `inside`.

        >>> list(Dictionary([Entry("哈哈", 100, "V")]).split("他說哈哈哈好"))
        [('他說', None), ('哈哈', 'V'), ('哈好', None)]
        """
        done = 0
        found = sorted(self._candidates(text)) if self.tags else []
        for start, end in _first_come(found, lambda *edges: not any(at in inside for at in edges)):
            if start > done:
                yield text[done:start], None
            yield text[start:end], self.tags[text[start:end]]
            done = end
        if done < len(text):
            yield text[done:], None

    def fitting(self, text: str, fits: Callable[[int, int], bool]) -> list[tuple[int, int]]:
        """The spans of the matches that `fits` accepts. Of two that overlap, the longer wins."""

        def longest_first(candidate: tuple[int, int, int]) -> tuple[int, int, int]:
            rank, start, end = candidate
            return start - end, rank, start

        return _first_come(sorted(self._candidates(text), key=longest_first), fits)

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


def _first_come(
    candidates: list[tuple[int, int, int]], fits: Callable[[int, int], bool]
) -> list[tuple[int, int]]:
    """The spans of the candidates, taken in order, that fit and overlap none taken before."""
    taken: set[int] = set()
    kept = []
    for _, start, end in candidates:
        if taken.isdisjoint(range(start, end)) and fits(start, end):
            taken.update(range(start, end))
            kept.append((start, end))
    return sorted(kept)


def _precedence(entry: Entry) -> tuple[float, int]:
    if entry.frequency is None:
        return 0, -len(entry.word)
    return -entry.frequency, 0


def dictionary_label(name: str | None, match: str = "forced") -> Message:
    """How a result names the dictionary that it was made with."""
    if not name:
        return Message("panel.no_dictionary")
    return Message("words.dictionary", name=name, mode=Message(f"words.{match}"))


def contents_label(entries: int, checksum: str) -> Message:
    """A dictionary's size and checksum, which show an edit that its name does not."""
    return Message("words.contents", entries=entries, checksum=checksum)
