"""Lines to rows of fields, by CSV's quoting rules."""

import csv
import importlib.util
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from seglab.errors import SeglabError
from seglab.text.reading import limits
from seglab.text.reading.contents import Tally
from seglab.text.reading.header import Row

_NEVER_IN_TEXT = "\ud800"  # a lone surrogate, which strict decoding does not let through


def split_fields(lines: Iterable[str], separator: str, tally: Tally) -> Iterator[Row]:
    """Every row, blank ones included. With an empty separator, a row is one field."""
    delimiter = separator or _NEVER_IN_TEXT
    unread = iter(lines)
    put_back: deque[str] = deque()
    taken: list[str] = []

    def take() -> str | None:
        line = put_back.popleft() if put_back else next(unread, None)
        if line is not None:
            taken.append(line)
        return line

    parser = _private_csv()
    parser.field_size_limit(limits.MAX_LINE_CHARACTERS)
    number = 1
    while True:
        try:
            for cells in parser.reader(iter(take, None), delimiter=delimiter, strict=True):
                yield Row(number, cells)
                number += len(taken)
                taken.clear()
            return
        except parser.Error as error:
            # Scripts write `"Good" he said` unescaped, and in TSV they escape no quote at all.
            closed_on_its_line = len(taken) == 1 and "expected after" in str(error)
            if not closed_on_its_line and separator != "\t":
                raise SeglabError("reading.unclosed_quote", line=number) from None
        tally.literal_quotes += 1
        yield Row(number, taken[0].rstrip("\r\n").split(delimiter))
        number += 1
        put_back.extendleft(reversed(taken[1:]))
        taken.clear()


@cache
def _private_csv() -> Any:
    """A second instance of the csv parser, whose field size limit is not the user's."""
    spec = importlib.util.find_spec(csv.reader.__module__)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
