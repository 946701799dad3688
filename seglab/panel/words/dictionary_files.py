"""The files that the Dictionary tab writes. No other is ever changed."""

import os
from pathlib import Path

from seglab.engine.dictionary import Dictionary
from seglab.engine.userdict import read_dictionary
from seglab.errors import SeglabError
from seglab.files.destination import expanded, same_file, write_whole
from seglab.panel.notebook import FOLDER, new_file


def earlier(besides: str | None = None) -> list[Path]:
    """The dictionaries in the panel's folder, the latest first."""
    found = [*FOLDER.glob("dictionary.txt"), *FOLDER.glob("dictionary-[0-9]*.txt")]
    if besides:
        found = [path for path in found if not same_file(expanded(besides), [path])]
    return sorted(found, key=os.path.getmtime, reverse=True)


def to_continue() -> Path | None:
    """The latest file that the tab wrote, which takes the first word if no dictionary is open."""
    return next(filter(_is_as_written, earlier()), None)


def write(dictionary: Dictionary, in_use: str | None) -> str | None:
    """Writes over the file in use if the tab wrote that, or else a new one. Returns its path.

    A dictionary with no entries has no file.
    """
    same = (path for path in earlier() if in_use and same_file(expanded(in_use), [path]))
    own = next(filter(_is_as_written, same), None)
    if dictionary.tags:
        return str(write_whole(own or new_file("dictionary.txt"), dictionary.as_text().encode()))
    if own:
        own.unlink()
    return None


def _is_as_written(path: Path) -> bool:
    """Whether the file is just as the tab would write it, unlike an upload or a hand edit."""
    try:
        return path.read_bytes() == read_dictionary(path, "utf-8", False, False).as_text().encode()
    except SeglabError:
        return False
