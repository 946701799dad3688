"""A text file's encoding, and its decoded lines."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest

from chardetng_py import EncodingDetector

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.source import Source

# UTF-32's first, since one of them begins with UTF-16's.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}
# By chardetng's names. ISO-2022-JP is ASCII with escapes, and so also valid UTF-8.
_READ = {"UTF-8": "utf-8", "ISO-2022-JP": "utf-8", "Big5": "cp950", "gb18030": "gb18030"}
_BIG5 = "cp950", "big5hkscs"
_TO_SUGGEST = {"Shift_JIS": "cp932", "EUC-JP": "euc_jp", "EUC-KR": "cp949"}
_USER_DEFINED = re.compile(rb"[\x81-\xa0\xc8\xfa-\xfe][\x40-\x7e\xa1-\xfe]")  # in Big5
_SAMPLE_BYTES = 2**22
_SHORT_BYTES = 2**12
_LAST_FREQUENT = b"\xc6\x7e"  # in Big5, whose less frequently used characters come after
_LABELS = {"cp950": "Big5", "big5hkscs": "Big5-HKSCS"}
# What people mean by these names is the superset that Windows writes.
_SUPERSETS = {"big5": "cp950", "gb2312": "gb18030", "gbk": "gb18030"}
_HEAD_LINES = 500
_HEAD_CHARACTERS = 2**20


def label(encoding: str) -> str:
    return _LABELS.get(encoding, encoding.upper())


def named_encoding(name: str) -> str:
    try:
        "a".encode(name)  # unlike a look-up, this also rejects codecs such as base64
    except (LookupError, TypeError, ValueError):
        raise SeglabError("reading.bad_encoding", value=name) from None
    codec = codecs.lookup(name).name
    return _SUPERSETS.get(codec, codec)


def detect_encoding(source: Source) -> str:
    """The encoding, from a byte-order mark or else chardetng. docs/reading.md has the limits."""
    sample = source.head(_SAMPLE_BYTES)
    for encoding, marks in _MARKS.items():
        if sample.startswith(marks):
            return encoding
    if b"\0" in sample[:64]:  # binary, or UTF-16 with no mark
        raise SeglabError("reading.not_text", name=source.name)
    detector = EncodingDetector()
    detector.feed(sample, last=not source.exceeds(len(sample)))
    found = detector.guess(tld=None, allow_utf8=True)
    if found not in _READ:
        example = _TO_SUGGEST.get(found, "big5")
        raise SeglabError("reading.unknown_encoding", name=source.name, example=example)
    if found != "Big5":
        return _READ[found]
    # Python has two codecs for Big5. Only Windows' has the usual ～ and ‧
    big5 = min(_BIG5, key=lambda codec: sample.decode(codec, "replace").count("\ufffd"))
    # chardetng expects GB18030 to be Simplified, and so takes a few Traditional words for Big5.
    if len(sample) <= _SHORT_BYTES and _rare_in(sample, "gb18030") < _rare_in(sample, big5):
        raise SeglabError("reading.unknown_encoding", name=source.name, example="gb18030")
    return big5


def _rare_in(sample: bytes, codec: str) -> int:
    """How many of its characters are not ASCII, or Big5's symbols and frequently used ones."""
    in_big5 = (each.encode("cp950", "ignore") for each in sample.decode(codec, "replace"))
    return sum(not code or code > _LAST_FREQUENT for code in in_big5)


def plain_lines(source: Source, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file that takes no reading options, so its errors suggest none."""
    try:
        yield from Lines.of(source, encoding)
    except SeglabError as error:
        if not error.message.names_an_option or error.message.key == "reading.bad_encoding":
            raise
        key = "reading.fix_the_line" if "line" in error.message.fields else "reading.save_as_utf8"
        raise SeglabError(key, **error.message.fields) from None


@dataclass(frozen=True)
class Lines:
    """Iterates over the lines, each with its own line end, as often as needed."""

    source: Source
    encoding: str
    errors: str = "strict"  # or "replace"

    @classmethod
    def of(cls, source: Source, encoding: str | None = None, errors: str = "strict") -> "Lines":
        """The source's lines, in the encoding that the user named or else the one detected."""
        found = detect_encoding(source) if encoding is None else named_encoding(encoding)
        return cls(source, found, errors)

    def __iter__(self) -> Iterator[str]:
        limit = limits.MAX_LINE_CHARACTERS
        for number, line in enumerate(self._lines(limit + 2), 1):  # a BOM, and one too many
            if len(line) > limit:
                raise SeglabError("reading.line_too_long", line=number, limit=limit)
            yield line

    def whole(self, most: int | None = None) -> str:
        """The text, cut short once it is well past `most` characters."""
        parts, length = [], 0
        for line in self._lines(-1 if most is None else 2 * most):
            parts.append(line)
            length += len(line)
            if most and length >= 2 * most:
                break
        return "".join(parts)

    @cached_property
    def head(self) -> list[str]:
        return self.starting_at(1)

    def starting_at(self, first_line: int) -> list[str]:
        """Enough lines to detect a layout from. A very long line is cut short."""
        lines: list[str] = []
        characters = filled = 0
        for line in islice(self._lines(limits.MAX_LINE_CHARACTERS), first_line - 1, None):
            lines.append(line[:_HEAD_CHARACTERS])
            characters += len(line)
            if line.strip():
                filled += 1
            if filled >= _HEAD_LINES or (characters > _HEAD_CHARACTERS and filled > 1):
                break
            if not line.endswith(("\r", "\n")):
                break
        return lines

    def _lines(self, line_length: int) -> Iterator[str]:
        try:
            for line in self._decode(self.errors, line_length):
                yield line.removeprefix("\ufeff")  # files joined end to end have a mark each
        except UnicodeError as error:
            is_big5 = self.encoding in _BIG5 and isinstance(error, UnicodeDecodeError)
            is_own = is_big5 and _USER_DEFINED.match(*error.args[1:3])
            raise SeglabError(
                "reading.user_defined" if is_own else "reading.bad_byte",
                name=self.source.name,
                line=next(self.bad_lines(), 1),
                encoding=label(self.encoding),
            ) from None

    def _decode(self, errors: str, line_length: int = -1) -> Iterator[str]:
        with io.TextIOWrapper(self.source.open(), self.encoding, errors, newline="") as file:
            while line := file.readline(line_length):
                yield line

    def bad_lines(self) -> Iterator[int]:
        """The numbers of the lines that have bytes which are not of the encoding."""
        # Decoding runs a block ahead of the lines, so its error cannot say where it was.
        # Two ways of replacing a bad byte disagree on the lines that have one.
        limit = limits.MAX_LINE_CHARACTERS
        pairs = zip_longest(self._decode("replace", limit), self._decode("backslashreplace", limit))
        with suppress(UnicodeError):  # "utf-16" without its byte-order mark
            yield from (number for number, (one, other) in enumerate(pairs, 1) if one != other)
