"""How often each word occurs, commonest first."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import IO

import pandas as pd

from seglab.text.writing.writer import Write, Writer
from seglab.wording import Message

_USED_AS_PUNCTUATION = "$+<=>^`|~＄＋＜＝＞＾｀｜～⋯"  # to Unicode these are symbols


@dataclass(frozen=True, kw_only=True)
class WordFilter:
    """Which words to count. Blank ones never are."""

    stop_words: frozenset[str] = frozenset()
    punctuation: bool = True
    tags: tuple[str, ...] = ()  # patterns such as `N*`; none means every tag

    @classmethod
    def of(cls, stop_words: Iterable[str], tags: str, *, punctuation: bool) -> "WordFilter":
        """From what people type: tags are set apart by spaces or commas."""
        return cls(
            stop_words=frozenset(map(str.strip, stop_words)),
            punctuation=punctuation,
            tags=tuple(re.findall(r"[^\s,，、]+", tags)),
        )

    def keeps(self, word: str, tag: str = "") -> bool:
        return (
            bool(word)
            and word not in self.stop_words
            and (self.punctuation or not all(map(_is_punctuation, word)))
            and (not self.tags or any(fnmatchcase(tag.upper(), p.upper()) for p in self.tags))
        )


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PZ" or character in _USED_AS_PUNCTUATION


class CountsWriter(Writer):
    """Counts the words of the rows, then hands the counts to the writer of a format."""

    def __init__(self, word_columns: int, *, keep: WordFilter, table: Writer) -> None:
        super().__init__(word_columns)
        self._keep, self._table = keep, table
        self._empty = False

    @contextmanager
    def writing(self, file: IO[bytes]) -> Iterator[Write]:
        counts: Counter[tuple[str, ...]] = Counter()

        def count(chunk: pd.DataFrame) -> None:
            for words, *tags in self.rows(chunk.iloc[:, -self.word_columns :]):
                counts.update(zip(map(str.strip, words), *tags, strict=True))

        yield count
        rows = [(*key, times) for key, times in counts.most_common() if self._keep.keeps(*key)]
        self._empty = not rows
        table = pd.DataFrame(rows, columns=[*["word", "pos"][: self.word_columns], "count"])
        self._table.survey(table)
        with self._table.writing(file) as write:
            write(table)

    def notes(self) -> list[Message]:
        return [Message("writing.nothing_counted")] if self._empty else self._table.notes()
