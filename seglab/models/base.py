"""The protocol that every model follows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from seglab.errors import SeglabError
from seglab.models.check import Check
from seglab.progress import Steps
from seglab.simulation.footprints import Footprint
from seglab.text.batches import Plan
from seglab.text.rows import Rows
from seglab.wording import Message, entries

if TYPE_CHECKING:
    import pandas as pd
    import torch

    from seglab.models.ram_guard import RamGuard
    from seglab.probes.context import RunContext

# Positions in a batch, each with its output. The engine may give a sentence's words in parts.
BatchOutputs = list[tuple[int, Any]]


class ModelKey(NamedTuple):
    """Tells models apart. Only runs with one key `as_given` share a baseline, or are compared.

    `version` is a digest of a user's code, settings and weights, so an edited function has another.
    """

    name: str
    version: str = ""
    dtype: str | None = None
    max_length: int | None = None

    @property
    def as_given(self) -> "ModelKey":
        """Without the type and the limit that seglab was asked for."""
        return ModelKey(self.name, self.version)

    @property
    def change(self) -> Message | None:
        """Such as "float16, max length 128"."""
        limit = Message("change.limit", value=self.max_length) if self.max_length else None
        dtype = Message("batching.named", name=self.dtype) if self.dtype else None
        return (
            Message("change.and", first=dtype, second=limit) if dtype and limit else dtype or limit
        )


class BaseModel(ABC):
    """Takes a batch of sentences, and gives an output for each.

    Attributes:
        footprint: Its use of memory.
        source: The name or folder that opens it, if it was given as one.
        is_prepared: Whether it can run as it is. If not, `preparing` gives one that can.
        splits_rows: Whether a row can become several sentences.
        gives_words: Whether each output is a sentence's words.
        is_exact: Whether an output that is not the reference's makes a run wrong.
        uses_dictionary: Whether its outputs follow a user dictionary.
        can_remember: Whether a run of the reference can stand for it in later checks.
        takes_dtype: Whether it can run in another type.
        takes_max_length: Whether seglab can set its limit.
        unused_weights: The bytes of the model as given, if they stay on the GPU beside its copy.
        ram_guard: Keeps a run within the RAM, where the footprint alone cannot.
    """

    key: ModelKey
    footprint: Footprint
    source: str | None = None
    is_prepared = True
    splits_rows = False
    gives_words = False
    is_exact = True
    uses_dictionary = False
    can_remember = False
    takes_dtype = False
    takes_max_length = False
    unused_weights = 0
    ram_guard: "RamGuard | None" = None

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def lasting_key(self) -> ModelKey:
        """Once it is prepared: a key that is the same in every process, and so sees less."""
        return self.key

    @property
    def is_changed(self) -> bool:
        """Whether it has a `dtype` or a `max_length`. Its `reference` then has neither."""
        return self.key != self.key.as_given

    @property
    def chooses_batches(self) -> bool:
        """Whether it splits what it is given, to keep within memory."""
        return self.footprint.chooses_batches

    # From rows to sentences, and back.

    @property
    def takes_pairs(self) -> bool:
        """Whether a sentence can be two texts, which only a row that goes in whole can be."""
        return not self.splits_rows

    def rows_of(self, column: "pd.Series[Any]", pair: "pd.Series[Any] | None" = None) -> Rows:
        """`pair` has each row's second text."""
        if self.takes_pairs:
            return Rows.whole(column, pair)
        if pair is not None:
            raise SeglabError("pairs.not_for_monpa", pair=pair.name)
        return Rows.of(column)

    def with_lengths(self, rows: Rows) -> Rows:
        """The rows with its own lengths for them, as far as those are known with no call of it."""
        return rows

    def with_new_lengths(self, rows: Rows) -> Rows:
        """Once it is prepared: other rows, with its lengths for them. It keeps nothing of them."""
        return rows

    def preparing(
        self, rows: Rows, device: "torch.device | None" = None
    ) -> Steps[tuple[Rows, "BaseModel"]]:
        """The rows with their lengths, and the model with its footprint for them.

        `device` is where it will run. A simulation gives none.
        """
        yield from ()
        return rows, self

    @abstractmethod
    def row_output(self, outputs: Sequence[Any]) -> Any:
        """A row's output, from those of its sentences."""

    # Running.

    @abstractmethod
    def run_batch(
        self, texts: Sequence[str], context: "RunContext", memory_limit: int | None = None
    ) -> Iterator[BatchOutputs]:
        """Yields once or, if it chooses its own batches, after each of them."""

    @property
    @abstractmethod
    def warm_up_texts(self) -> tuple[Sequence[str], Sequence[str]]:
        """Its first batch, which is one short text, and then a more typical one."""

    def load(self) -> float:
        """Imports what it needs, and returns the seconds that this took the first time."""
        return 0.0

    # The check.

    @property
    def reference(self) -> "BaseModel":
        """The model whose outputs for one sentence at a time are the right ones."""
        return self

    @abstractmethod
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
        """Compares the outputs of the rows in `sample` with the reference's.

        `plan` has the batches that made them. If `timed`, it also
        gives the reference's characters a second.
        """

    def agrees(self, outputs: Sequence[Any], others: Sequence[Any]) -> bool:
        """Whether two lists of outputs for the same texts differ by no more than rounding."""
        return list(outputs) == list(others)

    def remember(self, rows: Rows, outputs: Sequence[Any], context: "RunContext") -> None:
        """Keeps the outputs of a run of the reference, if it `can_remember`."""
        raise NotImplementedError

    # Wording.

    def wording(self, key: str) -> str:
        """The wording key to use for this model, in place of one that may speak of monpa."""
        return _for_any_model(key)

    @property
    def description(self) -> list[Message]:
        """What a line about its data or its results says of it."""
        return [Message("model.named", name=self.name)]

    @abstractmethod
    def concerns(self, rows: Rows) -> list[Message]:
        """A short phrase for each thing in the rows that it will handle badly."""

    @property
    def warnings(self) -> list[Message]:
        """What the user can fix in it."""
        return []

    @property
    def caveats(self) -> list[Message]:
        """What its simulation leaves out."""
        return []

    @property
    def simulation_notes(self) -> list[Message]:
        """Its `caveats`, or why it has no simulation."""
        return self.caveats

    @property
    def margin_notes(self) -> list[Message]:
        """The room for error that "fits" leaves, if it leaves any."""
        return []


def shared_wording(models: Iterable[BaseModel], key: str) -> str:
    """The wording key for a heading over the results of all these models."""
    keys = {model.wording(key) for model in models}
    # The model as given is the reference of the others too.
    if of_change := [each for each in keys if each.startswith("change.")]:
        return of_change[0]
    return keys.pop() if len(keys) == 1 else _for_any_model(key)


def _for_any_model(key: str) -> str:
    entry = key.partition(".")[2]
    return f"any_model.{entry}" if entry in entries("any_model") else key
