"""What `monpa.utils` offers. Nothing forks: the engine already uses every core."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from seglab import dropin
from seglab.text.cells import cells_of, texts_of
from seglab.text.sentences import split_at_punctuation


def short_sentence(text: Any) -> list[str]:
    """Pieces of at most 200 characters, with no character lost and no empty piece."""
    return [piece for each in texts_of(text) for piece in split_at_punctuation(each)]


def cut_mp(text_list: Iterable[Any], num_processor: int | None = None) -> list[Any]:
    """`cut_batch` for a list of texts, or a list of such lists. `num_processor` is ignored."""
    return _keeping_shape(dropin.cut_batch, text_list)


def pseg_mp(text_list: Iterable[Any], num_processor: int | None = None) -> list[Any]:
    """`pseg_batch` for a list of texts, or a list of such lists. `num_processor` is ignored."""
    return _keeping_shape(dropin.pseg_batch, text_list)


def _keeping_shape(segment: Callable[[list[Any]], list[Any]], texts: Iterable[Any]) -> list[Any]:
    cells = cells_of(texts)
    if not any(isinstance(cell, list) for cell in cells):
        return segment(cells)
    groups = [cells_of(cell) for cell in cells]
    results = iter(segment([text for group in groups for text in group]))
    return [list(islice(results, len(group))) for group in groups]
