"""Words and their IDs."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from seglab.errors import whole_number
from seglab.files.source import PathOrFile, find_source
from seglab.files.stored import StoredFormat, damaged
from seglab.text.cells import texts_of

_FORMAT = StoredFormat(name="seglab-vocab", other_file="vocab.not_a_vocabulary")


@dataclass(frozen=True)
class _SavedVocab:
    unk_token: str | None
    itos: list[str]
    freqs: dict[str, int]


class _Ids(dict[str, int]):
    """Gives the unknown token's ID for any other word, without storing that word."""

    unknown: int | None = None

    def __missing__(self, word: object) -> int:
        if isinstance(word, Real) and (label := "".join(texts_of(word))) in self:
            return self[label]  # a dataset holds its labels as text
        if self.unknown is None:
            raise KeyError(word)
        return self.unknown


class Vocab:
    """A mapping between words and IDs, made by `Field.build_vocab` or `Vocab.load`.

    Attributes:
        itos: The word of each ID: the special tokens, then words by falling frequency.
        stoi: The ID of each word. Any other word gives the unknown token's.
        freqs: How often each word was seen, including those left out.
    """

    def __init__(self, itos: Iterable[str], *, freqs: Counter[str], unk_token: str | None) -> None:
        self.itos = list(itos)
        self.freqs = freqs
        self.unk_token = unk_token
        self.stoi = _Ids(zip(self.itos, range(len(self.itos)), strict=True))
        self.stoi.unknown = None if unk_token is None else self.stoi[unk_token]

    def __len__(self) -> int:
        return len(self.itos)

    def __getitem__(self, word: str) -> int:
        return self.stoi[word]

    def __contains__(self, word: object) -> bool:
        return word in self.stoi

    # Python would otherwise iterate by asking for the words 0, 1, 2... and never be refused.
    def __iter__(self) -> Iterator[str]:
        return iter(self.itos)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocab) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"<Vocab of {len(self):,}: {self.itos[:8]}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON."""
        itos, freqs = texts_of(self.itos), {texts_of(w)[0]: n for w, n in self.freqs.most_common()}
        _FORMAT.save(path, {"unk_token": self.unk_token, "itos": itos, "freqs": freqs})

    @classmethod
    def load(cls, source: PathOrFile) -> "Vocab":
        """Read what `save` wrote. To use it: `field.vocab = Vocab.load(path)`."""
        file = find_source(source)
        saved = _FORMAT.load(file, _SavedVocab)
        if len(set(saved.itos)) != len(saved.itos):
            raise damaged(file.name, "itos")
        if saved.unk_token not in (None, *saved.itos):
            raise damaged(file.name, "unk_token")
        return cls(saved.itos, freqs=Counter(saved.freqs), unk_token=saved.unk_token)


def ranked(freqs: Mapping[str, int]) -> list[str]:
    """The words by falling frequency, with ties in code point order.

    >>> ranked(Counter("banana!"))
    ['a', 'n', '!', 'b']
    """
    return sorted(sorted(freqs), key=freqs.__getitem__, reverse=True)


def words_kept(
    words: Sequence[str], freqs: Mapping[str, int], min_freq: int, max_size: int | None
) -> int:
    """How many of the ranked words pass both limits."""
    least = whole_number("min_freq", min_freq, least=0)
    frequent = bisect_right(words, -least, key=lambda word: -freqs[word])
    if max_size is None:
        return frequent
    return min(frequent, whole_number("max_size", max_size, least=0))
