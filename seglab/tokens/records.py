"""What a speed test measured, and the history of each version's latest results on disk.

Every result in the history is a file of its own, so two notebooks never overwrite each other's.
"""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import Annotated, TypeVar

import psutil
from packaging.version import Version
from platformdirs import user_cache_path
from pydantic import AfterValidator

from seglab.errors import SeglabError
from seglab.files.destination import reporting_failure
from seglab.files.source import find_source
from seglab.files.stored import StoredFormat, validate
from seglab.tokens.stopwatch import Round
from seglab.tokens.tokenizer import Tokenizer, as_tokenizer, fingerprint

OPERATIONS = ("encode", "encode_batch", "decode_batch")
T = TypeVar("T")
Times = Mapping[str, Sequence[float]]  # by operation, one for each round

_FORMAT = StoredFormat(version_key="format")
_VERIFICATION = "tally"  # the prefix of a verification's file name


def _valid_version(text: str) -> str:
    Version(text)  # raises a ValueError, which pydantic reports
    return text


_Version = Annotated[str, AfterValidator(_valid_version)]


@dataclass(frozen=True)
class Wait:
    """How long `encode_batch` and monpa's model each take on the same characters."""

    characters: int
    tokenizer_seconds: float
    model_seconds: float
    device: str  # "CPU" or "GPU"

    @property
    def share(self) -> float:
        return self.tokenizer_seconds / (self.tokenizer_seconds + self.model_seconds)


@dataclass(frozen=True)
class Speed:
    """One version's speed test. A megabyte is a million bytes of UTF-8 text, in decoding too."""

    name: str
    version: _Version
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
        date=datetime.now(UTC).isoformat(timespec="microseconds"),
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


def _usable_cores() -> int:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # not on macOS
        return len(process.cpu_affinity())
    return psutil.cpu_count() or 1


@dataclass(frozen=True)
class Verification:
    """How a version did against the snapshot that it was last given."""

    version: _Version
    equal_texts: int
    checked_texts: int


@dataclass(frozen=True)
class VersionResults:
    version: _Version
    speed: Speed | None
    snapshot: Verification | None


@dataclass(frozen=True)
class History:
    """A tokenizer's results, oldest version first. All speeds are of the texts timed last."""

    name: str
    entries: tuple[VersionResults, ...]

    @property
    def speeds(self) -> list[Speed]:
        return [entry.speed for entry in self.entries if entry.speed]


def history(tokenizer: Tokenizer) -> History:
    """What `speed`, `race` and `verify` found for this tokenizer, by version of the library."""
    tokenizer = as_tokenizer(tokenizer)
    timed = sorted(_kept(tokenizer, "speed", Speed), key=lambda speed: speed.date)
    speeds = {
        speed.version: speed
        for speed in timed
        if speed.texts_fingerprint == timed[-1].texts_fingerprint
    }
    verifications = {each.version: each for each in _kept(tokenizer, _VERIFICATION, Verification)}
    versions = sorted(speeds.keys() | verifications.keys(), key=Version)
    return History(
        tokenizer.name,
        tuple(VersionResults(each, speeds.get(each), verifications.get(each)) for each in versions),
    )


def keep_speed(tokenizer: Tokenizer, speed: Speed) -> None:
    _keep(tokenizer, f"speed-{speed.version}-{speed.texts_fingerprint}", speed)


def keep_verification(tokenizer: Tokenizer, verification: Verification) -> None:
    _keep(tokenizer, f"{_VERIFICATION}-{verification.version}", verification)


def cache_folder() -> Path:
    return Path(os.environ.get("SEGLAB_CACHE") or user_cache_path("seglab", appauthor=False))


def _folder(tokenizer: Tokenizer) -> Path:
    return cache_folder() / "history" / tokenizer.fingerprint


def _keep(tokenizer: Tokenizer, stem: str, result: Speed | Verification) -> None:
    path = _folder(tokenizer) / f"{stem}.json"
    try:
        with reporting_failure(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        _FORMAT.save(path, {"result": asdict(result)})
    except SeglabError as error:  # the result itself is still good
        warnings.warn(str(error), stacklevel=2)


def _kept(tokenizer: Tokenizer, prefix: str, kind: type[T]) -> Iterator[T]:
    for path in _folder(tokenizer).glob(f"{prefix}-*.json"):
        try:
            document = _FORMAT.load(find_source(path, str(path)), dict)
            yield validate(document.get("result"), kind, str(path))
        except SeglabError as error:
            if error.message.key == "stored.newer":
                raise
            raise SeglabError("tokens.broken_history", path=str(path)) from None
