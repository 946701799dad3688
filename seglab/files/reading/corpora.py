"""Corpora that are not tables: a folder of text files, and CoNLL-U."""

from collections.abc import Callable, Iterator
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


def read_folder(folder: Path, every_file: bool, decode: Callable[[Source], Lines]) -> Contents:
    """A row for each text file at any depth, in order of name. Hidden files do not count."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    is_text = {name.as_posix(): every_file or name.suffix.lower() == ".txt" for name in visible}
    sources = [find_source(folder / name, name) for name in is_text if is_text[name]]
    if not sources:
        raise SeglabError("reading.no_text_files", path=str(folder))

    def rows(counts: RowCounts) -> Iterator[list[str]]:
        for source in sources:
            lines = decode(source)
            text = lines.whole(limits.MAX_CELL_CHARACTERS).rstrip("\r\n")
            for told in replaced_bytes(lines):
                counts.warnings[source.name] = Message(
                    "reading.in_file", name=source.name, text=told
                )
            yield [source.name, text.replace("\r\n", "\n")]

    others = [name for name in is_text if not is_text[name]]
    left_out = [Message("reading.other_files", names=some_of(others))] if others else []
    return Contents(dict.fromkeys(("file", TEXT_COLUMN), TEXT_DTYPE), rows, [], left_out)


def read_conllu(lines: Lines) -> Contents:
    """A row for each sentence, with its ID, its text and the file's own words."""

    def rows(counts: RowCounts) -> Iterator[list[Any]]:
        plain: Any = (line.rstrip("\r\n") + "\n" for line in lines)  # the parser knows one line end
        for number, block in enumerate(parse_sentences(plain), 1):
            try:
                sentence = parse_token_and_metadata(block)
            except ParseException:
                raise SeglabError(
                    "reading.bad_conllu", name=lines.source.name, number=number
                ) from None
            # Other IDs are for a range of words, or for a word that is only implied.
            words = [word for word in sentence if isinstance(word["id"], int)]
            text = sentence.metadata.get("text") or "".join(map(_as_written, words)).strip()
            if text:
                name = sentence.metadata.get("sent_id") or str(number)
                yield [name, text, [word["form"] for word in words]]

    return Contents({"id": TEXT_DTYPE, TEXT_COLUMN: TEXT_DTYPE, "tokens": object}, rows, [])


def _as_written(word: Any) -> str:
    is_joined = (word.get("misc") or {}).get("SpaceAfter") == "No"
    return f"{word['form']}{'' if is_joined else ' '}"
