"""What the writer of each format does."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import IO, Any

import pandas as pd

from seglab.text.reading.header import name_columns
from seglab.text.writing.values import plain
from seglab.wording import Message

Write = Callable[[pd.DataFrame], None]


class Writer:
    """Sees a table twice, a chunk at a time: to `survey` it, then to write it.

    The last columns hold each row's words and perhaps its tags. The survey comes before there
    are any, and sees empty lists in their place.
    """

    def __init__(self, word_columns: int) -> None:
        self.word_columns = word_columns
        self.names: list[str] = []

    def survey(self, chunk: pd.DataFrame) -> None:
        """Learn or refuse what can be known before the slow work starts."""
        self.names = distinct_names(chunk.columns)

    def writing(self, file: IO[bytes]) -> AbstractContextManager[Write]:
        """The file is complete once the block ends without an error."""
        raise NotImplementedError

    def notes(self) -> list[Message]:
        """What had to be written differently from how it came."""
        return []

    def rows(self, chunk: pd.DataFrame) -> Iterator[list[Any]]:
        others = chunk.shape[1] - self.word_columns
        for row in zip(*(column.tolist() for _, column in chunk.items()), strict=True):
            yield [*map(plain, row[:others]), *row[others:]]


def distinct_names(columns: Iterable[Hashable]) -> list[str]:
    names = [str(name) for name in columns]
    return names if len(set(names)) == len(names) else name_columns(names, range(len(names)))[0]
