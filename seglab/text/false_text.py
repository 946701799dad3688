"""Cells that would give false words: garbled UTF-8, saved lists, HTML and JSON."""

import ast
import json
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress

from seglab.errors import SeglabError
from seglab.wording import Message

# A Chinese character that has become three, as Latin-1 or Windows-1252 shows its bytes.
GARBLED = re.compile("[\xe3-\xe9\xef][\x80-\xbfŒ-˜–-™]{2}")
# One that has lost a byte, which nothing can mend. ftfy reads a space as the byte that it was.
_CUT_SHORT = re.compile("[\xe3-\xe9\xef](?![ \x80-\xbfŒ-˜–-™]{2})")
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_UNQUOTED = r"(?:[-\s\d.,()\[\]]|null|None|nan|NaN|<NA>|[Tt]rue|[Ff]alse)"
# As Python, NumPy or JSON writes a list that has some text.
SAVED_LIST = re.compile(rf"(?s)\A\s*\[{_UNQUOTED}*(?:{_QUOTED}{_UNQUOTED}*)+\]\s*\Z")
_ITEM = re.compile(rf"(?s){_QUOTED}|-?\d[\d.]*|[Tt]rue|[Ff]alse")

_FORMS = {
    "latin_1": re.compile(rf"(?:{GARBLED.pattern}){{2}}|\A{GARBLED.pattern}\Z"),
    "lists": SAVED_LIST,
    "html": re.compile(r"(?i)</[a-z]\w*>|<(br|p)\W?>|<\w+ \w+=|<br />|&([a-z]{2,6}|#x?\w+);"),
    "json": re.compile(r"""\A\s*(\[\s*)?\{\s*["'][^"'\n]*["']\s*:|(\\u[4-9]\w{3}){2}"""),
}
# For the two that leave no true word: the import and the function that mend a cell.
_REPAIRS = {
    "latin_1": ("ftfy", "ftfy.fix_encoding(x) if isinstance(x, str) else x"),
    "lists": ("seglab", "seglab.text.false_text.as_list(x)"),
}
_SHOWN = 30  # characters


def doubts(column: Hashable, texts: Sequence[str]) -> list[Message]:
    """A warning for each kind of false text that is found among a column's texts."""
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
            if kind == "latin_1" and any(map(_CUT_SHORT.search, found)):
                raise SeglabError("data.lost_bytes", column=column, text=found[0][:_SHOWN])
            raise SeglabError(f"data.mostly_{kind}", **_fields(kind, column, found[0]))


def as_list(cell: object) -> object:
    """The texts in a list that was saved as a string. Any other cell stays as it is.

    >>> as_list('["早安", null] '), as_list("['早' '安']"), as_list("好吃[讚]")
    (['早安'], ['早', '安'], '好吃[讚]')
    """
    if isinstance(cell, str) and (SAVED_LIST.match(cell) or cell.strip() == "[]"):
        return [_unquoted(item) for item in _ITEM.findall(cell)]
    return cell


def _unquoted(item: str) -> str:
    if item[0] not in "\"'":
        return item
    for read in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError):
            return str(read(item))
    return item[1:-1]


def _fields(kind: str, column: Hashable, text: str) -> dict[str, object]:
    fields: dict[str, object] = {"column": column, "text": text[:_SHOWN]}
    if kind in _REPAIRS:
        module, mended = _REPAIRS[kind]
        cells = f"df[{column!r}]"
        fields["code"] = f"import {module}; {cells} = [{mended} for x in {cells}]"
    return fields
