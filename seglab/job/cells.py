"""Segmenting a table's cells with a job's settings, and the columns that this adds."""

import hashlib
import json
from collections.abc import Generator, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import chain, count
from typing import Any, NamedTuple

import pandas as pd

from seglab.engine.dictionary import Dictionary
from seglab.sizes import DEFAULT_MEMORY_LIMIT
from seglab.text.characters import split_for_cleaning
from seglab.text.columns import texts_of
from seglab.wording import Message

Cell = tuple[str, ...]  # its texts: none if it is missing, several if it is already split

_USUAL = ("words", "pos")


class TaggedWords(NamedTuple):
    words: list[str]
    tags: list[str]  # empty without `pos`


class BatchResult(NamedTuple):
    finished: dict[Cell, TaggedWords]
    characters: int  # worked through, which a long cell adds to before it is finished


def cells_in(column: Iterable[Any]) -> list[Cell]:
    return [tuple(texts_of(cell)) for cell in column]


def characters_in(cells: Iterable[Cell]) -> int:
    return sum(len(text) for cell in cells for text in cell)


@dataclass(frozen=True, kw_only=True)
class CellSegmenter:
    """Segments cells with a job's settings. It holds no model, so it can be sent to a worker."""

    pos: bool = False
    clean: bool = False
    draft: bool = False
    dictionary: Dictionary = field(default_factory=Dictionary)
    device: str = "auto"
    memory_limit: int | None = None

    def fingerprints(self) -> list[str]:
        """Hashes of what decides the words. The device is left out, so a job can move."""
        orders = self.dictionary.equivalent_orders()
        mode = ["draft"] * self.draft  # absent if exact, as in the oldest checkpoints
        settings = ([version("seglab"), self.pos, self.clean, words, *mode] for words in orders)
        return [hashlib.sha256(json.dumps(each).encode()).hexdigest() for each in settings]

    def batches(self, cells: Sequence[Cell]) -> Generator[BatchResult, None, None]:
        # Imported late: a Dask client or scheduler needs no torch, nor does a mistyped command.
        from seglab.engine.devices import resolve_device
        from seglab.engine.segmenter import segment_in_batches
        from seglab.engine.tagger import tagger_for

        tagger = tagger_for(resolve_device(self.device), draft=self.draft)
        dictionary = _Cleaning(self.dictionary) if self.clean else self.dictionary
        limit = self.memory_limit or DEFAULT_MEMORY_LIMIT
        cuts = [TaggedWords([], []) for _ in cells]
        done = 0
        for parts in segment_in_batches(
            cells, tagger, dictionary, pos=self.pos, memory_limit=limit
        ):
            for part in parts:
                self._extend(cuts[part.cell], part.words, part.tags)
            last = parts[-1].cell  # which may go on in the next batch
            characters = sum(len(word) for part in parts for word in part.words)
            yield BatchResult(dict(zip(cells[done:last], cuts[done:last], strict=True)), characters)
            done = last
        yield BatchResult(dict(zip(cells[done:], cuts[done:], strict=True)), 0)

    def cut(self, cells: Sequence[Cell]) -> dict[Cell, TaggedWords]:
        return {cell: cut for batch in self.batches(cells) for cell, cut in batch.finished.items()}

    def _extend(self, cut: TaggedWords, words: list[str], tags: list[str]) -> None:
        if self.clean:
            tags = [tag for word, tag in zip(words, tags, strict=True) if word.strip()]
            words = [word.strip() for word in words if word.strip()]
        cut.words.extend(words)
        if self.pos:
            cut.tags.extend(tags)


class _Cleaning(Dictionary):
    """Splits out the user's dictionary words, and then emoji, before the model sees the text."""

    def __init__(self, own: Dictionary) -> None:
        super().__init__()
        self._own = own

    def split(self, text: str, *, whole_latin: bool = True) -> Iterator[tuple[str, str | None]]:
        for piece, tag in self._own.split(text, whole_latin=whole_latin):
            yield from [(piece, tag)] if tag else split_for_cleaning(piece)


@dataclass(frozen=True)
class AddedColumns:
    names: tuple[str, ...]

    @classmethod
    def beside(cls, columns: Iterable[Hashable], *, pos: bool) -> "AddedColumns":
        """The first names for the words and tags that the table does not use.

        >>> AddedColumns.beside(["text", "words"], pos=True).names
        ('words_2', 'pos_2')
        """
        taken = {name[0] if isinstance(name, tuple) else name for name in columns}
        suffixes = chain([""], (f"_{number}" for number in count(2)))
        choices = (tuple(name + suffix for name in _USUAL[: 1 + pos]) for suffix in suffixes)
        return cls(next(names for names in choices if taken.isdisjoint(names)))

    def notes(self) -> list[Message]:
        if self.names[0] in _USUAL:
            return []
        return [Message("job.name_taken", columns=", ".join(self.names))]

    def add_to(
        self, df: pd.DataFrame, cuts: Sequence[TaggedWords], dtype: Any = object
    ) -> pd.DataFrame:
        """A copy of `df` with the columns added. Each row gets lists of its own, safe to edit."""
        return df.assign(
            **{
                name: pd.Series([list(cut[at]) for cut in cuts], df.index, dtype)
                for at, name in enumerate(self.names)
            }
        )
