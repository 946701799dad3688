"""Everything seglab says, in English and in Traditional Chinese as written in Taiwan.

Each TOML file here is one topic, with the two languages side by side. A key is `file.entry`.
Templates use `str.format` fields, and `{rows:row|rows}` writes a count with its noun.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any

LANGUAGES = ("en", "zh-TW")


class Message:
    """Something to say once the language is known. A field may itself be a Message.

    >>> Message("common.rows", rows=1200).text("en")
    '1,200 rows'
    """

    def __init__(self, key: str, /, **fields: object) -> None:
        self.key = key
        self.fields = fields

    def text(self, lang: str = "en") -> str:
        topic, entry = self.key.split(".")
        return _Filler(lang).format(entries(topic)[entry][lang], **self.fields)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Message({self.text()!r})"


def say(key: str, lang: str, /, **fields: object) -> str:
    """The wording as plain text. Whoever puts it in a page escapes it."""
    return Message(key, **fields).text(lang)


def some_of(names: Sequence[str], most: int = 5) -> Message:
    """
    >>> str(some_of("abc")), str(some_of("abc", 2))
    ('a, b, c', 'a, b and 1 more')
    """
    key = "common.and_more" if len(names) > most else "common.listed"
    return Message(key, names=", ".join(names[:most]), more=len(names) - most)


@cache
def entries(topic: str) -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__name__).joinpath(f"{topic}.toml").read_text(encoding="utf-8"))


@dataclass
class _Filler(Formatter):
    lang: str

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            return value.text(self.lang)
        if "|" in format_spec:
            one, many = format_spec.split("|")
            return f"{value:,} {one if value == 1 else many}"
        return format(value, format_spec)
