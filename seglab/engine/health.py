"""Finds what in a column will segment badly, before any time is spent on it."""

import re
from collections import Counter
from functools import cache

import numpy as np
from numpy.typing import NDArray

from seglab.engine.alphabet import Alphabet
from seglab.engine.monpa_adapter import copy_model
from seglab.text.characters import content
from seglab.text.rows import Rows
from seglab.text.sentences import MAX_SENTENCE
from seglab.wording import Message

_EXAMPLES = 5
_HAN = range(0x4E00, 0xA000)
_DRAWS_NOTHING = re.compile("[\ud800-\udfff\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_PART_OF_EMOJI = re.compile("[\u20e3\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff]")
_LEAST_SIMPLIFIED = 2  # one alone is more often a slip or a variant, such as 着


def health(rows: Rows) -> list[Message]:
    """A short phrase for each concern that the rows have, such as empty or Simplified rows."""
    if not len(rows):
        return [Message("job.no_rows")]
    text = "".join(rows.sentences)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    edges = np.concatenate([[0], rows.lengths.cumsum()])[list(rows.bounds)]  # of rows, in `text`
    # A break between sentences may have swallowed a blank.
    lengths = np.diff(edges) + np.diff(rows.bounds) - 1
    counts = {
        "job.empty_rows": rows.empty_rows,
        "job.simplified": _simplified_rows(codes, edges),
        "job.too_long_for_cut": int((lengths > MAX_SENTENCE).sum()),
    }
    found = [Message(key, rows=count) for key, count in counts.items() if count]
    if unknown := _unknown_characters(codes):
        commonest = [character for character, _ in unknown.most_common()]
        whole = [character for character in commonest if not _PART_OF_EMOJI.match(character)]
        examples = " ".join((whole or commonest)[:_EXAMPLES])
        found.append(Message("job.unknown", count=unknown.total(), examples=examples))
    return found


def _unknown_characters(codes: NDArray[np.uint32]) -> Counter[str]:
    times = np.bincount(codes)
    distinct = content("".join(map(chr, np.flatnonzero(times))))
    return Counter(
        {
            character: int(times[ord(character)])
            for character in _alphabet().unknown_characters(distinct)
            if not _DRAWS_NOTHING.match(character)
        }
    )


def _simplified_rows(codes: NDArray[np.uint32], edges: NDArray[np.int64]) -> int:
    """Count the rows in Simplified Chinese, going by each script's national character set."""

    def per_row(is_member: NDArray[np.bool_]) -> NDArray[np.int64]:
        positions = np.flatnonzero(is_member.take(codes, mode="clip"))
        return np.diff(np.searchsorted(positions, edges))

    mainland, taiwan, japan = map(_han_in, ("gb2312", "cp950", "cp932"))
    simplified = per_row(mainland & ~taiwan)
    outweighs = (simplified >= _LEAST_SIMPLIFIED) & (simplified > per_row(taiwan & ~mainland))
    # Japan simplified 国 and 学 the same way, so those alone prove nothing.
    return int((outweighs & (per_row(mainland & ~taiwan & ~japan) > 0)).sum())


@cache
def _han_in(encoding: str) -> NDArray[np.bool_]:
    """Whether the encoding has each Han code point. The last entry, False, is for all past it."""
    table = np.zeros(_HAN.stop + 1, dtype=np.bool_)
    table[[code for code in _HAN if chr(code).encode(encoding, "ignore")]] = True
    return table


@cache
def _alphabet() -> Alphabet:
    model = copy_model()
    return Alphabet(model.character_ids, model.tag_names)
