"""What a tuning answers, whether it was measured or simulated."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from seglab.models.base import BaseModel
from seglab.tuning.ways import Tried
from seglab.wording import Message

HEADROOM = 0.8  # the share of the memory limit that a recommendation may use
WORTHWHILE = 1.1  # times the speed

T = TypeVar("T", bound=Tried)


@dataclass(frozen=True)
class Answer(ABC, Generic[T]):
    """The best way to batch with "chunked". All figures are of `chosen`, unless they name another.

    Attributes:
        plain: The best size for the rows in their own order, which may be `chosen` itself.
        only_plain: Why no other way was tried, if none could help.
    """

    chosen: T
    plain: T
    seconds: float  # that the tuning took
    only_plain: Message | None = field(default=None, kw_only=True)

    @abstractmethod
    def seconds_of(self, trial: T) -> float:
        """The expected time for the whole data."""

    @property
    @abstractmethod
    def cut_seconds(self) -> float:
        """The expected time for the whole data, one sentence at a time."""

    @property
    def options(self) -> dict[str, Any]:
        """`batch_size`, `max_tokens` and `sort`, as `run`, `simulate` and `apply` take them."""
        return self.chosen.options

    @property
    def batch_size(self) -> int:
        return self.plain.batch_size

    @property
    def model(self) -> BaseModel:
        return self.chosen.settings.model

    @property
    def memory_limit(self) -> int | None:
        return self.chosen.settings.memory_limit

    @property
    def forecast_seconds(self) -> float:
        return self.seconds_of(self.chosen)

    @property
    def times_cut(self) -> float:
        return self.cut_seconds / self.forecast_seconds

    @property
    def times_plain(self) -> float:
        return self.seconds_of(self.plain) / self.forecast_seconds

    @property
    def batching_pays(self) -> bool:
        """Whether the recommendation beats one sentence at a time by a tenth or more."""
        return self.chosen.typical_size > 1 and self.times_cut >= WORTHWHILE
