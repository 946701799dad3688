"""Two texts that a model takes together, such as a query and a passage."""

from typing import Self


class Pair(str):
    """It is also a string of both texts, so it is counted, sorted and shown as one sentence is.

    >>> pair = Pair("天氣", "今天很冷")
    >>> str(pair), for_model(pair), for_model("天氣")
    ('天氣 ‖ 今天很冷', ('天氣', '今天很冷'), '天氣')
    """

    texts: tuple[str, str]

    def __new__(cls, first: str, second: str) -> Self:
        pair = super().__new__(cls, f"{first} ‖ {second}")
        pair.texts = first, second
        return pair

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.texts


Input = str | tuple[str, str]  # what a model is given for one sentence


def for_model(sentence: str) -> Input:
    return sentence.texts if isinstance(sentence, Pair) else sentence
