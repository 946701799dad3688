"""The strategies. Each is a function from rows to batches, which may be in any order.

The panel, commands, charts and styles derive from `STRATEGIES`. To add one, write its function,
put it in that table, and give it a name in `wording/run.toml`.
"""

import inspect
import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from seglab.errors import SeglabError
from seglab.models.base import BaseModel
from seglab.models.engine import DRAFT as DRAFT_ENGINE
from seglab.models.engine import ENGINE
from seglab.runs.own_strategy import Batcher, OwnBatches
from seglab.text.batches import Integers, Plan, starts_within
from seglab.text.rows import Rows


def one_at_a_time(rows: Rows) -> Plan:
    return Plan(_as_given(rows), _as_given(rows))


def per_row(rows: Rows) -> Plan:
    bounds = np.array(rows.bounds)
    return Plan(_as_given(rows), bounds[:-1][np.diff(bounds) > 0])


def all_at_once(rows: Rows) -> Plan:
    return Plan(_as_given(rows), _as_given(rows)[:1])


def chunked(rows: Rows, *, batch_size: int | None, max_tokens: int | None, sort: bool) -> Plan:
    lengths = rows.model_lengths
    order = np.argsort(lengths, kind="stable") if sort else _as_given(rows)
    if max_tokens:
        return Plan(order, starts_within(lengths[order], max_tokens, batch_size))
    return Plan(order, _as_given(rows)[::batch_size])


def _as_given(rows: Rows) -> Integers:
    return np.arange(len(rows.sentences))


def _same_model(model: BaseModel) -> BaseModel:
    return model


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """One way to batch sentences, as it is named and drawn.

    Attributes:
        plan: Its function. The keywords after the rows are the `Options` that apply to it.
        model_for: From the chosen model to the one that runs, or None if it cannot be used.
            "fast" is all at once, given to the engine in place of monpa.
        advice: The wording key of what to try after it.
        in_compare_all: Whether `compare` runs it without being asked to.
    """

    name: str
    colour: str
    plan: Callable[..., Plan]
    model_for: Callable[[BaseModel], BaseModel | None] = _same_model
    advice: str = "insight.try_chunked"
    in_compare_all: bool = True

    @cached_property
    def options(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.plan).parameters)[1:]

    @property
    def is_baseline(self) -> bool:
        return self.name == BASELINE.name

    @property
    def own(self) -> OwnBatches | None:
        """The batches that a user's function gave, if it is that."""
        return self.plan if isinstance(self.plan, OwnBatches) else None


# The colours are after Okabe and Ito, so that colour-blind readers can tell them apart.
BASELINE = Strategy(
    name="cut", colour="#8a8f98", plan=one_at_a_time, model_for=attrgetter("reference")
)
PER_ROW = Strategy(name="per_row", colour="#3b8fd0", plan=per_row)
ALL_AT_ONCE = Strategy(
    name="all_at_once", colour="#d55e00", plan=all_at_once, advice="insight.try_bounded"
)
CHUNKED = Strategy(name="chunked", colour="#cc79a7", plan=chunked, advice="insight.try_fast")
FAST = Strategy(
    name="fast",
    colour="#009e73",
    plan=all_at_once,
    model_for=ENGINE.in_place_of,
    advice="insight.try_segment",
)
DRAFT = Strategy(
    name="draft",
    colour="#e69f00",
    plan=all_at_once,
    model_for=DRAFT_ENGINE.in_place_of,
    advice="insight.try_differences",
    in_compare_all=False,
)
STRATEGIES = {each.name: each for each in (BASELINE, PER_ROW, ALL_AT_ONCE, CHUNKED, FAST, DRAFT)}
# A user's function, before it has been called. No name picks it.
OWN = Strategy(
    name="own", colour="#8f63e0", plan=OwnBatches("", (), 0), advice="insight.try_built_in"
)


def own_strategy(batches: OwnBatches) -> Strategy:
    return replace(OWN, plan=batches)


def strategy_for(given: str | Batcher, rows: Rows) -> Strategy:
    """The strategy with that name, or that of the batches that a function makes of these rows."""
    rows.require_text()
    if callable(given):
        return own_strategy(OwnBatches.of(given, rows.sentences))
    return find_strategy(given)


def find_strategy(name: str) -> Strategy:
    if not isinstance(name, str) or name not in STRATEGIES:
        choices = ", ".join(strategy_choices())
        raise SeglabError("run.no_such_strategy", strategy=reprlib.repr(name), choices=choices)
    return STRATEGIES[name]


def strategy_choices() -> list[str]:
    """The names to offer. The baseline runs in every check, so it is not among them."""
    return [name for name in STRATEGIES if name != BASELINE.name]


def compared_by_default(model: BaseModel) -> list[str]:
    """The names that Compare all runs. Where rows are not split, per row is the baseline again."""
    return [
        name
        for name, each in STRATEGIES.items()
        if each.in_compare_all
        and each.model_for(model)
        and (model.splits_rows or each is not PER_ROW)
    ]


def listed(strategies: Any) -> list[Any]:
    """One name or function, or several, as a list."""
    is_several = isinstance(strategies, Iterable) and not isinstance(strategies, str)
    return list(strategies) if is_several else [strategies]
