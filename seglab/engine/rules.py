"""What decides the words besides the model: a dictionary, how it matches, and cleaning."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from seglab.engine.dictionary import Dictionary
from seglab.errors import one_of
from seglab.text import cleaning
from seglab.text.characters import visible
from seglab.text.sentences import split_sentences

MATCHES = ("gentle", "forced")

_MOST_COST = 8.0  # how far a gentle match may lower the best path's score
_NUMBER_TAG = "Neu"


@dataclass(frozen=True)
class Rules:
    """What is done to a text before and after the model. The defaults give monpa's words."""

    dictionary: Dictionary = field(default_factory=Dictionary)
    match: str = "forced"
    clean: bool = False
    wrapped: bool = False

    def __post_init__(self) -> None:
        one_of("match", self.match, MATCHES)

    @property
    def is_gentle(self) -> bool:
        return self.match == "gentle" and bool(self.dictionary.tags)

    def pieces(self, text: str) -> Iterator[tuple[str, str | None]]:
        """The text as (a finished word, its tag), or (a sentence for the model, None)."""
        if self.clean:
            text = cleaning.hide_escapes(text).replace("\0", "")
        if self.wrapped:
            text = cleaning.unwrap(text)
        parts = self._entries_cut_out(text)
        if self.clean:
            parts = self._each_cleaned(parts)
        for part, tag in parts:
            if tag is None:
                yield from ((visible(sentence), None) for sentence in split_sentences(part))
            else:
                yield part, tag

    def _entries_cut_out(self, text: str) -> Iterator[tuple[str, str | None]]:
        """The text in pieces: (a forced entry, its tag), or (the text between them, None)."""
        entries = self.dictionary
        if self.is_gentle or not entries.tags:
            yield text, None
        elif self.clean:  # which splits the text itself, so as to keep an address whole
            yield from entries.split(text, cleaning.unbreakable(text))
        else:  # sentences first, so that an entry changes only those that have it
            for sentence in split_sentences(text):
                yield from entries.split(sentence)

    @property
    def holds_parted_entries(self) -> bool:
        """Whether gentle matching has entries that cleaning would split, such as `小米 14`."""
        return self.clean and self.is_gentle and bool(self.dictionary.parted_by_cleaning.tags)

    def _each_cleaned(
        self, parts: Iterator[tuple[str, str | None]]
    ) -> Iterator[tuple[str, str | None]]:
        for part, tag in parts:
            if tag:
                yield part, tag
            else:
                yield from self._cleaned(part)

    def _cleaned(self, text: str) -> Iterator[tuple[str, str | None]]:
        """The text split for cleaning, but not inside a gentle entry, which the model judges."""
        if not self.holds_parted_entries:
            return cleaning.split_for_cleaning(text)
        inside = cleaning.unbreakable(text) | cleaning.inside_numbers(text)
        parted = self.dictionary.parted_by_cleaning
        held = cleaning.places_inside(parted.fitting(text, lambda *edges: inside.isdisjoint(edges)))
        spans: list[tuple[int, int, str | None]] = []
        for start, end, tag in cleaning.piece_spans(text):
            if spans and start in held:
                spans[-1] = spans[-1][0], end, None
            else:
                spans.append((start, end, tag))
        return ((text[start:end], tag) for start, end, tag in spans)

    def for_model(self, sentence: str) -> str:
        return cleaning.simplify(sentence)[0] if self.clean else sentence

    def revise(
        self, sentence: str, words: list[str], tags: list[str], leads: NDArray[np.float32] | None
    ) -> tuple[list[str], list[str]]:
        """Applies cleaning and gentle matching to the model's output for `for_model(sentence)`."""
        if not (self.clean or self.is_gentle):
            return words, tags
        places = cleaning.simplify(sentence)[1] if self.clean else range(len(sentence) + 1)
        ends = [places[end] for end in accumulate(map(len, words))]
        breaks, inside, own_tags = {0, *ends}, set[int](), {}
        after_signs = set[int]()
        if self.clean:
            inside = cleaning.unbreakable(sentence)
            if self.holds_parted_entries:  # the breaks that `_cleaned` put off
                for start, end, tag in cleaning.piece_spans(sentence):
                    breaks.update((start, end))
                    if tag:
                        own_tags[end] = tag
            for start, end in pairwise(sorted(breaks - inside)):
                breaks.update(start + at for at in cleaning.english_breaks(sentence[start:end]))
            for number in cleaning.marked_numbers(sentence):
                if number["sign"]:
                    breaks.add(number.start())
                    after_signs.add(number.start("size"))
                if number["percent"]:
                    breaks.add(number.end())
                own_tags[number.end()] = _NUMBER_TAG
            breaks -= inside | after_signs
        if self.is_gentle and leads is not None:
            costs = dict(zip(places, (-leads).tolist(), strict=True))
            costs |= dict.fromkeys(inside, np.inf) | dict.fromkeys(breaks | after_signs, 0)

            def fits(start: int, end: int) -> bool:
                return bool(costs[start] + costs[end] <= (_MOST_COST if end - start > 1 else 0))

            for start, end in self.dictionary.fitting(sentence, fits):
                breaks.difference_update(range(start, end))
                breaks.update((start, end))
                own_tags[end] = self.dictionary.tags[sentence[start:end]]
        tagged = [
            (sentence[start:end], own_tags.get(end) or tags[bisect_left(ends, end)])
            for start, end in pairwise(sorted(breaks))
        ]
        if self.clean:
            tagged = [(word.strip(), tag) for word, tag in tagged if word.strip()]
        return [word for word, _ in tagged], [tag for _, tag in tagged]
