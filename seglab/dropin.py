"""monpa's own names on the fast engine: `import seglab.dropin as monpa`.

The parameters keep monpa's names too. docs/engine.md lists where the results differ.
"""

import warnings
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from seglab.engine.devices import any_gpu
from seglab.engine.segmenter import Segmenter
from seglab.engine.userdict import load_dictionary
from seglab.files.source import PathOrFile
from seglab.text.columns import cells_of, texts_of
from seglab.text.sentences import split_at_punctuation
from seglab.wording import say

__all__ = ["cut", "cut_batch", "load_userdict", "pseg", "pseg_batch", "use_gpu", "utils"]

# As in monpa, the settings belong to the module, and the GPU is off until asked for.
_settings: dict[str, Any] = {"device": "cpu", "userdict": None}


def cut(text: Any) -> list[str]:
    """The words of one text, of any length."""
    return Segmenter(**_settings).cut(text)


def pseg(text: Any) -> list[tuple[str, str]]:
    """The (word, part of speech) pairs of one text."""
    return Segmenter(**_settings).pseg(text)


def cut_batch(text_list: Iterable[Any]) -> list[list[str]]:
    """The words of each text. Any number of texts fits in memory."""
    return Segmenter(**_settings).cut_batch(text_list)


def pseg_batch(text_list: Iterable[Any]) -> list[list[tuple[str, str]]]:
    """The (word, part of speech) pairs of each text."""
    return Segmenter(**_settings).pseg_batch(text_list)


def load_userdict(pathtofile: PathOrFile) -> None:
    """Replace the dictionary, for batches too. If the file is faulty, the old one stays."""
    _settings["userdict"] = load_dictionary(pathtofile)


def use_gpu(gpu_on: bool) -> None:
    """Work on CUDA or on Apple's GPU from now on, where there is one."""
    gpu = any_gpu() if gpu_on else None
    if gpu_on and not gpu:
        warnings.warn(say("engine.no_gpu", "en"), stacklevel=2)
    _settings["device"] = gpu or "cpu"


class utils:
    """What `monpa.utils` offers. Nothing forks: the engine already uses every core."""

    @staticmethod
    def short_sentence(text: Any) -> list[str]:
        """Pieces of at most 200 characters, with no character lost and no empty piece."""
        return [piece for each in texts_of(text) for piece in split_at_punctuation(each)]

    @staticmethod
    def cut_mp(text_list: Iterable[Any], num_processor: int | None = None) -> list[Any]:
        """`cut_batch` for a list of texts, or a list of such lists. `num_processor` is ignored."""
        return _keeping_shape(cut_batch, text_list)

    @staticmethod
    def pseg_mp(text_list: Iterable[Any], num_processor: int | None = None) -> list[Any]:
        """`pseg_batch` for a list of texts, or a list of such lists. `num_processor` is ignored."""
        return _keeping_shape(pseg_batch, text_list)


def _keeping_shape(segment: Callable[[list[Any]], list[Any]], texts: Iterable[Any]) -> list[Any]:
    cells = cells_of(texts)
    if not any(isinstance(cell, list) for cell in cells):
        return segment(cells)
    groups = [cells_of(cell) for cell in cells]
    results = iter(segment([text for group in groups for text in group]))
    return [list(islice(results, len(group))) for group in groups]
