"""One text through the four stages, and back."""

from dataclasses import dataclass
from typing import Literal

from seglab.text.cells import texts_of
from seglab.tokens.pieces import Span, Token, from_byte_level, tokens_of
from seglab.tokens.texts import encodable
from seglab.tokens.tokenizer import Tokenizer, library_errors, require_inside

EXAMPLE = "我的ＧＰＵ在等 Tokenizer 斷詞。"


@dataclass(frozen=True)
class PreToken:
    token: str
    label: str
    span: Span  # in the normalised text


@dataclass(frozen=True)
class Stages:
    tokenizer: Tokenizer
    text: str
    normalized: str
    pre_tokens: tuple[PreToken, ...]
    tokens: tuple[Token, ...]
    processed: tuple[Token, ...]
    decoded: str

    @property
    def round_trip(self) -> Literal["equal", "spacing", "unknown", "differs"]:
        """Against the normalised text, because normalising loses things on purpose."""
        if self.decoded == self.normalized:
            return "equal"
        if "".join(self.decoded.split()) == "".join(self.normalized.split()):
            return "spacing"
        return "unknown" if any(token.kind == "unknown" for token in self.tokens) else "differs"


def stages(tokenizer: Tokenizer, text: str) -> Stages:
    """Normalised text, pre-tokens, tokens, post-processed tokens and the decoded text."""
    require_inside("tokens.stages")
    text = encodable(" ".join(texts_of(text)))
    library = tokenizer.library
    with library_errors(tokenizer.name):
        normalized = library.normalizer.normalize_str(text) if library.normalizer else text
        processed = library.encode(text)
        return Stages(
            tokenizer,
            text,
            normalized,
            _pre_tokens(tokenizer, normalized),
            tokens_of(tokenizer, tokenizer.whole.library.encode(text, add_special_tokens=False)),
            tokens_of(tokenizer, processed),
            library.decode(processed.ids),
        )


def _pre_tokens(tokenizer: Tokenizer, text: str) -> tuple[PreToken, ...]:
    splitter = tokenizer.library.pre_tokenizer
    pieces = splitter.pre_tokenize_str(text) if splitter else [(text, (0, len(text)))]
    return tuple(
        PreToken(piece, from_byte_level(piece)[0] if tokenizer.outline.byte_level else piece, span)
        for piece, span in pieces
        if piece
    )
