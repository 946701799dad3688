"""The fast engine's public face."""

from collections.abc import Iterable, Iterator
from typing import Any

from seglab.engine.batches import DEFAULT_MEMORY_LIMIT, Words, segment_in_batches
from seglab.engine.devices import resolve_device
from seglab.engine.dictionary_file import UserDict, load_dictionary
from seglab.engine.tagger import tagger_for
from seglab.sizes import parse_memory_limit
from seglab.text.cells import cells_of


class Segmenter:
    """monpa's words and tags, several times faster, for text of any length.

    Safe to share between threads, and to pickle.

    >>> Segmenter().cut("今天天氣很好。")
    ['今天', '天氣', '很', '好', '。']

    Args:
        device: "auto", "cpu", "cuda", "cuda:1" or "mps".
        userdict: The path of a user dictionary, one `word frequency tag` a line.
        memory_limit: The most memory to work in, as bytes or as text like "512 MiB".
    """

    def __init__(
        self,
        *,
        device: str = "auto",
        userdict: UserDict = None,
        memory_limit: int | str = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        # Only settings are kept, so a pickle is small and finds its own device where it lands.
        self._device = device
        self._dictionary = load_dictionary(userdict)
        self._memory_limit = parse_memory_limit(memory_limit)
        tagger_for(resolve_device(device))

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
        tagger = tagger_for(resolve_device(self._device))
        for batch in segment_in_batches(
            cells, tagger, self._dictionary, pos=pos, memory_limit=self._memory_limit
        ):
            yield from batch
