"""Guessing which column holds a table's text, from a sample of its rows."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from seglab.text.cells import leaves, readable_texts
from seglab.text.characters import CHINESE
from seglab.text.false_text import GARBLED, SAVED_LIST
from seglab.wording import Message, some_of

_ROWS_TO_JUDGE = 400  # at most
_MOST_NAMED = 20
_MOST_NESTED = 200  # paths into one column
_PLAIN_LEAD = 2  # times the runner-up's weight
_LONGEST_NAME = 4  # Chinese characters. A column whose cells average more can be prose
_FEW_OPTIONS = 7  # as on a form's scale
_USES_OF_AN_OPTION = 5  # on average, where there are more than a few
_LONGEST_OPTION = 30  # characters
_FEWEST_SENTENCES = 3
_PAUSE = re.compile("[，。]|[\u3400-\u9fff],")


@dataclass(frozen=True)
class Guess:
    """How much text each column has, Chinese counting most."""

    names: list[Hashable]
    weights: list[int]
    nested: dict[str, int]  # by dotted name
    order: list[int]  # likeliest first, by position among `names` and then `nested`
    is_plain: bool  # whether the column at `position` is the text beyond doubt

    @classmethod
    def of(cls, chunks: Iterable[pd.DataFrame]) -> "Guess":
        """Judges a sample of the table, which is the same however it is cut into chunks."""
        sample = Sample.of(chunks).rows
        names, own = list(sample), set(map(str, sample.columns))
        nested = defaultdict[str, list[Any]](list)
        for name, column in sample.items():
            if column.dtype != object:
                continue
            for path, value in (leaf for cell in column for leaf in leaves(cell, str(name))):
                if path not in own and (path in nested or len(nested) < _MOST_NESTED):
                    nested[path].append(value)
        columns = [_Column(list(column)) for _, column in sample.items()]
        columns += map(_Column, nested.values())
        has_prose = any(each.is_prose for each in columns)
        weights = [
            0 if has_prose and (each.is_ticked or not each.characters) else each.weight
            for each in columns
        ]
        count = len(names)
        by_path = dict(zip(nested, weights[count:], strict=True))
        longest = max(columns[:count], key=lambda each: each.weight)
        best, *others = sorted(weights[:count], reverse=True)
        rivals = [*others, *filter(None, by_path.values())]
        has_lead = all(best > _PLAIN_LEAD * each for each in rivals)
        is_plain = has_lead and not any(map(longest.may_lose_to, columns))
        if is_plain:
            order = sorted(range(len(columns)), key=weights.__getitem__, reverse=True)
        else:
            order = sorted(range(len(columns)), key=lambda at: columns[at].rank, reverse=True)
        return cls(names, weights[:count], by_path, order, is_plain)

    @property
    def position(self) -> int:
        """The position of the likeliest text column, leaving nested ones aside."""
        return next(at for at in self.order if at < len(self.names))

    @property
    def choices(self) -> Message:
        """The columns' names for a message, likeliest first."""
        names = [*self.names, *self.nested]
        return some_of([repr(names[at]) for at in self.order], _MOST_NAMED)


class _Kind(IntEnum):
    """What a column holds, from the least like a text to the most."""

    NO_CHINESE = 0
    CHOICES = 1
    NAMES = 2
    PROSE = 3
    SENTENCES = 4


class _Column:
    """What the sampled cells of a column look like."""

    def __init__(self, cells: list[Any]) -> None:
        self.weight = sum(map(_weight, cells))
        self.by_row = ["".join(readable_texts(cell))[:2000] for cell in cells]
        self.texts = list(filter(None, self.by_row))
        self.distinct = set(self.texts)
        whole = "".join(self.distinct)
        self.characters = len(CHINESE.findall(whole)) + len(GARBLED.findall(whole))
        self.sentences = sum(1 for text in self.distinct if _PAUSE.search(text))

    @cached_property
    def is_ticked(self) -> bool:
        """Whether it is a form's tick boxes: several to a cell, from a few phrases that recur."""
        pieces = [piece.strip() for text in self.texts for piece in re.split("[;；,、┋|\n]", text)]
        has_several, recur = len(pieces) > len(self.texts), len(pieces) >= 2 * len(set(pieces))
        return has_several and recur and not re.search("[。，！？!?]", "".join(self.distinct))

    @property
    def is_prose(self) -> bool:
        is_long = self.characters > _LONGEST_NAME * len(self.distinct)
        return is_long and len(self.distinct) >= min(2, len(self.by_row)) and not self.is_ticked

    @property
    def has_sentences(self) -> bool:
        """Whether its prose is punctuated, as names of products and addresses are not."""
        return self.is_prose and self.sentences >= max(_FEWEST_SENTENCES, len(self.distinct) / 4)

    @cached_property
    def may_be_choices(self) -> bool:
        """Whether it is ticked, or repeats a few short phrases, as a form's options do."""
        if self.is_ticked:
            return True
        most = _FEW_OPTIONS
        if not self.has_sentences:
            most = max(most, len(self.texts) // _USES_OF_AN_OPTION)
        are_short = all(len(text) <= _LONGEST_OPTION for text in self.distinct)
        return are_short and len(self.distinct) < len(self.texts) and len(self.distinct) <= most

    @property
    def kind(self) -> _Kind:
        if not self.characters:
            return _Kind.NO_CHINESE
        if self.has_sentences:
            return _Kind.SENTENCES
        if self.may_be_choices:
            return _Kind.CHOICES
        return _Kind.PROSE if self.is_prose else _Kind.NAMES

    @property
    def rank(self) -> tuple[_Kind, int]:
        """A sort key that is higher for the likelier text column.

        Among columns that repeat, free answers vary more than a form's options do.
        """
        if self.kind == _Kind.CHOICES:
            return self.kind, len(self.distinct)
        return self.kind, self.weight

    def may_lose_to(self, other: "_Column") -> bool:
        """Whether the other column may be the text, although this one is longer."""
        if other is self or not other.characters:
            return False
        if not self.characters:
            return other.is_prose
        if self.is_ticked and other.is_prose:
            return True
        if not self.is_prose and other.kind >= _Kind.PROSE:
            return True
        if other.has_sentences and 10 * self.sentences < len(self.distinct):
            return True
        # An option goes with different answers or with none, where a copied row does not.
        pairs = {pair for pair in zip(self.by_row, other.by_row, strict=False) if pair[0]}
        is_optional = len(other.texts) < len(self.texts)
        return self.may_be_choices and (is_optional or len(pairs) > len(self.distinct))


class Sample:
    """A fixed random sample of a table's rows, gathered a chunk at a time.

    It keeps the rows whose numbers hash lowest, since every nth row could follow a pattern.
    """

    rows: pd.DataFrame  # once a chunk is added. Even a table of no rows has one

    def __init__(self) -> None:
        self._hashes, self._seen = np.empty(0, np.uint64), 0

    @classmethod
    def of(cls, chunks: Iterable[pd.DataFrame]) -> "Sample":
        sample = cls()
        for chunk in chunks:
            sample.add(chunk)
        return sample

    def add(self, chunk: pd.DataFrame) -> None:
        """Takes in the table's next rows."""
        new = pd.util.hash_array(np.arange(self._seen, self._seen + len(chunk)))
        lowest = np.argsort(new)[:_ROWS_TO_JUDGE]
        rows = pd.concat([self.rows, chunk.iloc[lowest]]) if self._seen else chunk.iloc[lowest]
        hashes = np.concatenate([self._hashes, new[lowest]])
        lowest = np.argsort(hashes)[:_ROWS_TO_JUDGE]
        self.rows, self._hashes = rows.iloc[lowest], hashes[lowest]
        self._seen += len(chunk)


def _weight(cell: Any) -> int:
    """Count a cell's letters, Chinese ones twenty times, so that a URL loses to a short review."""
    text = GARBLED.sub(
        "字", "".join(readable_texts(cell))[:2000]
    )  # so that it is refused, and not missed
    weight = sum(20 if character >= "\u3400" else 1 for character in text if character.isalpha())
    # Lists beside a column of whole texts are usually its sentences or its words.
    is_whole = isinstance(cell, str) and not SAVED_LIST.match(cell)
    return weight if is_whole else weight // (_PLAIN_LEAD + 1)
