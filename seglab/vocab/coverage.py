"""How much of a text the most frequent words account for, at every size of vocabulary."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from seglab.errors import SeglabError
from seglab.text.padding import Integers
from seglab.vocab.vocabulary import Vocab, ranked


@dataclass(frozen=True, eq=False)
class Tally:
    """One text. `counts[rank]` is how often it has the training text's word of that rank."""

    counts: Integers
    total: int

    def share(self, kept: int) -> float:
        """The share of its words that the first `kept` ranks cover."""
        return int(self.counts[:kept].sum()) / self.total


@dataclass(frozen=True, eq=False)
class Coverage:
    """Special tokens are not words, even where a text spells them out.

    >>> coverage = Coverage.of(Counter("banana"), ["bad", "and"], specials=())
    >>> coverage.words, coverage.training.share(1), coverage.held_out.share(2)
    (['a', 'n', 'b'], 0.5, 0.5)
    """

    words: list[str]
    training: Tally
    held_out: Tally | None

    @classmethod
    def of(
        cls, freqs: Counter[str], held_out: Iterable[Iterable[str]], *, specials: Collection[str]
    ) -> "Coverage":
        words = [word for word in ranked(freqs) if word not in specials]
        if not words:
            raise SeglabError("vocab.no_words")

        def tally(counter: Counter[str]) -> Tally:
            counts = np.fromiter(map(counter.get, words, repeat(0)), np.int64, len(words))
            return Tally(counts, counter.total() - sum(counter[token] for token in specials))

        unseen = tally(Counter(chain.from_iterable(held_out)))
        return cls(words, tally(freqs), unseen if unseen.total else None)

    def kept_by(self, vocab: Vocab) -> int:
        """How many of the words have an ID. They are always the first."""
        return bisect_left(self.words, True, key=lambda word: word not in vocab)
