"""A user dictionary: finding its words in a text, and reading it from a file."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from seglab.errors import SeglabError
from seglab.files.lines import Lines
from seglab.files.source import PathOrFile, find_source
from seglab.text.sentences import MAX_SENTENCE

DEFAULT_TAG = "NER"  # what monpa's manual advises when unsure

_FREQUENCY = r"(?P<frequency>[-+]?(?:\d{1,3}(?:,\d{3})+|\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
_TAG = r"(?P<tag>[^\s\d]\S*)"
_LATIN_TAG = r"(?P<tag>[A-Za-z][\w-]*)"
_LONGEST_LINE = 2 * MAX_SENTENCE

# Tried in order, so a line is read from the right: `iPhone 15 100 Nb` is the word `iPhone 15`.
_WITH_SPACES = (
    r"(?P<word>\S+)",
    rf"(?P<word>[^\t]*\S)\s+{_FREQUENCY}",
    rf"(?P<word>[^\t]*\S)\s+{_FREQUENCY}\s+{_TAG}",
    # With no frequency, `New York` could be a word or a word and its tag; this cannot.
    rf"(?P<word>\S*[^\x00-\x7f\s])\s+{_LATIN_TAG}",
)
# The rest see a tab between cells. Cells say where a word ends, even with no frequency after it.
_IN_CELLS = rf"(?P<word>[^\t]+)(?:\t+{_FREQUENCY})?(?:\t+{_TAG})?\t*"
# A comma may be part of a word, as in `1,000` or `是，不是`. In these it is not.
_PLAINLY_CELLS = (
    rf"[^\t]*\t[^\t]*\t{_LATIN_TAG}?\t*",
    rf"[^\t]+\t{_FREQUENCY}\t{_TAG}\t*",
    rf"[^\t]*[^\t\d]\t{_FREQUENCY}",
    rf"[^\t]*[^\x00-\x7f]\t{_LATIN_TAG}",
)
# In `受邀 100<tab>V`, the number is a frequency typed after a space.
_SPACE_THEN_TAB = rf".*[^\x00-\x7f] +\d+\s*\t\s*{_TAG}"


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


UserDict = PathOrFile | Dictionary | None


def load_dictionary(userdict: UserDict, name: str | None = None) -> Dictionary:
    """From a file with one `word frequency tag` a line, as people really write them."""
    if userdict is None:
        return Dictionary()
    if isinstance(userdict, Dictionary):
        return userdict
    source = find_source(userdict, name)
    entries = []
    for number, line in enumerate(Lines.of(source), 1):
        line = line.strip()
        if not line.strip(",;"):  # blank, or a spreadsheet's empty row
            continue
        entry = _parse(line) if len(line) <= _LONGEST_LINE else None
        if entry is None or len(entry.word) > MAX_SENTENCE:
            raise SeglabError("engine.bad_entry", name=source.name, line=number, text=line[:60])
        entries.append(entry)
    return Dictionary(entries, source.name)


def _parse(line: str) -> Entry | None:
    if "\t" in line and not re.fullmatch(_SPACE_THEN_TAB, line):
        return _first_match([_IN_CELLS], _cells(line, "\t")) or _first_match(_WITH_SPACES, line)
    for cells in (_cells(line, separator) for separator in ",;，|" if separator in line):
        if any(re.fullmatch(form, cells) for form in _PLAINLY_CELLS):
            return _first_match([_IN_CELLS], cells)
    return _first_match(_WITH_SPACES, line)


def _cells(line: str, separator: str) -> str:
    """The line's cells, unquoted, with a tab between them."""
    [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return "\t".join(cell.strip() for cell in cells)


def _first_match(forms: Iterable[str], line: str) -> Entry | None:
    for form in forms:
        if found := re.fullmatch(form, line):
            fields = found.groupdict()
            frequency = float((fields.get("frequency") or "0").replace(",", ""))
            return Entry(fields["word"], frequency, fields.get("tag") or DEFAULT_TAG)
    return None
