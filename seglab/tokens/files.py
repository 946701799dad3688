"""The JSON files of this package: reading them, and where the kept ones live."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from seglab.errors import SeglabError
from seglab.text.reading import limits
from seglab.text.reading.source import Source

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    return Path(os.environ.get("SEGLAB_CACHE") or user_cache_path("seglab", appauthor=False))


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def read_json(source: Source) -> Any:
    if source.size > limits.MAX_JSON_BYTES:
        raise SeglabError("tokens.too_large", name=source.name)
    with source.open() as file:
        data = file.read()
    try:
        return json.loads(data)  # from bytes, it also takes UTF-16 and a byte-order mark
    except json.JSONDecodeError as error:
        raise SeglabError(
            "tokens.not_json", name=source.name, line=error.lineno, column=error.colno
        ) from None
    except (ValueError, RecursionError):
        raise SeglabError("tokens.not_utf8_json", name=source.name) from None
