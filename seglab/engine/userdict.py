"""Reading a user dictionary as people have one: files, a list of words, or a mapping."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from seglab.engine.dictionary import DEFAULT_TAG, HIDDEN_WORDS, Dictionary, Entry
from seglab.engine.rules import MATCHES
from seglab.errors import SeglabError, one_of, warn
from seglab.files.lines import plain_lines
from seglab.files.reading.formats import binary_format
from seglab.files.source import PathOrFile, find_source
from seglab.text.sentences import MAX_SENTENCE
from seglab.wording import Message, some_of
from seglab.wording import entries as wording

UserDict = PathOrFile | Dictionary | Iterable[Any] | None

_FREQUENCY = r"(?P<frequency>[-+]?(?:\d{1,3}(?:,\d{3})+|\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)"
_TAG = r"(?P<tag>[^\s\d]\S*)"
_LATIN_TAG = r"(?P<tag>[A-Za-z][\w-]*)"
# A tag before the frequency must be a known one, or `華為 mate 40` would lose its last word.
_NAME_TAG = r"n[rstxz]?|v|N[a-h]|NER|LOC|ORG|PER|FW"
_KNOWN_TAG = rf"{_NAME_TAG}|[a-z]{{1,2}}|n[bhimnrstz][a-z]|N[a-h][a-d]|V[A-L]?|N[NR]?|\S{{1,2}}詞"
_MORE_TAGS = r"(?:\s+[A-Za-z]+\d?\s+\d+)*"
_LONGEST_LINE = 2 * MAX_SENTENCE

# Tried in order, so a line is read from the right: `iPhone 15 100 Nb` is the word `iPhone 15`.
_WITH_SPACES = (
    rf'"(?P<word>[^"]+)"(?:\s+{_FREQUENCY})?(?:\s+{_TAG})?',
    r"(?P<word>\S+)",
    # HanLP's order. After a Latin word, only its commonest tags can be told from more words.
    rf"(?P<word>\S*[^\x00-\x7f\s])\s+(?P<tag>{_KNOWN_TAG})\s+{_FREQUENCY}{_MORE_TAGS}",
    rf"(?P<word>\S+)\s+(?P<tag>{_NAME_TAG})\s+{_FREQUENCY}{_MORE_TAGS}",
    rf"(?P<word>[^\t]*\S)\s+{_FREQUENCY}",
    rf"(?P<word>[^\t]*\S)\s+{_FREQUENCY}\s+{_TAG}",
    # With no frequency, `New York` could be a word or a word and its tag; this cannot.
    rf"(?P<word>\S*[^\x00-\x7f\s])\s+{_LATIN_TAG}",
)
# The rest see a tab between cells. Cells say where a word ends, even with no frequency after it.
_IN_CELLS = (
    rf"(?P<word>[^\t]+)(?:\t+{_FREQUENCY})?(?:\t+{_TAG})?\t*",
    rf"(?P<word>[^\t]+)\t{_LATIN_TAG}\t{_FREQUENCY}{_MORE_TAGS}\t*",
)
# A comma may be part of a word, as in `1,000` or `是，不是`. In these forms it separates cells.
_PLAINLY_CELLS = (
    _IN_CELLS[1],
    rf"[^\t]*\t[^\t]*\t{_LATIN_TAG}?\t*",
    rf"[^\t]+\t{_FREQUENCY}\t{_TAG}\t*",
    rf"[^\t]*[^\t\d]\t{_FREQUENCY}",
    rf"[^\t]*[^\x00-\x7f]\t{_LATIN_TAG}",
)
# In `受邀 100<tab>V`, the number is a frequency typed after a space.
_SPACE_THEN_TAB = rf".*[^\x00-\x7f] +\d+\s*\t\s*{_TAG}"
# A line with no frequency that lists several words. `中、小學` and `天時，地利` may be one word.
_NOT_ONE_WORD = re.compile(
    r"""[^\x00-\x7f]{2}["']? ?[,;|、；] ?["']?[^\x00-\x7f]{2}"""
    r"|[^\x00-\x7f][,;|/、，；].+[,;|/、，；]|[^\x00-\x7f][:：]\d+$"
)
# monpa takes `頭痛 100 1` for a word, a frequency and a tag, but `小米 14 100` has no tag.
_TWO_NUMBERS = re.compile(r"\S*[^\x00-\x7f\s] +\d+ +\d+")
# In a text box, only a well-known tag ends a word, so `小米 14 Pro` stays whole.
_TYPED_LINE = rf"(?P<word>.+?)(?:\s+{_FREQUENCY})?[\s/]+(?P<tag>{_NAME_TAG}|V[A-L]?|Nv)"
# After a frequency, any of the model's tags ends a word.
_TYPED_WHOLE_LINE = rf"(?P<word>.+?)\s+{_FREQUENCY}\s+{_LATIN_TAG}"
_SEVERAL_WORDS = re.compile(r"[^\x00-\x7f] ?[,;|/、，； ] ?[^\x00-\x7f]")
_FILE_NAME = re.compile(r"(?i)\.(txt|csv|tsv|dict?)$")


def load_dictionary(
    userdict: UserDict,
    *,
    encoding: str | None = None,
    skip_bad_lines: bool = False,
    longest_first: bool = False,
    match: str = "gentle",
) -> Dictionary:
    """A dictionary to pass as any `userdict`, for when these options are needed.

    Args:
        userdict: A file with one `word frequency tag` a line; a list of files or of words; or a
            mapping from each word to its frequency, its tag, or both.
        encoding: The files' encoding, if it is not to be detected.
        skip_bad_lines: Leave out the lines that cannot be read, with a warning.
        longest_first: Ignore frequencies, so that a word wins over any part of it.
        match: How it will be used. "forced" warns of the words that a shorter entry hides.
    """
    one_of("match", match, MATCHES)
    if isinstance(userdict, Dictionary) and not longest_first:
        return userdict
    dictionary = read_dictionary(userdict, encoding, skip_bad_lines, longest_first)
    warn(dictionary.warnings_for(match))
    return dictionary


def read_dictionary(
    userdict: UserDict, encoding: str | None, skip_bad_lines: bool, longest_first: bool
) -> Dictionary:
    """Like `load_dictionary`, but leaves the warnings in the result's `warnings`."""
    entries: list[Entry] = []
    names, told = [], []
    for item in _items(userdict):
        if not _is_file(item):
            entries.append(_given_entry(item))
            continue
        source = find_source(item)
        if found := binary_format(source, strict=False):
            raise SeglabError("engine.not_a_text_file", name=source.name, found=found)
        found_entries, bad, unsure = _read_lines(plain_lines(source, encoding))
        if unsure:
            told.append(Message("engine.number_tag", name=source.name, **unsure[0]))
        if bad:
            line, text = next(iter(bad.items()))
            about = {"name": source.name, "count": len(bad), "lines": some_of(list(map(str, bad)))}
            if not skip_bad_lines:
                raise SeglabError("engine.bad_entry", line=line, text=text, **about)
            told.append(Message("engine.lines_skipped", **about))
        elif not found_entries:
            told.append(Message("engine.no_entries", name=source.name))
        entries += found_entries
        names.append(source.name)
    if longest_first:
        entries = [entry._replace(frequency=None) for entry in entries]
    name = ", ".join(names) or None
    if entries and not name:
        name = "list"
    if name and longest_first:
        name += " (longest_first)"
    dictionary = Dictionary(entries, name)
    if hidden := dictionary.hidden_words():
        word, part = next(iter(hidden.items()))
        told.append(Message(HIDDEN_WORDS, count=len(hidden), word=word, part=part))
    dictionary.warnings = tuple(told)
    return dictionary


def typed_entry(text: str, tag: str = "") -> Entry:
    """Parses a typed word or dictionary line, and raises if a file could not hold it.

    The entry's tag may be empty.

    >>> tuple(typed_entry("肥宅 500 Na")), tuple(typed_entry("iPhone 15 Pro", "Nb"))
    (('肥宅', 500.0, 'Na'), ('iPhone 15 Pro', None, 'Nb'))
    """
    word, frequency = text, None
    line = _first_match([_TYPED_WHOLE_LINE], text)
    if not (line and line.tag in wording("tags")):
        line = _first_match([_TYPED_LINE], text)
    if line:
        word, frequency, tag = line
    if _SEVERAL_WORDS.search(word) and not word.startswith('"'):
        raise SeglabError("words.not_one_word", word=word[:60])
    word, tag = word.strip('"'), tag.strip()
    if _read_line(f"{word} 1 {tag or DEFAULT_TAG}") != (word, 1, tag or DEFAULT_TAG):
        raise SeglabError("words.bad_entry", word=word[:60], tag=tag or DEFAULT_TAG)
    return Entry(word, frequency, tag)


def _items(userdict: Any) -> Iterator[Any]:
    if isinstance(userdict, Dictionary):
        userdict = userdict.tags
    if isinstance(userdict, Mapping):
        for word, value in userdict.items():
            yield (word, *value) if isinstance(value, tuple | list) else (word, value)
    elif isinstance(userdict, str | os.PathLike):
        yield Path(userdict)
    elif hasattr(userdict, "read"):
        yield userdict
    elif isinstance(userdict, Iterable) and not isinstance(userdict, pd.DataFrame | bytes):
        yield from (item for item in userdict if not (isinstance(item, str) and item.isspace()))
    elif userdict is not None:
        raise SeglabError("engine.not_a_dictionary", kind=type(userdict).__name__)


def _is_file(item: object) -> bool:
    """In a list, a string is a word unless it names a file or ends as a dictionary's name does."""
    if isinstance(item, str):
        return bool(_FILE_NAME.search(item)) or os.path.isfile(item)  # noqa: PTH113  never raises
    return isinstance(item, os.PathLike) or hasattr(item, "read")


def _given_entry(item: Any) -> Entry:
    """An entry from a list's item: a word, or a word with its frequency, its tag or both."""
    if isinstance(item, str) and item.endswith("\n"):  # from `readlines`
        item = _read_line(item.strip()) or [None, item]
    word, *rest = item if isinstance(item, tuple | list) and item else [item]
    rest = [each for each in rest if each is not None]
    frequencies = [float(each) for each in rest if isinstance(each, Real) and each == each]
    tags = [each for each in rest if isinstance(each, str) and re.fullmatch(_TAG, each)]
    is_word = isinstance(word, str) and 0 < len(word.strip()) <= MAX_SENTENCE
    if not is_word or len(rest) != len(frequencies[:1] + tags[:1]):
        raise SeglabError("engine.bad_item", item=repr(item)[:60])
    return Entry(word.strip(), next(iter(frequencies), None), next(iter(tags), DEFAULT_TAG))


def _read_lines(lines: Iterable[str]) -> tuple[list[Entry], dict[int, str], list[dict[str, Any]]]:
    """Returns the entries, the bad lines by number, and the lines that can be read two ways."""
    entries, bad, unsure = [], {}, []
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line.strip(",;"):  # blank, or a spreadsheet's empty row
            continue
        if entry := _read_line(line):
            entries.append(entry)
            if entry.word != line.split()[0] and _TWO_NUMBERS.fullmatch(line):
                unsure.append({"line": number, "word": entry.word})
        else:
            bad[number] = line[:60]
    return entries, bad, unsure


def _read_line(line: str) -> Entry | None:
    line = re.sub(r"(?<=[^\x00-\x7f])[,;]$", "", line)  # a spreadsheet's empty second cell
    entry = _parse(line) if len(line) <= _LONGEST_LINE else None
    if not entry or len(entry.word) > MAX_SENTENCE:
        return None
    return None if entry.word == line and _NOT_ONE_WORD.search(line) else entry


def _parse(line: str) -> Entry | None:
    if "\t" in line and not re.fullmatch(_SPACE_THEN_TAB, line):
        return _first_match(_IN_CELLS, _cells(line, "\t")) or _first_match(_WITH_SPACES, line)
    for cells in (_cells(line, separator) for separator in ",;，|" if separator in line):
        if any(re.fullmatch(form, cells) for form in _PLAINLY_CELLS):
            return _first_match(_IN_CELLS, cells)
    return _first_match(_WITH_SPACES, line)


def _cells(line: str, separator: str) -> str:
    """The line's cells, unquoted, with a tab between them."""
    [cells] = csv.reader(
        [line.replace("\r", " ").replace("\n", " ")], delimiter=separator, skipinitialspace=True
    )
    return "\t".join(cell.strip() for cell in cells)


def _first_match(forms: Iterable[str], line: str) -> Entry | None:
    for form in forms:
        if found := re.fullmatch(form, line):
            fields = found.groupdict()
            written = fields.get("frequency")
            frequency = float(written.replace(",", "")) if written else None
            return Entry(fields["word"], frequency, fields.get("tag") or DEFAULT_TAG)
    return None
