"""Other versions of the library, each installed alone in a folder of the cache."""

import os
import platform
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from seglab.errors import SeglabError
from seglab.progress import Progress, Steps
from seglab.tokens.files import cache_folder
from seglab.wording import Message

_VERSION = re.compile(r"(\d{1,3}\.\d{1,3})(\.\d{1,3})?((?:a|b|rc)\d{1,3})?", re.ASCII)
# A wheel and nothing else: no other package comes with it, and no build script runs.
_PIP_INSTALL = "-m pip install --no-deps --only-binary :all: --no-user --no-input --retries 1"
_POLL_SECONDS = 0.2


def parse_version(text: str) -> str:
    """It goes into a command and a path, so nothing but a version number passes.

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
    """Yields `progress` while the child runs. Closing the steps kills it."""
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
    """pip has one exit status for every failure, so the cause is read from its words."""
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
