"""What a run is asked to do."""

from dataclasses import dataclass
from typing import Literal

from seglab.arguments import whole_number
from seglab.errors import SeglabError
from seglab.sizes import parse_memory_limit

STRATEGIES = ("per_row", "all_at_once", "chunked", "fast")
BASELINE = "cut"  # a loop over monpa.cut, measured like a strategy

CheckRows = int | Literal["auto", "all"]


@dataclass(frozen=True)
class Defaults:
    rows: int
    batch_size: int


def defaults_for(device_kind: str) -> Defaults:
    """A first result within seconds on two cores; on a GPU, the usual recipe for monpa."""
    return Defaults(100, 100) if device_kind == "cuda" else Defaults(30, 8)


@dataclass(frozen=True)
class Settings:
    strategy: str
    batch_size: int | None = None  # like `sort`, only for "chunked"
    sort: bool = False
    memory_limit: int | None = None

    @classmethod
    def of(
        cls, strategy: str, batch_size: int, sort: bool, memory_limit: int | str | None
    ) -> "Settings":
        """From a user's arguments, checked."""
        if strategy not in (*STRATEGIES, BASELINE):
            raise SeglabError(
                "run.no_such_strategy", strategy=strategy, choices=", ".join(STRATEGIES)
            )
        batch_size = whole_number("batch_size", batch_size)
        limit = None if memory_limit is None else parse_memory_limit(memory_limit)
        if strategy == "chunked":
            return cls(strategy, batch_size, bool(sort), limit)
        return cls(strategy, memory_limit=limit)


def checked_rows_option(value: CheckRows) -> CheckRows:
    if value in ("auto", "all"):
        return value
    if isinstance(value, str):
        raise SeglabError("run.bad_check_rows", value=value)
    return whole_number("check_rows", value, least=0)
