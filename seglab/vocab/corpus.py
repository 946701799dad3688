"""Rows of words, counted once, and how much of them a vocabulary of any size covers."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from seglab.engine.segmenter import Segmenter
from seglab.errors import SeglabError
from seglab.files.reading.parallel import read_parallel
from seglab.files.source import find_source
from seglab.progress import Progress, Steps
from seglab.text.batches import Integers
from seglab.vocab.buckets import lengths_of, random_split
from seglab.vocab.field import segment_texts
from seglab.vocab.vocabulary import Vocab, ranked, words_kept
from seglab.wording import Message

# A vocabulary always has all four, so that marking the ends of rows moves no word's ID.
SPECIALS = UNK, PAD, INIT, EOS = "<unk>", "<pad>", "<sos>", "<eos>"
TRAINING_SHARE = 0.8
SAMPLE_PAIR = tuple(Path(__file__).with_name("samples") / f"everyday.{ext}" for ext in ("zh", "en"))

_CHINESE_RUN = re.compile("[\u3400-\u9fff]+")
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
        """How many of the words have an ID. They are always the first."""
        return bisect_left(self.words, True, key=lambda word: word not in vocab)


@dataclass(frozen=True, eq=False)
class Corpus:
    """Rows of words, split for training and counted. `origin` says where they came from."""

    origin: Message
    training: list[list[str]]
    lengths: Integers  # of the training rows
    held_out_rows: int
    freqs: Counter[str]
    coverage: WordCoverage

    @classmethod
    def of(cls, rows: Iterable[list[str]], origin: Message) -> "Corpus":
        """Drop the rows with no words, split the rest as `Dataset.split` does, and count them."""
        filled = [row for row in rows if row]
        training, held_out = (
            [filled[at] for at in part] for part in random_split(len(filled), TRAINING_SHARE, 0)
        )
        freqs = Counter(chain.from_iterable(training))
        coverage = WordCoverage.of(freqs, held_out, specials=SPECIALS)
        return cls(origin, training, lengths_of(training), len(held_out), freqs, coverage)

    def vocab(self, *, min_freq: int, max_size: int | None) -> Vocab:
        """What `Field.build_vocab` gives for the training rows."""
        words = self.coverage.words
        kept = words[: words_kept(words, self.freqs, min_freq, max_size)]
        return Vocab([*SPECIALS, *kept], freqs=self.freqs, unk_token=UNK)


def segmented(texts: list[str], name: str, segmenter: Callable[[], Segmenter]) -> Steps[Corpus]:
    yield Progress(Message("vocab.segmenting"))  # the model may have to load
    rows = yield from segment_texts(texts, segmenter())
    return Corpus.of(rows, Message("vocab.segmented", name=name))


def parallel_corpora(
    paths: Iterable[str | Path], segmenter: Callable[[], Segmenter]
) -> Steps[list[Corpus]]:
    """A corpus for each file. Both hold out the same lines."""
    yield Progress(Message("vocab.reading"))
    source, target = files = [find_source(path) for path in paths]
    corpora = []
    for file, lines in zip(files, read_parallel(source, target), strict=True):
        if _needs_segmenting(lines):
            corpora.append((yield from segmented(lines, file.name, segmenter)))
        else:
            origin = Message("vocab.split_at_spaces", name=file.name)
            corpora.append(Corpus.of(map(str.split, lines), origin))
    return corpora


def _needs_segmenting(lines: list[str]) -> bool:
    """Whether this is Chinese, with no spaces between its words yet."""
    text = "\n".join(lines[:: max(1, len(lines) // 1000)])
    runs = _CHINESE_RUN.findall(text)
    characters = sum(map(len, runs))
    return characters > max(_LONGEST_MEAN_WORD * len(runs), len(text.split()) / 2)
