"""What a run is asked to do, and the batches that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from seglab.errors import SeglabError, whole_number
from seglab.models.base import BaseModel
from seglab.models.monpa import MONPA
from seglab.runs.options import OPTIONS, Options, options_in
from seglab.runs.strategies import Strategy, find_strategy
from seglab.simulation.footprints import Workload
from seglab.text.batches import Padding, Plan
from seglab.text.rows import Rows
from seglab.wording import Message


@dataclass(frozen=True)
class Settings(Options):
    """A strategy, the model that it gives its batches to, and the options that apply to them."""

    strategy: Strategy
    model: BaseModel
    model_label: Message | None = field(default=None, compare=False)  # beside another model

    @classmethod
    def of(
        cls,
        strategy: str | Strategy,
        model: BaseModel = MONPA,
        *,
        usual_batch_size: int | None = None,
        **given: Any,
    ) -> "Settings":
        """From a user's choices. `usual_batch_size` is for when nothing else limits a batch."""
        if not isinstance(strategy, Strategy):
            strategy = find_strategy(strategy)
        if not (running := strategy.model_for(model)):
            raise SeglabError("model.only_monpas", strategy=strategy.name)
        options = {
            name: value
            for name, value in options_in(given).items()
            if name in strategy.options or not OPTIONS[name].shapes_batches
        }
        if "batch_size" in strategy.options and not options.keys() & {"batch_size", "max_tokens"}:
            options["batch_size"] = whole_number("batch_size", usual_batch_size)
        return cls(strategy, running, **options)

    @property
    def strategy_name(self) -> str:
        """The strategy's name or, for a user's strategy, its function's."""
        return own.name if (own := self.strategy.own) else self.strategy.name

    @property
    def title(self) -> Message:
        """The strategy's name as people read it."""
        if own := self.strategy.own:
            return Message("batching.named", name=own.name)
        return Message(self.model.wording(f"run.{self.strategy.name}"))

    @property
    def gives_the_reference(self) -> bool:
        """Whether the outputs of its run are those that a check would compare with."""
        return self.strategy.is_baseline and self.model.can_remember

    @property
    def as_given(self) -> "Settings":
        """The same batching, without any `dtype` or `max_length`."""
        return replace(self, model=self.model.reference) if self.model.is_changed else self

    def with_change(self, name: Message | str) -> Message:
        """A name for its batching, and after it any `dtype` and `max_length`."""
        if change := self.model.key.change:
            return Message("change.and", first=name, second=change)
        return name if isinstance(name, Message) else Message("batching.named", name=name)

    def batches_like(self, other: "Settings") -> bool:
        """Whether both have the same strategy and options, whatever their models and names."""
        ours, theirs = (replace(each, model=MONPA, name=None) for each in (self, other))
        return ours == theirs

    def plan(self, rows: Rows) -> Plan:
        options = {name: getattr(self, name) for name in self.strategy.options}
        return self.strategy.plan(rows, **options)

    def padding(self, rows: Rows) -> Padding:
        return self.model.footprint.as_padded(self.plan(rows).padding(rows.model_lengths))

    def workload(self, rows: Rows) -> Workload:
        plan, owners = self.plan(rows), np.repeat(np.arange(len(rows)), np.diff(rows.bounds))
        padding = plan.padding(rows.model_lengths)
        return Workload(self.model.footprint, padding, self.memory_limit, owners[plan.order])


def require_change(model: BaseModel, chosen: Iterable[Settings]) -> None:
    """Refuses a `dtype` or a `max_length` that none of these would run with."""
    if model.is_changed and not any(each.model.is_changed for each in chosen):
        raise SeglabError("change.only_baseline")
