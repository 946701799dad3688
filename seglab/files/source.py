"""A path or a file object, as bytes that can be read any number of times."""

import errno
import io
import os
import shutil
import stat
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.destination import expanded
from seglab.sizes import MIB

PathOrFile = str | os.PathLike[str] | IO[bytes]


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], IO[bytes]]

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def exceeds(self, size: int) -> bool:
        """Whether it has more than `size` bytes. A packed file is unpacked only that far."""
        with self.open() as file:
            file.seek(size)
            return bool(file.read(1))


def find_source(given: PathOrFile, name: str | None = None) -> Source:
    if isinstance(given, str | os.PathLike):
        return _from_path(expanded(given), name)
    if isinstance(given, io.TextIOBase) or not hasattr(given, "read"):
        raise SeglabError("reading.not_a_source", kind=type(given).__name__)
    own_name = getattr(given, "name", None)
    if not name:
        name = Path(own_name).name if isinstance(own_name, str) else "data"
    return _from_file(given, name)


def find_folder(given: PathOrFile) -> Path | None:
    """The absolute path if `given` names a folder, or else None."""
    if not (given and isinstance(given, str | os.PathLike)):
        return None
    path = expanded(given)
    return path.absolute() if os.path.isdir(path) else None  # noqa: PTH112  never raises


def _from_path(path: Path, name: str | None) -> Source:
    try:
        if path.is_dir():
            raise SeglabError("reading.folder", path=str(path))
        with path.open("rb") as file:
            if not _can_seek(file):
                return _from_file(file, name or path.name)
        absolute = path.absolute()  # a notebook may change folder between two reads
        return Source(name or path.name, partial(_open_unchanged, absolute, _stamp(absolute)))
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.EINVAL) and {"*", "?"} & set(path.name):
            raise SeglabError("reading.wildcard", path=str(path)) from None
        if error.errno in (errno.ENOENT, errno.EINVAL):  # the second, for a name that cannot exist
            raise SeglabError("reading.missing", path=str(path), folder=str(Path.cwd())) from None
        raise SeglabError("reading.cannot_open", path=str(path), reason=error.strerror) from error


def _can_seek(file: IO[bytes]) -> bool:
    with suppress(OSError, AttributeError):  # it is in memory
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):  # a Windows pipe claims that it can
            return False
    return file.seekable()


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def _open_unchanged(path: Path, stamp: tuple[int, int]) -> IO[bytes]:
    """Opens the file again, and raises if it has changed since its layout was detected."""
    if not path.exists() or _stamp(path) != stamp:
        raise SeglabError("reading.changed", name=path.name)
    return path.open("rb")


def _from_file(file: IO[bytes], name: str) -> Source:
    if not _can_seek(file):
        copy = tempfile.TemporaryFile()  # noqa: SIM115  lives as long as the Source
        shutil.copyfileobj(file, copy)
        source = _from_file(copy, name)
        weakref.finalize(source, copy.close)
        return source
    size = file.seek(0, io.SEEK_END)
    if isinstance(file, io.BytesIO) and size > limits.MAX_UPLOAD_BYTES:
        raise SeglabError(
            "reading.upload_too_large", name=name, limit=limits.MAX_UPLOAD_BYTES // MIB
        )
    return Source(name, lambda: io.BufferedReader(_Cursor(file)))


class _Cursor(io.RawIOBase):
    """Reads a shared file from a position of its own. Closing it leaves the file open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._position = self._file.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
