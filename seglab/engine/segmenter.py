"""Texts to words, one bounded batch at a time, and the `Segmenter` that users call."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from seglab.engine.alphabet import Ids
from seglab.engine.devices import (
    CatchOutOfMemory,
    out_of_memory_error,
    release_cache,
    resolve_device,
)
from seglab.engine.dictionary import Dictionary
from seglab.engine.tagger import Tagger, tagger_for
from seglab.engine.userdict import UserDict, load_dictionary
from seglab.sizes import DEFAULT_MEMORY_LIMIT, parse_memory_limit
from seglab.text.characters import visible
from seglab.text.columns import cells_of, texts_of
from seglab.text.sentences import split_sentences
from seglab.wording import say


class Words(NamedTuple):
    """The next words of one cell. A long cell comes in several parts, in order."""

    cell: int
    words: list[str]
    tags: list[str]


class _Piece(NamedTuple):
    cell: int
    text: str
    tag: str | None  # set for a dictionary word, which the model never sees


def segment_in_batches(
    cells: Iterable[Any],
    tagger: Tagger,
    dictionary: Dictionary,
    *,
    pos: bool,
    memory_limit: int = DEFAULT_MEMORY_LIMIT,
) -> Iterator[list[Words]]:
    """Yields each batch's words. Without `pos`, a tag may differ from monpa's in a near tie."""
    pieces = _pieces(cells, dictionary)
    put_back: list[_Piece] = []  # last first
    capacity = tagger.capacity(memory_limit)
    while batch := _take(chain(_drain(put_back), pieces), tagger, capacity):
        sentences = [piece.text for piece in batch if piece.tag is None]
        with CatchOutOfMemory() as out_of_memory:
            paths = tagger.paths(sentences, pos=pos, capacity=capacity) if sentences else []
        if not out_of_memory.caught:
            yield _assemble(batch, iter(paths), tagger)
            continue
        release_cache(tagger.device)
        if len(sentences) == 1:
            raise out_of_memory_error(tagger.device)
        warnings.warn(say("engine.halving", "en", device=str(tagger.device)), stacklevel=2)
        capacity = min(capacity, sum(map(tagger.cost, sentences))) // 2
        put_back.extend(reversed(batch))


def _pieces(cells: Iterable[Any], dictionary: Dictionary) -> Iterator[_Piece]:
    for position, cell in enumerate(cells):
        for text in texts_of(cell):
            for part, tag in dictionary.split(text):
                if tag is not None:
                    yield _Piece(position, part, tag)
                else:
                    for sentence in split_sentences(part):
                        yield _Piece(position, visible(sentence), None)


def _drain(stack: list[_Piece]) -> Iterator[_Piece]:
    while stack:
        yield stack.pop()


def _take(pieces: Iterator[_Piece], tagger: Tagger, capacity: int) -> list[_Piece]:
    """Pieces up to the first that fills the batch."""
    batch = []
    for piece in pieces:
        batch.append(piece)
        capacity -= tagger.cost(piece.text) if piece.tag is None else 1
        if capacity <= 0:
            break
    return batch


def _assemble(batch: list[_Piece], paths: Iterator[Ids], tagger: Tagger) -> list[Words]:
    return [
        Words(cell, *tagger.alphabet.words(text, next(paths)))
        if tag is None
        else Words(cell, [text], [tag])
        for cell, text, tag in batch
    ]


class Segmenter:
    """monpa's words and tags, several times faster, for text of any length.

    Safe to share between threads, and to pickle.

    >>> Segmenter().cut("今天天氣很好。")
    ['今天', '天氣', '很', '好', '。']

    Args:
        device: "auto", "cpu", "cuda", "cuda:1" or "mps".
        userdict: A user dictionary, in any form that `load_dictionary` takes.
        memory_limit: The most memory to work in, as bytes or as text like "512 MiB".
        draft: Trade about 2 of monpa's words in 100 for about twice the speed.
    """

    _draft = False  # for a pickle from before there were drafts

    def __init__(
        self,
        *,
        device: str = "auto",
        userdict: UserDict = None,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
        draft: bool = False,
    ) -> None:
        # Only settings are kept, so a pickle is small and finds its own device where it lands.
        self._device = device
        self._dictionary = load_dictionary(userdict)
        self._memory_limit = parse_memory_limit(memory_limit)
        self._draft = bool(draft)
        tagger_for(resolve_device(device), draft=self._draft)

    def cut(self, text: Any) -> list[str]:
        """The words of one text. A missing value has none."""
        return self.cut_batch([text])[0]

    def pseg(self, text: Any) -> list[tuple[str, str]]:
        """The (word, part of speech) pairs of one text."""
        return self.pseg_batch([text])[0]

    def cut_batch(self, texts: Iterable[Any]) -> list[list[str]]:
        """The words of each text. Pass them all: the engine chooses its own batches."""
        cells = cells_of(texts)
        results: list[list[str]] = [[] for _ in cells]
        for part in self._parts(cells, pos=False):
            results[part.cell] += part.words
        return results

    def pseg_batch(self, texts: Iterable[Any]) -> list[list[tuple[str, str]]]:
        """The (word, part of speech) pairs of each text."""
        cells = cells_of(texts)
        results: list[list[tuple[str, str]]] = [[] for _ in cells]
        for part in self._parts(cells, pos=True):
            results[part.cell] += zip(part.words, part.tags, strict=True)
        return results

    def _parts(self, cells: list[Any], *, pos: bool) -> Iterator[Words]:
        tagger = tagger_for(resolve_device(self._device), draft=self._draft)
        for batch in segment_in_batches(
            cells, tagger, self._dictionary, pos=pos, memory_limit=self._memory_limit
        ):
            yield from batch
