"""Two versions of the library on the same file and texts, each in a process of its own."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from seglab.errors import SeglabError
from seglab.progress import Progress, Steps
from seglab.progress_bar import finish_with_bar
from seglab.tokens import stopwatch
from seglab.tokens.records import Speed, speed_of
from seglab.tokens.results import keep_speed
from seglab.tokens.snapshots import Check, compare, snapshot_of
from seglab.tokens.stopwatch import Round
from seglab.tokens.texts import Texts
from seglab.tokens.timing import DEFAULT_REPEATS, round_by_round, timed_texts
from seglab.tokens.tokenizer import CAN_LOOK_INSIDE, LIBRARY_VERSION, Tokenizer
from seglab.tokens.versions import installing, last_line, parse_version, run_python

USUAL_RIVAL = "1.0.0" if CAN_LOOK_INSIDE else "0.23.3"


@dataclass(frozen=True)
class Race:
    installed: Speed
    other: Speed
    check: Check

    def speedup(self, operation: str, *, repeated: bool = False) -> float:
        """How many times as fast the other version is."""
        installed, other = (
            speed.seconds(operation, repeated=repeated) for speed in (self.installed, self.other)
        )
        return installed / other


def race(
    tokenizer: Tokenizer, texts: Texts, *, version: str, repeats: int = DEFAULT_REPEATS
) -> Race:
    """Race the installed `tokenizers` against another version, and compare their IDs.

    The first race against a version downloads it with pip into seglab's cache folder. The
    environment stays as it is.
    """
    return finish_with_bar(racing(tokenizer, texts, version, repeats))


def racing(tokenizer: Tokenizer, texts: Texts, version: str, repeats: int) -> Steps[Race]:
    """The two take turns, so that a drifting machine treats both alike."""
    version = parse_version(version)
    if version == LIBRARY_VERSION:
        raise SeglabError("tokens.same_version", version=version)
    corpus = timed_texts(texts, repeats)
    folder = yield from installing(version)
    ours: list[Round] = []
    theirs: list[Round] = []
    with tempfile.TemporaryDirectory() as scratch:
        request = Path(scratch, "request.json")
        request.write_text(json.dumps({"spec": tokenizer.whole.spec, "texts": corpus}), "ascii")
        for progress in round_by_round(repeats):
            ours.append((yield from _round(LIBRARY_VERSION, request, None, progress)))
            theirs.append((yield from _round(version, request, folder, progress)))
    if theirs[0]["version"] == ours[0]["version"]:  # the import fell through to the installed one
        raise SeglabError("tokens.damaged_install", version=version, path=str(folder))

    installed, other = (speed_of(tokenizer.name, corpus, rounds) for rounds in (ours, theirs))
    keep_speed(tokenizer, installed)
    keep_speed(tokenizer, other)
    expected, found = (
        snapshot_of(tokenizer, dict(zip(corpus, first["ids"], strict=True)), first["version"])
        for first in (ours[0], theirs[0])
    )
    return Race(installed, other, compare(expected, found))


def _round(version: str, request: Path, folder: Path | None, progress: Progress) -> Steps[Round]:
    arguments = [stopwatch.__file__, str(request), *([str(folder)] if folder else [])]
    child = yield from run_python(arguments, progress)
    if child.returncode:
        reason = last_line(child.stderr) or child.returncode
        raise SeglabError("tokens.race_failed", version=version, reason=reason)
    result: Round = json.loads(child.stdout.splitlines()[-1])  # the library may print warnings
    return result
