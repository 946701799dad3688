"""A dictionary's entries: finding them in the data, and seeing what each one changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import pandas as pd

from seglab.engine.dictionary import Dictionary
from seglab.engine.segmenter import Segmenter
from seglab.engine.userdict import UserDict, load_dictionary
from seglab.progress import Progress, Steps, finish, finish_with_bar
from seglab.text.cells import texts_of
from seglab.text.characters import visible
from seglab.text.columns import text_column
from seglab.text.rows import Rows
from seglab.wording import Message, some_of
from seglab.words.records import Place, Suggestion, Words
from seglab.words.scoring import in_turns

_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]{2,8}")
_MOST_PARTS = 4
_MOST_SUGGESTIONS = 30


def places(
    word: str, rows: Rows, dictionary: Dictionary, match: str, device: str
) -> Steps[list[Place]]:
    """Every sentence that the entry could change, whether or not it is in the dictionary yet."""
    by_row = zip(rows.row_of_sentence, rows.sentences, strict=True)
    return _places(word, by_row, dictionary, match, device)


def place_in(
    sentence: str, word: str, dictionary: Dictionary, match: str, device: str
) -> Place | None:
    """Like `places`, for one typed sentence. None if it does not contain the word."""
    found = finish(_places(word, [(None, sentence)], dictionary, match, device))
    return found[0] if found else None


def _places(
    word: str,
    by_row: Iterable[tuple[int | None, str]],
    dictionary: Dictionary,
    match: str,
    device: str,
) -> Steps[list[Place]]:
    holding = [(row, sentence) for row, sentence in by_row if word in visible(sentence)]
    if not holding:
        return []
    rows, sentences = zip(*holding, strict=True)
    both = []
    for entries in _without_and_with(dictionary, word):
        segmenter = Segmenter(device=device, userdict=entries, match=match)
        both.append((yield from _cut(sentences, segmenter)))
    return list(map(Place, rows, *both))


@lru_cache(maxsize=1)  # a large one takes seconds to build, and a sentence is typed key by key
def _without_and_with(dictionary: Dictionary, word: str) -> tuple[Dictionary, Dictionary]:
    return dictionary.without(word), dictionary.with_word(word)


def suggest(
    df: Any,
    column: Hashable | None = None,
    *,
    userdict: UserDict = None,
    match: str = "gentle",
    device: str = "auto",
) -> pd.DataFrame:
    """Up to 30 likely dictionary entries: sequences that recur, and are split in several ways.

    Each `word` has its `count`, and its `splits` with a count each. Options are as for `segment`.
    """
    rows, dictionary = Rows.of(text_column(df, column)), load_dictionary(userdict, match=match)
    table = [
        (word, sum(count for _, count in splits), {"/".join(way): count for way, count in splits})
        for word, splits in finish_with_bar(suggesting(rows, dictionary, match, device))
    ]
    return pd.DataFrame(table, columns=["word", "count", "splits"])


def why_no_match(word: str, rows: Rows, whole: "pd.Series[Any]") -> list[Message]:
    """Hints for a word that is in none of the `rows`: other spellings, and later rows with it."""
    pattern = re.compile(re.sub("[台臺]", "[台臺]", re.escape(word)), re.IGNORECASE)
    others = dict.fromkeys(found for each in rows.sentences for found in pattern.findall(each))
    later = sum(any(word in text for text in texts_of(cell)) for cell in whole.iloc[len(rows) :])
    hints = []
    if others:
        hints.append(Message("words.spelled", words=some_of(list(others))))
    if later:
        hints.append(Message("words.in_later_rows", rows=later))
    return hints


def rivals(word: str, found: Sequence[Place], dictionary: Dictionary) -> list[Message]:
    """A warning that names the other entries which matched over the word's characters, if any."""
    taking: dict[str, None] = {}
    for place in found:
        spans = [each.span() for each in re.finditer(re.escape(word), "".join(place.with_entry))]
        for other, end in zip(
            place.with_entry, accumulate(map(len, place.with_entry)), strict=True
        ):
            overlaps = any(start < end and end - len(other) < stop for start, stop in spans)
            if overlaps and other != word and other in dictionary.tags:
                taking[other] = None
    if not taking:
        return []
    return [Message("words.rivals", words=some_of(list(taking)))]


def suggesting(
    rows: Rows, dictionary: Dictionary, match: str, device: str
) -> Steps[list[Suggestion]]:
    segmenter = Segmenter(device=device, userdict=dictionary, match=match)
    found = inconsistent((yield from _cut(rows.sentences, segmenter)))
    return [each for each in found if each.word not in dictionary.tags][:_MOST_SUGGESTIONS]


def inconsistent(sentences: Sequence[Words]) -> list[Suggestion]:
    """The sequences that are split in several ways, with no boundary common to them all.

    >>> inconsistent([["闊葉林", "裡"], ["闊", "葉林", "裡"], ["闊", "葉林"]])
    [Suggestion(word='闊葉林', splits=[(('闊', '葉林'), 2), (('闊葉林',), 1)])]
    """
    seen: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for words in sentences:
        for count in range(1, _MOST_PARTS + 1):
            for parts in zip(*(words[at:] for at in range(count)), strict=False):
                if _HAN.fullmatch(joined := "".join(parts)):
                    seen[joined][parts] += 1

    def shares_no_inner_boundary(splits: Counter[tuple[str, ...]]) -> bool:
        return len(set.intersection(*({*accumulate(map(len, each))} for each in splits))) == 1

    found = [
        Suggestion(w, s.most_common())
        for w, s in seen.items()
        if len(s) > 1 and shares_no_inner_boundary(s)
    ]
    # Two characters are often two words as well, such as 才能, so longer ones count for more.
    return sorted(
        found, key=lambda each: -sum(n for _, n in each.splits[1:]) * (len(each.word) - 1.5)
    )


def _cut(sentences: Sequence[str], segmenter: Segmenter) -> Steps[list[Words]]:
    found: list[Words] = []
    for turn in in_turns(sentences):
        yield Progress(Message("words.segmenting"), turn.start, len(sentences))
        found += segmenter.cut_batch(sentences[turn])
    return found
