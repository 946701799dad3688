"""Long text to sentences that fit the model."""

import re

from seglab.text.characters import visible

MAX_SENTENCE = 200

# Best first. The first four are monpa's own, so ordinary prose splits exactly as it does there.
_BREAKS = (
    "。",
    "！",
    "？",
    "，",
    r"[\n\r]",
    "[；：、]",
    r"[.!?;:,](?![0-9A-Za-z])",  # not inside 3.14 or 1,000
    r"\s",
    r"[!-/:-@\[-`{-~]",
)
# Each pattern sees one character past the window, which it may look at but not take.
_UP_TO_LAST_BREAK = [re.compile(f".*{mark}(?=.)", re.DOTALL) for mark in _BREAKS]


def split_at_punctuation(text: str) -> list[str]:
    """Stripped pieces of at most 200 characters, each ending at the best break within reach."""
    pieces = []
    start = 0
    while len(text) - start > MAX_SENTENCE:
        end = _next_break(text, start)
        pieces.append(text[start:end].strip())
        start = end
    pieces.append(text[start:].strip())
    return [piece for piece in pieces if piece]


def split_sentences(text: str) -> list[str]:
    """The non-blank sentences of a text. One that monpa can read whole stays whole.

    >>> [len(sentence) for sentence in split_sentences("今天天氣很好。" * 40)]
    [196, 84]
    """
    fits = len(visible(text)) <= MAX_SENTENCE
    pieces = [text.strip()] if fits else split_at_punctuation(text)
    return [piece for piece in pieces if visible(piece)]


def _next_break(text: str, start: int) -> int:
    for pattern in _UP_TO_LAST_BREAK:
        if found := pattern.match(text, start, start + MAX_SENTENCE + 1):
            return found.end()
    return start + MAX_SENTENCE
