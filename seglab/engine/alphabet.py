"""Characters to the model's IDs, and its tags back to words."""

import sys
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]

PADDING = 0
# The part of speech of a word made only of special tags, where monpa gives no word at all.
NO_TAG = "UNK"


class Alphabet:
    def __init__(self, character_ids: dict[str, int], tag_names: Sequence[str]) -> None:
        self._unknown = character_ids["[SP]"]
        self._ends = character_ids["[CLS]"], character_ids["[SEP]"]
        self._id_of_code = np.full(sys.maxunicode + 1, self._unknown, dtype=np.int16)
        for token, token_id in character_ids.items():
            if len(token) == 1:
                self._id_of_code[ord(token)] = token_id
        # A tag is B, I, E or S with a part of speech, or a special one such as [SP]. monpa drops
        # the text from a special tag on; reading it as the start of a word keeps everything.
        self.starts_word = np.array([name[:2] not in ("I-", "E-") for name in tag_names])
        self._parts_of_speech = [
            name.rpartition("-")[2] if "-" in name else NO_TAG for name in tag_names
        ]

    def ids(self, sentence: str) -> Ids:
        """One ID for each character, between [CLS] and [SEP]."""
        ids = np.empty(len(sentence) + 2, dtype=np.int64)
        ids[0], ids[-1] = self._ends
        ids[1:-1] = self._look_up(sentence)
        return ids

    def unknown_characters(self, text: str) -> list[str]:
        return [text[at] for at in np.flatnonzero(self._look_up(text) == self._unknown)]

    def words(self, sentence: str, path: Ids) -> tuple[list[str], list[str]]:
        """The words and their parts of speech, from a path that includes [CLS] and [SEP]."""
        ends = [*np.flatnonzero(self.starts_word[path[2:-1]]) + 1, len(sentence)]
        words = [sentence[start:end] for start, end in pairwise([0, *ends])]
        return words, [self._parts_of_speech[tag] for tag in path[ends].tolist()]

    def _look_up(self, text: str) -> NDArray[np.int16]:
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")
        return self._id_of_code.take(codes)
