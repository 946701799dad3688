"""Files that the panel writes, and handing them to the user."""

import base64
import importlib
from contextlib import suppress
from itertools import count
from pathlib import Path

from markupsafe import Markup

from seglab.engine.devices import in_colab
from seglab.errors import SeglabError
from seglab.sizes import MIB
from seglab.text.reading.limits import MAX_UPLOAD_BYTES
from seglab.views.html import join, tag
from seglab.wording import say

FOLDER = Path("seglab-files")
_LARGEST_LINK = 4 * MIB  # a link carries its whole file through the kernel's connection


def new_file(name: str) -> Path:
    """A path that no file has yet, in the panel's folder beside the notebook."""
    FOLDER.mkdir(exist_ok=True)
    first = FOLDER / Path(name).name
    numbered = (first.with_stem(f"{first.stem}-{number}") for number in count(2))
    return next(path for path in numbered if not path.exists()) if first.exists() else first


def keep_upload(name: str, content: bytes) -> Path:
    """On disk, an upload can be named in code and commands like any other file."""
    if len(content) > MAX_UPLOAD_BYTES:
        raise SeglabError("reading.upload_too_large", name=name, limit=MAX_UPLOAD_BYTES // MIB)
    same = FOLDER / Path(name).name
    if same.is_file() and same.read_bytes() == content:
        return same
    path = new_file(name)
    path.write_bytes(content)
    return path


def typed_path(typed: str) -> str:
    return typed.strip().strip("\"'")  # "Copy as path" adds the quotes


def start_download(path: Path) -> None:
    """Colab's output frames may block a link, so there the download is started for the user."""
    if in_colab():
        with suppress(ImportError):
            importlib.import_module("google.colab.files").download(str(path))


def saved_line(path: Path, lang: str) -> Markup:
    link = None
    if path.is_file() and path.stat().st_size <= _LARGEST_LINK:
        data = base64.b64encode(path.read_bytes()).decode()
        address = f"data:application/octet-stream;base64,{data}"
        link = tag("a", say("panel.download", lang), href=address, download=path.name)
    return join([say("panel.saved", lang, path=str(path)), link], " · ")
