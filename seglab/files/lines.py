"""A text file's encoding, and its decoded lines."""

import codecs
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest

from charset_normalizer import from_bytes

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.source import Source

_READ = ["utf_8", "utf_16", "utf_32", "cp950", "big5hkscs", "gb18030"]
# Japanese and Korean bytes also decode as Chinese, so they are detected in order to be refused.
_REFUSED = ["cp932", "euc_jp", "cp949"]
_SAMPLE_BYTES = 2**22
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
    """charset-normalizer's verdict on the start of the file. docs/reading.md has its limits."""
    matches = from_bytes(_whole_characters(source), cp_isolation=_READ + _REFUSED, threshold=1.0)
    best = matches.best()
    if not (best and best.bom) and b"\0" in source.head(64):  # binary, or UTF-16 with no mark
        raise SeglabError("reading.not_text", name=source.name)
    if best is None or best.encoding in _REFUSED:
        example = best.encoding if best else "big5"
        raise SeglabError("reading.unknown_encoding", name=source.name, example=example)
    # It calls all Big5 HKSCS, whose table has other code points for ～ and ‧ than Windows writes.
    if best.encoding == "big5hkscs" and any("cp950" in m.could_be_from_charset for m in matches):
        return "cp950"
    return named_encoding(best.encoding)


def _whole_characters(source: Source) -> bytes:
    """The start of the file, up to a byte that is never part of a longer character."""
    sample = source.head(_SAMPLE_BYTES)
    end = max(map(sample.rfind, b'\n\r ",')) if source.exceeds(len(sample)) else -1
    return sample[: end + end % 2] if end > 0 else sample  # an even length suits UTF-16 too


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
            if most and (length := length + len(line)) >= 2 * most:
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
            filled += bool(line.strip())
            if filled >= _HEAD_LINES or (characters > _HEAD_CHARACTERS and filled > 1):
                break
            if not line.endswith(("\r", "\n")):
                break
        return lines

    def _lines(self, line_length: int) -> Iterator[str]:
        try:
            for line in self._decode(self.errors, line_length):
                yield line.removeprefix("\ufeff")  # files joined end to end have a mark each
        except UnicodeError:
            raise SeglabError(
                "reading.bad_byte",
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
