"""Which format a file is in. Its first bytes outrank its name."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePath

from seglab.errors import SeglabError
from seglab.files.lines import Lines
from seglab.files.reading.header import Row, has_usual_name
from seglab.files.reading.packed import ZIP, workbook_format, zip_parts
from seglab.files.source import Source

FORMATS = ("csv", "tsv", "text", "json", "jsonl", "xlsx", "xls", "ods", "parquet", "conllu")

_TEXT_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".conllu": "conllu",
    ".conllup": "conllu",
}
_ARCHIVES = (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a")
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml|<!doctype html|<html|<table|\{\\rtf)", re.I)
_SUBTITLES = re.compile(r"[\d:]+[,.]\d{3} --> [\d:]+[,.]\d{3}(?!\t)|\[Script Info\]")
_CONLLU = re.compile(
    r"^# ?global\.columns ?=|^# ?(sent_id|text) ?=.*\n(#.*\n)*1(-\d+)?(\t[^\t\n]+){9}$", re.M
)
_JSON_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^"\n]*"\s*,')


def binary_format(source: Source, *, strict: bool) -> str | None:
    """Give a workbook's format or "parquet", None for what may be text, and refuse the rest.

    HTML, XML and RTF are text too, so only `strict` refuses them.
    """
    head = source.head(64)
    if head.startswith(ZIP) and (format := workbook_format(zip_parts(source))):
        return format
    if head.startswith(b"PAR1") and not head[4:5].isalnum():
        return "parquet"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return "xls"
    if head.startswith((ZIP, *_ARCHIVES)):
        raise SeglabError("reading.archive", name=source.name)
    if head.startswith(b"%PDF-"):
        raise SeglabError("reading.pdf", name=source.name)
    if strict and _MARKUP.match(head) and _extension(source.name) not in {".txt", ".csv", ".tsv"}:
        raise SeglabError("reading.markup", name=source.name)
    return None


def text_format(lines: Lines) -> str | None:
    """The format of a text file, or None where only its separators can tell."""
    named = _TEXT_EXTENSIONS.get(_extension(lines.source.name))
    opening = [line for line in lines.head if line.strip()]
    if not named and any(map(_SUBTITLES.match, opening[:20])):
        raise SeglabError("reading.subtitles", name=lines.source.name)
    if is_conllu(opening):
        return "conllu"
    if named not in ("json", "jsonl") and not _JSON_OPENING.match("".join(opening[:5])):
        nameless = not _extension(lines.source.name)
        return "csv" if nameless and has_usual_name(Row(1, opening[:1])) else named
    if len(opening) == 1:
        is_record = named == "jsonl" and not opening[0].lstrip().startswith("[")
        return "jsonl" if is_record else "json"
    # Only a document can spread its first value over several lines.
    one_a_line = all(line.startswith('{"') for line in opening[:2]) or _is_json(opening[0])
    return "jsonl" if one_a_line else "json"


def is_conllu(lines: Sequence[str]) -> bool:
    """Whether a file's first lines are CoNLL-U."""
    opening = "".join(line.rstrip("\r\n") + "\n" for line in lines[:20])
    return opening.startswith(("#", "1\t")) and bool(_CONLLU.search(opening))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _extension(name: str) -> str:
    return PurePath(name).suffix.lower()
