"""A user's model as far as seglab knows it, which is all that a saved run has of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

from seglab.errors import SeglabError
from seglab.files.stored import Amount, Count
from seglab.models.base import BaseModel, BatchOutputs, ModelKey
from seglab.models.check import Check, FloatType
from seglab.progress import Steps
from seglab.simulation.footprints import UnknownFootprint
from seglab.simulation.profile import Positive, Profile
from seglab.simulation.profiled_footprint import ProfiledFootprint
from seglab.sizes import format_size
from seglab.text.batches import Plan
from seglab.text.rows import Rows
from seglab.wording import Message

if TYPE_CHECKING:
    import pandas as pd

    from seglab.probes.context import RunContext

# What watching a model can show. Each is a key in `model.toml`.
Waste = Literal["gradients", "keeps_tensors"]
Caveat = Literal["cudnn", "compiled"]
Obstacle = Literal[
    "autocast",
    "backward",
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


@dataclass(frozen=True)
class ModelFacts:
    """What the user said of a model, and what watching it showed.

    Attributes:
        version: As in `ModelKey`. It is empty until the model has been watched.
        inner_batch_size: If it splits what it is given into batches of its own.
        tolerance: The user's, for the check.
        rounding: What the check allows for the least exact floats that it computes with.
        dtype, max_length: Those that seglab ran it with, if it was asked for any.
        unused_weights: As in `BaseModel`.
    """

    name: str
    version: str = ""
    remarks: tuple[Remark, ...] = ()
    inner_batch_size: Count | None = None
    tolerance: Amount | None = None
    rounding: Amount = 0
    dtype: FloatType | None = None
    max_length: Positive | None = None
    unused_weights: Count = 0


class ProfiledModel(BaseModel):
    """It takes each row whole, and can be simulated if it has a profile. It cannot run.

    `original` is the model as given, if this one has another type or limit.
    """

    def __init__(
        self,
        facts: ModelFacts,
        profile: Profile | None = None,
        original: "ProfiledModel | None" = None,
    ) -> None:
        self._original = original
        self._know(facts, profile)

    def _know(self, facts: ModelFacts, profile: Profile | None) -> None:
        self.facts, self.profile = facts, profile
        self.key = ModelKey(facts.name, facts.version, facts.dtype, facts.max_length)
        self.unused_weights = facts.unused_weights
        self.footprint = ProfiledFootprint(profile) if profile else UnknownFootprint(self._obstacle)

    def row_output(self, outputs: Sequence[Any]) -> Any:
        """None for a row with no text, and a list for a row with several texts."""
        if len(outputs) == 1:
            return outputs[0]
        return list(outputs) or None

    def run_batch(
        self, texts: Sequence[str], context: "RunContext", memory_limit: int | None = None
    ) -> Iterator[BatchOutputs]:
        raise SeglabError("model.no_outputs")

    @property
    def warm_up_texts(self) -> tuple[Sequence[str], Sequence[str]]:
        raise SeglabError("model.no_outputs")

    @property
    def reference(self) -> "ProfiledModel":
        return self._original or self

    def checking(
        self,
        rows: Rows,
        outputs: Sequence[Any],
        plan: Plan,
        sample: list[int],
        context: "RunContext",
        *,
        timed: bool = False,
    ) -> Steps[tuple[Check, float | None]]:
        raise SeglabError("model.no_outputs")

    def wording(self, key: str) -> str:
        if self.is_changed and key in ("batching.check", "batching.head_check"):
            return key.replace("batching.", "change.")
        return super().wording(key)

    def concerns(self, rows: Rows) -> list[Message]:
        if not len(rows):
            return [Message("job.no_rows")]
        empty = [Message("job.empty_rows", rows=rows.empty_rows)] if rows.empty_rows else []
        return [*empty, *rows.pairing, *rows.truncation, *rows.dropping]

    @property
    def warnings(self) -> list[Message]:
        if size := self.facts.inner_batch_size:
            return [Message("model.splits", size=size), *self._remarks(Waste)]
        return self._remarks(Waste)

    @property
    def caveats(self) -> list[Message]:
        if size := self.facts.unused_weights:
            unused = Message("change.unused_not_simulated", size=format_size(size))
            return [*self._remarks(Caveat), unused]
        return self._remarks(Caveat)

    @property
    def simulation_notes(self) -> list[Message]:
        return self.caveats if self.profile else [Message("model.no_figure", why=self._obstacle)]

    @property
    def margin_notes(self) -> list[Message]:
        return [Message("model.margin")]

    @property
    def _obstacle(self) -> Message:
        """Why it has no profile."""
        return next(iter(self._remarks(Obstacle)), Message("model.absent"))

    def _remarks(self, kind: object) -> list[Message]:
        return [Message(f"model.{each}") for each in self.facts.remarks if each in get_args(kind)]


class NoModel(ProfiledModel):
    """Stands for a user's model that is still to be chosen."""

    def rows_of(self, column: "pd.Series[Any]", pair: "pd.Series[Any] | None" = None) -> Rows:
        raise SeglabError("model.none_chosen")


NO_MODEL = NoModel(ModelFacts(""))
