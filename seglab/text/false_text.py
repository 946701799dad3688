"""Cells that would give false words: garbled UTF-8, saved lists, HTML and JSON."""

import re
from collections.abc import Hashable, Sequence

from seglab.errors import SeglabError
from seglab.wording import Message

# A Chinese character that has become three, as Latin-1 or Windows-1252 shows its bytes.
GARBLED = re.compile("[\xe3-\xe9\xef][\x80-\xbfŒ-˜–-™]{2}")
SAVED_LIST = re.compile(r"""(?s)\A\s*\[[\s\[(]*["'].*["'][\s\])]*\]\s*\Z""")

_FORMS = {
    "latin_1": re.compile(rf"(?:{GARBLED.pattern}){{2}}|\A{GARBLED.pattern}\Z"),
    "lists": SAVED_LIST,
    "html": re.compile(r"(?i)</[a-z]\w*>|<(br|p)\W?>|<\w+ \w+=|<br />|&([a-z]{2,6}|#x?\w+);"),
    "json": re.compile(r"""\A\s*(\[\s*)?\{\s*["'][^"'\n]*["']\s*:|(\\u[4-9]\w{3}){2}"""),
}
# For the two that leave no true word: the import and the function that mend a cell.
_REPAIRS = {
    "latin_1": ("ftfy", "ftfy.fix_encoding(x) if isinstance(x, str) else x"),
    "lists": ("ast", 'ast.literal_eval(x) if str(x).endswith("]") else x'),
}
_SHOWN = 30  # characters


def doubts(column: Hashable, texts: Sequence[str]) -> list[Message]:
    """A warning for each kind that any of a column's texts is."""
    found = {kind: next(filter(form.search, texts), None) for kind, form in _FORMS.items()}
    return [
        Message(f"data.{kind}", **_fields(kind, column, text))
        for kind, text in found.items()
        if text
    ]


def require_true_text(column: Hashable, texts: Sequence[str]) -> None:
    """Refuses a column most of whose texts are garbled, or are lists saved as strings."""
    filled = [text for text in texts if text.strip() not in ("", "[]")]
    for kind in _REPAIRS:
        found = list(filter(_FORMS[kind].search, filled))
        if 2 * len(found) > len(filled):
            raise SeglabError(f"data.mostly_{kind}", **_fields(kind, column, found[0]))


def _fields(kind: str, column: Hashable, text: str) -> dict[str, object]:
    fields: dict[str, object] = {"column": column, "text": text[:_SHOWN]}
    if kind in _REPAIRS:
        module, mended = _REPAIRS[kind]
        cells = f"df[{column!r}]"
        fields["code"] = f"import {module}; {cells} = [{mended} for x in {cells}]"
    return fields
