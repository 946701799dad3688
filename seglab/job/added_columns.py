"""The columns that a job adds, which never replace one of the user's."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import pandas as pd

from seglab.job.cutter import Cut
from seglab.wording import Message

_USUAL = ("words", "pos")


@dataclass(frozen=True)
class AddedColumns:
    names: tuple[str, ...]

    @classmethod
    def beside(cls, columns: Iterable[Hashable], *, pos: bool) -> "AddedColumns":
        """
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

    def add_to(self, df: pd.DataFrame, cuts: Sequence[Cut], dtype: Any = object) -> pd.DataFrame:
        """A copy. Each row gets lists of its own, so that editing one changes no other."""
        return df.assign(
            **{
                name: pd.Series([list(cut[at]) for cut in cuts], df.index, dtype)
                for at, name in enumerate(self.names)
            }
        )
