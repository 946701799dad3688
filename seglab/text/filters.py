"""Which words to keep: by a list of stop words, by punctuation and by tag."""

import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from seglab.errors import SeglabError, warn
from seglab.text.cells import cells_of, texts_of
from seglab.text.columns import find_column
from seglab.wording import Message

NOTHING_KEPT = Message("job.nothing_kept")
_USED_AS_PUNCTUATION = "$+<=>^`|~＄＋＜＝＞＾｀｜～⋯"  # to Unicode these are symbols


@dataclass(frozen=True, kw_only=True)
class WordFilter:
    """Decides which words to keep. A blank word is never kept."""

    stop_words: frozenset[str] = frozenset()
    punctuation: bool = True
    tags: tuple[str, ...] = ()  # patterns such as `V*`; none means every tag

    @classmethod
    def of(cls, stop_words: Any, tags: object, *, punctuation: bool) -> "WordFilter":
        """A filter from a user's arguments. Spaces or commas may separate the tags."""
        return cls(
            stop_words=frozenset(w.strip() for w in texts_of([*stop_word_set(stop_words)])),
            punctuation=bool(punctuation),
            tags=tuple(re.findall(r"[^\s,，、]+", " ".join(texts_of(cells_of(tags))))),
        )

    def keeps(self, word: str, tag: str = "", *, in_number: bool = False) -> bool:
        """A number's sign or percent mark, which is `in_number`, does not count as punctuation."""
        return (
            bool(word)
            and word not in self.stop_words
            and (self.punctuation or in_number or not all(map(_is_punctuation, word)))
            and (not self.tags or any(fnmatchcase(tag.upper(), p.upper()) for p in self.tags))
        )


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PZ" or character in _USED_AS_PUNCTUATION


def stop_word_set(words: Any) -> frozenset[str]:
    """The stop words in a list, a table of one column, or an open file with one on each line."""
    if hasattr(words, "columns"):
        return frozenset(word for cell in find_column(words, None) for word in texts_of(cell))
    if isinstance(words, str | bytes | os.PathLike) or not isinstance(words, Iterable):
        raise SeglabError("vocab.not_a_word_list", name="stop_words")
    if isinstance(words, io.IOBase):
        lines = list(words)
        if not lines and words.seekable():  # an earlier use has read it to its end
            words.seek(0)
        words = texts_of([*lines, *words])
    elif isinstance(words, Iterator) and not (words := list(words)):
        warn([Message("vocab.used_up")])
    # Strips the line ends that `readlines` leaves, but not spaces, since a space can be a word.
    return frozenset(w.strip("\ufeff\r\n") if isinstance(w, str) else w for w in words)
