"""Texts in, words out, one bounded batch at a time."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from seglab.engine.alphabet import Ids
from seglab.engine.devices import is_out_of_memory, release_cache
from seglab.engine.dictionary import Dictionary
from seglab.engine.tagger import Tagger
from seglab.errors import SeglabError
from seglab.text.cells import texts_of
from seglab.text.characters import visible
from seglab.text.sentences import split_sentences
from seglab.wording import say

DEFAULT_MEMORY_LIMIT = 2**30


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
    """Without `pos`, the words are monpa's but a tag may be the other side of a near tie."""
    pieces = _pieces(cells, dictionary)
    put_back: list[_Piece] = []  # last first
    capacity = tagger.capacity(memory_limit)
    while batch := _take(chain(_drain(put_back), pieces), tagger, capacity):
        sentences = [piece.text for piece in batch if piece.tag is None]
        paths = _paths_if_they_fit(tagger, sentences, pos, capacity)
        if paths is not None:
            yield _assemble(batch, iter(paths), tagger)
            continue
        release_cache(tagger.device)
        if len(sentences) == 1:
            raise SeglabError("engine.out_of_memory", device=str(tagger.device))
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


def _paths_if_they_fit(
    tagger: Tagger, sentences: list[str], pos: bool, capacity: int
) -> list[Ids] | None:
    # The error is dropped here, because its traceback holds the tensors that filled the device.
    try:
        return tagger.paths(sentences, pos=pos, capacity=capacity) if sentences else []
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        return None


def _assemble(batch: list[_Piece], paths: Iterator[Ids], tagger: Tagger) -> list[Words]:
    return [
        Words(cell, *tagger.alphabet.words(text, next(paths)))
        if tag is None
        else Words(cell, [text], [tag])
        for cell, text, tag in batch
    ]
