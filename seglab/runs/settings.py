"""What a run is asked to do, and the batches that follow from it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from seglab.errors import SeglabError, whole_number
from seglab.files.stored import Count
from seglab.memory_usage.forecast import Workload
from seglab.runs.models import Model
from seglab.runs.strategies import STRATEGIES, Strategy, find_strategy
from seglab.sizes import parse_memory_limit
from seglab.text.batches import Padding, Plan
from seglab.text.rows import Rows
from seglab.wording import Message

CheckRows = int | Literal["auto", "all"]


@dataclass(frozen=True)
class Settings:
    strategy: str
    batch_size: Count | None = None  # like `sort`, only for a strategy that takes one
    sort: bool = False
    memory_limit: Count | None = None

    @classmethod
    def of(
        cls, strategy: str, batch_size: int, sort: bool, memory_limit: int | str | None
    ) -> "Settings":
        """From a user's arguments, checked."""
        sized = find_strategy(strategy).takes_batch_size
        batch_size = whole_number("batch_size", batch_size)
        limit = None if memory_limit is None else parse_memory_limit(memory_limit)
        return cls(strategy, batch_size if sized else None, sized and bool(sort), limit)

    @property
    def definition(self) -> Strategy:
        """The strategy's entry in the table."""
        return STRATEGIES[self.strategy]

    @property
    def model(self) -> Model:
        return self.definition.model

    @property
    def title(self) -> Message:
        """The strategy's name as people read it."""
        return Message(f"run.{self.strategy}")

    def plan(self, rows: Rows) -> Plan:
        lengths = rows.model_lengths
        order = np.argsort(lengths, kind="stable") if self.sort else np.arange(len(lengths))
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


def checked_rows_option(value: CheckRows) -> CheckRows:
    if value in ("auto", "all"):
        return value
    if isinstance(value, str):
        raise SeglabError("run.bad_check_rows", value=value)
    return whole_number("check_rows", value, least=0)


def require_text(rows: Rows) -> None:
    if not rows.sentences:
        raise SeglabError("run.no_text", column=rows.column, rows=len(rows))
