"""A Jupyter lab for batching Traditional Chinese word segmentation with monpa."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seglab.errors import SeglabError, SeglabWarning

if TYPE_CHECKING:
    from seglab.engine.segmenter import Segmenter
    from seglab.engine.userdict import load_dictionary
    from seglab.files.reading import load
    from seglab.job.applying import apply
    from seglab.job.frames import counts, segment
    from seglab.models.choosing import Model
    from seglab.panel.lab import Lab
    from seglab.probes.context import memory
    from seglab.reports import report
    from seglab.runs.comparing import compare, run
    from seglab.runs.saved_runs import load_runs, save_runs
    from seglab.runs.simulating import simulate
    from seglab.text.sample import sample
    from seglab.tuning import tune
    from seglab.words.entries import suggest
    from seglab.words.scoring import score

__all__ = [
    "Lab",
    "Model",
    "SeglabError",
    "SeglabWarning",
    "Segmenter",
    "apply",
    "compare",
    "counts",
    "load",
    "load_dictionary",
    "load_runs",
    "memory",
    "report",
    "run",
    "sample",
    "save_runs",
    "score",
    "segment",
    "simulate",
    "suggest",
    "tune",
]

# Imported on first use, so that `import seglab` loads neither torch nor the model.
_HOMES = {
    "Lab": "seglab.panel.lab",
    "Model": "seglab.models.choosing",
    "Segmenter": "seglab.engine.segmenter",
    "apply": "seglab.job.applying",
    "compare": "seglab.runs.comparing",
    "counts": "seglab.job.frames",
    "load": "seglab.files.reading",
    "load_dictionary": "seglab.engine.userdict",
    "load_runs": "seglab.runs.saved_runs",
    "memory": "seglab.probes.context",
    "report": "seglab.reports",
    "run": "seglab.runs.comparing",
    "sample": "seglab.text.sample",
    "save_runs": "seglab.runs.saved_runs",
    "score": "seglab.words.scoring",
    "segment": "seglab.job.frames",
    "simulate": "seglab.runs.simulating",
    "suggest": "seglab.words.entries",
    "tune": "seglab.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'seglab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
