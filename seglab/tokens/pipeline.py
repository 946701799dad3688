"""One text through the four stages, and back."""

from dataclasses import dataclass, field
from typing import Any, Literal

import tokenizers

from seglab.tokens.pieces import Span, Token, from_byte_level, tokens_of
from seglab.tokens.texts import one_text
from seglab.tokens.tokenizer import Tokenizer, library_errors, require_inside

EXAMPLE = "我的ＧＰＵ在等 Tokenizer 斷詞。"


@dataclass(frozen=True)
class Piece:
    """Text on its way to becoming tokens. The fields mean what a `Token`'s do."""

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
        """Against the normalised text, because normalising loses things on purpose."""
        if self.decoded == self.normalized:
            return "equal"
        if "".join(self.decoded.split()) == "".join(self.normalized.split()):
            return "spacing"
        if not set(self.tokens) <= set(self.processed) and self.tokenizer.library.truncation:
            return "cut"
        kinds = {token.kind for token in self.tokens}
        return "unknown" if "unknown" in kinds else "added" if "added" in kinds else "differs"


def stages(tokenizer: Tokenizer, text: str) -> Stages:
    """Normalised text, pre-tokens, tokens, post-processed tokens and the decoded text."""
    require_inside("tokens.stages")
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
        return tokens_of(tokenizer, tokenizer.whole.library.encode(text, add_special_tokens=False))


def _pieces(tokenizer: Tokenizer, text: str, splitter: Any, byte_level: bool) -> tuple[Piece, ...]:
    """Unlike `pre_tokenize_str`, this keeps track of the original text through normalising."""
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
