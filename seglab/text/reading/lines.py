"""The lines of a text file, decoded strictly."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

from seglab.errors import SeglabError
from seglab.text.reading import limits
from seglab.text.reading.encoding import label
from seglab.text.reading.source import Source

_HEAD_LINES = 500
_HEAD_CHARACTERS = 2**20


@dataclass(frozen=True)
class Lines:
    """Iterates over the lines, each with its own line end, as often as needed."""

    source: Source
    encoding: str

    def __iter__(self) -> Iterator[str]:
        limit = limits.MAX_LINE_CHARACTERS
        for number, line in enumerate(self._strictly(limit + 2), 1):  # a mark, and one too many
            if len(line) > limit:
                raise SeglabError("reading.line_too_long", line=number, limit=limit)
            yield line

    def whole(self) -> str:
        return "".join(self._strictly(-1))

    def head(self, first_line: int = 1) -> list[str]:
        """Enough of the start to detect a layout from. An endless line is cut short."""
        lines: list[str] = []
        characters = filled = 0
        for line in islice(self._strictly(limits.MAX_LINE_CHARACTERS), first_line - 1, None):
            lines.append(line)
            characters += len(line)
            filled += bool(line.strip())
            if filled >= _HEAD_LINES or (characters > _HEAD_CHARACTERS and filled > 1):
                break
            if not line.endswith(("\r", "\n")):
                break
        return lines

    def _strictly(self, line_length: int) -> Iterator[str]:
        try:
            for line in self._decode("strict", line_length):
                yield line.removeprefix("\ufeff")  # files joined end to end have a mark each
        except UnicodeError:
            raise SeglabError(
                "reading.bad_byte",
                name=self.source.name,
                line=self._first_bad_line(),
                encoding=label(self.encoding),
            ) from None

    def _decode(self, errors: str, line_length: int = -1) -> Iterator[str]:
        with io.TextIOWrapper(self.source.open(), self.encoding, errors, newline="") as file:
            while line := file.readline(line_length):
                yield line

    def _first_bad_line(self) -> int:
        # Decoding runs a block ahead of the lines, so the error cannot say where it was.
        # Two ways of papering over a bad byte first disagree on the line that has it.
        pairs = zip_longest(self._decode("replace"), self._decode("ignore"))
        try:
            return next((n for n, (one, other) in enumerate(pairs, 1) if one != other), 1)
        except UnicodeError:  # "utf-16" without its byte-order mark
            return 1
