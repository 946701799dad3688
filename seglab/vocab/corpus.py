"""Rows of words, counted once, and how much of them a vocabulary of any size covers."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from seglab.engine.segmenter import Segmenter
from seglab.errors import SeglabError
from seglab.files.reading.parallel import read_parallel
from seglab.files.source import find_source
from seglab.progress import Progress, Steps
from seglab.text.batches import Integers
from seglab.text.cells import texts_of
from seglab.text.characters import CHINESE
from seglab.vocab.buckets import lengths_of, random_split
from seglab.vocab.field import segment_texts, without_blanks
from seglab.vocab.vocabulary import Vocab, ranked, words_kept
from seglab.wording import Message

# A vocabulary always has all four, so that marking the ends of rows moves no word's ID.
SPECIALS = UNK, PAD, INIT, EOS = "<unk>", "<pad>", "<sos>", "<eos>"
HELD_OUT_SHARE = 0.2
SAMPLE_PAIR = tuple(Path(__file__).with_name("samples") / f"everyday.{ext}" for ext in ("zh", "en"))

_LONGEST_MEAN_WORD = 2.5  # characters; words average under two, and clauses several


@dataclass(frozen=True, eq=False)
class WordCounts:
    """A text's word counts. `counts[rank]` is for the training text's word of that rank."""

    counts: Integers
    total: int

    def share(self, kept: int) -> float:
        """The share of its words that the first `kept` ranks cover."""
        return int(self.counts[:kept].sum()) / self.total


@dataclass(frozen=True, eq=False)
class WordCoverage:
    """The words by rank, with their counts. Special tokens are not words, even if spelled out.

    >>> coverage = WordCoverage.of(Counter("banana"), ["bad", "and"], specials=())
    >>> coverage.words, coverage.training.share(1), coverage.held_out.share(2)
    (['a', 'n', 'b'], 0.5, 0.5)
    """

    words: list[str]
    training: WordCounts
    held_out: WordCounts | None

    @classmethod
    def of(
        cls, freqs: Counter[str], held_out: Iterable[Iterable[str]], *, specials: Collection[str]
    ) -> "WordCoverage":
        words = [word for word in ranked(freqs) if word not in specials]
        if not words:
            raise SeglabError("vocab.no_words")

        def counted(counter: Counter[str]) -> WordCounts:
            counts = np.fromiter(map(counter.get, words, repeat(0)), np.int64, len(words))
            return WordCounts(counts, counter.total() - sum(counter[token] for token in specials))

        unseen = counted(Counter(chain.from_iterable(held_out)))
        return cls(words, counted(freqs), unseen if unseen.total else None)

    def kept_by(self, vocab: Vocab) -> int:
        """How many of the words have an ID in `vocab`. Those are always the highest ranked."""
        return bisect_left(self.words, True, key=lambda word: word not in vocab)


@dataclass(frozen=True, eq=False)
class Corpus:
    """Rows of words, split for training and counted."""

    training: list[list[str]]
    held_out: list[list[str]]
    lengths: Integers  # of the training rows
    freqs: Counter[str]
    coverage: WordCoverage

    @classmethod
    def of(cls, rows: list[list[str]], held_out_share: float) -> "Corpus":
        """Split the rows as `Dataset.split` does, and count them."""
        parts = random_split(len(rows), 1 - held_out_share if len(rows) > 1 else 1, 0)
        training, held_out = ([rows[at] for at in part] for part in parts)
        freqs = Counter(chain.from_iterable(training))
        coverage = WordCoverage.of(freqs, held_out, specials=SPECIALS)
        return cls(training, held_out, lengths_of(training), freqs, coverage)

    def times_held_out(self, word: str) -> int:
        return sum(row.count(word) for row in self.held_out)

    def vocab(self, *, min_freq: int, max_size: int | None) -> Vocab:
        """What `Field.build_vocab` gives for the training rows."""
        words = self.coverage.words
        kept = words[: words_kept(words, self.freqs, min_freq, max_size)]
        return Vocab([*SPECIALS, *kept], freqs=self.freqs, unk_token=UNK)


@dataclass(frozen=True, eq=False)
class WordRows:
    """The rows that have words. `origin` says where they came from, and how they were split."""

    rows: list[list[str]]
    origin: Message
    by_monpa: bool
    _corpora: dict[float, Corpus] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Iterable[list[str]], origin: Message, by_monpa: bool) -> "WordRows":
        return cls([row for row in rows if row], origin, by_monpa)

    def corpus(self, held_out_share: float) -> Corpus:
        if held_out_share not in self._corpora:
            self._corpora[held_out_share] = Corpus.of(self.rows, held_out_share)
        return self._corpora[held_out_share]


def as_given(cells: Sequence[Any], name: str) -> WordRows:
    """The cells' words without segmenting: a text is split at its spaces, and a list is kept."""
    rows = (
        without_blanks(texts_of(cell)) if is_list_like(cell) else "".join(texts_of(cell)).split()
        for cell in cells
    )
    key = "vocab.as_listed" if any(map(is_list_like, cells)) else "vocab.split_at_spaces"
    return WordRows.of(rows, Message(key, name=name), by_monpa=False)


def segmented(
    cells: Sequence[Any], name: str, segmenter: Callable[[], Segmenter]
) -> Steps[WordRows]:
    yield Progress(Message("vocab.segmenting"))  # the model may have to load
    rows = yield from segment_texts(["\n".join(texts_of(cell)) for cell in cells], segmenter())
    return WordRows.of(rows, Message("vocab.segmented", name=name), by_monpa=True)


def parallel_words(
    paths: Iterable[str | Path],
    segmenter: Callable[[], Segmenter],
    by_monpa: Sequence[bool | None] = (None, None),
) -> Steps[list[WordRows]]:
    """The words of each file. Where `by_monpa` has None, the file's text decides."""
    yield Progress(Message("vocab.reading"))
    source, target = files = [find_source(path) for path in paths]
    sides = []
    for file, lines, chosen in zip(files, read_parallel(source, target), by_monpa, strict=True):
        if needs_segmenting(lines) if chosen is None else chosen:
            sides.append((yield from segmented(lines, file.name, segmenter)))
        else:
            sides.append(as_given(lines, file.name))
    return sides


def needs_segmenting(cells: Sequence[Any]) -> bool:
    """A guess at whether this is Chinese text with no spaces between its words yet.

    >>> [needs_segmenting([each]) for each in ("好吃，便宜", "中央 研究院", "tea", ["研究院"])]
    [True, False, False, False]
    """
    sample = cells[:: max(1, len(cells) // 1000)]
    if any(map(is_list_like, sample)):
        return False
    pieces = [piece for cell in sample for text in texts_of(cell) for piece in text.split()]
    lengths = [count for piece in pieces if (count := len(CHINESE.findall(piece)))]
    has_spaces = len(pieces) > len(sample)
    if has_spaces and sum(lengths) <= _LONGEST_MEAN_WORD * len(lengths):
        return False  # the pieces are as short as words
    return sum(lengths) > len(pieces) / 2
