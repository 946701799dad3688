"""What a run is asked to do, and the batches that follow from it."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from seglab.errors import SeglabError, warn, whole_number
from seglab.files.stored import Count
from seglab.runs.models import ABSENT, Backend, OwnModel
from seglab.runs.own_strategy import Batcher, OwnBatches
from seglab.runs.strategies import BASELINE, OWN, STRATEGIES, Strategy, find_strategy
from seglab.simulation.footprints import Workload
from seglab.sizes import parse_memory_limit
from seglab.text.batches import Padding, Plan, starts_within
from seglab.text.rows import Rows
from seglab.wording import Message

if TYPE_CHECKING:
    import pandas as pd
    import torch

CheckRows = int | Literal["auto", "all"]


@dataclass(frozen=True)
class Settings:
    strategy: str
    batch_size: Count | None = None  # like `sort` and `max_tokens`, only where the strategy has it
    sort: bool = False
    memory_limit: Count | None = None
    max_tokens: Count | None = None
    own: OwnBatches | None = None  # which hold only for the rows that the function was given
    name: str | None = None  # the user's, for the run
    own_model: OwnModel | None = None  # in place of monpa

    @classmethod
    def of(
        cls,
        strategy: str | OwnBatches,
        batch_size: int | None,
        sort: bool,
        memory_limit: int | str | None,
        max_tokens: int | None = None,
        name: object = None,
        model: OwnModel | None = None,
    ) -> "Settings":
        """From a user's arguments, checked. With `max_tokens`, there need be no batch size."""
        if max_tokens is not None:
            max_tokens = whole_number("max_tokens", max_tokens)
        if batch_size is not None or max_tokens is None:
            batch_size = whole_number("batch_size", batch_size)
        limit = None if memory_limit is None else parse_memory_limit(memory_limit)
        name = None if name is None else str(name).strip() or None
        if isinstance(strategy, OwnBatches):
            return cls(OWN.name, memory_limit=limit, own=strategy, name=name, own_model=model)
        if model and find_strategy(strategy).model.chooses_batches:
            raise SeglabError("model.only_monpas", strategy=strategy)
        if find_strategy(strategy).takes_batch_size:
            return cls(strategy, batch_size, bool(sort), limit, max_tokens, None, name, model)
        return cls(strategy, memory_limit=limit, name=name, own_model=model)

    @property
    def definition(self) -> Strategy:
        """The strategy's entry in the table."""
        return OWN if self.own else STRATEGIES[self.strategy]

    @property
    def model(self) -> Backend:
        return self.own_model.backend or ABSENT if self.own_model else self.definition.model

    @property
    def strategy_name(self) -> str:
        return self.own.name if self.own else self.strategy

    @property
    def title(self) -> Message:
        """The strategy's name as people read it."""
        if self.own:
            return Message("batching.named", name=self.own.name)
        is_alone = self.own_model and self.definition is BASELINE
        return Message("model.cut" if is_alone else f"run.{self.strategy}")

    def plan(self, rows: Rows) -> Plan:
        if self.own:
            return Plan.of(self.own.batches)
        lengths = rows.model_lengths
        order = np.argsort(lengths, kind="stable") if self.sort else np.arange(len(lengths))
        if self.max_tokens:
            return Plan(order, starts_within(lengths[order], self.max_tokens, self.batch_size))
        return Plan(order, self.definition.starts(rows, self.batch_size or 1))

    def padding(self, rows: Rows) -> Padding:
        """A model that chooses its own batches is taken to pad nothing."""
        if self.model.chooses_batches:
            return Padding(rows.model_lengths, np.arange(len(rows.sentences)))
        return self.plan(rows).padding(rows.model_lengths)

    def workload(self, rows: Rows) -> Workload:
        plan, owners = self.plan(rows), np.repeat(np.arange(len(rows)), np.diff(rows.bounds))
        padding = plan.padding(rows.model_lengths)
        return Workload(self.model.footprint, padding, self.memory_limit, owners[plan.order])


def rows_and_model(
    model: object, column: "pd.Series[Any]", device: "torch.device | None" = None
) -> tuple[Rows, OwnModel | None]:
    """The column as monpa's sentences or, for a user's model, as its texts and with it ready."""
    if model is None:
        return Rows.of(column), None
    given = import_module("seglab.runs.own_model").as_model(model)  # which loads torch
    rows, ready = given.ready_for(column, device)
    warn([*rows.truncation, *ready.warnings])
    return rows, ready


def batches_or_name(strategy: str | Batcher, rows: Rows) -> str | OwnBatches:
    """A strategy's name as it is, or the batches that a function makes of these rows."""
    require_text(rows)
    return OwnBatches.of(strategy, rows.sentences) if callable(strategy) else strategy


def checked_rows_option(value: CheckRows) -> CheckRows:
    if value in ("auto", "all"):
        return value
    if isinstance(value, str):
        raise SeglabError("run.bad_check_rows", value=value)
    return whole_number("check_rows", value, least=0)


def require_text(rows: Rows) -> None:
    if not rows.sentences:
        raise SeglabError("run.no_text", column=rows.column, rows=len(rows))
