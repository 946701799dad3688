"""A user's model: any function from a list of texts to a result for each."""

import inspect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import torch

from seglab.engine.devices import CatchOutOfMemory, is_cuda, is_out_of_memory, is_same_device
from seglab.errors import SeglabError
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.runs.context import in_turn
from seglab.runs.models import Backend, Conditions, OwnModel, Remark, Segmented
from seglab.runs.named_models import NamedModel
from seglab.runs.own_check import rounding_of
from seglab.runs.own_code import interruptible, name_of, showing_the_line
from seglab.runs.profiling.fingerprint import fingerprint, reached_from
from seglab.runs.profiling.study import Study, studying
from seglab.runs.ram_guard import RamGuard
from seglab.runs.settings import require_text
from seglab.simulation.footprints import Footprint, UnknownFootprint
from seglab.simulation.profiled_footprint import ProfiledFootprint
from seglab.text.rows import Lengths, Rows
from seglab.wording import Message

_TOKENIZED_AT_ONCE = 1000
_NO_LIMIT = 10**6  # transformers writes a huge number where a model has none
_KNOWN_MODELS = {("transformers", "Pipeline"), ("sentence_transformers", "SentenceTransformer")}
_TRUNCATING_TASKS = "text-classification", "sentiment-analysis", "feature-extraction"


class Model:
    """A model with options. Where the defaults will do, give `model=` the function itself.

    It keeps the profile that it has made, so further questions about the same texts are quick.

    Args:
        function: From a list of texts to a result for each. Or a transformers pipeline, a
            SentenceTransformer, or a Hugging Face name or folder.
        name: For labels. By default the function's.
        tokenizer: To count tokens before any truncation: one of transformers or tokenizers, or a
            function from a text to its tokens. A name, a pipeline and a SentenceTransformer have
            their own.
        tolerance: The largest difference in any number that the check lets pass.
    """

    def __init__(
        self, function: Any, *, name: str = "", tokenizer: Any = None, tolerance: Any = None
    ) -> None:
        if tolerance is not None and not (
            isinstance(tolerance, Real) and 0 <= float(tolerance) < 1e18
        ):
            raise SeglabError("model.bad_tolerance", value=tolerance)
        if not (tokenizer is None or callable(tokenizer) or hasattr(tokenizer, "encode_batch")):
            raise SeglabError("model.bad_tokenizer", kind=type(tokenizer).__name__)
        self.source = os.fspath(function) if isinstance(function, str | os.PathLike) else None
        if self.source is not None:
            function = NamedModel(self.source)
        elif is_known_model(function):
            function = getattr(function, "encode", function)
        if not callable(function):
            raise SeglabError("model.not_a_model", kind=type(function).__name__)
        method = function.func if isinstance(function, partial) else function
        owner = getattr(method, "__self__", method)
        self._known = owner if self.source or is_known_model(owner) else None
        self._task: str | None = getattr(self._known, "task", None)  # of a pipeline
        self._function: Any = function
        self._tolerance = None if tolerance is None else float(tolerance)
        self._tokenizer: Any = (
            getattr(self._known, "tokenizer", None) if tokenizer is None else tokenizer
        )
        self.name = str(name or self._task or name_of(owner if is_known_model(owner) else function))
        self._study: Study | None = None
        self._fingerprint: list[Any] = []
        self._token_counts: dict[str, int] = {}

    def rows_of(self, column: "pd.Series[Any]") -> Rows:
        """Each text whole, with its length in tokens if that is known with no call of the model."""
        rows = Rows.of(column, split=False)
        return replace(rows, whole=self._lengths(rows.sentences))

    def ready_for(
        self, column: "pd.Series[Any]", device: torch.device | None = None
    ) -> tuple[Rows, OwnModel]:
        """Studies the function on these texts. Its weights must be on the `device` of a run."""
        return finish_with_bar(in_turn(self.getting_ready(column, device)))

    def getting_ready(
        self, column: "pd.Series[Any]", device: torch.device | None = None
    ) -> Steps[tuple[Rows, OwnModel]]:
        """`ready_for` in steps."""
        require_text(rows := Rows.of(column, split=False))
        yield Progress(Message("model.watching"))
        with CatchOutOfMemory() as out_of_memory:
            study = yield from self._studying(rows.sentences)
        if out_of_memory.caught:
            raise SeglabError("model.no_room_for_two", name=self.name)
        entry = study.first.entry
        if device and entry and not self.source and not is_same_device(entry.device, device):
            key = "model.other_device"
            raise SeglabError(key, name=self.name, found=str(entry.device), wanted=str(device))
        rows = replace(rows, whole=self._lengths(rows.sentences))
        footprint, by_length = _footprint(study), np.argsort(rows.model_lengths)
        # With no profile, only the shortest texts are known to fit.
        second = len(by_length) // 2 if study.profile else min(1, len(by_length) - 1)
        backend = Backend(
            self._segment,
            footprint,
            uses_dictionary=False,
            warm_up=tuple(rows.sentences[at] for at in by_length[[0, second]]),
            ram_guard=RamGuard(footprint, rows, study.inner_batch_size),
        )
        rounding = max(map(rounding_of, study.first.float_types), default=0.0)
        remarks, inner = _remarks(study), study.inner_batch_size
        return rows, OwnModel(self.name, remarks, inner, self._tolerance, rounding, backend)

    def _studying(self, texts: Sequence[str]) -> Steps[Study]:
        if (study := self._study) and study.profile and study.texts.issuperset(texts):
            is_unchanged = self._fingerprint == self._fingerprint_of(study)
            if is_unchanged and study.pads_as_before(self._results):
                self._fingerprint = self._fingerprint_of(study)  # it may count its calls
                return study
        if self._study:  # the tokenizer may be what has changed
            self._study, self._token_counts = None, {}
        lengths = None
        if self._tokenizer is not None:
            counted = self._lengths(texts)
            lengths = {
                t: min(n, counted.limit or n) for t, n in zip(texts, counted.counts, strict=True)
            }
        self._study = yield from studying(
            self._results, texts, lengths, reached_from(self._function)
        )
        self._fingerprint = self._fingerprint_of(self._study)
        return self._study

    def _fingerprint_of(self, study: Study) -> list[Any]:
        """A library's object is known by its modules alone, since a pipeline counts its calls."""
        return fingerprint(self._function if self._known is None else None, study.first)

    def _lengths(self, texts: Sequence[str]) -> Lengths:
        """The function's own counts come first, since they are what its profile is in."""
        study = self._study if self._study and self._study.texts.issuperset(texts) else None
        if study and study.counts and not study.counts.are_as_given:
            counts = tuple(map(study.counts.lengths.__getitem__, texts))
            return Lengths(counts, study.counts.in_tokens)
        if self._tokenizer is None:
            return Lengths(tuple(map(len, texts)))
        due = [text for text in dict.fromkeys(texts) if text not in self._token_counts]
        with showing_the_line("tokenizer"):
            for at in range(0, len(due), _TOKENIZED_AT_ONCE):
                some = due[at : at + _TOKENIZED_AT_ONCE]
                self._token_counts.update(zip(some, self._count_tokens(some), strict=True))
        limit = getattr(self._known, "max_seq_length", None)
        limit = limit or getattr(self._tokenizer, "model_max_length", _NO_LIMIT)
        if study and study.counts and study.counts.limit:
            limit = study.counts.limit
        counts = tuple(max(1, self._token_counts[text]) for text in texts)
        return Lengths(counts, True, limit if limit < _NO_LIMIT else None)

    def _count_tokens(self, texts: list[str]) -> Iterable[int]:
        if hasattr(self._tokenizer, "encode_batch"):
            return (sum(each.attention_mask) for each in self._tokenizer.encode_batch(texts))
        if hasattr(self._tokenizer, "model_max_length"):
            return map(len, self._tokenizer(texts, verbose=False)["input_ids"])
        return (len(self._tokenizer(text)) for text in texts)

    def _options(self, count: int) -> dict[str, object]:
        """A function with batches of its own is told to make one of all that it is given."""
        if self._task in _TRUNCATING_TASKS:
            return {"batch_size": count, "truncation": True}
        if self._task:
            return {"batch_size": count}
        with suppress(TypeError, ValueError):
            taken = inspect.signature(self._function).parameters
            wanted = {"batch_size": count, "show_progress_bar": False}
            return {name: value for name, value in wanted.items() if name in taken}
        return {}

    def _results(self, texts: Sequence[str]) -> Sequence[Any]:
        options = self._options(len(texts))
        with showing_the_line(self.name, unless=is_out_of_memory), interruptible():
            found = self._function(list(texts), **options)
            found = list(found) if isinstance(found, Iterator) else found
        if len(texts) == 1 and self._task == "fill-mask":
            found = [found]  # this pipeline unwraps a list of one
        elif isinstance(found, pd.DataFrame):
            found = found.to_dict("records")
        elif isinstance(found, Mapping) and all(_count(e) == len(texts) for e in found.values()):
            found = [{key: found[key][at] for key in found} for at in range(len(texts))]
        if (count := _count(found)) != len(texts):
            key = "model.not_results" if count is None else "model.wrong_count"
            fields = {"kind": type(found).__name__, "count": count, "texts": len(texts)}
            raise SeglabError(key, name=self.name, **fields)
        results: Sequence[Any] = found
        return results

    def _segment(self, texts: Sequence[str], given: Conditions) -> Iterator[Segmented]:
        if self.source:
            self._function.move_to(given.device)
        yield [(at, [_kept(each)]) for at, each in enumerate(self._results(texts))]


def as_model(given: Any) -> Model:
    return given if isinstance(given, Model) else Model(given)


def is_known_model(value: object) -> bool:
    """Whether it is a transformers pipeline or a SentenceTransformer. It imports neither."""
    kinds = {(each.__module__.partition(".")[0], each.__name__) for each in type(value).__mro__}
    return bool(kinds & _KNOWN_MODELS)


def _footprint(study: Study) -> Footprint:
    entry = study.first.entry
    if not (study.profile and entry):
        why = Message(f"model.{study.obstacle}")
        if study.error and study.obstacle == "raises":
            why = Message("model.raises_this", error=study.error)
        return UnknownFootprint(why, study.first.weights)

    def is_on_gpu() -> bool:
        weight = entry.weight()  # a model by name is moved for each run
        return is_cuda(entry.device if weight is None else weight.device)

    return ProfiledFootprint(study.profile, is_on_gpu)


def _remarks(study: Study) -> tuple[Remark, ...]:
    first, profile = study.first, study.profile
    found: dict[Remark, object] = {
        "gradients": first.keeps_gradients,
        "keeps_tensors": profile and profile.keeps_tensors,
        "cudnn": profile and any(each.kind == "convolution" for each in profile.operations),
        "compiled": profile and first.is_compiled,
    }
    remarks = tuple(remark for remark, applies in found.items() if applies)
    return (study.obstacle, *remarks) if study.obstacle else remarks


def _count(results: Any) -> int | None:
    is_array = isinstance(results, np.ndarray | torch.Tensor | pd.Series) and results.ndim
    return len(results) if is_array or isinstance(results, list | tuple) else None


def _kept(result: Any) -> Any:
    """A copy on the host, so that a result holds neither its whole batch nor its gradients."""
    if isinstance(result, torch.Tensor):
        return result.detach().to("cpu", copy=True)
    if isinstance(result, np.ndarray):
        return result.copy()
    if isinstance(result, Mapping):
        return {key: _kept(each) for key, each in result.items()}
    is_nested = type(result) in (list, tuple) and result and not isinstance(result[0], float)
    return type(result)(map(_kept, result)) if is_nested else result
