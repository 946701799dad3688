"""Runs a job's batches, here or on a cluster, and halves one that fails."""

import gc
from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from pickle import PicklingError
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from seglab.engine.devices import CatchOutOfMemory, available_devices, release_cache
from seglab.errors import SeglabError
from seglab.job.cluster import DaskCluster, Parcel
from seglab.models.base import BaseModel
from seglab.models.choosing import Model, as_model
from seglab.models.user_code import FunctionRaised
from seglab.probes.context import RunContext
from seglab.progress import Steps, finish
from seglab.simulation.cards import Host
from seglab.simulation.footprints import CannotSimulate
from seglab.text.batches import Padding, filled
from seglab.text.rows import Rows
from seglab.wording import Message

_TASK_TOKENS = 20_000


class Batch(NamedTuple):
    texts: list[str]
    lengths: list[int]

    def halves(self) -> tuple["Batch", "Batch"]:
        at = len(self.texts) // 2
        return Batch(self.texts[:at], self.lengths[:at]), Batch(self.texts[at:], self.lengths[at:])


class Finished(NamedTuple):
    results: dict[str, Any]  # by text
    remarks: list[Message]  # on batches that had to be halved


class ModelFailed(SeglabError):
    """The model raised an error in the middle of a job.

    Attributes:
        row: The index label of the row to blame, if there is one. A file's rows count from 1.
        finished: For a job with no `output`, the rows that were done, with their outputs.
    """

    row: Hashable = None
    finished: pd.DataFrame | None = None


class TextFailed(Exception):
    """The model fails on one text, whose row only the job knows."""

    def __init__(self, text: str, cause: Message) -> None:
        super().__init__(text, cause)
        self.text, self.cause = text, cause


class _Loaded(NamedTuple):
    model: BaseModel
    context: RunContext


@dataclass(eq=False)
class Runner:
    """A model on a device. A copy that is sent to a worker loads its own, once.

    Attributes:
        sample: A few of the job's texts, on which the model is watched.
        _least_failed_load: Of a batch that ran out of memory: its positions or, for a model that
            pads to a fixed width, its texts.
    """

    given: Model | None
    dtype: object
    max_length: int | None
    device: str
    sample: Rows
    _loaded: _Loaded | None = field(default=None, init=False)
    _least_failed_load: float = field(default=inf, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, (self.given, self.dtype, self.max_length, self.device, self.sample)

    def for_this_machine(self) -> "Runner":
        """Itself, or one on another device if only the workers have the one that was named."""
        is_here = self.device.removesuffix(":0") in ("auto", *available_devices())
        return self if is_here else replace(self, device="auto")

    def loading(self) -> Steps[_Loaded]:
        if self._loaded is None:
            context = RunContext.on(self.device)
            chosen = as_model(self.given, dtype=self.dtype, max_length=self.max_length)
            try:
                _, model = yield from chosen.preparing(self.sample, context.device)
            except FunctionRaised:
                _blame_a_text(chosen.reference, self.sample.sentences, context)
                raise
            self._loaded = _Loaded(model, context)
        return self._loaded

    @property
    def model(self) -> BaseModel:
        return finish(self.loading()).model

    @property
    def context(self) -> RunContext:
        return finish(self.loading()).context

    def usual_max_tokens(self) -> int:
        return self.context.kind.max_tokens

    def running(self, batches: Sequence[Batch]) -> Generator[Finished, None, None]:
        return (self.run([batch]) for batch in batches)

    def run(self, batches: Sequence[Batch]) -> Finished:
        finished = Finished({}, [])
        for batch in batches:
            self._run_or_halve(batch, finished)
        return finished

    def _run_or_halve(self, batch: Batch, finished: Finished) -> None:
        texts, (model, context) = batch.texts, finish(self.loading())
        load = len(texts) * (max(batch.lengths) if model.footprint.pads_to_longest else 1)
        if len(texts) == 1 or load < self._least_failed_load:
            try:
                with CatchOutOfMemory():
                    if len(texts) > 1 and _would_fill_the_ram(batch, model, context):
                        raise MemoryError
                    finished.results.update(_results(model, texts, context))
                    return
            except SeglabError as error:
                if len(texts) == 1:
                    self._require_a_working_model(texts[0], error)
                    raise TextFailed(texts[0], error.message) from error.__cause__
                remark = Message("apply.halved_after_error", texts=len(texts), error=error.message)
            else:
                gc.collect()
                release_cache(context.device)
                if len(texts) == 1:
                    raise TextFailed(texts[0], Message("apply.no_room", device=str(context.device)))
                self._least_failed_load = load
                remark = Message("apply.halved", texts=len(texts))
            finished.remarks.append(remark)
        for half in batch.halves():
            self._run_or_halve(half, finished)

    def _require_a_working_model(self, failed: str, error: SeglabError) -> None:
        """After a lost connection or a CUDA error every text fails, and no row is to blame."""
        if (known := self.model.warm_up_texts[0]) != [failed]:
            try:
                _results(self.model, known, self.context)
            except SeglabError:
                raise ModelFailed("apply.model_broke", cause=error.message) from error


class ClusterRunner:
    """A runner's copies on the workers of a cluster."""

    def __init__(self, cluster: DaskCluster, runner: Runner) -> None:
        self._cluster = cluster
        try:
            self._shared = cluster.share(Parcel(runner))
        except (PicklingError, TypeError) as error:
            raise SeglabError("apply.cannot_send") from error

    def usual_max_tokens(self) -> int:
        """That of a worker's device."""
        [budget] = self._cluster.results(Runner.usual_max_tokens, [()], self._shared)
        return budget

    def running(self, batches: Sequence[Batch]) -> Generator[Finished, None, None]:
        shares = filled((sum(batch.lengths) for batch in batches), _TASK_TOKENS)
        return self._cluster.results(Runner.run, [[batches[each]] for each in shares], self._shared)


def _results(model: BaseModel, texts: Sequence[str], context: RunContext) -> dict[str, Any]:
    return {texts[at]: each for part in model.run_batch(texts, context) for at, each in part}


def _would_fill_the_ram(batch: Batch, model: BaseModel, context: RunContext) -> bool:
    """Only CUDA raises an error when it is full. Elsewhere the system kills the process."""
    positions = len(batch.texts) * max(batch.lengths)
    # Asking takes about 2% of the time of a usual batch, which is small in any case.
    is_usual = model.footprint.pads_to_longest and positions <= 2 * context.kind.max_tokens
    if is_usual or context.probe.card or not isinstance(host := context.probe.room(), Host):
        return False
    padding = Padding(np.array(batch.lengths), np.array([0]))
    try:
        return bool(model.footprint.process_bytes(padding, host)[0] > host.available)
    except CannotSimulate:
        return False


def _blame_a_text(model: BaseModel, texts: Sequence[str], context: RunContext) -> None:
    """Raises for the first text that fails alone, unless they all do."""
    failures = []
    for text in texts:
        try:
            with CatchOutOfMemory():
                _results(model, [text], context)
        except SeglabError as error:
            failures.append((text, error))
    if 0 < len(failures) < len(texts):
        text, first = failures[0]
        raise TextFailed(text, first.message) from first.__cause__
