"""The table of strategies. The panel, commands, charts, styles and generated code derive from it.

To add one, put it in `STRATEGIES`, and give it a name in `wording/run.toml`. The engine is imported
only when a strategy runs, so that `seglab --help` and opening saved runs need no torch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from seglab.errors import SeglabError
from seglab.experiment import monpa_script
from seglab.experiment.forecast import tensor_bytes
from seglab.sizes import DEFAULT_MEMORY_LIMIT
from seglab.text.batches import Integers, Padding, Plan

if TYPE_CHECKING:
    import torch

    from seglab.engine.dictionary import Dictionary
    from seglab.text.rows import Rows

# Sentence numbers with their words. The engine may give one sentence in several parts.
Segmented = list[tuple[int, list[str]]]


class Work(NamedTuple):
    """What a strategy is given to segment."""

    sentences: Sequence[str]
    plan: Plan
    device: "torch.device"
    dictionary: "Dictionary"
    memory_limit: int | None


def _by_size(rows: "Rows", size: int) -> Integers:
    count = len(rows.sentences)
    return np.arange(0, count, max(1, min(size, count)))


def _by_row(rows: "Rows", _: int) -> Integers:
    bounds = np.array(rows.bounds)
    return bounds[:-1][np.diff(bounds) > 0]


def _with_monpa(work: Work, *, batched: bool = True) -> Iterator[Segmented]:
    from seglab.engine.monpa_adapter import real_monpa

    for batch in work.plan:
        numbers = batch.tolist()
        texts = [work.sentences[number] for number in numbers]
        with real_monpa(work.device, work.dictionary) as monpa:
            words = monpa.cut_batch(texts) if batched else [monpa.cut(text) for text in texts]
        yield list(zip(numbers, words, strict=True))


def engine_limit(cap: int | None) -> int:
    """The memory that the engine works in under a run's cap."""
    return min(cap or DEFAULT_MEMORY_LIMIT, DEFAULT_MEMORY_LIMIT)


def _with_engine(work: Work, *, draft: bool = False) -> Iterator[Segmented]:
    from seglab.engine.rules import Rules
    from seglab.engine.segmenter import segment_in_batches
    from seglab.engine.tagger import tagger_for

    tagger, limit = tagger_for(work.device, draft=draft), engine_limit(work.memory_limit)
    for parts in segment_in_batches(
        work.sentences, tagger, Rules(work.dictionary), pos=False, memory_limit=limit
    ):
        yield [(part.cell, part.words) for part in parts]


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """One way to batch and segment sentences.

    Attributes:
        starts: The sentence at which each batch begins, given the rows and a batch size.
        segment: Segments one batch each time that it is advanced.
        forecast: Each batch's peak of live tensors on a CPU. None for the engine, which ignores the
            plan and chooses its own batches within a memory limit.
        advice: The wording key of what to try after it.
        takes_batch_size: Whether a batch size and sorting apply.
        must_equal_cut: Whether other words than `monpa.cut`'s make a run wrong. If not, its check
            counts the words that agree.
        in_compare_all: Whether `compare` runs it without being asked to.
        script: The source of a `words_of(column)` that needs only monpa, given a size and a sort.
    """

    name: str
    colour: str
    starts: Callable[["Rows", int], Integers] = _by_size
    segment: Callable[[Work], Iterator[Segmented]] = _with_monpa
    forecast: Callable[[Padding], Integers] | None = tensor_bytes
    advice: str = "insight.try_chunked"
    takes_batch_size: bool = False
    must_equal_cut: bool = True
    in_compare_all: bool = True
    script: Callable[[int, bool], str] | None = None

    @property
    def uses_engine(self) -> bool:
        return self.forecast is None

    @property
    def is_draft(self) -> bool:
        return self.uses_engine and not self.must_equal_cut


# The colours are after Okabe and Ito, so that colour-blind readers can tell them apart.
BASELINE = Strategy(
    name="cut", colour="#8a8f98", segment=lambda work: _with_monpa(work, batched=False)
)
PER_ROW = Strategy(
    name="per_row", colour="#3b8fd0", starts=_by_row, script=lambda *_: monpa_script.PER_ROW
)
ALL_AT_ONCE = Strategy(
    name="all_at_once",
    colour="#d55e00",
    starts=lambda rows, _: _by_size(rows, len(rows.sentences)),
    advice="insight.try_bounded",
    script=lambda *_: monpa_script.ALL_AT_ONCE,
)
CHUNKED = Strategy(
    name="chunked",
    colour="#cc79a7",
    advice="insight.try_fast",
    takes_batch_size=True,
    script=monpa_script.chunked,
)
FAST = Strategy(
    name="fast", colour="#009e73", segment=_with_engine, forecast=None, advice="insight.try_segment"
)
DRAFT = Strategy(
    name="draft",
    colour="#e69f00",
    segment=lambda work: _with_engine(work, draft=True),
    forecast=None,
    advice="insight.try_differences",
    must_equal_cut=False,
    in_compare_all=False,
)
STRATEGIES = {each.name: each for each in (BASELINE, PER_ROW, ALL_AT_ONCE, CHUNKED, FAST, DRAFT)}


def strategy_choices() -> list[str]:
    """The names to offer. The baseline runs in every check, so it is not among them."""
    return [name for name in STRATEGIES if name != BASELINE.name]


def find_strategy(name: str) -> Strategy:
    if not isinstance(name, str) or name not in STRATEGIES:
        choices = ", ".join(strategy_choices())
        raise SeglabError("run.no_such_strategy", strategy=name, choices=choices)
    return STRATEGIES[name]
