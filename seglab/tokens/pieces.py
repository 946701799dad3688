"""Tokens as people can read them, and the characters that they came from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from seglab.tokens.tokenizer import Tokenizer

Span = tuple[int, int]
Kind = Literal["text", "bytes", "unknown", "added"]

# A byte-level vocabulary writes a printable byte as itself, and the rest as U+0100 onwards.
_PRINTABLE = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + order): byte for order, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}
_FALLBACK_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_LOOSE_BYTES = re.compile("[\udc80-\udcff]+")  # as "surrogateescape" marks them


@dataclass(frozen=True)
class Token:
    """`token` is the library's spelling, and `label` the same with loose bytes in hex."""

    id: int
    token: str
    label: str
    kind: Kind
    span: Span  # in the original text; empty for a token that post-processing added


@dataclass(frozen=True)
class Cluster:
    """Tokens that share characters, as the three bytes of 台 do."""

    span: Span
    tokens: tuple[Token, ...]


def tokens_of(tokenizer: Tokenizer, encoding: Any) -> tuple[Token, ...]:
    return tuple(
        Token(id, token, *describe(tokenizer, id, token), span)
        for id, token, span in zip(encoding.ids, encoding.tokens, encoding.offsets, strict=True)
    )


def describe(tokenizer: Tokenizer, id: int, token: str) -> tuple[str, Kind]:
    outline = tokenizer.outline
    if id == outline.unknown_id:
        return token, "unknown"
    if id in outline.added_ids:
        return token, "added"
    if outline.byte_fallback and (byte := _FALLBACK_BYTE.fullmatch(token)):
        return f"‹{byte[1]}›", "bytes"
    return from_byte_level(token) if outline.byte_level else (token, "text")


def label_of(tokenizer: Tokenizer, id: int) -> str | None:
    token = tokenizer.library.id_to_token(id)
    return None if token is None else describe(tokenizer, id, token)[0]


def from_byte_level(token: str) -> tuple[str, Kind]:
    """
    >>> from_byte_level("åı°"), from_byte_level("åı°çģ")
    (('台', 'text'), ('台‹E781›', 'bytes'))
    """
    if not _BYTE_OF.keys() >= set(token):
        return token, "text"
    text = bytes(map(_BYTE_OF.__getitem__, token)).decode(errors="surrogateescape")
    label, loose = _LOOSE_BYTES.subn(
        lambda run: f"‹{run[0].encode(errors='surrogateescape').hex().upper()}›", text
    )
    return label, "bytes" if loose else "text"


def clusters_of(tokens: Iterable[Token]) -> list[Cluster]:
    clusters: list[Cluster] = []
    for token in tokens:
        start, end = token.span
        if clusters and start < end and start < clusters[-1].span[1]:
            last = clusters.pop()
            span = min(last.span[0], start), max(last.span[1], end)
            clusters.append(Cluster(span, (*last.tokens, token)))
        else:
            clusters.append(Cluster(token.span, (token,)))
    return clusters
