"""A column's rows to sentences, and results back to their rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from math import inf
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from seglab.text.batches import Integers
from seglab.text.columns import texts_of
from seglab.text.sentences import MAX_SENTENCE, split_sentences

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Rows:
    """A column as sentences. Row `r`, by position, is `sentences[bounds[r] : bounds[r + 1]]`."""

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
    def lengths(self) -> Integers:
        return np.fromiter(map(len, self.sentences), np.int64, len(self.sentences))

    @cached_property
    def model_lengths(self) -> Integers:
        """Sentence lengths capped at the model's limit, which invisible characters can exceed."""
        return np.minimum(self.lengths, MAX_SENTENCE)

    @property
    def characters(self) -> int:
        return int(self.lengths.sum())

    @cached_property
    def empty_rows(self) -> int:
        return sum(not span for span in self.spans)

    @cached_property
    def row_of_sentence(self) -> list[int]:
        return [row for row, span in enumerate(self.spans) for _ in span]

    def take(self, rows: Sequence[int]) -> "Rows":
        spans = [self.spans[row] for row in rows]
        sentences = tuple(self.sentences[number] for span in spans for number in span)
        bounds = tuple(accumulate(map(len, spans), initial=0))
        return Rows(self.index[list(rows)], self.column, sentences, bounds)

    def sample(self, *, rows: float = inf, characters: float = inf) -> list[int]:
        """Positions of a fixed random sample, as large as both bounds allow but never empty."""
        sizes = np.diff(np.cumsum([0, *self.lengths])[list(self.bounds)])
        order = np.random.default_rng(0).permutation(len(self))
        within = int(np.searchsorted(sizes[order].cumsum(), characters, side="right"))
        with_text = int(np.argmax(sizes[order] > 0)) + 1 if len(self) else 0
        return sorted(order[: int(min(rows, max(within, with_text)))].tolist())

    def gather(self, by_sentence: Sequence[Sequence[T]]) -> list[list[T]]:
        """Each row's results, joined from those of its sentences."""
        return [
            list(chain.from_iterable(by_sentence[start:end]))
            for start, end in pairwise(self.bounds)
        ]


def first_rows(df: pd.DataFrame, rows: int | None, copies: int = 1) -> pd.DataFrame:
    """The first `rows`, or all of them, `copies` times over."""
    first = df.iloc[:rows]
    return first if copies == 1 else pd.concat([first] * copies, ignore_index=True)
