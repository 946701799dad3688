"""Corpora that are not tables: a folder of text files, and CoNLL-U."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from conllu.exceptions import ParseException
from conllu.parser import parse_sentences, parse_token_and_metadata

from seglab.errors import SeglabError
from seglab.files import limits
from seglab.files.lines import Lines
from seglab.files.reading.contents import (
    TEXT_COLUMN,
    TEXT_DTYPE,
    Contents,
    RowCounts,
    replaced_bytes,
)
from seglab.files.source import Source, find_source
from seglab.wording import Message, some_of

_USUAL = "*.txt"
_HIDDEN = re.compile(r"(^|/)\.|\.seglab-")  # and the files of a job in progress


def files_in(folder: Path, pattern: str | None) -> list[Path]:
    """The files at any depth that fit the pattern and are not hidden, in order of name."""
    return _fitting(_visible(folder), pattern)


def _fitting(paths: Iterable[Path], pattern: str | None) -> list[Path]:
    wanted = (pattern or _USUAL).lower()
    return [path for path in paths if path.is_file() and fnmatchcase(path.name.lower(), wanted)]


def _visible(folder: Path) -> dict[Path, str]:
    paths = {
        # A name from a Windows zip may not be UTF-8.
        path: os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        for path in sorted(folder.rglob("*"), key=lambda path: path.parts)  # Windows ignores case
        if path.is_file() or path.is_symlink()
    }
    return {path: name for path, name in paths.items() if not _HIDDEN.search(name)}


def read_folder(folder: Path, pattern: str | None, decode: Callable[[Source], Lines]) -> Contents:
    """A row for each file that `files_in` finds."""
    visible = _visible(folder)
    if not (files := _fitting(visible, pattern)):
        raise SeglabError("reading.no_text_files", path=str(folder), pattern=pattern or _USUAL)
    sources = [find_source(path, visible.pop(path)) for path in files]

    def rows(counts: RowCounts) -> Iterator[list[str]]:
        for source in sources:
            lines = decode(source)
            text = lines.whole(limits.MAX_CELL_CHARACTERS).rstrip("\r\n")
            for told in replaced_bytes(lines):
                counts.warnings[source.name] = Message(
                    "reading.in_file", name=source.name, text=told
                )
            yield [source.name, text.replace("\r\n", "\n")]

    others = [Message("reading.other_files", names=some_of(list(visible.values())))]
    dtypes = dict.fromkeys(("file", TEXT_COLUMN), TEXT_DTYPE)
    return Contents(dtypes, rows, [], others if visible and not pattern else [])


def read_conllu(lines: Lines) -> Contents:
    """A row for each sentence, with its ID, its text and the file's own words."""
    named = re.match(r"# ?global\.columns ?=(.+)", lines.head[0])  # as CoNLL-U Plus begins
    fields = named[1].lower().split() if named else None

    def rows(counts: RowCounts) -> Iterator[list[Any]]:
        plain: Any = map(_for_the_parser, lines)
        for number, block in enumerate(parse_sentences(plain), 1):
            try:
                sentence = parse_token_and_metadata(block, fields)
                # Other IDs are for a range of words, or for a word that is only implied.
                words = [word for word in sentence if isinstance(word.get("id", 0), int)]
                for word in words:
                    word["form"] = word["form"].replace("\0", " ")
            except (ParseException, KeyError):
                raise SeglabError(
                    "reading.bad_conllu", name=lines.source.name, number=number
                ) from None
            text = sentence.metadata.get("text") or "".join(map(_as_written, words)).strip()
            if text:
                name = sentence.metadata.get("sent_id") or str(number)
                yield [name, text, [word["form"] for word in words]]

    return Contents({"id": TEXT_DTYPE, TEXT_COLUMN: TEXT_DTYPE, "tokens": object}, rows, [])


def _for_the_parser(line: str) -> str:
    """The line with LF at its end, and NUL for each space in a token's fields.

    The parser knows only LF, and takes two spaces for a tab even inside a word.
    """
    line = line.rstrip()
    if "\t" in line and not line.startswith("#"):
        line = line.replace(" ", "\0")
    return line + "\n"


def _as_written(word: Any) -> str:
    is_joined = (word.get("misc") or {}).get("SpaceAfter") == "No"
    return f"{word['form']}{'' if is_joined else ' '}"
