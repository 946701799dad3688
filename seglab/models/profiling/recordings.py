"""What one watched call of a user's function did."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate, compress
from typing import NamedTuple

import torch

from seglab.models.profiled import Obstacle
from seglab.simulation.attention import Shape
from seglab.simulation.profile import AttentionOptions, Kind, Lifetime
from seglab.wording import Message


class NoProfile(Exception):
    """The function's memory cannot be known."""

    def __init__(self, obstacle: Obstacle, error: Message | None = None) -> None:
        super().__init__(obstacle)
        self.obstacle, self.error = obstacle, error


@dataclass(eq=False)
class Made:
    """A tensor's storage. `freed_before` is the position of the first step that finds it gone."""

    size: int
    freed_before: int | None = None
    outlives_call: bool = False
    is_read_on_host: bool = False  # with .cpu() or .numpy(), which on a GPU make a copy

    def free(self, steps: list["Step"]) -> None:
        self.freed_before = len(steps)

    @property
    def lifetime(self) -> Lifetime:
        if not self.outlives_call:
            return "call"
        return "kept" if self.freed_before is None else "next_call"


@dataclass(eq=False)
class Step:
    """One call of an operator. Steps have the same `site` if the same lines of code led to them."""

    site: int
    name: str
    kind: Kind
    dtype: str
    flops: int = 0
    bytes_moved: int = 0
    made: list[Made] = field(default_factory=list)
    attention: tuple[AttentionOptions, Shape] | None = None


class Entry(NamedTuple):
    """The first operation that joins the weights with the texts, such as an embedding."""

    address: int  # of that weight
    weight: Callable[[], torch.Tensor | None]  # a weak reference
    device: torch.device
    shape: tuple[int, ...]  # of its other input
    takes_ids: bool

    @property
    def size(self) -> int:
        return torch.Size(self.shape).numel()


@dataclass(eq=False)
class Recording:
    """One call's steps, and what else it showed.

    Attributes:
        weights: The bytes of each tensor that the function's modules hold or that it used.
        modules: Weak references to those that it went through.
        passes: The input's shape each time that the call came to its entry.
        can_stop: Whether stopping such a call at its entry would leave nothing half done.
    """

    steps: list[Step] = field(default_factory=list)
    entry: Entry | None = None
    passes: list[tuple[int, ...]] = field(default_factory=list)
    weights: tuple[int, ...] = ()
    modules: list[Callable[[], torch.nn.Module | None]] = field(default_factory=list)
    result_bytes: int = 0
    float_types: set[torch.dtype] = field(default_factory=set)
    keeps_gradients: bool = False
    is_compiled: bool = False
    can_stop: bool = False
    obstacle: Obstacle | None = None

    @property
    def peak(self) -> int:
        """The most bytes alive at once, of all the tensors that it made."""
        return self.peak_of(range(len(self.steps)))

    def end_of(self, made: Made) -> int:
        """The step before which it is freed, or else the number of steps."""
        if made.freed_before is None or made.outlives_call:
            return len(self.steps)
        return min(made.freed_before, len(self.steps))

    def peak_of(self, positions: Iterable[int]) -> int:
        """The most bytes alive at once, of the tensors that these steps made."""
        changes = []
        for position in positions:
            for made in self.steps[position].made:
                changes += [(position, made.size), (self.end_of(made), -made.size)]
        return max(accumulate((change for _, change in sorted(changes)), initial=0))

    def keep_steps(self, are_kept: list[bool]) -> None:
        new_positions = list(accumulate(are_kept, initial=0))
        self.steps = list(compress(self.steps, are_kept))
        for made in (each for step in self.steps for each in step.made):
            if made.freed_before is not None:
                made.freed_before = new_positions[made.freed_before]
