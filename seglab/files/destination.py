"""Where output goes: a file that appears whole or not at all, or a stream."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from seglab.errors import SeglabError

Destination = Path | IO[bytes]

PARTIAL = ".seglab-partial"
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with its ~ expanded. `Path.expanduser` raises on a name such as "~draft.csv"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_closed_pipe(error: OSError) -> bool:
    """Whether the reader has gone, as after `| head`. Windows reports an invalid argument."""
    is_invalid = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return is_invalid or isinstance(error, BrokenPipeError)


def beside(destination: Destination, suffix: str) -> Path | None:
    """The path of a working file next to the destination. None for a stream, pipe or device."""
    if not isinstance(destination, Path) or (destination.exists() and not destination.is_file()):
        return None
    return Path(os.path.realpath(destination) + suffix)


def same_file(one: Destination, others: Iterable[Destination]) -> bool:
    """Whether `one` is any of the others on disk, even through a link or a redirection."""

    def identity(file: Destination) -> tuple[int, int] | None:
        with suppress(OSError):  # not there yet, or in memory
            name = file if isinstance(file, Path) else file.fileno()
            if os.path.isfile(name):  # noqa: PTH113  Path takes no descriptor
                status = os.stat(name)  # noqa: PTH116
                return status.st_dev, status.st_ino
        return None

    return identity(one) is not None and identity(one) in map(identity, others)


def name_of(destination: Destination) -> str:
    return str(destination if isinstance(destination, Path) else getattr(destination, "name", "-"))


@contextmanager
def reporting_failure(destination: Destination) -> Iterator[None]:
    """Turn a failure to write into a `SeglabError` that names the destination."""
    try:
        yield
    except OSError as error:
        if is_closed_pipe(error) and not beside(destination, PARTIAL):
            raise
        key = "writing.no_room" if error.errno in _DISK_FULL else "writing.cannot_write"
        raise SeglabError(key, path=name_of(destination), reason=error.strerror or error) from error
    except UnicodeEncodeError as error:
        half = f"U+{ord(error.object[error.start]):04X}"
        raise SeglabError("writing.half_a_character", character=half) from None


def check_writable(destination: Destination) -> None:
    """Raise if the destination cannot be written, so that long work fails before it starts."""
    if not isinstance(destination, Path):
        return
    if destination.is_dir():
        raise SeglabError("writing.folder", path=str(destination))
    if destination.is_file():
        destination.open("r+b").close()  # fails if it is read-only, or Excel has it open
    elif not destination.parent.is_dir():
        raise SeglabError("writing.no_folder", path=str(destination.parent))


@contextmanager
def opened(destination: Destination) -> Iterator[IO[bytes]]:
    """Open for writing. An existing file is replaced only if the block ends without an error."""
    if not isinstance(destination, Path):
        yield destination
        return
    partial = beside(destination, PARTIAL)
    if partial is None:
        with destination.open("wb") as device:
            yield device
        return
    partial.unlink(missing_ok=True)  # left by a kill
    try:
        with partial.open("xb") as file:
            with suppress(OSError):  # no earlier file, or a drive without permissions
                shutil.copymode(destination, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(os.path.realpath(destination))
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: str | os.PathLike[str], data: bytes) -> Path:
    target = expanded(path)
    with reporting_failure(target):
        check_writable(target)
        with opened(target) as file:
            file.write(data)
    return target
