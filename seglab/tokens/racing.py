"""Two versions of the library on the same file and texts, each in a process of its own.

The other version is installed alone in a folder of the cache.
"""

import json
import os
import platform
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from seglab.errors import SeglabError
from seglab.progress import Progress, Steps, finish_with_bar
from seglab.tokens import stopwatch
from seglab.tokens.records import Speed, cache_folder, keep_speed, speed_of
from seglab.tokens.snapshots import IdCheck, compare, snapshot_of
from seglab.tokens.stopwatch import Round
from seglab.tokens.texts import Texts
from seglab.tokens.timing import DEFAULT_REPEATS, round_by_round, timed_texts
from seglab.tokens.tokenizer import IS_0X, LIBRARY_VERSION, Tokenizer, as_tokenizer
from seglab.wording import Message

DEFAULT_OTHER_VERSION = "1.0.0" if IS_0X else "0.23.3"

_VERSION = re.compile(r"(\d{1,3}\.\d{1,3})(\.\d{1,3})?((?:a|b|rc)\d{1,3})?", re.ASCII)
# A wheel and nothing else: no other package comes with it, and no build script runs.
_PIP_INSTALL = "-m pip install --no-deps --only-binary :all: --no-user --no-input --retries 1"
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Race:
    installed: Speed
    other: Speed
    check: IdCheck

    def speedup(self, operation: str, *, repeated: bool = False) -> float:
        """How many times as fast the other version is."""
        installed = self.installed.seconds(operation, repeated=repeated)
        return installed / self.other.seconds(operation, repeated=repeated)


def race(
    tokenizer: Tokenizer, texts: Texts, *, version: str, repeats: int = DEFAULT_REPEATS
) -> Race:
    """Race the installed `tokenizers` against another version, and compare their IDs.

    The first race against a version downloads it with pip into seglab's cache folder. The
    environment stays as it is.
    """
    return finish_with_bar(racing(as_tokenizer(tokenizer), texts, version, repeats))


def racing(tokenizer: Tokenizer, texts: Texts, version: str, repeats: int) -> Steps[Race]:
    """`race` in steps. The two take turns, so that a drifting machine treats both alike."""
    version = parse_version(version)
    if version == LIBRARY_VERSION:
        raise SeglabError("tokens.same_version", version=version)
    corpus = timed_texts(texts, repeats)
    folder = yield from installing(version)
    ours: list[Round] = []
    theirs: list[Round] = []
    with tempfile.TemporaryDirectory() as scratch:
        request = Path(scratch, "request.json")
        request.write_text(json.dumps({"spec": tokenizer.unpadded.spec, "texts": corpus}), "ascii")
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
    return Race(installed, other, compare(expected, found, tokenizer.unpadded))


def _round(version: str, request: Path, folder: Path | None, progress: Progress) -> Steps[Round]:
    arguments = [stopwatch.__file__, str(request)]
    if folder:
        arguments.append(str(folder))
    child = yield from run_python(arguments, progress)
    if child.returncode:
        reason = last_line(child.stderr) or child.returncode
        raise SeglabError("tokens.race_failed", version=version, reason=reason)
    result: Round = json.loads(child.stdout.splitlines()[-1])  # the library may print warnings
    return result


def parse_version(text: str) -> str:
    """Check a version number, which will go into a command and a path, and give it in full.

    >>> parse_version(" 1.0 "), parse_version("0.21.0rc0")
    ('1.0.0', '0.21.0rc0')
    """
    if not (found := _VERSION.fullmatch(str(text).strip())):
        raise SeglabError("tokens.bad_version", value=text)
    return found[1] + (found[2] or ".0") + (found[3] or "")


def installing(version: str) -> Steps[Path]:
    """The folder that holds this version, installed by pip unless it is there already."""
    build = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"
    folder = cache_folder().absolute() / "tokenizers" / f"{version}-{build}"
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")  # renamed once whole, so a cancel leaves nothing behind
            pip = yield from run_python(
                [*_PIP_INSTALL.split(), "--target", str(draft), f"tokenizers=={version}"],
                Progress(Message("tokens.installing", version=version)),
            )
            if pip.returncode:
                raise explain_pip(pip.stderr, version)
            draft.rename(folder)
    except OSError as error:
        if not folder.is_dir():  # if it is, another notebook got there first
            raise SeglabError("tokens.bad_cache", path=str(folder), reason=error.strerror) from None
    return folder


def run_python(
    arguments: Sequence[str], progress: Progress
) -> Steps[subprocess.CompletedProcess[str]]:
    """Run Python in a child process, yielding `progress` meanwhile. Closing the steps kills it."""
    command = [sys.executable, "-P", *arguments]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"},
    ) as child:
        try:
            while True:
                yield progress
                try:
                    output, errors = child.communicate(timeout=_POLL_SECONDS)
                except subprocess.TimeoutExpired:
                    continue
                return subprocess.CompletedProcess(command, child.returncode, output, errors)
        finally:
            child.kill()


def explain_pip(errors: str, version: str) -> SeglabError:
    """The cause of a failed install, read from pip's output: it has one exit status for all."""
    if "No module named pip" in errors:
        return SeglabError("tokens.no_pip")
    if "requires a different Python" in errors or f" {version} Requires-Python" in errors:
        return SeglabError(
            "tokens.python_too_old", version=version, python=platform.python_version()
        )
    if not (offered := re.search(r"\(from versions: (.*)\)", errors)):
        return SeglabError("tokens.pip_failed", version=version, reason=last_line(errors))
    if offered[1] == "none":
        return SeglabError("tokens.offline", version=version)
    releases = [each for each in offered[1].split(", ") if each.replace(".", "").isdecimal()]
    return SeglabError("tokens.no_such_version", version=version, choices=", ".join(releases[-6:]))


def last_line(errors: str) -> str:
    return errors.strip().rpartition("\n")[2][:200]
