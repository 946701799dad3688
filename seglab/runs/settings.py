"""What a run is asked to do, and the batches that follow from it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from seglab.errors import SeglabError, whole_number
from seglab.files.stored import Count
from seglab.memory_usage.forecast import Workload
from seglab.runs.models import Model
from seglab.runs.own_strategy import Batcher, OwnBatches
from seglab.runs.strategies import OWN, STRATEGIES, Strategy, find_strategy
from seglab.sizes import parse_memory_limit
from seglab.text.batches import Padding, Plan, starts_within
from seglab.text.rows import Rows
from seglab.wording import Message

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

    @classmethod
    def of(
        cls,
        strategy: str | OwnBatches,
        batch_size: int | None,
        sort: bool,
        memory_limit: int | str | None,
        max_tokens: int | None = None,
        name: object = None,
    ) -> "Settings":
        """From a user's arguments, checked. With `max_tokens`, there need be no batch size."""
        if max_tokens is not None:
            max_tokens = whole_number("max_tokens", max_tokens)
        if batch_size is not None or max_tokens is None:
            batch_size = whole_number("batch_size", batch_size)
        limit = None if memory_limit is None else parse_memory_limit(memory_limit)
        name = None if name is None else str(name).strip() or None
        if isinstance(strategy, OwnBatches):
            return cls(OWN.name, memory_limit=limit, own=strategy, name=name)
        if find_strategy(strategy).takes_batch_size:
            return cls(strategy, batch_size, bool(sort), limit, max_tokens, name=name)
        return cls(strategy, memory_limit=limit, name=name)

    @property
    def definition(self) -> Strategy:
        """The strategy's entry in the table."""
        return OWN if self.own else STRATEGIES[self.strategy]

    @property
    def model(self) -> Model:
        return self.definition.model

    @property
    def strategy_name(self) -> str:
        return self.own.name if self.own else self.strategy

    @property
    def title(self) -> Message:
        """The strategy's name as people read it."""
        if self.own:
            return Message("batching.named", name=self.own.name)
        return Message(f"run.{self.strategy}")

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


def for_rows(strategy: str | Batcher, rows: Rows) -> str | OwnBatches:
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
