"""monpa's own names on the fast engine: `import seglab.dropin as monpa`.

The parameters keep monpa's names too. docs/engine.md lists where the results differ.
"""

import warnings
from collections.abc import Iterable
from typing import Any

from seglab.dropin import utils
from seglab.engine.devices import any_gpu
from seglab.engine.segmenter import Segmenter
from seglab.engine.userdict import load_dictionary
from seglab.files.source import PathOrFile
from seglab.text.cells import cells_of, texts_of
from seglab.wording import say

__all__ = ["cut", "cut_batch", "load_userdict", "pseg", "pseg_batch", "use_gpu", "utils"]
__version__ = "0.3.3"  # of the monpa whose words it gives

# As in monpa, the settings belong to the module, and the GPU is off until asked for.
_settings: dict[str, Any] = {"device": "cpu", "userdict": None}


def cut(text: Any) -> list[str]:
    """The words of one text, of any length."""
    return cut_batch([text])[0]


def pseg(text: Any) -> list[tuple[str, str]]:
    """The (word, part of speech) pairs of one text."""
    return pseg_batch([text])[0]


def cut_batch(text_list: Iterable[Any]) -> list[list[str]]:
    """The words of each text. Any number of texts fits in memory."""
    return Segmenter(**_settings, match="forced").cut_batch(_split_at_entries(text_list))


def pseg_batch(text_list: Iterable[Any]) -> list[list[tuple[str, str]]]:
    """The (word, part of speech) pairs of each text."""
    return Segmenter(**_settings, match="forced").pseg_batch(_split_at_entries(text_list))


def load_userdict(pathtofile: PathOrFile) -> None:
    """Replace the dictionary, for batches too. If the file is faulty, the old one stays."""
    _settings["userdict"] = load_dictionary(pathtofile, match="forced")


def use_gpu(gpu_on: bool) -> None:
    """Work on CUDA or on Apple's GPU from now on, where there is one."""
    gpu = any_gpu() if gpu_on else None
    if gpu_on and not gpu:
        warnings.warn(say("engine.no_gpu", "en"), stacklevel=2)
    _settings["device"] = gpu or "cpu"


def _split_at_entries(texts: Iterable[Any]) -> list[Any]:
    """Splits each text at the dictionary's words first, as monpa does, and not into sentences."""
    cells, dictionary = cells_of(texts), _settings["userdict"]
    if dictionary is None:
        return cells
    return [
        [piece for text in texts_of(cell) for piece, _ in dictionary.split(text)] for cell in cells
    ]
