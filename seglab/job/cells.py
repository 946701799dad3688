"""Segmenting a table's cells with a job's settings, and the columns that this adds."""

import hashlib
import json
from collections.abc import Generator, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any, NamedTuple

import pandas as pd

from seglab.engine.rules import Rules
from seglab.sizes import DEFAULT_MEMORY_LIMIT
from seglab.text.cleaning import NUMBER_MARK, WIDE_DIGIT
from seglab.text.columns import texts_of
from seglab.text.filters import WordFilter
from seglab.text.sentences import MAX_SENTENCE
from seglab.wording import Message

Cell = tuple[str, ...]  # its texts: none if it is missing, several if it is already split

_USUAL = ("words", "pos")
# The last release that changed the words of every job. Raising it restarts all stopped jobs.
_WORDS_SINCE = "0.1.0"


class TaggedWords(NamedTuple):
    words: list[str]
    tags: list[str]  # empty without `pos`

    def tags_for(self, words: list[str]) -> list[str]:
        """For another segmentation of the same text. A word that this one lacks gets UNK."""
        if words == self.words:
            return self.tags
        by_word = dict(zip(self.words, self.tags, strict=True))
        return [by_word.get(each, "UNK") for each in words]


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
    draft: bool = False
    rules: Rules = field(default_factory=Rules)
    keep: WordFilter | None = None
    device: str = "auto"
    memory_limit: int | None = None

    @property
    def needs_tags(self) -> bool:
        return self.pos or bool(self.keep and self.keep.tags)

    def revisions(self, text: str) -> set[str]:
        """The rules that may give this text other words than an earlier release gave it."""
        rules = self.rules
        if not rules.clean:
            is_forced = rules.dictionary.tags and not rules.is_gentle
            return {"sentences first"} if is_forced and len(text) > MAX_SENTENCE else set()
        applies = {
            "wide digits": WIDE_DIGIT.search(text),
            "marked numbers": NUMBER_MARK.search(text),
            "parted entries": rules.holds_parted_entries,
        }
        return {name for name, found in applies.items() if found}

    def fingerprints(self, revisions: Iterable[str] = ()) -> list[str]:
        """Hashes of what decides the words. The device is left out, so a job can move."""
        rules, keep = self.rules, self.keep
        # Each is absent unless it is set, as in the checkpoints from before it existed.
        modes = {"draft": self.draft, "gentle": rules.is_gentle, "wrapped": rules.wrapped}
        later: list[object] = [name for name, is_set in modes.items() if is_set]
        later += [sorted(keep.stop_words), keep.punctuation, keep.tags] if keep else []
        if rules.clean and not later:  # 0.1.0 had two cleanings, and wrote one hash for both
            later = ["second cleaning"]
        later += sorted(revisions)
        orders = rules.dictionary.equivalent_orders()
        settings = ([_WORDS_SINCE, self.pos, rules.clean, words, *later] for words in orders)
        return [hashlib.sha256(json.dumps(each).encode()).hexdigest() for each in settings]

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
            pairs = zip(map(str.strip, words), tags, strict=True)
            kept = [pair for pair in pairs if keep.keeps(*pair)]
            words, tags = [word for word, _ in kept], [tag for _, tag in kept]
        return TaggedWords(words, tags if self.pos else [])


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
