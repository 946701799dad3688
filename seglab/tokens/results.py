"""The history: each version's latest results for a tokenizer, kept on disk.

Every result is a file of its own, so two notebooks never overwrite each other's.
"""

import json
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from packaging.version import Version

from seglab.errors import SeglabError
from seglab.text.writing.destination import reporting_failure, write_whole
from seglab.tokens.files import cache_folder
from seglab.tokens.records import Speed
from seglab.tokens.tokenizer import Tokenizer

_FORMAT = 1


@dataclass(frozen=True)
class Tally:
    """How a version did against the snapshot that it was last given."""

    version: str
    equal_texts: int
    checked_texts: int


@dataclass(frozen=True)
class Entry:
    version: str
    speed: Speed | None
    snapshot: Tally | None


@dataclass(frozen=True)
class History:
    """Oldest version first. All the speeds are on one set of texts: the one timed last."""

    name: str
    entries: tuple[Entry, ...]

    @property
    def speeds(self) -> list[Speed]:
        return [entry.speed for entry in self.entries if entry.speed]


Kept = TypeVar("Kept", Speed, Tally)


def history(tokenizer: Tokenizer) -> History:
    """What `speed`, `race` and `verify` found for this tokenizer, by version of the library."""
    timed = sorted(_kept(tokenizer, Speed), key=lambda speed: speed.date)
    speeds = {
        speed.version: speed
        for speed in timed
        if speed.texts_fingerprint == timed[-1].texts_fingerprint
    }
    tallies = {tally.version: tally for tally in _kept(tokenizer, Tally)}
    versions = sorted(speeds.keys() | tallies.keys(), key=Version)
    return History(
        tokenizer.name, tuple(Entry(each, speeds.get(each), tallies.get(each)) for each in versions)
    )


def keep_speed(tokenizer: Tokenizer, speed: Speed) -> None:
    _keep(tokenizer, f"speed-{speed.version}-{speed.texts_fingerprint}", speed)


def keep_tally(tokenizer: Tokenizer, tally: Tally) -> None:
    _keep(tokenizer, f"tally-{tally.version}", tally)


def _folder(tokenizer: Tokenizer) -> Path:
    return cache_folder() / "history" / tokenizer.fingerprint


def _keep(tokenizer: Tokenizer, stem: str, result: Speed | Tally) -> None:
    document = {"format": _FORMAT, "result": asdict(result)}
    path = _folder(tokenizer) / f"{stem}.json"
    try:
        with reporting_failure(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, json.dumps(document).encode())
    except SeglabError as error:  # the result itself is still good
        warnings.warn(str(error), stacklevel=2)


def _kept(tokenizer: Tokenizer, kind: type[Kept]) -> Iterator[Kept]:
    for path in _folder(tokenizer).glob(f"{kind.__name__.lower()}-*.json"):
        try:
            document: dict[str, Any] = json.loads(path.read_bytes())
            if document["format"] > _FORMAT:
                raise SeglabError("tokens.newer_format", name=str(path))
            result = kind(**document["result"])
            Version(result.version)
        except (OSError, ValueError, KeyError, TypeError):
            raise SeglabError("tokens.broken_history", path=str(path)) from None
        yield result
