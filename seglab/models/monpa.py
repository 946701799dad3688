"""monpa itself: `cut_batch`, and `cut` as its reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

from seglab.models.base import BaseModel, BatchOutputs, ModelKey
from seglab.models.check import Check, SentenceWords
from seglab.progress import Steps
from seglab.simulation import footprints
from seglab.text.batches import Plan
from seglab.text.rows import Rows
from seglab.wording import Message

if TYPE_CHECKING:
    from seglab.probes.context import RunContext

_WARM_UP = "實驗室先用這幾句話暖機，載入模型與啟動裝置的時間才不會算進測量結果。"


@dataclass(frozen=True)
class Monpa(BaseModel):
    """`monpa.cut_batch`, which ignores a user dictionary. Its footprint is known in advance."""

    key = ModelKey("monpa")
    footprint = footprints.MONPA
    splits_rows = True
    gives_words = True
    can_remember = True

    def row_output(self, outputs: Sequence[SentenceWords]) -> list[str]:
        return list(chain.from_iterable(outputs))

    def run_batch(
        self, texts: Sequence[str], context: "RunContext", memory_limit: int | None = None
    ) -> Iterator[BatchOutputs]:
        from seglab.engine.monpa_adapter import real_monpa

        with real_monpa(context.device, context.dictionary) as monpa:
            found = self._cut(monpa, texts)
        yield list(zip(range(len(texts)), map(tuple, found), strict=True))

    def _cut(self, monpa: Any, texts: Sequence[str]) -> Any:
        return monpa.cut_batch(texts)

    @property
    def warm_up_texts(self) -> tuple[Sequence[str], Sequence[str]]:
        return ["好"], [_WARM_UP] * 4  # the footprint's `load` replays the first

    def load(self) -> float:
        from seglab.engine.monpa_adapter import import_seconds

        return import_seconds()

    @property
    def reference(self) -> BaseModel:
        return MONPA_CUT

    def checking(
        self,
        rows: Rows,
        outputs: Sequence[SentenceWords],
        plan: Plan,
        sample: list[int],
        context: "RunContext",
        *,
        timed: bool = False,
    ) -> Steps[tuple[Check, float | None]]:
        from seglab.models.word_check import check_words

        return check_words(rows, outputs, sample, context, self, timed=timed)

    def remember(self, rows: Rows, outputs: Sequence[SentenceWords], context: "RunContext") -> None:
        from seglab.models.word_check import remember

        for sentence, words in zip(rows.sentences, outputs, strict=True):
            remember(context, sentence, words)

    def wording(self, key: str) -> str:
        return key

    @property
    def description(self) -> list[Message]:
        return []  # it is the default, and is named only beside another model

    def concerns(self, rows: Rows) -> list[Message]:
        from seglab.engine.health import health

        return health(rows)


class MonpaCut(Monpa):
    """`monpa.cut`, called on each sentence."""

    uses_dictionary = True

    def _cut(self, monpa: Any, texts: Sequence[str]) -> Any:
        return [monpa.cut(text) for text in texts]


MONPA = Monpa()
MONPA_CUT = MonpaCut()
