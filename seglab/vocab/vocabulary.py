"""Words and their IDs."""

import json
import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from seglab.arguments import whole_number
from seglab.errors import SeglabError
from seglab.text.reading.encoding import detect_encoding
from seglab.text.reading.lines import Lines
from seglab.text.reading.source import PathOrFile, find_source
from seglab.text.writing.destination import write_whole

_FORMAT = "seglab-vocab"
_VERSION = 1


class _Ids(dict[str, int]):
    """Answers for an unknown word without storing it, as a `defaultdict` would."""

    unknown: int | None = None

    def __missing__(self, word: str) -> int:
        if self.unknown is None:
            raise KeyError(word)
        return self.unknown


class Vocab:
    """Made by `Field.build_vocab` or `Vocab.load`.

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
        document = {
            "format": _FORMAT,
            "version": _VERSION,
            "unk_token": self.unk_token,
            "itos": self.itos,
            "freqs": dict(self.freqs.most_common()),
        }
        text = json.dumps(document, ensure_ascii=False, indent=1) + "\n"
        # Half an emoji has no UTF-8, and its backslash form is JSON's own escape.
        write_whole(path, text.encode(errors="backslashreplace"))

    @classmethod
    def load(cls, source: PathOrFile) -> "Vocab":
        """Read what `save` wrote. To use it: `field.vocab = Vocab.load(path)`."""
        file = find_source(source, None)
        try:
            document = json.loads(Lines(file, detect_encoding(file)).whole())
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict) or document.get("format") != _FORMAT:
            raise SeglabError("vocab.not_a_vocabulary", name=file.name)
        version = document.get("version")
        if isinstance(version, int) and version > _VERSION:
            raise SeglabError("vocab.newer", name=file.name, version=version, known=_VERSION)
        if part := _damaged_part(document):
            raise SeglabError("vocab.damaged", name=file.name, part=part)
        freqs: Counter[str] = Counter(document["freqs"])
        return cls(document["itos"], freqs=freqs, unk_token=document["unk_token"])


def ranked(freqs: Mapping[str, int]) -> list[str]:
    """By falling frequency, ties by code point.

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


def _damaged_part(document: dict[str, Any]) -> str | None:
    itos, freqs = document.get("itos"), document.get("freqs")
    if document.get("version") != _VERSION:
        return "version"
    if not isinstance(itos, list) or len({w for w in itos if isinstance(w, str)}) != len(itos):
        return "itos"
    if not isinstance(freqs, dict) or not all(isinstance(n, int) for n in freqs.values()):
        return "freqs"
    if "unk_token" not in document or document["unk_token"] not in (None, *itos):
        return "unk_token"
    return None
