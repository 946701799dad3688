"""One text through the four stages and back, with tokens spelled as people can read them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import tokenizers

from seglab.tokens.texts import one_text
from seglab.tokens.tokenizer import Tokenizer, as_tokenizer, library_errors, require_0x

Span = tuple[int, int]
Kind = Literal["text", "bytes", "unknown", "added"]

# A byte-level vocabulary writes a printable byte as itself, and the rest as U+0100 onwards.
_PRINTABLE = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + order): byte for order, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}
_FALLBACK_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_LOOSE_BYTES = re.compile("[\udc80-\udcff]+")  # as "surrogateescape" marks them

EXAMPLE = "我的ＧＰＵ在等 Tokenizer 斷詞。"


@dataclass(frozen=True)
class Token:
    """One token. `token` is the library's spelling, and `label` shows loose bytes in hex."""

    id: int
    token: str
    label: str
    kind: Kind
    span: Span  # in the original text; empty for a token that post-processing added


@dataclass(frozen=True)
class TokenGroup:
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
    """A byte-level token as readable text, and whether it holds part of a character.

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


def groups_of(tokens: Iterable[Token]) -> list[TokenGroup]:
    groups: list[TokenGroup] = []
    for token in tokens:
        start, end = token.span
        if groups and start < end and start < groups[-1].span[1]:
            last = groups.pop()
            span = min(last.span[0], start), max(last.span[1], end)
            groups.append(TokenGroup(span, (*last.tokens, token)))
        else:
            groups.append(TokenGroup(token.span, (token,)))
    return groups


@dataclass(frozen=True)
class Piece:
    """A normalised character or a pre-token. The fields mean what a `Token`'s do."""

    token: str
    label: str
    span: Span


@dataclass(frozen=True)
class Stages:
    tokenizer: Tokenizer
    text: str
    normalized: str
    characters: tuple[Piece, ...] = field(repr=False)  # of the normalised text
    pre_tokens: tuple[Piece, ...] = field(repr=False)
    tokens: tuple[Token, ...] = field(repr=False)
    processed: tuple[Token, ...] = field(repr=False)
    decoded: str

    @property
    def ids(self) -> list[int]:
        """What a model would be given."""
        return [token.id for token in self.processed]

    @property
    def round_trip(self) -> Literal["equal", "spacing", "unknown", "added", "cut", "differs"]:
        """How the decoded text compares with the normalised one. Normalising is lossy by design."""
        if self.decoded in (self.normalized, self.text):
            return "equal"
        # SentencePiece's normalisers write a space as ▁.
        if len({re.sub(r"[\s▁]", "", each) for each in (self.decoded, self.normalized)}) == 1:
            return "spacing"
        if not set(self.tokens) <= set(self.processed) and self.tokenizer.library.truncation:
            return "cut"
        kinds = {token.kind for token in self.tokens}
        if "unknown" in kinds:
            return "unknown"
        return "added" if "added" in kinds else "differs"


def stages(tokenizer: Tokenizer, text: str) -> Stages:
    """Normalised text, pre-tokens, tokens, post-processed tokens and the decoded text."""
    require_0x("tokens.stages")
    tokenizer = as_tokenizer(tokenizer)
    text, library = one_text(text), tokenizer.library
    each_character = tokenizers.pre_tokenizers.Split(tokenizers.Regex(r"[\s\S]"), "isolated")
    with library_errors(tokenizer.name):
        processed = library.encode(text)
        return Stages(
            tokenizer,
            text,
            text if library.normalizer is None else library.normalizer.normalize_str(text),
            _pieces(tokenizer, text, each_character, byte_level=False),
            _pieces(tokenizer, text, library.pre_tokenizer, tokenizer.outline.byte_level),
            model_tokens(tokenizer, text),
            tokens_of(tokenizer, processed),
            library.decode(processed.ids),
        )


def model_tokens(tokenizer: Tokenizer, text: str) -> tuple[Token, ...]:
    """The third stage's output: no markers, padding or truncation."""
    with library_errors(tokenizer.name):
        return tokens_of(
            tokenizer, tokenizer.unpadded.library.encode(text, add_special_tokens=False)
        )


def _pieces(tokenizer: Tokenizer, text: str, splitter: Any, byte_level: bool) -> tuple[Piece, ...]:
    """Normalise and split the text. Unlike `pre_tokenize_str`, it gives spans in the original."""
    tracked = tokenizers.PreTokenizedString(text)
    if (normalizer := tokenizer.library.normalizer) is not None:
        tracked.normalize(normalizer.normalize)
    if splitter is not None:
        splitter.pre_tokenize(tracked)
    return tuple(
        Piece(piece, from_byte_level(piece)[0] if byte_level else piece, span)
        for piece, span, _ in tracked.get_splits("original", "char")
        if piece
    )
