"""What the Words page shows: explained words, an entry's places, suggestions and scores."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import escape

from seglab.engine.dictionary import Dictionary, contents_label, dictionary_label
from seglab.text.characters import content, content_spans
from seglab.wording import Message, in_a_row

Words = list[str]

FIGURES = ("precision", "recall", "f1", "characters_per_second")
_CONTEXT = 8  # characters either side


class Word(NamedTuple):
    text: str
    tag: str
    is_unsure: bool  # of the boundary after it
    near_breaks: tuple[int, ...]  # the places inside it where it was almost split


class Place(NamedTuple):
    """A sentence that holds an entry's characters, and its words without and with the entry."""

    row: int | None  # by position. A typed sentence has none
    without: Words
    with_entry: Words

    @property
    def is_changed(self) -> bool:
        return self.without != self.with_entry

    def passes_over(self, word: str) -> bool:
        """Whether the word's characters occur somewhere without being segmented as that word."""
        return "".join(self.with_entry).count(word) > self.with_entry.count(word)


class Suggestion(NamedTuple):
    word: str
    splits: list[tuple[tuple[str, ...], int]]  # each with its count, commonest first


class Disagreement(NamedTuple):
    """The shortest stretch of text that two segmenters split differently."""

    expected: tuple[str, ...]
    found: tuple[str, ...]


class Example(NamedTuple):
    row: object  # its label
    before: str
    after: str


@dataclass
class Score:
    """One segmenter's running totals. Blank words are not counted."""

    right: int = 0
    found: int = 0
    expected: int = 0
    sentences: int = 0
    characters: int = 0
    seconds: float = 0
    disagreements: Counter[Disagreement] = field(default_factory=Counter)
    examples: dict[Disagreement, Example] = field(default_factory=dict)  # the first of each

    @property
    def precision(self) -> float:
        return self.right / self.found

    @property
    def recall(self) -> float:
        return self.right / self.expected

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.expected)

    @property
    def characters_per_second(self) -> float:
        return self.characters / self.seconds

    def add(self, row: object, expected: Words, found: Words) -> None:
        text = content("".join(expected))
        theirs, ours = ({0, *(end for _, end in content_spans(w))} for w in (expected, found))
        self.expected += len(theirs) - 1
        self.found += len(ours) - 1
        self.sentences += 1
        for start, end in pairwise(sorted(theirs & ours)):
            cuts = ([at for at in range(start, end + 1) if at in own] for own in (theirs, ours))
            split = Disagreement(*(tuple(text[a:b] for a, b in pairwise(each)) for each in cuts))
            if split.expected == split.found:
                self.right += 1
                continue
            self.disagreements[split] += 1
            context = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
            self.examples.setdefault(split, Example(row, *context))


class Scores(NamedTuple):
    """Each segmenter's score. Without gold words, it is against the first segmenter."""

    by_name: Mapping[str, Score]
    is_gold: bool


class ScoreTable(pd.DataFrame):
    """A DataFrame of scores that shows its gold file and dictionary above the figures."""

    @property
    def _constructor(self) -> type["ScoreTable"]:  # so that it is kept by `round` and the like
        return ScoreTable

    def __repr__(self) -> str:
        return "\n".join([*map(str, score_sources(self)), super().__repr__()])

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(each)}</p>" for each in score_sources(self)) + self.to_html()


def made_from(gold: str, dictionary: Dictionary, match: str) -> dict[str, Any]:
    """What a table of scores records of its gold file and its dictionary."""
    entries = len(dictionary.tags)
    return {
        "gold": gold,
        "userdict": dictionary.name,
        "match": match,
        "entries": entries,
        "checksum": dictionary.checksum if entries else None,
    }


def scores_frame(scores: Mapping[str, Score], **sources: object) -> pd.DataFrame:
    """The scores as a `ScoreTable`, with the `sources` from `made_from` in its `attrs`."""
    figures = {name: [getattr(each, name) for each in scores.values()] for name in FIGURES}
    frame = ScoreTable(figures, pd.Index(scores, name="name"))
    frame.attrs.update(sources.items())
    return frame


def score_sources(frame: pd.DataFrame) -> list[Message]:
    if not (about := frame.attrs).keys() >= {"gold", "userdict", "match"}:
        return []
    gold = Message("words.gold_named", name=about["gold"])
    found = [gold, dictionary_label(about["userdict"], about["match"])]
    if about.get("entries"):
        found.append(contents_label(about["entries"], about["checksum"]))
    return [in_a_row(*found)]
