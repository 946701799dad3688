"""A user's model in another type, or with a shorter limit. Its reference is the model as given."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import torch

from seglab.errors import SeglabError
from seglab.models.base import BaseModel, BatchOutputs, ModelKey
from seglab.models.check import Check, FloatType
from seglab.models.function import FunctionModel
from seglab.models.profiled import ProfiledModel
from seglab.models.result_check.change_checker import ChangeChecker
from seglab.models.user_code import FunctionRaised
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.text.batches import Plan
from seglab.text.rows import Rows
from seglab.wording import Message


class ChangedModel(ProfiledModel):
    """It joins the model as given to the `variant` of it that runs. `preparing` gives a copy."""

    is_prepared = False

    def __init__(
        self, given: FunctionModel, dtype: FloatType | None, max_length: int | None
    ) -> None:
        if max_length:
            given.require_limit(max_length)
        super().__init__(replace(given.facts, dtype=dtype, max_length=max_length), None, given)
        self.source, self._given = given.source, given
        self._variant: FunctionModel | None = None

    def with_lengths(self, rows: Rows) -> Rows:
        return self._limited(self._given.with_lengths(rows))

    def with_new_lengths(self, rows: Rows) -> Rows:
        return self._limited(self._given.with_new_lengths(rows))

    def _limited(self, rows: Rows) -> Rows:
        """A prompt takes some of the `max_length`, and is not in the rows' lengths."""
        limit = self.facts.max_length
        return rows.limited_to(limit and max(1, limit - self._given.added_tokens))

    @property
    def lasting_key(self) -> ModelKey:
        return self.key._replace(version=self._given.lasting_key.version)

    def preparing(
        self, rows: Rows, device: torch.device | None = None
    ) -> Steps[tuple[Rows, BaseModel]]:
        dtype, max_length = self.facts.dtype, self.facts.max_length
        rows, given = yield from self._given.preparing(rows, device)
        self._variant = given.variant(dtype, max_length, self._variant)
        try:
            _, variant = yield from self._variant.preparing(rows, device)
        except FunctionRaised as error:
            if not dtype:
                raise
            fields = {"name": self.name, "dtype": dtype, "error": error.message}
            raise SeglabError("change.fails_in_type", **fields) from error
        given.require_change_in(variant, dtype, max_length)

        facts = replace(
            variant.facts, version=given.facts.version, dtype=dtype, max_length=max_length
        )
        self._know(facts, None)
        prepared = copy(self)
        prepared._know(facts, variant.profile)
        prepared._original = prepared._given = given
        prepared._variant, prepared.is_prepared = variant, True
        prepared.footprint, prepared.ram_guard = variant.footprint, variant.ram_guard
        return self._limited(rows), prepared

    @property
    def warm_up_texts(self) -> tuple[Sequence[str], Sequence[str]]:
        return self._given.warm_up_texts

    def run_batch(
        self, texts: Sequence[str], context: RunContext, memory_limit: int | None = None
    ) -> Iterator[BatchOutputs]:
        assert self._variant
        return self._variant.run_batch(texts, context, memory_limit)

    def checking(
        self,
        rows: Rows,
        outputs: Sequence[Any],
        plan: Plan,
        sample: list[int],
        context: RunContext,
        *,
        timed: bool = False,
    ) -> Steps[tuple[Check, float | None]]:
        assert self._variant
        given = self._given
        types = given.float_types.joined_with(self._variant.float_types)
        checker = ChangeChecker(self, types, given.is_cached, given.results_alone)
        if self.facts.dtype and (limit := self.facts.max_length):
            checker.limited = given.variant(None, limit, None), given.float_types
        return checker.checking(rows, outputs, plan, sample, context)

    def agrees(self, outputs: Sequence[Any], others: Sequence[Any]) -> bool:
        assert self._variant
        return self._variant.agrees(outputs, others)

    @property
    def description(self) -> list[Message]:
        return self._given.description

    @property
    def warnings(self) -> list[Message]:
        return self._given.warnings
