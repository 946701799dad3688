"""A run's memory, batch by batch: measured, simulated or forecast. Sizes are in bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import PlainSerializer

from seglab.device_kinds import KINDS, DeviceKind, KindName
from seglab.errors import SeglabError
from seglab.files.stored import Amount, Count
from seglab.sizes import format_size
from seglab.wording import Message

Limit = Literal["cap", "gpu", "ram"]


class Reading(NamedTuple):
    reserved: Count
    allocated: Count

    @property
    def free(self) -> int:
        """Reserved, but holding no tensor."""
        return max(0, self.reserved - self.allocated)


FIGURES = Reading._fields
NOTHING = Reading(0, 0)
NamedReading = Annotated[Reading, PlainSerializer(Reading._asdict)]  # stored with its names


@dataclass(frozen=True, slots=True)
class TracedBatch:
    sentences: Count
    longest: Count  # characters
    longest_row: Count  # by position
    seconds: Amount  # 0 unless measured
    peak: NamedReading
    after: NamedReading


@dataclass(frozen=True)
class Failure:
    """A batch that did not fit: "over_limit" if the lab stopped it, "refused" if never started."""

    kind: Literal["out_of_memory", "over_limit", "refused"]
    batch: Count  # by position
    sentences: Count  # 0 if the model itself did not fit
    needed: Count  # 0 if all that is known is that it is more than `room`
    room: Count
    limit: Limit | None = None  # what set `room`, if memory ran out
    own_tensors: Count = 0  # the user's, which are part of `needed`
    other_programs: Count = 0  # on the GPU, outside `room`
    kept: Count = 0  # the results, and all else that outlives a batch, if they are the cause

    @property
    def message(self) -> Message:
        if self.kept:
            sizes = {"kept": format_size(self.kept), "room": format_size(self.room)}
            return Message("run.results_too_large", **sizes)
        if self.limit:
            key = "ran_out" if self.sentences else "no_room"
            return Message(f"run.{key}", batch=self.batch + 1, why=self.why)
        sizes = {"needed": format_size(self.needed), "room": format_size(self.room)}
        return Message(f"run.{self.kind}", batch=self.batch + 1, sentences=self.sentences, **sizes)

    @property
    def outcome(self) -> Message:
        """A word or two to show in place of a time."""
        return Message("batching.failed_stopped" if self.kept else f"batching.failed_{self.kind}")

    @property
    def why(self) -> Message:
        """What was needed, what the limit was, and the remedy."""
        return Message(
            "run.needs_size" if self.needed else "run.needs_more",
            what=Message("run.batch_at_once" if self.sentences else "run.model", n=self.sentences),
            needed=format_size(self.needed),
            limit=Message(f"run.limit_{self.limit}", room=format_size(self.room)),
            remedy=self._remedy(),
        )

    def error(self) -> SeglabError:
        return SeglabError.of(self.message)

    def _remedy(self) -> Message:
        can_shrink, whole = self.sentences > 1, self.room + self.other_programs
        remedy = Message("run.use_smaller" if can_shrink else f"run.more_{self.limit}")
        taken = max(self.own_tensors, self.other_programs)
        if taken <= whole / 10:
            return remedy
        holder = "own_tensors" if taken == self.own_tensors else "other_programs"
        fits_without = taken >= whole / 2 and self.needed - self.own_tensors <= whole
        if fits_without or taken >= 0.9 * whole or not can_shrink:
            remedy = Message(f"run.free_{holder}")
        return Message(f"run.{holder}", size=format_size(taken), remedy=remedy)


@dataclass(frozen=True)
class MemoryTrace:
    """A measured trace has the batches that ran. Any other has those that it worked out."""

    kind: KindName
    total: int
    before: Reading
    batches: tuple[TracedBatch, ...]
    cap: int | None = None
    failure: Failure | None = None
    method: Literal["measured", "simulated", "forecast"] = "measured"
    card: str = ""  # the simulated GPU's name
    chosen: tuple[int, ...] = ()  # positions, if only some batches are here
    fails_by_margin: bool = False  # with no margin for error, it would fit

    @property
    def device(self) -> DeviceKind:
        return KINDS[self.kind]

    @property
    def is_measured(self) -> bool:
        return self.method == "measured"

    @property
    def origin(self) -> Message:
        """Where the figures come from, such as "simulated T4"."""
        return Message(f"simulation.{self.method}", place=self.device.place, card=self.card)

    @property
    def fits(self) -> bool:
        return self.failure is None

    @property
    def limit(self) -> int:
        return min(self.total, self.cap or self.total)

    @property
    def positions(self) -> Sequence[int]:
        """The position in the whole run of each of `batches`."""
        return self.chosen or range(len(self.batches))

    @property
    def peak_reserved(self) -> int:
        return max([self.before.reserved, *(batch.peak.reserved for batch in self.batches)])

    @property
    def peak_allocated(self) -> int:
        return max([self.before.allocated, *(batch.peak.allocated for batch in self.batches)])

    @property
    def peaks(self) -> Reading | None:
        """The peaks to show. None if no batch started, or if a simulation ended early."""
        has_peaks = self.batches and (self.fits or self.is_measured)
        return Reading(self.peak_reserved, self.peak_allocated) if has_peaks else None

    @property
    def demand(self) -> int:
        """The peak that a cap counts or, if memory ran out, what that batch needed."""
        needed = self.failure.needed if self.failure and self.failure.limit else 0
        return max(needed, int(getattr(self, f"peak_{self.device.capped_figure}")))

    @property
    def after(self) -> Reading:
        return self.batches[-1].after if self.batches else self.before

    @property
    def peak_batch(self) -> int:
        """Which of `batches` has the most allocated."""
        return max(range(len(self.batches)), key=lambda at: self.batches[at].peak.allocated)

    @property
    def message(self) -> Message:
        """The peaks, or why there are none."""
        if peaks := self.peaks:
            sizes = {name: format_size(size) for name, size in peaks._asdict().items()}
            key = "peaks" if self.is_measured else "fits"
            return Message(f"simulation.{key}", origin=self.origin, **sizes)
        if not (failure := self.failure) or not self.card:
            return Message("simulation.no_batch", origin=self.origin)
        if self.fails_by_margin:
            room = format_size(failure.room)
            return Message(
                "model.may_not_fit", origin=self.origin, batch=failure.batch + 1, room=room
            )
        key = "out_of_memory" if failure.sentences else "no_room"
        fields = {"origin": self.origin, "batch": failure.batch + 1, "why": failure.why}
        return Message(f"simulation.{key}", **fields)

    def __repr__(self) -> str:
        return f"<{self.message}>"
