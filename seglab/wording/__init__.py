"""Everything seglab says, in English and in Traditional Chinese as written in Taiwan.

Each TOML file here is one topic, with the two languages side by side. A key is `file.entry`.
Templates use `str.format` fields, and `{rows:row|rows}` writes a count with its noun.
An option is written as in Python, `encoding="big5"`. See `shown_in` for its other spellings.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, reduce
from importlib.resources import files
from string import Formatter
from typing import Any, Literal

LANGUAGES = ("en", "zh-TW")

Interface = Literal["python", "command", "panel"]
_interface: ContextVar[Interface] = ContextVar("interface", default="python")
_OPTION = re.compile(
    r"(seglab\.load_dictionary\(…, )?"
    r"\b(format|encoding|separator|header|sheet|quotes|errors|column|device|skip_bad_lines"
    r'|longest_first|check_rows|keep_finished)=(?:"([\w{}]+)"|("[^"]*"|\{[^}]*\}|\w+))?(?(1)\))',
    re.ASCII,
)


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
        template = entries(topic)[entry][lang]
        if _interface.get() != "python":  # in the template, so that a user's text is left alone
            template = _OPTION.sub(lambda found: _option(found, lang), template)
        return _Filler(lang).format(template, **self.fields)

    @property
    def names_an_option(self) -> bool:
        topic, entry = self.key.split(".")
        return bool(_OPTION.search(entries(topic)[entry]["en"]))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Message({self.text()!r})"


def say(key: str, lang: str, /, **fields: object) -> str:
    """The wording as plain text. Whoever puts it in a page escapes it."""
    return Message(key, **fields).text(lang)


@contextmanager
def shown_in(interface: Interface) -> Iterator[None]:
    """Within it, messages name each option as that interface does."""
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)


def _option(found: re.Match[str], lang: str) -> str:
    name, value = found[2], found[3] or found[4] or ""
    if _interface.get() == "command":
        value = {"True": "", "False": "none"}.get(value, value)
        return f"--{name.replace('_', '-')} {value}".rstrip()
    labels = {
        "False": say("panel.no_header", lang),
        '""': say("panel.one_column", lang),
        "True": "",
    }
    value = labels.get(value, value.strip('"'))
    control = say(f"options.{name}", lang)
    return say("options.set_to" if value else "options.named", lang, control=control, value=value)


def some_of(names: Sequence[str], most: int = 5) -> Message:
    """
    >>> str(some_of("abc")), str(some_of("abc", 2))
    ('a, b, c', 'a, b and 1 more')
    """
    key = "common.and_more" if len(names) > most else "common.listed"
    return Message(key, names=", ".join(names[:most]), more=len(names) - most)


def in_a_row(*messages: Message) -> Message:
    """The messages as one, with a dot between them.

    >>> str(in_a_row(some_of("a"), some_of("b")))
    'a · b'
    """
    return reduce(lambda first, second: Message("common.two", first=first, second=second), messages)


def paragraph(*sentences: Message) -> Message:
    """The sentences as one message. Chinese has no space between them."""
    return reduce(lambda start, end: Message("common.then", first=start, second=end), sentences)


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
