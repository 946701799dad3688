"""What a speed test measured. Raw times are kept, and every statistic is derived from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median

import psutil

from seglab.tokens.files import fingerprint
from seglab.tokens.stopwatch import Round

OPERATIONS = ("encode", "encode_batch", "decode_batch")
Times = Mapping[str, Sequence[float]]  # by operation, one for each round


@dataclass(frozen=True)
class Wait:
    """The same characters through `encode_batch` and through monpa's model."""

    characters: int
    tokenizer_seconds: float
    model_seconds: float
    device: str  # "CPU" or "GPU"

    @property
    def share(self) -> float:
        return self.tokenizer_seconds / (self.tokenizer_seconds + self.model_seconds)


@dataclass(frozen=True)
class Speed:
    """Megabytes are millions of bytes of the UTF-8 text, for decoding too."""

    name: str
    version: str
    date: str
    cores: int
    texts: int
    size: int  # bytes
    tokens: int
    batch_agrees: bool
    has_decode_batch: bool  # if not, `decode` was timed in a loop
    fresh: Times = field(repr=False)
    repeated: Times = field(repr=False)
    texts_fingerprint: str = field(repr=False)
    ids_fingerprint: str = field(repr=False)
    wait: Wait | None = None

    def seconds(self, operation: str, *, repeated: bool = False) -> float:
        return median((self.repeated if repeated else self.fresh)[operation])

    def mb_per_second(self, operation: str, *, repeated: bool = False) -> float:
        return self.size / 1e6 / self.seconds(operation, repeated=repeated)

    def tokens_per_second(self, operation: str, *, repeated: bool = False) -> float:
        return self.tokens / self.seconds(operation, repeated=repeated)

    def batch_speedup(self, *, repeated: bool = False) -> float:
        loop, batch = (self.seconds(name, repeated=repeated) for name in OPERATIONS[:2])
        return loop / batch


def speed_of(name: str, texts: list[str], rounds: Sequence[Round]) -> Speed:
    first = rounds[0]
    fresh, repeated = (
        {op: [each["seconds"][op][which] for each in rounds] for op in OPERATIONS}
        for which in (0, 1)
    )
    return Speed(
        name=name,
        version=first["version"],
        date=now(),
        cores=_usable_cores(),
        texts=len(texts),
        size=sum(len(text.encode()) for text in texts),
        tokens=sum(map(len, first["ids"])),
        batch_agrees=all(each["batch_agrees"] for each in rounds),
        has_decode_batch=first["has_decode_batch"],
        fresh=fresh,
        repeated=repeated,
        texts_fingerprint=fingerprint(texts),
        ids_fingerprint=fingerprint(first["ids"]),
    )


def too_close(one: Sequence[float], other: Sequence[float]) -> bool:
    """Whether two sets of times overlap, leaving out the slowest of each as a likely hiccup."""
    first, second = (sorted(times)[: max(1, len(times) - 1)] for times in (one, other))
    return first[0] <= second[-1] and second[0] <= first[-1]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _usable_cores() -> int:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # not on macOS
        return len(process.cpu_affinity())
    return psutil.cpu_count() or 1
