"""The JSON that seglab stores. Each format has a version, and a schema that pydantic checks."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from pydantic import Field, TypeAdapter, ValidationError

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.destination import write_whole
from seglab.files.source import Source
from seglab.sizes import MIB

T = TypeVar("T")

Count = Annotated[int, Field(strict=True, ge=0, lt=2**63)]
Amount = Annotated[float, Field(strict=True, ge=0, lt=2**63)]  # so never NaN

_ONE_LINE_FROM = 5  # levels down, where a run's batches are
_BEFORE_THE_OPENING = b"\0\xef\xbb\xbf\xff\xfe \t\r\n"  # byte-order marks and blanks


@dataclass(frozen=True, kw_only=True)
class StoredFormat:
    """One kind of file.

    Attributes:
        name: The value of the file's "format" key, if the format has one.
        migrations: One for each earlier version, from version 1. It changes a document in place.
        other_file: The wording key of the error for a file of another kind.
    """

    name: str | None = None
    migrations: tuple[Callable[[dict[str, Any]], None], ...] = ()
    version_key: str = "version"
    other_file: str = "stored.other_file"

    @property
    def version(self) -> int:
        """The newest, which is the only one that is written."""
        return len(self.migrations) + 1

    def text(self, body: Mapping[str, object]) -> str:
        """The document as indented JSON, with each list of plain values on one line."""
        header = {"format": self.name} if self.name else {}
        text = _lay_out({**header, self.version_key: self.version, **body}, 0)
        # Half an emoji has no UTF-8, and its backslash form is JSON's own escape.
        return text.encode(errors="backslashreplace").decode() + "\n"

    def save(self, path: str | os.PathLike[str], body: Mapping[str, object]) -> Path:
        data = self.text(body).encode()
        if len(data) > limits.MAX_JSON_BYTES:  # it could never be opened
            raise _too_large(Path(path).name)
        return write_whole(path, data)

    def is_named_in(self, source: Source) -> bool:
        """Whether the file opens with this format's name, in UTF-8 or UTF-16."""
        opening = source.head(256).translate(None, _BEFORE_THE_OPENING)
        return opening.startswith(f'{{"format":"{self.name}"'.replace(" ", "").encode())

    def load(self, source: Source, schema: type[T]) -> T:
        if not source.head(1024).lstrip(_BEFORE_THE_OPENING).startswith(b"{"):
            raise SeglabError(self.other_file, name=source.name)
        return self.parse(read_json(source), schema, source.name)

    def parse(self, document: Mapping[str, Any], schema: type[T], name: str) -> T:
        """Like `load`, for a document already read from the file `name`."""
        if self.name and document.get("format") != self.name:
            raise SeglabError(self.other_file, name=name)
        version = document.get(self.version_key)
        if type(version) is not int or version < 1:
            raise damaged(name, self.version_key)
        if version > self.version:
            raise SeglabError("stored.newer", name=name, version=version, known=self.version)
        migrated = dict(document)
        for migrate in self.migrations[version - 1 :]:
            migrate(migrated)
        return validate(migrated, schema, name)


def read_json(source: Source) -> Any:
    if source.exceeds(limits.MAX_JSON_BYTES):
        raise _too_large(source.name)
    data = source.head(-1)
    try:
        return json.loads(data)  # given bytes, it also reads the UTF-16 of PowerShell's `>`
    except (ValueError, RecursionError) as error:
        if isinstance(error, UnicodeDecodeError) and error.end < len(error.object):
            raise SeglabError("stored.not_utf8", name=source.name) from None
        line, column = getattr(error, "lineno", data.count(b"\n") + 1), getattr(error, "colno", 1)
        raise SeglabError("stored.not_json", name=source.name, line=line, column=column) from None


@cache
def adapter_for(schema: Any) -> TypeAdapter[Any]:
    """pydantic takes longer to make one than to read a small file with it."""
    return TypeAdapter(schema)


def validate(value: object, schema: type[T], name: str, *place: str | int) -> T:
    """Turn JSON values into `schema`'s records. `place` is where they are in the file `name`."""
    try:
        return cast(T, adapter_for(cast(Any, schema)).validate_python(value))
    except ValidationError as error:
        raise damaged(name, *place, *error.errors()[0]["loc"]) from None


def damaged(name: str, *place: str | int) -> SeglabError:
    """The error for a stored file with a bad value at `place`.

    >>> damaged("runs.json", "runs", 0, "times").message.fields["where"]
    'runs[0].times'
    """
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return SeglabError("stored.damaged", name=name, where=where.removeprefix("."))


def _too_large(name: str) -> SeglabError:
    return SeglabError("stored.too_large", name=name, limit=limits.MAX_JSON_BYTES // MIB)


def _lay_out(value: object, depth: int) -> str:
    if depth < _ONE_LINE_FROM and value and isinstance(value, dict):
        lines = [f"{_encode(str(key))}: {_lay_out(item, depth + 1)}" for key, item in value.items()]
        opening, closing = "{}"
    elif (
        depth < _ONE_LINE_FROM
        and isinstance(value, list | tuple)
        and any(isinstance(item, dict | list | tuple) for item in value)
    ):
        lines = [_lay_out(item, depth + 1) for item in value]
        opening, closing = "[]"
    else:
        return _encode(value)
    margin = "\n" + "  " * depth
    return f"{opening}{margin}  " + f",{margin}  ".join(lines) + f"{margin}{closing}"


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
