"""The models: what a batch of sentences is given to. Each takes the batches of any strategy.

They import torch only when they run, so that `seglab --help` and opening saved runs need none.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from seglab.memory_usage import footprints
from seglab.memory_usage.footprints import Footprint
from seglab.sizes import engine_limit

if TYPE_CHECKING:
    import torch

    from seglab.engine.dictionary import Dictionary

# Positions in a batch, with their words. The engine may give one sentence in several parts.
Segmented = list[tuple[int, list[str]]]


class Conditions(NamedTuple):
    device: "torch.device"
    dictionary: "Dictionary"
    memory_limit: int | None


class Model(NamedTuple):
    """
    Attributes:
        segment: Segments a batch. If it splits the batch, it yields after each part.
        footprint: Its memory.
        is_exact: Whether other words than `monpa.cut`'s make a run wrong. If not, its check counts
            the words that agree.
    """

    segment: Callable[[Sequence[str], Conditions], Iterator[Segmented]]
    footprint: Footprint
    is_exact: bool = True
    uses_dictionary: bool = True

    @property
    def chooses_batches(self) -> bool:
        return self.footprint.chooses_batches


def _monpa(texts: Sequence[str], given: Conditions, *, batched: bool) -> Iterator[Segmented]:
    from seglab.engine.monpa_adapter import real_monpa

    with real_monpa(given.device, given.dictionary) as monpa:
        words = monpa.cut_batch(texts) if batched else [monpa.cut(text) for text in texts]
    yield list(zip(range(len(texts)), words, strict=True))


def _engine(texts: Sequence[str], given: Conditions, *, draft: bool) -> Iterator[Segmented]:
    from seglab.engine.rules import Rules
    from seglab.engine.segmenter import segment_in_batches
    from seglab.engine.tagger import tagger_for

    tagger, rules = tagger_for(given.device, draft=draft), Rules(given.dictionary)
    limit = engine_limit(given.memory_limit)
    for parts in segment_in_batches(texts, tagger, rules, pos=False, memory_limit=limit):
        yield [(part.cell, part.words) for part in parts]


MONPA_CUT = Model(partial(_monpa, batched=False), footprints.MONPA)
MONPA = Model(partial(_monpa, batched=True), footprints.MONPA, uses_dictionary=False)
ENGINE = Model(partial(_engine, draft=False), footprints.ENGINE)
ENGINE_DRAFT = Model(partial(_engine, draft=True), footprints.DRAFT, is_exact=False)
