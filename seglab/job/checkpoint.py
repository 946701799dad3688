"""The results so far, by text, in SQLite.

This is both how a job resumes and how it remembers repeated texts in constant memory.
"""

import errno
import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from seglab.errors import SeglabError
from seglab.files.destination import Destination, beside
from seglab.job.cells import Cell
from seglab.wording import Message

T = TypeVar("T")

SUFFIX = ".seglab-resume"
EARLIER = "-earlier"  # after the suffix, for the results of a job that had to start over
VERSION = 1

# The plain error is for a table or a column that is gone.
_DAMAGED = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR)
_TABLES = """
    CREATE TABLE job (texts TEXT, settings TEXT, rows_done INTEGER);
    CREATE TABLE cuts (digest BLOB PRIMARY KEY, cut TEXT);
"""


class Identity(NamedTuple):
    """What a job's results were made from, in any form that the job can compare.

    `texts` is a digest of the input for `seglab cut`, and a few texts and results for `apply`.
    """

    texts: str
    settings: str


WhatChanged = Callable[[Identity], Message | None]


@dataclass(frozen=True)
class Codec(Generic[T]):
    """How a result is stored. `decode` raises a ValueError for damaged bytes."""

    encode: Callable[[T], str | bytes]
    decode: Callable[[bytes], T]


def digest(cell: Cell) -> bytes:
    return hashlib.blake2b(json.dumps(cell).encode(), digest_size=16).digest()


def can_resume(destination: Destination) -> bool:
    path = beside(destination, SUFFIX)
    return path is not None and path.exists()


class Checkpoint(Generic[T]):
    """A job's saved results. With no path it is temporary. Only one job can have it open."""

    def __init__(self, path: Path | None, codec: Codec[T]) -> None:
        self._path, self._codec = path, codec
        self._connect()
        self.rows_done = 0

    def begin(
        self, job: Identity, what_changed: WhatChanged, *, keeps_earlier: bool = False
    ) -> Message | None:
        """Resumes the saved job. If that is damaged or has changed, starts over and says why.

        With `keeps_earlier`, the most work that no longer applies is set aside until the job ends.
        """
        reason = self._reason_to_start_over(what_changed)
        if keeps_earlier and self._path:
            reason = self._choose_with_earlier(self._path, reason, what_changed)
        if reason:
            self.close()
            _delete(self._path)
            self._connect()
        if not self._version():
            self._db.executescript(f"BEGIN; {_TABLES} PRAGMA user_version = {VERSION};")
            with self._db:
                self._db.execute("INSERT INTO job VALUES (?, ?, 0)", job)
        [self.rows_done] = self._db.execute("SELECT rows_done FROM job").fetchone()
        return reason

    def adopt(self, settings: str) -> None:
        """Takes the saved results as those of these settings."""
        with self._db:
            self._db.execute("UPDATE job SET settings = ?", (settings,))

    def has(self, cell: Cell) -> bool:
        query = "SELECT 1 FROM cuts WHERE digest = ?"
        return bool(self._db.execute(query, (digest(cell),)).fetchone())

    def find(self, cells: Iterable[Cell]) -> dict[Cell, T]:
        query = "SELECT CAST(cut AS BLOB) FROM cuts WHERE digest = ?"
        found = ((cell, self._db.execute(query, (digest(cell),)).fetchone()) for cell in cells)
        return {cell: self._codec.decode(row[0]) for cell, row in found if row}

    def save(self, results: Mapping[Cell, T], rows_done: int) -> None:
        """Saves all of them or, if it is stopped, none."""
        rows = [(digest(cell), self._codec.encode(each)) for cell, each in results.items()]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO cuts VALUES (?, ?)", rows)
            self._db.execute("UPDATE job SET rows_done = max(rows_done, ?)", (rows_done,))
        self.rows_done = max(self.rows_done, rows_done)

    def close(self) -> None:
        self._db.close()

    def remove(self) -> None:
        self.close()
        _delete(self._path)
        _delete(self._path and Path(f"{self._path}{EARLIER}"))

    def _choose_with_earlier(
        self, path: Path, reason: Message | None, what_changed: WhatChanged
    ) -> Message | None:
        """Goes back to the earlier results if they apply, or sets these aside if they do not."""
        earlier = Path(f"{path}{EARLIER}")
        earlier_has_more = _size(earlier) > _size(path)
        would_gain = earlier_has_more or (reason and _size(earlier))
        if would_gain and self._can_use(earlier, what_changed):
            self._swap(path, earlier)
            return None
        if reason and not earlier_has_more:
            self._swap(path, earlier)
        return reason

    def _can_use(self, other: Path, what_changed: WhatChanged) -> bool:
        with closing(Checkpoint(other, self._codec)) as checkpoint:
            return checkpoint._reason_to_start_over(what_changed) is None

    def _swap(self, path: Path, other: Path) -> None:
        self.close()
        other.touch()
        spare = path.replace(f"{other}-moving")
        other.replace(path)
        spare.replace(other)
        self._connect()

    def _connect(self) -> None:
        # A generator may be stepped on one thread and closed on another.
        self._db = sqlite3.connect(self._path or "", timeout=0, check_same_thread=False)
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def _is_whole(self) -> bool:
        """Whether every saved row can be read, so that damage cannot stop the job half way."""
        for [cut] in self._db.execute("SELECT CAST(cut AS BLOB) FROM cuts"):
            self._codec.decode(cut or b"")
        return bool(self._db.execute("PRAGMA integrity_check").fetchone() == ("ok",))

    def _reason_to_start_over(self, what_changed: WhatChanged) -> Message | None:
        try:
            self._db.executescript("BEGIN EXCLUSIVE; COMMIT;")  # the lock is kept until `close`
            if self._version() > VERSION:
                raise SeglabError("job.newer_checkpoint", path=str(self._path))
            if not self._version():
                return None
            saved = self._db.execute("SELECT texts, settings, rows_done FROM job").fetchone()
            if saved and list(map(type, saved)) == [str, str, int]:
                if change := what_changed(Identity(*saved[:2])):
                    return change
                if self._is_whole():
                    return None
        except sqlite3.DatabaseError as error:
            if _code(error) not in _DAMAGED:
                raise
        except ValueError:  # a saved row that cannot be decoded
            pass
        return Message("job.damaged_checkpoint")


@contextmanager
def open_checkpoint(path: Path | None, codec: Codec[T]) -> Iterator[Checkpoint[T]]:
    """A checkpoint that is removed once the block ends without an error, and otherwise kept."""
    checkpoint = None
    try:
        checkpoint = Checkpoint(path, codec)
        yield checkpoint
        checkpoint.remove()
    except sqlite3.DatabaseError as error:
        if _code(error) == sqlite3.SQLITE_BUSY:
            raise SeglabError("job.already_running", path=str(path)) from None
        if _code(error) in _DAMAGED:
            raise SeglabError("job.remove_checkpoint", path=str(path)) from error
        # SQLite reports a quota or a file size limit as a plain I/O error.
        is_full = _code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        raise OSError(errno.ENOSPC if is_full else errno.EIO, str(error)) from error
    finally:
        if checkpoint:
            checkpoint.close()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _delete(path: Path | None) -> None:
    if path:
        path.unlink(missing_ok=True)
        Path(f"{path}-journal").unlink(missing_ok=True)  # left by a killed job


def _code(error: sqlite3.Error) -> int:
    """SQLite's primary result code. An error in decoding text has none, and counts as damage."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
