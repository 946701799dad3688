"""A transformers pipeline, a SentenceTransformer, or a Hugging Face name or folder."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch

from seglab.models.base import BatchOutputs
from seglab.models.function import FunctionModel
from seglab.models.pretrained import Pretrained
from seglab.models.profiling.recordings import Entry
from seglab.models.user_code import name_of
from seglab.probes.context import RunContext
from seglab.text.pairs import Input

_LIBRARY_CLASSES = {("transformers", "Pipeline"), ("sentence_transformers", "SentenceTransformer")}
_TRUNCATING_TASKS = "text-classification", "sentiment-analysis", "feature-extraction"


def is_hugging_face(given: object) -> bool:
    """Whether it is a name or a folder, a library's model, or a method of such a model."""
    return isinstance(given, str | os.PathLike) or is_library_model(_owner_of(given))


def is_library_model(value: object) -> bool:
    """Whether it is a transformers pipeline or a SentenceTransformer. It imports neither."""
    kinds = {(each.__module__.partition(".")[0], each.__name__) for each in type(value).__mro__}
    return bool(kinds & _LIBRARY_CLASSES)


class HuggingFaceModel(FunctionModel):
    """It has its own tokenizer and limit. One that seglab loaded is moved to each run's device."""

    def __init__(
        self, given: Any, *, name: str = "", tokenizer: Any = None, tolerance: Any = None
    ) -> None:
        if isinstance(given, str | os.PathLike):
            self.source = os.fspath(given)
            function = Pretrained(self.source)
        elif is_library_model(given):
            function = getattr(given, "encode", given)
        else:
            function = given
        self._owner = _owner_of(function)
        self._task: str | None = getattr(self._owner, "task", None)  # of a pipeline
        if tokenizer is None:
            tokenizer = getattr(self._owner, "tokenizer", None)
        name = name or self._task or name_of(self._owner)
        super().__init__(function, name=name, tokenizer=tokenizer, tolerance=tolerance)

    def _token_limit(self) -> int:
        return getattr(self._owner, "max_seq_length", None) or super()._token_limit()

    def _require_weights_on(self, device: torch.device, entry: Entry) -> None:
        if not self.source:
            super()._require_weights_on(device, entry)

    def run_batch(
        self, texts: Sequence[str], context: RunContext, memory_limit: int | None = None
    ) -> Iterator[BatchOutputs]:
        if self.source:
            self._function.move_to(context.device)
        yield from super().run_batch(texts, context, memory_limit)

    def _call(self, texts: list[Input]) -> Any:
        if not self._task:
            return super()._call(texts)
        if self._task in _TRUNCATING_TASKS:
            return self._function(texts, batch_size=len(texts), truncation=True)
        found = self._function(texts, batch_size=len(texts))
        if self._task == "fill-mask" and len(texts) == 1:
            return [found]  # this pipeline unwraps a list of one
        return found


def _owner_of(function: object) -> Any:
    """The object that a method is bound to, or else the function itself."""
    if isinstance(function, partial):
        function = function.func
    return getattr(function, "__self__", function)
