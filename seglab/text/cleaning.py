"""Reviews and posts: emoji and loose spaces, which the model glues to the words beside them."""

import re
from collections.abc import Iterator

EMOJI_TAG = "EMOJI"

# Whole blocks, so that emoji newer than this Python's Unicode tables count too.
_PICTURE = (
    "[\U0001f000-\U0001f0ff\U0001f170-\U0001faff\u2600-\u2767\u2794-\u27bf"
    "\u231a\u231b\u2328\u23cf\u23e9-\u23fa\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55]"
)
_SYMBOL_AS_PICTURE = "[©®\u203c-\u2b55\u3030\u303d\u3297\u3299]\ufe0f"
_MODIFIER = "[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]"  # style, skin, region
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_KEYCAP = "[0-9#*]\ufe0f?\u20e3"
_FIGURE = f"(?:{_PICTURE}|{_SYMBOL_AS_PICTURE}){_MODIFIER}*"
_EMOJI = re.compile(f"({_FLAG}|{_KEYCAP}|{_FIGURE}(?:\u200d{_FIGURE})*)")

# Han, Bopomofo and full-width punctuation. The ideographic space, U+3000, is whitespace.
_CHINESE = (
    "[\u2e80-\u2fdf\u3001-\u9fff\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff65\U00020000-\U0003ffff]"
)
# The look-behind starts each try at the head of a run of blanks, which keeps the search linear.
_LOOSE_SPACE = re.compile(rf"(?<={_CHINESE})\s+|(?<!\s)\s+(?={_CHINESE})")


def split_for_cleaning(text: str) -> Iterator[tuple[str, str | None]]:
    """The text in pieces: (an emoji, its tag), or (text to segment on its own, None).

    >>> list(split_for_cleaning("難吃😡 不如 New York"))
    [('難吃', None), ('😡', 'EMOJI'), ('不如', None), ('New York', None)]
    """
    for position, part in enumerate(_EMOJI.split(text)):
        if position % 2:
            yield part, EMOJI_TAG
        else:
            yield from ((piece, None) for piece in _LOOSE_SPACE.split(part.strip()) if piece)
