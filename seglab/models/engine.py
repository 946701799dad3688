"""seglab's fast engine for monpa's weights, and its draft mode."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from seglab.models.base import BaseModel, BatchOutputs
from seglab.models.monpa import Monpa
from seglab.simulation import footprints
from seglab.sizes import engine_limit

if TYPE_CHECKING:
    from seglab.probes.context import RunContext


class Engine(Monpa):
    """It has monpa's sentences, reference and wording, and chooses its own batches."""

    footprint = footprints.ENGINE
    uses_dictionary = True

    def in_place_of(self, model: BaseModel) -> BaseModel | None:
        """The engine if `model` is monpa, and otherwise None."""
        return self if isinstance(model, Monpa) else None

    def run_batch(
        self, texts: Sequence[str], context: "RunContext", memory_limit: int | None = None
    ) -> Iterator[BatchOutputs]:
        from seglab.engine.rules import Rules
        from seglab.engine.segmenter import segment_in_batches
        from seglab.engine.tagger import tagger_for

        tagger = tagger_for(context.device, draft=not self.is_exact)
        rules, limit = Rules(context.dictionary), engine_limit(memory_limit)
        for parts in segment_in_batches(texts, tagger, rules, pos=False, memory_limit=limit):
            yield [(part.cell, tuple(part.words)) for part in parts]


class Draft(Engine):
    """The engine with smaller numbers. Its check counts the words that agree with `monpa.cut`."""

    footprint = footprints.DRAFT
    is_exact = False


ENGINE = Engine()
DRAFT = Draft()
