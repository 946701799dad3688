"""A column's rows to sentences, and results back to their rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, TypeVar

import pandas as pd

from seglab.text.cells import texts_of
from seglab.text.sentences import split_sentences

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `r` is `sentences[bounds[r] : bounds[r + 1]]`. Rows are known by position alone."""

    index: "pd.Index[Any]"
    column: Hashable
    sentences: tuple[str, ...]
    bounds: tuple[int, ...]

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> "Rows":
        sentences: list[str] = []
        bounds = [0]
        for cell in column:
            for text in texts_of(cell):
                sentences += split_sentences(text)
            bounds.append(len(sentences))
        return cls(column.index, column.name, tuple(sentences), tuple(bounds))

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def spans(self) -> list[range]:
        """Each row's sentence numbers."""
        return [range(start, end) for start, end in pairwise(self.bounds)]

    @cached_property
    def characters(self) -> int:
        return sum(map(len, self.sentences))

    @cached_property
    def empty_rows(self) -> int:
        return sum(not span for span in self.spans)

    @cached_property
    def row_of_sentence(self) -> list[int]:
        return [row for row, span in enumerate(self.spans) for _ in span]

    def gather(self, by_sentence: Sequence[Sequence[T]]) -> list[list[T]]:
        """Each row's results, joined from those of its sentences."""
        return [
            list(chain.from_iterable(by_sentence[start:end]))
            for start, end in pairwise(self.bounds)
        ]
