"""Hooks at the end of each stage of segmenting, in the engine and in monpa, for timing them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch

from seglab.engine.monpa_adapter import real_monpa

on_stage_end: ContextVar[Callable[[str], None] | None] = ContextVar("on_stage_end", default=None)


def end_stage(stage: str) -> None:
    """Tells the listener, if there is one, that `stage` has just ended."""
    if listener := on_stage_end.get():
        listener(stage)


@contextmanager
def marking_monpa_stages(device: torch.device) -> Iterator[None]:
    """Makes monpa's network call `end_stage` too. After the last call, monpa assembles words."""
    with (
        real_monpa(device) as monpa,
        monpa._model.register_forward_pre_hook(lambda *_: end_stage("ids")),
        monpa._model.classifier.register_forward_hook(lambda *_: end_stage("encoder")),
        monpa._model.register_forward_hook(lambda *_: end_stage("viterbi")),
    ):
        yield
