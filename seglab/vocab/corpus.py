"""Rows of words, counted once, so that a vocabulary of any size is only a slice."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from seglab.engine.segmenter import Segmenter
from seglab.progress import Progress, Steps
from seglab.text.padding import Integers
from seglab.text.reading.source import find_source
from seglab.vocab.buckets import lengths_of, random_split
from seglab.vocab.coverage import Coverage
from seglab.vocab.parallel import read_parallel
from seglab.vocab.segmenting import segment_texts
from seglab.vocab.vocabulary import Vocab, words_kept
from seglab.wording import Message

# A vocabulary always has all four, so that marking the ends of rows moves no word's ID.
SPECIALS = UNK, PAD, INIT, EOS = "<unk>", "<pad>", "<sos>", "<eos>"
TRAINING_SHARE = 0.8
SAMPLE_PAIR = tuple(Path(__file__).with_name("samples") / f"everyday.{ext}" for ext in ("zh", "en"))

_CHINESE_RUN = re.compile("[\u3400-\u9fff]+")
_LONGEST_MEAN_WORD = 2.5  # characters; words average under two, and clauses several


@dataclass(frozen=True, eq=False)
class Corpus:
    """`origin` says where the words came from."""

    origin: Message
    training: list[list[str]]
    lengths: Integers  # of the training rows
    held_out_rows: int
    freqs: Counter[str]
    coverage: Coverage

    @classmethod
    def of(cls, rows: Iterable[list[str]], origin: Message) -> "Corpus":
        """Rows with no words are left out, and the rest split as by `Dataset.split`."""
        filled = [row for row in rows if row]
        training, held_out = (
            [filled[at] for at in part] for part in random_split(len(filled), TRAINING_SHARE, 0)
        )
        freqs = Counter(chain.from_iterable(training))
        coverage = Coverage.of(freqs, held_out, specials=SPECIALS)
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
    """One for each file. Both hold out the same lines."""
    yield Progress(Message("vocab.reading"))
    source, target = files = [find_source(path, None) for path in paths]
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
