"""Two texts that a model takes together, such as a query and a passage."""

from collections.abc import Hashable
from typing import Any, Self

import pandas as pd

from seglab.errors import SeglabError
from seglab.text.cells import is_list, texts_of

BETWEEN = " ‖ "


class Pair(str):
    """It is also a string of both texts, so it is counted, sorted and shown as one sentence is.

    >>> pair = Pair("天氣", "今天很冷")
    >>> str(pair), for_model(pair), for_model("天氣")
    ('天氣 ‖ 今天很冷', ('天氣', '今天很冷'), '天氣')

    The mark between them is only for show. It adds no length, and makes no two pairs equal.

    >>> len(pair), pair == str(pair), Pair("a ‖ b", "c") == Pair("a", "b ‖ c")
    (6, False, False)
    """

    texts: tuple[str, str]

    def __new__(cls, first: str, second: str) -> Self:
        pair = super().__new__(cls, f"{first}{BETWEEN}{second}")
        pair.texts = first, second
        return pair

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.texts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pair) and self.texts == other.texts

    def __ne__(self, other: object) -> bool:  # str has its own, which ignores `__eq__`
        return not self == other

    def __hash__(self) -> int:
        return hash(self.texts)

    def __len__(self) -> int:
        return sum(map(len, self.texts))

    def __repr__(self) -> str:
        return f"Pair{self.texts!r}"

    @property
    def blanks(self) -> int:
        """How many of its two texts are blank."""
        return sum(not text.strip() for text in self.texts)


Input = str | tuple[str, str]  # what a model is given for one sentence


def for_model(sentence: str) -> Input:
    return sentence.texts if isinstance(sentence, Pair) else sentence


def pairs_across(first: "pd.Series[Any]", second: "pd.Series[Any]") -> list[Pair | None]:
    """Each row's pair from two columns, or None where both texts are blank."""
    pairs = map(Pair, _one_text_each(first), _one_text_each(second))
    return [None if pair.blanks == 2 else pair for pair in pairs]


def pairs_within(column: "pd.Series[Any]") -> list[Pair | None] | None:
    """Each row's pair if that is what the cells hold, with None for a blank row.

    A list of two may also be a text that was split into sentences, so the whole column decides.
    Where only a few cells do not hold two, they are more likely mistakes, and are refused.
    """
    pairs = [pair_in(cell) for cell in column]
    if not any(pairs):
        return None
    others = [at for at, cell in enumerate(column) if not pairs[at] and _has_text(cell)]
    if not others:
        return pairs
    if len(others) < sum(map(bool, pairs)):
        raise _refusal("pairs.mixed", column, others[0])
    return None


def pair_in(cell: Any) -> Pair | None:
    """The pair in a cell of two items, unless both are blank.

    >>> pair_in(["甲", None]), pair_in("甲乙"), pair_in(["甲", "乙", "丙"])
    (Pair('甲', ''), None, None)
    """
    if not is_list(cell) or len(cell) != 2:
        return None
    first, second = map(texts_of, cell)
    if len(first) > 1 or len(second) > 1 or not _has_text(cell):
        return None
    return Pair("".join(first), "".join(second))


def _has_text(cell: Any) -> bool:
    return any(text.strip() for text in texts_of(cell))


def _one_text_each(column: "pd.Series[Any]") -> list[str]:
    """Each cell's text. A missing one is empty."""
    found = []
    for at, texts in enumerate(map(texts_of, column)):
        if len(texts) > 1:
            raise _refusal("pairs.several", column, at)
        found.append("".join(texts))
    return found


def _refusal(key: str, column: "pd.Series[Any]", at: int) -> SeglabError:
    label: Hashable = column.index[at : at + 1].tolist()[0]
    return SeglabError(key, column=column.name, row=label, texts=len(texts_of(column.iloc[at])))
