"""A column's rows to sentences, and results back to their rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from math import inf
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd

from seglab.errors import SeglabError
from seglab.text.batches import Integers
from seglab.text.cells import texts_of
from seglab.text.pairs import Pair, pair_in, pairs_across, pairs_within
from seglab.text.sentences import MAX_SENTENCE, split_sentences
from seglab.wording import Message

T = TypeVar("T")


@dataclass(frozen=True)
class Lengths:
    """How long a user's model finds each text."""

    counts: tuple[int, ...]
    in_tokens: bool = False  # or else in characters
    limit: int | None = None  # where it truncates
    max_length: int | None = None  # what is left for a text of a limit that seglab was asked for

    @property
    def truncated(self) -> Integers:
        counts = np.array(self.counts, np.int64)
        limit = self.max_length or self.limit
        return np.minimum(counts, min(limit, self.limit or limit)) if limit else counts


@dataclass(frozen=True, eq=False)
class Rows:
    """A column as sentences. Row `r`, by position, is `sentences[bounds[r] : bounds[r + 1]]`."""

    index: "pd.Index[Any]"
    column: Hashable
    sentences: tuple[str, ...]
    bounds: tuple[int, ...]
    text_lengths: Lengths | None = None  # from a model that takes each text whole
    pair: Hashable | None = None  # the name of the column that has each pair's second text
    unpaired_rows: int = 0  # cells of two texts, in a column that is not one of pairs

    @classmethod
    def of(cls, column: "pd.Series[Any]", *, split: bool = True) -> "Rows":
        sentences: list[str] = []
        bounds = [0]
        for cell in column:
            for text in texts_of(cell):
                if split:
                    sentences += split_sentences(text)
                elif text.strip():
                    sentences.append(text)
            bounds.append(len(sentences))
        return cls(column.index, column.name, tuple(sentences), tuple(bounds))

    @classmethod
    def whole(cls, column: "pd.Series[Any]", pair: "pd.Series[Any] | None" = None) -> "Rows":
        """With no text split. Its sentences are either all pairs, or all single texts."""
        pairs = pairs_within(column) if pair is None else pairs_across(column, pair)
        if pairs is None:
            return cls.unpaired(column)
        bounds = tuple(accumulate((0 if each is None else 1 for each in pairs), initial=0))
        name = None if pair is None else pair.name
        return cls(column.index, column.name, tuple(filter(None, pairs)), bounds, pair=name)

    @classmethod
    def unpaired(cls, column: "pd.Series[Any]") -> "Rows":
        """With no text split, and no two texts taken as a pair."""
        count = sum(pair_in(cell) is not None for cell in column)
        return replace(cls.of(column, split=False), unpaired_rows=count)

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """Several parts of one column, one after another."""
        first, lengths = parts[0], parts[0].text_lengths
        sentences = tuple(chain.from_iterable(part.sentences for part in parts))
        sizes = (len(span) for part in parts for span in part.spans)
        if lengths:
            counts = (part.text_lengths.counts for part in parts if part.text_lengths)
            lengths = replace(lengths, counts=tuple(chain.from_iterable(counts)))
        index = first.index.append([part.index for part in parts[1:]])
        bounds = tuple(accumulate(sizes, initial=0))
        return cls(index, first.column, sentences, bounds, lengths, first.pair)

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
        if self.text_lengths:
            return self.text_lengths.truncated
        return np.minimum(self.lengths, MAX_SENTENCE)

    def limited_to(self, max_length: int | None) -> "Rows":
        """The rows as the same model takes them with that `max_length`, or with none."""
        if not self.text_lengths or self.text_lengths.max_length == max_length:
            return self
        if max_length is None:
            return self._unlimited
        return replace(self, text_lengths=replace(self.text_lengths, max_length=max_length))

    @cached_property
    def _unlimited(self) -> "Rows":
        """Kept, since simulations are remembered by their rows."""
        assert self.text_lengths
        return replace(self, text_lengths=replace(self.text_lengths, max_length=None))

    @cached_property
    def dropped_tokens(self) -> Integers:
        """By sentence, those that the model would read but for its `max_length`."""
        return self.limited_to(None).model_lengths - self.model_lengths

    @property
    def unit(self) -> Literal["sentences", "tokens", "characters"]:
        """What it is counted in: sentences, or the tokens or characters of whole texts."""
        if not self.text_lengths:
            return "sentences"
        return "tokens" if self.text_lengths.in_tokens else "characters"

    @property
    def truncation(self) -> list[Message]:
        """What to say if a user's model will not read the end of some texts."""
        if not (self.text_lengths and (limit := self.text_lengths.limit)):
            return []
        over = [count - limit for count in self.text_lengths.counts if count > limit]
        told = Message("model.truncated", texts=len(over), limit=limit, lost=sum(over))
        return [told] if over else []

    @property
    def dropping(self) -> list[Message]:
        """What to say if its `max_length` drops any tokens."""
        dropped = self.dropped_tokens
        counts = {"tokens": int(dropped.sum()), "texts": int(np.count_nonzero(dropped))}
        return [Message("change.will_drop", **counts)] if dropped.any() else []

    @property
    def pairs(self) -> list[Pair]:
        """Its sentences if they are pairs, or else nothing."""
        return [each for each in self.sentences if isinstance(each, Pair)]

    @property
    def pairing(self) -> list[Message]:
        """What to say of pairs that lack a text, and of two texts that were not taken as a pair."""
        if self.unpaired_rows:
            return [Message("pairs.unpaired", rows=self.unpaired_rows)]
        half_blank = sum(1 for pair in self.pairs if pair.blanks)
        return [Message("pairs.half_blank", pairs=half_blank)] if half_blank else []

    @property
    def characters(self) -> int:
        return int(self.lengths.sum())

    @cached_property
    def empty_rows(self) -> int:
        return sum(not span for span in self.spans)

    @cached_property
    def row_of_sentence(self) -> list[int]:
        return [row for row, span in enumerate(self.spans) for _ in span]

    def require_text(self) -> None:
        if not self.sentences:
            raise SeglabError("run.no_text", column=self.column, rows=len(self))

    def label(self, row: int) -> Hashable:
        """A row's index label, as one of Python's own types."""
        label: Hashable = self.index[row : row + 1].tolist()[0]
        return label

    def take(self, rows: Sequence[int]) -> "Rows":
        return self.regroup(rows, [self.spans[row] for row in rows])

    def regroup(self, rows: Sequence[int], groups: Sequence[Sequence[int]]) -> "Rows":
        """A row for each group of sentence numbers, under the label of one of the `rows`."""
        numbers, bounds = list(chain(*groups)), tuple(accumulate(map(len, groups), initial=0))
        sentences, lengths = tuple(self.sentences[at] for at in numbers), self.text_lengths
        if lengths:
            lengths = replace(lengths, counts=tuple(lengths.counts[at] for at in numbers))
        return Rows(self.index[list(rows)], self.column, sentences, bounds, lengths, self.pair)

    def sample(self, *, rows: float = inf, characters: float = inf) -> list[int]:
        """Positions of a fixed random sample, as large as both bounds allow but never empty."""
        sizes = np.diff(np.cumsum([0, *self.lengths])[list(self.bounds)])
        order = np.random.default_rng(0).permutation(len(self))
        within = int(np.searchsorted(sizes[order].cumsum(), characters, side="right"))
        with_text = int(np.argmax(sizes[order] > 0)) + 1 if len(self) else 0
        return sorted(order[: int(min(rows, max(within, with_text)))].tolist())

    def by_row(self, by_sentence: Sequence[T]) -> list[Sequence[T]]:
        """A value for each sentence, grouped by row."""
        return [by_sentence[start:end] for start, end in pairwise(self.bounds)]


def first_rows(df: pd.DataFrame, rows: int | None, copies: int = 1) -> pd.DataFrame:
    """The first `rows`, or all of them, `copies` times over."""
    first = df.iloc[:rows]
    return first if copies == 1 else pd.concat([first] * copies, ignore_index=True)
