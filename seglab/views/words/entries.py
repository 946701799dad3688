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
from seglab.wording import Message, say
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
    """One page of the sentences that hold a word, without and with it as an entry.

    A typed sentence comes first, then those that change, then those that pass the entry over.
    `labels` is the index of the rows.
    """

    def order(place: Place) -> tuple[bool, bool, bool]:
        return place.row is not None, not place.is_changed, not place.passes_over(word)

    rows = []
    for place in sorted(places, key=order)[page * PAGE :][:PAGE]:
        label = say("words.above", lang) if place.row is None else shorten(labels[place.row], 24)
        rows.append([label, _lines(word, place, lang)])
    head = [say("batching.head_row", lang), say("batching.head_words", lang)]
    summary = note(_summary(word, places, is_entry).text(lang))
    return stack(summary, tag("div", table(head, rows), cls="sl-places") if rows else None)


def _summary(word: str, places: Sequence[Place], is_entry: bool) -> Message:
    in_data = sum(each.row is not None for each in places)
    key = "words.found" if in_data == len(places) else "words.found_above"
    found = Message(key, word=word, found=in_data)
    effect = "words.changes" if is_entry else "words.would_change"
    if passed := sum(each.passes_over(word) for each in places):
        effect += "_and_passed"
    changed = sum(each.is_changed for each in places)
    return Message(effect, found=found, changed=changed, passed=passed)


def _lines(word: str, place: Place, lang: str) -> Markup:
    """A sentence's words without and with the entry, or once if those are the same."""
    _, without, with_entry = place
    in_its_place = set[int]()
    if place.passes_over(word):
        in_its_place = {at for at in _holding(word, with_entry) if with_entry[at] != word}

    def line(name: str, words: Sequence[str], marked: set[int]) -> Markup:
        shown = excerpt(words, marked, _holding(word, words) or [0])
        return named_line(say(f"words.{name}", lang), shown)

    if not place.is_changed:
        return line("passed_over" if in_its_place else "same", with_entry, in_its_place)
    before = line("without", without, differing(without, with_entry))
    marked = differing(with_entry, without) | in_its_place
    return join([before, line("partly" if in_its_place else "with_entry", with_entry, marked)])


def _holding(text: str, words: Sequence[str]) -> list[int]:
    """The positions of the words that overlap any occurrence of `text`."""
    found = [each.span() for each in re.finditer(re.escape(text), "".join(words))]
    spans = enumerate(pairwise(accumulate(map(len, words), initial=0)))
    return [at for at, (start, end) in spans if any(a < end and start < b for a, b in found)]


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
