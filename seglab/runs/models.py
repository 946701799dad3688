"""The models: what a batch of sentences is given to. Each takes the batches of any strategy.

They import torch only when they run, so that `seglab --help` and opening saved runs need none.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_args

from seglab.files.stored import NOT_STORED, Amount, Count
from seglab.simulation import footprints
from seglab.simulation.footprints import Footprint, UnknownFootprint
from seglab.sizes import engine_limit
from seglab.wording import Message

if TYPE_CHECKING:
    import torch

    from seglab.engine.dictionary import Dictionary
    from seglab.runs.ram_guard import RamGuard

# Positions in a batch, each with its words, or with its one result from a user's model.
# The engine may give one sentence in several parts.
Segmented = list[tuple[int, list[Any]]]
# What watching a user's model can show. Each is a key in `model.toml`.
Waste = Literal["gradients", "keeps_tensors"]
Caveat = Literal["cudnn", "compiled"]
Obstacle = Literal[
    "autocast",
    "branches",
    "cannot_stop",
    "fused",
    "generates",
    "mispredicts",
    "no_room",
    "not_torch",
    "other_thread",
    "own_batches",
    "raises",
    "recurrent",
    "remembers",
    "untraceable",
]
Remark = Literal[Waste, Caveat, Obstacle]


class Conditions(NamedTuple):
    device: "torch.device"
    dictionary: "Dictionary"
    memory_limit: int | None


class Backend(NamedTuple):
    """
    Attributes:
        segment: Segments a batch. If it splits the batch, it yields after each part.
        footprint: Its memory.
        is_exact: Whether other words than `monpa.cut`'s make a run wrong. If not, its check counts
            the words that agree.
        warm_up: Texts to warm it up on, in place of seglab's own.
        ram_guard: For a user's model, whose needs on a CPU no formula gives in full.
    """

    segment: Callable[[Sequence[str], Conditions], Iterator[Segmented]]
    footprint: Footprint
    is_exact: bool = True
    uses_dictionary: bool = True
    warm_up: Sequence[str] = ()
    ram_guard: "RamGuard | None" = None

    @property
    def chooses_batches(self) -> bool:
        return self.footprint.chooses_batches


@dataclass(frozen=True)
class OwnModel:
    """A user's model, as far as a run records it. `own_model.Model` makes one.

    Attributes:
        remarks: What watching it showed.
        inner_batch_size: If it splits what it is given into batches of its own.
        tolerance: The user's, for the check.
        rounding: The check's tolerance for the least exact floats that it computes with.
        backend: None once the run has been saved and opened.
    """

    name: str
    remarks: tuple[Remark, ...] = ()
    inner_batch_size: Count | None = None
    tolerance: Amount | None = None
    rounding: Amount = 0
    backend: Annotated[Backend | None, NOT_STORED] = field(default=None, hash=False)

    @property
    def warnings(self) -> list[Message]:
        """What the user can fix."""
        found = (
            [Message("model.splits", size=self.inner_batch_size)] if self.inner_batch_size else []
        )
        return found + [
            Message(f"model.{each}") for each in self.remarks if each in get_args(Waste)
        ]

    @property
    def caveats(self) -> list[Message]:
        """What its simulation leaves out."""
        return [Message(f"model.{each}") for each in self.remarks if each in get_args(Caveat)]

    @property
    def limits(self) -> list[Message]:
        """Its `caveats`, or why it has no simulation."""
        obstacles = [each for each in self.remarks if each in get_args(Obstacle)]
        if obstacles or not self.backend:
            why = Message(f"model.{obstacles[0] if obstacles else 'absent'}")
            return [Message("model.no_figure", why=why)]
        return self.caveats


def worded_for(own_model: object, key: str) -> str:
    """A wording key about monpa or, if there is a user's model, its twin in `model.toml`."""
    return f"model.{key.partition('.')[2]}" if own_model else key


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


MONPA_CUT = Backend(partial(_monpa, batched=False), footprints.MONPA)
MONPA = Backend(partial(_monpa, batched=True), footprints.MONPA, uses_dictionary=False)
ENGINE = Backend(partial(_engine, draft=False), footprints.ENGINE)
ENGINE_DRAFT = Backend(partial(_engine, draft=True), footprints.DRAFT, is_exact=False)
# A user's, in a saved run. It is never run.
ABSENT = MONPA._replace(footprint=UnknownFootprint(Message("model.absent")))
