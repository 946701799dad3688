"""A compressed file, or a zip of one file, read as the file inside it. Nothing goes to disk."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from seglab.errors import SeglabError
from seglab.files.source import Source

ZIP = b"PK\x03\x04"

_NAME_IS_UTF8 = 0x800
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh[1-9]1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# RuntimeError is zipfile's for a password, or for a method that it lacks.
_DAMAGE = (EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def unpack(source: Source) -> Source:
    """The file inside, or the source itself if it is a workbook or is not packed."""
    head = source.head(8)
    for opening, opener in _OPENERS.items():
        if re.match(opening, head):
            name = re.sub(r"(?i)\.(gz|bz2|xz)$", "", source.name)
            return _inside(source, name, opener)
    if not head.startswith(ZIP) or workbook_format(parts := zip_parts(source)):
        return source
    files = [each for each in parts if not re.search(r"/$|(^|/)(\.[^/.]|__MACOSX/)", each.filename)]
    if len(files) != 1 or files[0].filename.endswith(".xml"):
        raise SeglabError("reading.not_a_workbook", name=source.name)
    [only] = files
    inner = PurePosixPath(only.filename)  # pandas' to_csv("a.zip") calls it "a"
    if not (inner.name.isascii() or only.flag_bits & _NAME_IS_UTF8):  # its encoding is not recorded
        inner = PurePosixPath(PurePosixPath(source.name).stem + inner.suffix)
    return _inside(
        source,
        inner.name + ("" if inner.suffix else ".csv"),
        lambda file: zipfile.ZipFile(file).open(only),
    )


def zip_parts(source: Source) -> list[zipfile.ZipInfo]:
    with _reporting_damage(source), source.open() as file, zipfile.ZipFile(file) as package:
        return package.infolist()


def workbook_format(parts: list[zipfile.ZipInfo]) -> str | None:
    names = [part.filename for part in parts]
    if any(name.startswith("xl/") and name.endswith("workbook.xml") for name in names):
        return "xlsx"
    return "ods" if "content.xml" in names else None


def _inside(source: Source, name: str, opener: Callable[[IO[bytes]], Any]) -> Source:
    return Source(name, lambda: io.BufferedReader(_Unpacking(source, opener)))


@contextmanager
def _reporting_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise SeglabError("reading.cannot_unpack", name=source.name) from error


class _Unpacking(io.RawIOBase):
    """Reads through a decompressor, whose errors can come at any read."""

    def __init__(self, source: Source, opener: Callable[[IO[bytes]], Any]) -> None:
        self._source, self._packed = source, source.open()
        with _reporting_damage(source):
            self._file = opener(self._packed)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _reporting_damage(self._source):
            return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with _reporting_damage(self._source):
            return int(self._file.readinto(buffer))

    def close(self) -> None:
        self._packed.close()
        super().close()
