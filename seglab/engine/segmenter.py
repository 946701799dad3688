"""Texts to words, one bounded batch at a time, and the `Segmenter` that users call."""

import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from seglab.engine.devices import (
    CatchOutOfMemory,
    out_of_memory_error,
    release_cache,
    resolve_device,
)
from seglab.engine.rules import Rules
from seglab.engine.tagger import Decoded, Tagger, tagger_for
from seglab.engine.ties import Floats
from seglab.engine.userdict import UserDict, load_dictionary
from seglab.sizes import DEFAULT_MEMORY_LIMIT, parse_memory_limit
from seglab.text.cells import cells_of, texts_of
from seglab.text.characters import locate
from seglab.text.cleaning import hide_escapes
from seglab.wording import say


class Words(NamedTuple):
    """The next words of one cell. A long cell comes in several parts, in order."""

    cell: int
    words: list[str]
    tags: list[str]
    leads: Floats | None = None  # of the model's boundaries, as in `Decoded`


class _Piece(NamedTuple):
    cell: int
    text: str
    tag: str | None  # set for a finished word, which the model never sees


def segment_in_batches(
    cells: Iterable[Any],
    tagger: Tagger,
    rules: Rules,
    *,
    pos: bool,
    leads: bool = False,
    memory_limit: int = DEFAULT_MEMORY_LIMIT,
) -> Iterator[list[Words]]:
    """Yields each batch's words. Without `pos`, a tag may differ from monpa's in a near tie."""
    pieces = (
        _Piece(position, *piece)
        for position, cell in enumerate(cells)
        for text in texts_of(cell)
        for piece in rules.pieces(text)
    )
    decode = partial(tagger.paths, pos=pos, leads=leads or rules.is_gentle)
    put_back: list[_Piece] = []  # last first
    capacity = tagger.capacity(memory_limit)
    while batch := _take(chain(_drain(put_back), pieces), tagger, capacity):
        sentences = [rules.for_model(piece.text) for piece in batch if piece.tag is None]
        with CatchOutOfMemory() as out_of_memory:
            paths = decode(sentences, capacity=capacity) if sentences else []
        if not out_of_memory.caught:
            yield list(_assemble(batch, zip(sentences, paths, strict=True), tagger, rules))
            continue
        release_cache(tagger.device)
        if len(sentences) == 1:
            raise out_of_memory_error(tagger.device)
        warnings.warn(say("engine.halving", "en", device=str(tagger.device)), stacklevel=2)
        capacity = min(capacity, sum(map(tagger.cost, sentences))) // 2
        put_back.extend(reversed(batch))


def _drain(stack: list[_Piece]) -> Iterator[_Piece]:
    while stack:
        yield stack.pop()


def _take(pieces: Iterator[_Piece], tagger: Tagger, capacity: int) -> list[_Piece]:
    """Takes pieces until their cost reaches `capacity`."""
    batch = []
    for piece in pieces:
        batch.append(piece)
        capacity -= tagger.cost(piece.text) if piece.tag is None else 1
        if capacity <= 0:
            break
    return batch


def _assemble(
    batch: list[_Piece], decoded: Iterator[tuple[str, Decoded]], tagger: Tagger, rules: Rules
) -> Iterator[Words]:
    for cell, text, tag in batch:
        if tag is None:
            sentence, (path, leads) = next(decoded)
            found = tagger.alphabet.words(sentence, path)
            yield Words(cell, *rules.revise(text, *found, leads), leads)
        else:
            yield Words(cell, [text], [tag])


class Segmenter:
    """monpa's words and tags, several times faster, for text of any length.

    Safe to share between threads, and to pickle.

    >>> Segmenter().cut("今天天氣很好。")
    ['今天', '天氣', '很', '好', '。']

    Args:
        device: "auto", "cpu", "cuda", "cuda:1" or "mps".
        userdict: A user dictionary, in any form that `load_dictionary` takes.
        memory_limit: The most memory to work in, as bytes or as text like "512 MiB".
        draft: Trade about 2 of monpa's words in 100 for up to twice the speed.
        match: "gentle" takes a dictionary word only where it fits the sentence. "forced" cuts out
            every one, as monpa does.
        clean: Make words fit for analysis: no blanks, and each emoji, address and number whole.
        wrapped: Join lines that were broken in the middle of Chinese text.
    """

    def __init__(
        self,
        *,
        device: str = "auto",
        userdict: UserDict = None,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
        draft: bool = False,
        match: str = "gentle",
        clean: bool = False,
        wrapped: bool = False,
    ) -> None:
        # Only settings are kept, so a pickle is small and finds its own device where it lands.
        self._device, self._draft = device, bool(draft)
        self._dictionary = load_dictionary(userdict, match=match)
        self._memory_limit = parse_memory_limit(memory_limit)
        self._match, self._clean, self._wrapped = match, bool(clean), bool(wrapped)
        self.cut_batch([])  # loads the model, and refuses a wrong option now

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fills in the settings that an older pickle lacks, so that its words stay the same."""
        defaults = {"_draft": False, "_match": "forced", "_clean": False, "_wrapped": False}
        vars(self).update(defaults | state)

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

    def spans(self, text: Any) -> list[tuple[str, int, int]]:
        """Each word of one text, with its start and end in the text as given.

        >>> Segmenter(clean=True).spans(" 好吃 😍")
        [('好吃', 1, 3), ('😍', 4, 5)]
        """
        words, whole = self.cut(text), "".join(texts_of(text))
        found = locate(hide_escapes(whole) if self._clean else whole, words)
        return [(word, *span) for word, span in zip(words, found, strict=True)]

    def _parts(self, cells: list[Any], *, pos: bool) -> Iterator[Words]:
        rules = Rules(self._dictionary, self._match, self._clean, self._wrapped)
        tagger = tagger_for(resolve_device(self._device), draft=self._draft)
        for batch in segment_in_batches(
            cells, tagger, rules, pos=pos, memory_limit=self._memory_limit
        ):
            yield from batch
