"""Which format a file is in. Its first bytes outrank its name."""

import json
import re
from pathlib import PurePath

from seglab.errors import SeglabError
from seglab.text.reading.lines import Lines
from seglab.text.reading.source import Source

FORMATS = ("csv", "tsv", "text", "json", "jsonl", "xlsx", "parquet")

_TEXT_EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
}
_ARCHIVES = (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a")
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml|<!doctype html|<html|<table|\{\\rtf)", re.I)
_JSON_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"[^"\n]*"\s*,')


def binary_format(source: Source, *, strict: bool) -> str | None:
    """Give "xlsx" or "parquet", None for what may be text, and refuse the rest.

    HTML, XML and RTF are text too, so only `strict` refuses them.
    """
    head = source.head(64)
    if head.startswith(b"PK\x03\x04"):
        return "xlsx"
    if head.startswith(b"PAR1") and not head[4:5].isalnum():
        return "parquet"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise SeglabError("reading.old_office", name=source.name)
    if head.startswith(_ARCHIVES):
        raise SeglabError("reading.archive", name=source.name)
    if head.startswith(b"%PDF-"):
        raise SeglabError("reading.pdf", name=source.name)
    if strict and _MARKUP.match(head) and _extension(source.name) not in {".txt", ".csv", ".tsv"}:
        raise SeglabError("reading.markup", name=source.name)
    return None


def text_format(lines: Lines) -> str | None:
    """The format of a text file, or None where only its separators can tell."""
    named = _TEXT_EXTENSIONS.get(_extension(lines.source.name))
    opening = [line for line in lines.head() if line.strip()]
    if named != "json" and not _JSON_OPENING.match("".join(opening[:5])):
        return named
    try:
        json.loads(opening[0])
    except (ValueError, RecursionError):
        # Only a document can break its first value across lines.
        one_a_line = len(opening) > 1 and all(line.startswith('{"') for line in opening[:2])
        return "jsonl" if one_a_line else "json"
    named_lines = _extension(lines.source.name) in {".jsonl", ".ndjson"}
    is_record = named_lines and not opening[0].lstrip().startswith("[")
    return "jsonl" if is_record or len(opening) > 1 else "json"


def _extension(name: str) -> str:
    return PurePath(name).suffix.lower()
