"""The table of strategies: which sentences go together in a batch.

The panel, commands, charts, styles and generated code derive from it. To add one, put it in
`STRATEGIES`, and give it a name in `wording/run.toml`.
"""

import reprlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from seglab.errors import SeglabError
from seglab.runs.models import ENGINE, ENGINE_DRAFT, MONPA, MONPA_CUT, Backend
from seglab.text.batches import Integers

if TYPE_CHECKING:
    from seglab.text.rows import Rows


def _by_size(rows: "Rows", size: int) -> Integers:
    count = len(rows.sentences)
    return np.arange(0, count, max(1, min(size, count)))


def _by_row(rows: "Rows", _: int) -> Integers:
    bounds = np.array(rows.bounds)
    return bounds[:-1][np.diff(bounds) > 0]


def _as_one(rows: "Rows", _: int) -> Integers:
    return _by_size(rows, len(rows.sentences))


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """One way to batch sentences.

    Attributes:
        starts: The sentence at which each batch begins, given the rows and a batch size.
        model: The one that its name implies. "fast" is all at once, given to the engine.
        advice: The wording key of what to try after it.
        takes_batch_size: Whether a batch size, a token budget and sorting apply.
        in_compare_all: Whether `compare` runs it without being asked to.
    """

    name: str
    colour: str
    starts: Callable[["Rows", int], Integers] = _as_one
    model: Backend = MONPA
    advice: str = "insight.try_chunked"
    takes_batch_size: bool = False
    in_compare_all: bool = True


# The colours are after Okabe and Ito, so that colour-blind readers can tell them apart.
BASELINE = Strategy(name="cut", colour="#8a8f98", starts=_by_size, model=MONPA_CUT)
PER_ROW = Strategy(name="per_row", colour="#3b8fd0", starts=_by_row)
ALL_AT_ONCE = Strategy(name="all_at_once", colour="#d55e00", advice="insight.try_bounded")
CHUNKED = Strategy(
    name="chunked",
    colour="#cc79a7",
    starts=_by_size,
    advice="insight.try_fast",
    takes_batch_size=True,
)
FAST = Strategy(name="fast", colour="#009e73", model=ENGINE, advice="insight.try_segment")
DRAFT = Strategy(
    name="draft",
    colour="#e69f00",
    model=ENGINE_DRAFT,
    advice="insight.try_differences",
    in_compare_all=False,
)
# Stands for any function of the user's. It has no `starts`, so no name picks it.
OWN = Strategy(name="own", colour="#8f63e0", advice="insight.try_built_in")
STRATEGIES = {each.name: each for each in (BASELINE, PER_ROW, ALL_AT_ONCE, CHUNKED, FAST, DRAFT)}


def strategy_choices() -> list[str]:
    """The names to offer. The baseline runs in every check, so it is not among them."""
    return [name for name in STRATEGIES if name != BASELINE.name]


def compared_by_default(own_model: object = None) -> list[str]:
    if own_model:  # its rows are whole, so per row would be the baseline again
        return [BASELINE.name, ALL_AT_ONCE.name, CHUNKED.name]
    return [name for name, each in STRATEGIES.items() if each.in_compare_all]


def listed(strategies: Any) -> list[Any]:
    """One name or function, or several, as a list."""
    is_several = isinstance(strategies, Iterable) and not isinstance(strategies, str)
    return list(strategies) if is_several else [strategies]


def find_strategy(name: str) -> Strategy:
    if not isinstance(name, str) or name not in STRATEGIES:
        choices = ", ".join(strategy_choices())
        raise SeglabError("run.no_such_strategy", strategy=reprlib.repr(name), choices=choices)
    return STRATEGIES[name]
