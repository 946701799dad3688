"""A model of transformers or sentence-transformers, or a Hugging Face name or folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

import torch

from seglab.engine.devices import BORROWED, is_cuda, is_same_device
from seglab.errors import SeglabError
from seglab.models.base import BatchOutputs
from seglab.models.converting import Conversion, is_in_type
from seglab.models.function import FunctionModel
from seglab.models.library_objects import is_a, network_of, owner_of, weights_of
from seglab.models.pipeline_calls import call_pipeline, pipeline_limit
from seglab.models.pretrained import BareEncoder, as_classifier, load_pretrained
from seglab.models.profiling.recordings import Entry
from seglab.models.tokenizer_settings import (
    Setting,
    applied,
    is_empty,
    keeping_backend,
    padding_settings,
    positions_of,
)
from seglab.models.user_code import name_of
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.text.pairs import Input, Pair
from seglab.text.rows import Rows
from seglab.wording import Message

_FOR_SINGLE_TEXTS = (
    "FeatureExtractionPipeline",
    "FillMaskPipeline",
    "SentenceTransformer",
    "TextGenerationPipeline",
    "TokenClassificationPipeline",
    "ZeroShotClassificationPipeline",
)


def is_hugging_face(given: object) -> bool:
    """Whether it is a name or a folder, a library's model, or a method of such a model."""
    return isinstance(given, str | os.PathLike) or is_library_model(owner_of(given))


def is_library_model(value: object) -> bool:
    """Whether it is a transformers pipeline, a SentenceTransformer or a CrossEncoder."""
    return is_a(value, "Pipeline", "SentenceTransformer", "CrossEncoder")


class HuggingFaceModel(FunctionModel):
    """It has its own tokenizer and limit. One that seglab loaded or copied moves to each device."""

    def __init__(
        self, given: Any, *, name: str = "", tokenizer: Any = None, tolerance: Any = None
    ) -> None:
        if isinstance(given, str | os.PathLike):
            self.source = os.fspath(given)
            name = name or Path(self.source).name or self.source
            given, tokenizer = load_pretrained(self.source, tokenizer), None
            BORROWED.add(weights_of(given))
        self._owner = owner = owner_of(given)
        self._network = network_of(owner)
        self._padding: list[Setting] = []
        self._is_borrowed = bool(self.source)
        self._max_length: int | None = None  # of a variant
        self._conversions: dict[str, tuple[str, Conversion]] = {}  # by type, with their version
        # All the weights that seglab holds of this model. Only one set is on a GPU at a time.
        self._borrowed = WeakSet[Any]([weights_of(owner)] if self.source else [])
        name = name or getattr(owner, "task", "") or name_of(owner)
        if tokenizer is None:
            tokenizer = getattr(owner, "tokenizer", None)
        super().__init__(_function_of(given), name=name, tokenizer=tokenizer, tolerance=tolerance)
        self.takes_max_length = self._own_tokenizer is not None

    @property
    def _own_tokenizer(self) -> Any:
        """The tokenizer that its calls use, if both that and its network are transformers'."""
        tokenizer = getattr(self._owner, "tokenizer", None)
        is_known = self._network is not None and is_a(tokenizer, "PreTrainedTokenizerBase")
        return tokenizer if is_known else None

    def _token_limit(self) -> int:
        if (tokenizer := self._own_tokenizer) is None:
            return getattr(self._owner, "max_seq_length", None) or super()._token_limit()
        limit: int = tokenizer.model_max_length
        limit = min(limit, positions_of(self._network) or limit)
        if self._calls_a_pipeline:
            limit = pipeline_limit(self._function, limit)
        return min(limit, self._max_length or limit)

    def _count_tokens(self, texts: list[Input]) -> Iterable[int]:
        with keeping_backend(self._tokenizer):
            return super()._count_tokens(texts)

    @property
    def _calls_a_pipeline(self) -> bool:
        return is_a(owner_of(self._function), "Pipeline")

    # The profile.

    def preparing(self, rows: Rows, device: torch.device | None = None) -> Steps[tuple[Rows, Self]]:
        rows.require_text()
        self._choose_function(rows.sentences)
        if device and self._calls_a_pipeline and not self._is_borrowed:
            self._require_pipeline_on(device)
        if (tokenizer := self._own_tokenizer) is not None:
            if is_empty(tokenizer):
                raise SeglabError("hugging_face.empty_tokenizer", name=self.name)
            self._padding = self._padding_for(tokenizer)
        return (yield from super().preparing(rows, device))

    def _padding_for(self, tokenizer: Any) -> list[Setting]:
        """A user's object gets only a missing pad token, so that the check is of their setup."""
        settings = padding_settings(tokenizer, self._network)
        if self.source:
            return settings
        if tokenizer.pad_token is not None:
            return []
        return [each for each in settings if each.name != "padding_side"]

    def _choose_function(self, texts: Sequence[str]) -> None:
        """Refuses pairs, or single texts, that the library would take for something else."""
        pairs = sum(isinstance(each, Pair) for each in texts)
        if pairs and (is_a(self._owner, *_FOR_SINGLE_TEXTS) or self._is_bare):
            raise SeglabError("hugging_face.takes_no_pairs", name=self.name)
        if not is_a(self._owner, "CrossEncoder"):
            return
        if self.source and not pairs and (classifier := as_classifier(self._owner)):
            self._function = classifier
        elif pairs < len(texts):
            raise SeglabError("hugging_face.needs_pairs", name=self.name, texts=len(texts) - pairs)
        elif self.source:
            self._function = self._owner.predict

    def _require_pipeline_on(self, device: torch.device) -> None:
        """It has no `.to`, so it needs another remedy than other models do."""
        found = self._owner.device  # which has no index after `device="cuda"`
        if not (is_same_device(found, device) or is_same_device(device, found)):
            places = {"found": str(found), "wanted": str(device)}
            raise SeglabError("hugging_face.other_device", name=self.name, **places)

    def _require_weights_on(self, device: torch.device, entry: Entry) -> None:
        if not self._is_borrowed:
            super()._require_weights_on(device, entry)

    # Another type or limit.

    def require_limit(self, max_length: int) -> None:
        if (tokenizer := self._own_tokenizer) is None:
            raise SeglabError("change.no_limit", name=self.name)
        fields = {"name": self.name, "value": max_length}
        if max_length > (limit := self._token_limit()):
            raise SeglabError("change.over_limit", **fields, limit=limit)
        if max_length < (least := tokenizer.num_special_tokens_to_add(pair=True) + 2):
            raise SeglabError("change.no_room_for_text", **fields, least=least)

    def _take_change(self, given: Self, dtype: str | None, max_length: int | None) -> None:
        self._max_length = max_length
        if not dtype or is_in_type(given._owner, getattr(torch, dtype)):
            return
        conversion = given._converted(dtype)
        self._function, self._owner = conversion.function, conversion.owner
        self._network, self._is_borrowed = network_of(self._owner), True
        stays = not given._is_borrowed and is_cuda(weights_of(given._owner).device)
        unused = sum(given.footprint.weights) if stays else 0
        self.facts = replace(self.facts, unused_weights=unused)

    def _converted(self, dtype: str) -> Conversion:
        """A copy in that type, which all the limits of one version share."""
        version, conversion = self._conversions.get(dtype, ("", None))
        if conversion and version == self.facts.version:
            conversion.refresh()
            return conversion
        if getattr(self._network, "is_quantized", False):
            raise SeglabError("change.not_converted", name=self.name, dtype=dtype)
        try:
            conversion = Conversion(self._function, self._owner, getattr(torch, dtype))
        except Exception as error:  # whatever its parts raise when they are copied
            raise SeglabError("change.not_converted", name=self.name, dtype=dtype) from error
        self._conversions[dtype] = self.facts.version, conversion
        for each in BORROWED, self._borrowed:
            each.add(weights_of(conversion.owner))
        return conversion

    # Running.

    def run_batch(
        self, texts: Sequence[str], context: RunContext, memory_limit: int | None = None
    ) -> Iterator[BatchOutputs]:
        weights = weights_of(self._owner)
        for other in self._borrowed:
            if other is not weights and not is_same_device(other.device, torch.device("cpu")):
                other.cpu()
        if self._is_borrowed and not is_same_device(weights.device, context.device):
            weights.to(context.device)
        yield from super().run_batch(texts, context, memory_limit)

    def _call(self, texts: list[Input]) -> Any:
        with applied(self._settings()), keeping_backend(self._own_tokenizer):
            if self._calls_a_pipeline:
                limit = self._token_limit() if self._max_length else None
                return call_pipeline(self._function, texts, limit)
            return super()._call(texts)

    def _settings(self) -> Iterator[Setting]:
        """What is changed for the length of one call."""
        yield from self._padding
        if (tokenizer := self._own_tokenizer) is not None:
            yield Setting(tokenizer, "model_max_length", self._token_limit())
        if self._calls_a_pipeline:
            pipeline = owner_of(self._function)
            yield Setting(pipeline, "call_count", 0)  # after ten, it advises batching on a GPU
            if self._is_borrowed:
                yield Setting(pipeline, "device", self._network.device)

    # Wording.

    @property
    def _is_bare(self) -> bool:
        return isinstance(self._owner, BareEncoder)

    @property
    def description(self) -> list[Message]:
        if self._is_bare:
            return [Message("hugging_face.masked_mean", name=self.name)]
        return super().description

    @property
    def warnings(self) -> list[Message]:
        """The user's own batches lack the padding that seglab's had, so they are told of it."""
        if self.source or not self._padding:
            return super().warnings
        lines = "; ".join(
            f"tokenizer.{name} = {value!r}"
            if holder is self._own_tokenizer
            else f"model.config.{name} = {value!r}"
            for holder, name, value in self._padding
        )
        return [Message("hugging_face.padding", name=self.name, lines=lines), *super().warnings]


def _function_of(given: Any) -> Any:
    """What turns texts into results. sentence-transformers' own `__call__` takes tensors."""
    if is_a(given, "CrossEncoder"):
        return given.predict
    return given.encode if is_a(given, "SentenceTransformer") else given
