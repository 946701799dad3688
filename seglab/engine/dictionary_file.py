"""A user dictionary's file: one `word frequency tag` a line, as people really write them."""

import re

from seglab.engine.dictionary import DEFAULT_TAG, Dictionary, Entry
from seglab.errors import SeglabError
from seglab.text.reading.encoding import detect_encoding
from seglab.text.reading.lines import Lines
from seglab.text.reading.source import PathOrFile, find_source

UserDict = PathOrFile | Dictionary | None

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# Tried in order, so a line is read from the right: `iPhone 15 100 Nb` is the word `iPhone 15`.
_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<word>\S+)",
        rf"(?P<word>.*\S)\s+(?P<frequency>{_NUMBER})",
        rf"(?P<word>.*\S)\s+(?P<frequency>{_NUMBER})\s+(?P<tag>\S+)",
        # With no frequency, `New York` could be a word or a word and its tag; these two cannot.
        r"(?P<word>[^\t]*\S) *\t\s*(?P<tag>\S+)",
        r"(?P<word>\S*[^\x00-\x7f\s])\s+(?P<tag>[A-Za-z]\w*)",
    )
]
# A spreadsheet saves the same three columns with commas, which would read as one long word.
_COMMA_SEPARATED = re.compile(
    rf"(?P<word>[^,]*[^,\d])[,;](?P<frequency>{_NUMBER})(?:[,;](?P<tag>\w*))?"
)


def load_dictionary(userdict: UserDict, name: str | None = None) -> Dictionary:
    if userdict is None:
        return Dictionary()
    if isinstance(userdict, Dictionary):
        return userdict
    source = find_source(userdict, name)
    entries = []
    for number, line in enumerate(Lines(source, detect_encoding(source)), 1):
        if line := line.strip():
            entry = _parse(line)
            if entry is None:
                raise SeglabError("engine.bad_entry", name=source.name, line=number, text=line[:60])
            entries.append(entry)
    return Dictionary(entries, source.name)


def _parse(line: str) -> Entry | None:
    for form in (_COMMA_SEPARATED, *_FORMS):
        if found := form.fullmatch(line):
            fields = found.groupdict()
            return Entry(
                fields["word"], float(fields.get("frequency", 0)), fields.get("tag") or DEFAULT_TAG
            )
    return None
