"""A Jupyter lab for batching Traditional Chinese word segmentation with monpa."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seglab.errors import SeglabError

if TYPE_CHECKING:
    from seglab.engine.segmenter import Segmenter
    from seglab.experiment.bench import memory
    from seglab.experiment.runs import run
    from seglab.text.reading import load
    from seglab.text.sample import sample

__all__ = ["SeglabError", "Segmenter", "load", "memory", "run", "sample"]

# Imported on first use, so that `import seglab` loads neither torch nor the model.
_HOMES = {
    "Segmenter": "seglab.engine.segmenter",
    "load": "seglab.text.reading",
    "memory": "seglab.experiment.bench",
    "run": "seglab.experiment.runs",
    "sample": "seglab.text.sample",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'seglab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
