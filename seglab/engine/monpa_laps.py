"""The engine's marks between stages, hooked for a while onto monpa's own network."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from seglab.engine.laps import lap
from seglab.engine.monpa_door import real_monpa


@contextmanager
def monpa_laps(device: torch.device) -> Iterator[None]:
    """Whatever follows the last mark of a call is monpa assembling its words."""
    with (
        real_monpa(device) as monpa,
        monpa._model.register_forward_pre_hook(lambda *_: lap("ids")),
        monpa._model.classifier.register_forward_hook(lambda *_: lap("encoder")),
        monpa._model.register_forward_hook(lambda *_: lap("viterbi")),
    ):
        yield
