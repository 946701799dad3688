"""Segmenting a table's cells with a job's settings, and the columns that this adds."""

from collections.abc import Collection, Generator, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from seglab.engine.rules import Rules
from seglab.files.migrations.checkpoints import (
    TaggedEntries,
    in_earlier_order,
    revised_rules,
    settings_hash,
)
from seglab.sizes import DEFAULT_MEMORY_LIMIT
from seglab.text.cells import texts_of
from seglab.text.cleaning import number_parts
from seglab.text.columns import free_names
from seglab.text.filters import WordFilter
from seglab.wording import Message

Cell = tuple[str, ...]  # its texts: none if it is missing, several if it is already split

_USUAL = ("words", "pos")


class TaggedWords(NamedTuple):
    words: list[str]
    tags: list[str]  # empty without `pos`

    def tags_for(self, words: list[str]) -> list[str]:
        """The tags for another segmentation of the same text. An unknown word gets UNK."""
        if words == self.words:
            return self.tags
        by_word = dict(zip(self.words, self.tags, strict=True))
        return [by_word.get(each, "UNK") for each in words]


class BatchResult(NamedTuple):
    finished: dict[Cell, TaggedWords]
    characters: int  # segmented in this batch, including those of an unfinished cell


def cells_in(column: Iterable[Any]) -> list[Cell]:
    return [tuple(texts_of(cell)) for cell in column]


def characters_in(cells: Iterable[Cell]) -> int:
    return sum(len(text) for cell in cells for text in cell)


@dataclass(frozen=True, kw_only=True)
class CellSegmenter:
    """Segments cells with a job's settings. It holds no model, so it can be sent to a worker."""

    pos: bool = False
    draft: bool = False
    rules: Rules = field(default_factory=Rules)
    keep: WordFilter | None = None
    device: str = "auto"
    memory_limit: int | None = None

    @property
    def needs_tags(self) -> bool:
        return self.pos or bool(self.keep and self.keep.tags)

    @property
    def _filters_raw_punctuation(self) -> bool:
        """Without cleaning, a number's sign and percent mark are words of their own."""
        return bool(self.keep and not self.keep.punctuation and not self.rules.clean)

    def revisions(self, text: str) -> set[str]:
        """The changed rules that affect this text, to pass to `fingerprints`."""
        rules = self.rules
        return revised_rules(
            text,
            clean=rules.clean,
            forced=bool(rules.dictionary.tags) and not rules.is_gentle,
            parted_entries=rules.holds_parted_entries,
            raw_punctuation=self._filters_raw_punctuation,
        )

    def fingerprints(self, revisions: Collection[str] = ()) -> list[str]:
        """The settings hashes that this job can resume from. A new checkpoint stores the first.

        The device is left out, so that a job can move to another.
        """
        dictionary = self.rules.dictionary
        orders: list[TaggedEntries] = [list(dictionary.tags.items())]
        if not dictionary.has_overlaps():  # so the order of its entries changes no word
            orders.append(in_earlier_order(dictionary.tags, dictionary.listed_frequencies()))
        return [
            settings_hash(
                pos=self.pos,
                clean=self.rules.clean,
                entries=entries,
                draft=self.draft,
                gentle=self.rules.is_gentle,
                wrapped=self.rules.wrapped,
                keep=self.keep,
                revisions=revisions,
            )
            for entries in orders
        ]

    def batches(self, cells: Sequence[Cell]) -> Generator[BatchResult, None, None]:
        # Imported late: a Dask client or scheduler needs no torch, nor does a mistyped command.
        from seglab.engine.devices import resolve_device
        from seglab.engine.segmenter import segment_in_batches
        from seglab.engine.tagger import tagger_for

        tagger = tagger_for(resolve_device(self.device), draft=self.draft)
        pos, limit = self.needs_tags, self.memory_limit or DEFAULT_MEMORY_LIMIT
        cuts = [TaggedWords([], []) for _ in cells]
        done = 0
        for parts in segment_in_batches(cells, tagger, self.rules, pos=pos, memory_limit=limit):
            for part in parts:
                words, tags = self.kept(part.words, part.tags)
                cuts[part.cell].words.extend(words)
                cuts[part.cell].tags.extend(tags)
            last = parts[-1].cell  # which may go on in the next batch
            characters = sum(len(word) for part in parts for word in part.words)
            yield BatchResult(dict(zip(cells[done:last], cuts[done:last], strict=True)), characters)
            done = last
        yield BatchResult(dict(zip(cells[done:], cuts[done:], strict=True)), 0)

    def cut(self, cells: Sequence[Cell]) -> dict[Cell, TaggedWords]:
        return {cell: cut for batch in self.batches(cells) for cell, cut in batch.finished.items()}

    def kept(self, words: list[str], tags: list[str]) -> TaggedWords:
        if keep := self.keep:
            marks = number_parts(words) if self._filters_raw_punctuation else set()
            pairs = enumerate(zip(map(str.strip, words), tags, strict=True))
            kept = [pair for at, pair in pairs if keep.keeps(*pair, in_number=at in marks)]
            words, tags = [word for word, _ in kept], [tag for _, tag in kept]
        return TaggedWords(words, tags if self.pos else [])


@dataclass(frozen=True)
class AddedColumns:
    names: tuple[str, ...]

    @classmethod
    def beside(cls, columns: Iterable[Hashable], *, pos: bool) -> "AddedColumns":
        """The first names for the words and tags that the table does not use."""
        return cls(free_names(_USUAL if pos else _USUAL[:1], columns))

    def notes(self) -> list[Message]:
        if self.names[0] in _USUAL:
            return []
        return [Message("job.name_taken", columns=", ".join(self.names))]

    def add_to(self, df: pd.DataFrame, cuts: Sequence[TaggedWords]) -> pd.DataFrame:
        """A copy of `df` with the columns added. Each row gets lists of its own, safe to edit."""
        return df.assign(
            **{
                name: pd.Series([list(cut[at]) for cut in cuts], df.index, object)
                for at, name in enumerate(self.names)
            }
        )
