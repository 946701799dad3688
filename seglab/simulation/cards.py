"""The room that a run has: a GPU with CUDA's allocator, real or simulated, or a device's RAM."""

from typing import NamedTuple

from seglab.device_kinds import KindName
from seglab.errors import SeglabError
from seglab.simulation.allocator import Pool, bytes_in
from seglab.simulation.memory_trace import Failure
from seglab.sizes import GIB, MIB, format_size, parse_memory_limit

# cuBLAS takes one of these at its first multiplication and never frees it. cuBLASLt adds its own.
WORKSPACE, LARGE_WORKSPACE, LT_WORKSPACE = 8_519_680, 32 * MIB, MIB
CONTEXT = 512 * MIB  # an allowance for what CUDA itself takes from a GPU

Capability = tuple[int, int]  # CUDA's compute capability
_TURING, _HOPPER = (7, 5), (9, 0)


class Card(NamedTuple):
    name: str
    usable: int  # the bytes that torch can reserve
    capability: Capability = _TURING
    falling: bool = False  # the order of its addresses, which decides between equal gaps
    # What a real one has now, besides seglab's models.
    pool: Pool = ()
    own_cap: int | None = None  # from the user's `set_per_process_memory_fraction`
    other_programs: int = 0

    @classmethod
    def of(cls, name: str, total: float, capability: Capability) -> "Card":
        """A GPU with that much memory in all, less what CUDA itself takes."""
        return cls(name, int(total - min(CONTEXT, total / 25)), capability)

    @property
    def workspace(self) -> tuple[int, int]:
        return LARGE_WORKSPACE if self.capability >= _HOPPER else WORKSPACE, LT_WORKSPACE

    def limit(self, cap: int | None) -> int:
        """The most that torch may reserve under a run's cap."""
        return min(each for each in (self.usable, self.own_cap, cap) if each is not None)

    def out_of_memory(self, cap: int | None, batch: int, sentences: int, needed: int) -> Failure:
        room = self.limit(cap)
        is_capped = room < self.usable
        return Failure(
            "out_of_memory",
            batch,
            sentences,
            needed if needed > room else 0,  # gaps that earlier batches left can be the cause
            room,
            limit="cap" if is_capped else "gpu",
            own_tensors=bytes_in(self.pool, "user"),
            other_programs=0 if is_capped else self.other_programs,
        )


class Host(NamedTuple):
    """A CPU or an Apple GPU, which take their memory from the system."""

    kind: KindName
    total: int
    available: int

    @property
    def capability(self) -> None:
        return None

    def out_of_memory(self, cap: int | None, batch: int, sentences: int, needed: int) -> Failure:
        return Failure("out_of_memory", batch, sentences, 0, self.available, limit="ram")


Room = Card | Host

DEFAULT_CARD = "T4"
CARDS = {
    "T4": Card.of("T4", 14.56 * GIB, _TURING),
    "L4": Card.of("L4", 22 * GIB, (8, 9)),
    "A100": Card.of("A100", 39 * GIB, (8, 0)),
    "H100": Card.of("H100", 79 * GIB, _HOPPER),
}


def find_card(card: str | int | Card) -> Card:
    """A GPU by its name, or a T4 on which torch can use so much memory."""
    if isinstance(card, Card):
        return card
    if (name := str(card).strip().upper()) in CARDS:
        return CARDS[name]
    try:
        size = parse_memory_limit(card)
    except SeglabError:
        raise SeglabError("simulation.no_such_card", card=card, choices=", ".join(CARDS)) from None
    return Card(f"{format_size(size).replace('.00', '')} GPU", size)
