"""A run's words, and the sentences where they are not `monpa.cut`'s."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from markupsafe import Markup

from seglab.experiment.records import Difference, Run
from seglab.text.characters import content, content_spans
from seglab.views.html import chip, chips, join, muted, note, signed, table, tag
from seglab.views.runs.figures import row_label
from seglab.views.runs.labels import check_tone
from seglab.wording import say

Pseg = Callable[[list[str]], list[list[tuple[str, str]]]]

_MOST_SENTENCES = 20  # of one row, which can be a whole book
_MOST_DIFFERENCES = 30
_CONTEXT = 4  # words shown either side of a difference


def words_table(run: Run, positions: Sequence[int], lang: str, pseg: Pseg | None = None) -> Markup:
    """With `pseg`, a word has its tag wherever `pseg` finds the same words."""
    rows = []
    for position in positions:
        span = run.rows.spans[position]
        shown = span[:_MOST_SENTENCES]
        sentences = [run.rows.sentences[number] for number in shown]
        tagged = pseg(sentences) if pseg else [[] for _ in shown]
        parts: list[Markup] = []
        for number, pairs in zip(shown, tagged, strict=True):
            words = run.sentence_words[number]
            agrees = tuple(word for word, _ in pairs) == words
            parts += [chip(*pair) for pair in pairs] if agrees else map(chip, words)
        if hidden := len(span) - len(shown):
            parts.append(muted(say("batching.more_sentences", lang, sentences=hidden)))
        cell = chips(parts) if span else muted(say("batching.empty_row", lang))
        rows.append([row_label(run, position), cell])
    return table([say("batching.head_row", lang), say("batching.head_words", lang)], rows)


def differences_table(run: Run, lang: str) -> Markup:
    check = run.check
    summary = note(" · ".join(each.text(lang) for each in check.messages()), check_tone(run))
    if not check.differences:
        return summary
    worst_first = sorted(check.differences, key=lambda each: _tone(each) == "warn")
    rows = [
        [
            row_label(run, each.position),
            _both_ways(each, lang),
            signed(say(f"batching.cause_{each.cause}", lang), _tone(each)),
        ]
        for each in worst_first[:_MOST_DIFFERENCES]
    ]
    head = [say(f"batching.head_{key}", lang) for key in ("row", "words", "cause")]
    hidden = len(worst_first) - len(rows)
    more = muted(say("batching.more_differences", lang, sentences=hidden)) if hidden else None
    return tag("div", summary, table(head, rows), more, cls="sl-stack")


def _tone(difference: Difference) -> str:
    if difference.cause == "draft":
        return "near"
    return "bad" if difference.verdict == "differs" else "warn"


def _both_ways(difference: Difference, lang: str) -> Markup:
    ours, theirs = _spans(difference.words), _spans(difference.cut_words)
    whole = content(difference.sentence)
    lines = []
    for name, own, other in ((say("batching.this_run", lang), ours, theirs), ("cut", theirs, ours)):
        kept = content("".join(word for _, word in own))
        lost = whole.removeprefix(kept) if whole.startswith(kept) else ""
        shared = set(other)
        marked = {at for at, span in enumerate(own) if span not in shared}
        parts = _around([word for _, word in own], marked, with_end=bool(lost) or not marked)
        if lost:
            parts.append(chip(lost, say("batching.lost", lang), cls="sl-lost"))
        lines.append(tag("div", muted(name), chips(parts), cls="sl-pair"))
    return join(lines)


def _spans(words: Sequence[str]) -> list[tuple[int, str]]:
    """Each word with where it starts in the text, blanks not counted."""
    return [(start, word) for (start, _), word in zip(content_spans(words), words, strict=True)]


def _around(words: Sequence[str], marked: set[int], *, with_end: bool) -> list[Markup]:
    anchors = marked | ({len(words)} if with_end else set())
    near = {at + step for at in anchors for step in range(-_CONTEXT, _CONTEXT + 1)}
    parts = []
    for previous, at in pairwise([-1, *sorted(near & set(range(len(words)))), len(words)]):
        if at > previous + 1:
            parts.append(tag("span", "…"))
        if at < len(words):
            parts.append(chip(words[at], cls="sl-marked" if at in marked else ""))
    return parts
