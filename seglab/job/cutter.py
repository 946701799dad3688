"""A job's settings, and the engine run with them."""

import hashlib
import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, NamedTuple

from seglab.engine.dictionary import Dictionary
from seglab.text.cells import texts_of
from seglab.text.cleaning import split_for_cleaning

Cell = tuple[str, ...]  # its texts: none if it is missing, several if it is already split


class Cut(NamedTuple):
    words: list[str]
    tags: list[str]  # empty without `pos`


class Batch(NamedTuple):
    finished: dict[Cell, Cut]
    characters: int  # worked through, which a long cell adds to before it is finished


def cells_in(column: Iterable[Any]) -> list[Cell]:
    return [tuple(texts_of(cell)) for cell in column]


def characters_in(cells: Iterable[Cell]) -> int:
    return sum(len(text) for cell in cells for text in cell)


@dataclass(frozen=True, kw_only=True)
class Cutter:
    """Holds no model, so it can be sent to a worker, which finds its own device."""

    pos: bool = False
    clean: bool = False
    dictionary: Dictionary = field(default_factory=Dictionary)
    device: str = "auto"
    memory_limit: int | None = None

    def fingerprint(self) -> str:
        """Of what decides the words. A job may move to another device and carry on."""
        settings = [version("seglab"), self.pos, self.clean, list(self.dictionary.tags.items())]
        return hashlib.sha256(json.dumps(settings).encode()).hexdigest()

    def batches(self, cells: Sequence[Cell]) -> Generator[Batch, None, None]:
        # Imported late: a Dask client or scheduler needs no torch, nor does a mistyped command.
        from seglab.engine.batches import DEFAULT_MEMORY_LIMIT, segment_in_batches
        from seglab.engine.devices import resolve_device
        from seglab.engine.tagger import tagger_for

        tagger = tagger_for(resolve_device(self.device))
        dictionary = _Cleaning(self.dictionary) if self.clean else self.dictionary
        limit = self.memory_limit or DEFAULT_MEMORY_LIMIT
        cuts = [Cut([], []) for _ in cells]
        done = 0
        for parts in segment_in_batches(
            cells, tagger, dictionary, pos=self.pos, memory_limit=limit
        ):
            for part in parts:
                self._extend(cuts[part.cell], part.words, part.tags)
            last = parts[-1].cell  # which may go on in the next batch
            characters = sum(len(word) for part in parts for word in part.words)
            yield Batch(dict(zip(cells[done:last], cuts[done:last], strict=True)), characters)
            done = last
        yield Batch(dict(zip(cells[done:], cuts[done:], strict=True)), 0)

    def cut(self, cells: Sequence[Cell]) -> dict[Cell, Cut]:
        return {cell: cut for batch in self.batches(cells) for cell, cut in batch.finished.items()}

    def _extend(self, cut: Cut, words: list[str], tags: list[str]) -> None:
        if self.clean:
            tags = [tag for word, tag in zip(words, tags, strict=True) if word.strip()]
            words = [word.strip() for word in words if word.strip()]
        cut.words.extend(words)
        if self.pos:
            cut.tags.extend(tags)


class _Cleaning(Dictionary):
    """Keeps emoji from the model as it does the user's own words, which come first."""

    def __init__(self, own: Dictionary) -> None:
        super().__init__()
        self._own = own

    def split(self, text: str) -> Iterator[tuple[str, str | None]]:
        for piece, tag in self._own.split(text):
            yield from [(piece, tag)] if tag else split_for_cleaning(piece)
