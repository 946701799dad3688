"""A Jupyter lab for batching Traditional Chinese word segmentation with monpa."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seglab.errors import SeglabError

if TYPE_CHECKING:
    from seglab.engine.segmenter import Segmenter
    from seglab.experiment.bench import memory
    from seglab.experiment.runs import run
    from seglab.experiment.saved_runs import load_runs, save_runs
    from seglab.experiment.tuning import tune
    from seglab.job import segment
    from seglab.panel.lab import Lab
    from seglab.text.reading import load
    from seglab.text.sample import sample
    from seglab.views.report import report

__all__ = [
    "Lab",
    "SeglabError",
    "Segmenter",
    "load",
    "load_runs",
    "memory",
    "report",
    "run",
    "sample",
    "save_runs",
    "segment",
    "tune",
]

# Imported on first use, so that `import seglab` loads neither torch nor the model.
_HOMES = {
    "Lab": "seglab.panel.lab",
    "Segmenter": "seglab.engine.segmenter",
    "load": "seglab.text.reading",
    "load_runs": "seglab.experiment.saved_runs",
    "memory": "seglab.experiment.bench",
    "report": "seglab.views.report",
    "run": "seglab.experiment.runs",
    "sample": "seglab.text.sample",
    "save_runs": "seglab.experiment.saved_runs",
    "segment": "seglab.job",
    "tune": "seglab.experiment.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'seglab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
