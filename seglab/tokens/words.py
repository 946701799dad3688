"""Tokens beside monpa's words: for one sentence, and over the data."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from seglab.engine.userdict import UserDict
from seglab.progress import Progress, Steps, finish, finish_with_bar
from seglab.text.characters import locate
from seglab.tokens.pipeline import Span, Token, describe, groups_of, model_tokens
from seglab.tokens.texts import Texts, gather, head, in_steps, one_text
from seglab.tokens.tokenizer import Tokenizer, as_tokenizer, library_errors, require_0x
from seglab.wording import Message

_SEGMENTED_CHARACTERS = 20_000  # monpa is far slower than any tokenizer
_SEGMENTING_STEP = 10_000  # characters between chances to stop


@dataclass(frozen=True)
class Alignment:
    text: str
    words: tuple[Span, ...]
    tokens: tuple[Token, ...] = field(repr=False)

    @property
    def crossing(self) -> tuple[Token, ...]:
        """The tokens that take characters from more than one word."""
        word_at = {at: word for word in self.words for at in range(*word)}
        return tuple(
            token
            for token in self.tokens
            if len({word_at[at] for at in range(*token.span) if at in word_at}) > 1
        )

    @property
    def whole_words(self) -> int:
        """How many words are exactly one token, leaving spaces aside."""
        lone = {
            self._trimmed(group.span)
            for group in groups_of(self.tokens)
            if len(group.tokens) == 1 and group.tokens[0].kind != "unknown"
        }
        return len(lone & set(self.words))

    @property
    def lost(self) -> list[bool]:
        """For each character of a word, whether no known token holds it."""
        kept = {at for token in self.tokens if token.kind != "unknown" for at in range(*token.span)}
        return [
            at not in kept for word in self.words for at in range(*word) if self.text[at] != " "
        ]

    def _trimmed(self, span: Span) -> Span:
        piece = self.text[slice(*span)]
        return span[1] - len(piece.lstrip()), span[0] + len(piece.rstrip())


@dataclass(frozen=True)
class Coverage:
    """How a tokenizer fits some texts. The last three shares are of a random sample."""

    name: str
    characters: int
    tokens: int
    unknown_share: float  # from 0 to 1, like the other shares
    byte_share: float  # of the tokens that hold part of a character
    segmented_characters: int  # in that sample
    whole_word_share: float
    crossing_share: float
    lost_share: float  # of the characters, spaces aside: those that no known token holds

    @property
    def tokens_per_character(self) -> float:
        return self.tokens / self.characters


def align(
    tokenizer: Tokenizer,
    text: str,
    *,
    device: str = "auto",
    userdict: UserDict = None,
    match: str = "gentle",
) -> Alignment:
    """One text as monpa's words and as tokens, both as spans of its characters."""
    require_0x("tokens.aligning")
    text = one_text(text)
    [words] = finish(word_spans([text], device=device, userdict=userdict, match=match))
    return Alignment(text, words, model_tokens(as_tokenizer(tokenizer), text))


def coverage(
    tokenizer: Tokenizer,
    texts: Texts,
    *,
    device: str = "auto",
    userdict: UserDict = None,
    match: str = "gentle",
) -> Coverage:
    """Tokens per character, the share unknown, and how well the tokens keep to monpa's words."""
    steps = covering(as_tokenizer(tokenizer), texts, device=device, userdict=userdict, match=match)
    return finish_with_bar(steps)


def covering(tokenizer: Tokenizer, texts: Texts, **monpa: Any) -> Steps[Coverage]:
    require_0x("tokens.aligning")
    corpus = gather(texts)
    library = tokenizer.unpadded.library
    uses: Counter[int] = Counter()
    for progress, part in in_steps(corpus, "tokens.encoding"):
        yield progress
        with library_errors(tokenizer.name):
            for encoding in library.encode_batch(part, add_special_tokens=False):
                uses.update(encoding.ids)
    kinds: Counter[str] = Counter()
    for id, count in uses.items():
        kinds[describe(tokenizer, id, library.id_to_token(id))[1]] += count

    sample = head(random.Random(0).sample(corpus, len(corpus)), _SEGMENTED_CHARACTERS)
    spans = yield from word_spans(sample, **monpa)
    aligned = [
        Alignment(text, words, model_tokens(tokenizer, text))
        for text, words in zip(sample, spans, strict=True)
    ]
    lost = [is_lost for each in aligned for is_lost in each.lost]
    return Coverage(
        name=tokenizer.name,
        characters=sum(map(len, corpus)),
        tokens=uses.total(),
        unknown_share=_share(kinds["unknown"], uses.total()),
        byte_share=_share(kinds["bytes"], uses.total()),
        segmented_characters=sum(map(len, sample)),
        whole_word_share=_share(sum(each.whole_words for each in aligned), sum(map(len, spans))),
        crossing_share=_share(
            sum(len(each.crossing) for each in aligned), sum(len(each.tokens) for each in aligned)
        ),
        lost_share=_share(sum(lost), len(lost)),
    )


def word_spans(texts: Sequence[str], **monpa: Any) -> Steps[list[tuple[Span, ...]]]:
    """Where each of monpa's words lies in its text. The options are `Segmenter`'s."""
    yield Progress(Message("tokens.segmenting"))
    from seglab.engine.segmenter import Segmenter  # only this needs torch

    segmenter = Segmenter(**monpa)
    spans: list[tuple[Span, ...]] = []
    for progress, part in in_steps(texts, "tokens.segmenting", _SEGMENTING_STEP):
        yield progress
        for text, words in zip(part, segmenter.cut_batch(part), strict=True):
            spans.append(tuple(locate(text, filter(None, map(str.strip, words)))))
    return spans


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0
