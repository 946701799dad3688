"""A dictionary's entries: finding them in the data, and seeing what each one changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

from seglab.engine.dictionary import Dictionary
from seglab.engine.segmenter import Segmenter
from seglab.progress import Progress, Steps
from seglab.text.rows import Rows
from seglab.wording import Message
from seglab.words.records import Place, Suggestion, Words
from seglab.words.scoring import in_turns

_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]{2,8}")
_MOST_PARTS = 4
_MOST_SUGGESTIONS = 30


def places(
    word: str, rows: Rows, dictionary: Dictionary, match: str, device: str
) -> Steps[list[Place]]:
    """Every sentence that the entry could change, whether or not it is in the dictionary yet."""
    numbers = [number for number, sentence in enumerate(rows.sentences) if word in sentence]
    sentences, both = [rows.sentences[number] for number in numbers], []
    for entries in dictionary.without(word), dictionary.with_word(word):
        both.append(
            (yield from _cut(sentences, Segmenter(device=device, userdict=entries, match=match)))
        )
    return [Place(rows.row_of_sentence[n], *each) for n, *each in zip(numbers, *both, strict=True)]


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
