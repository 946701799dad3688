"""What a dictionary entry changes, and the entries that the data suggests."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import pandas as pd
from markupsafe import Markup

from seglab.views.boundaries import differing, excerpt, named_line
from seglab.views.formatting import shorten
from seglab.views.html import chip, chips, join, muted, note, stack, table, tag
from seglab.wording import say
from seglab.words.records import Place, Suggestion

PAGE = 30  # sentences


def places_view(
    word: str,
    places: Sequence[Place],
    labels: "pd.Index[Any]",
    is_entry: bool,
    page: int,
    lang: str,
) -> Markup:
    """The sentences that change come first. `labels` is the index of the rows."""
    changed = [each for each in places if each.without != each.with_entry]
    same = [each for each in places if each.without == each.with_entry]
    key = "words.changes" if is_entry else "words.would_change"
    summary = note(say(key, lang, word=word, found=len(places), changed=len(changed)))
    rows = []
    for row, without, with_entry in [*changed, *same][page * PAGE :][:PAGE]:
        lines = [("without", without, with_entry), ("with_entry", with_entry, without)]
        drawn = (
            named_line(
                say(f"words.{name}", lang), excerpt(own, differing(own, other), _holding(word, own))
            )
            for name, own, other in (
                [("same", without, without)] if without == with_entry else lines
            )
        )
        rows.append([shorten(labels[row], 24), join(drawn)])
    head = [say("batching.head_row", lang), say("batching.head_words", lang)]
    return stack(summary, table(head, rows) if rows else None)


def _holding(text: str, words: Sequence[str]) -> list[int]:
    """The positions of the words in which the text begins."""
    starts = [found.start() for found in re.finditer(re.escape(text), "".join(words))]
    spans = enumerate(pairwise(accumulate(map(len, words), initial=0)))
    return [at for at, (start, end) in spans if any(start <= each < end for each in starts)] or [0]


def suggestions_table(suggestions: Sequence[Suggestion], lang: str) -> Markup:
    if not suggestions:
        return muted(say("words.no_suggestions", lang))

    def way(words: Sequence[str], count: int) -> Markup:
        return chips([*map(chip, words), muted(f"×{count:,}")])

    rows = (
        [tag("b", word), tag("div", *(way(*each) for each in splits), cls="sl-line")]
        for word, splits in suggestions
    )
    return table([say("words.head_word", lang), say("words.head_splits", lang)], rows)
