"""A run's words, and the sentences where they are not `monpa.cut`'s."""

from collections.abc import Callable, Sequence

from markupsafe import Markup

from seglab.models.check import Difference
from seglab.runs.records import Run
from seglab.text.characters import content
from seglab.views.boundaries import differing, excerpt, named_line
from seglab.views.html import chip, chips, join, muted, note, signed, stack, table
from seglab.views.runs.labels import check_tone, row_label
from seglab.views.words.sentence import tagged_chip
from seglab.wording import say

Pseg = Callable[[list[str]], list[list[tuple[str, str]]]]

_MOST_SENTENCES = 20  # of one row, which can be a whole book
_MOST_DIFFERENCES = 30


def words_table(run: Run, positions: Sequence[int], lang: str, pseg: Pseg | None = None) -> Markup:
    """The words of some rows. With `pseg` they have tags, wherever it finds the same words."""
    rows = []
    for position in positions:
        span = run.rows.spans[position]
        shown = span[:_MOST_SENTENCES]
        sentences = [run.rows.sentences[number] for number in shown]
        tagged = pseg(sentences) if pseg else [[] for _ in shown]
        parts: list[Markup] = []
        for number, pairs in zip(shown, tagged, strict=True):
            words = run.sentence_outputs[number]
            agrees = tuple(word for word, _ in pairs) == words
            parts += [tagged_chip(*pair, lang) for pair in pairs] if agrees else map(chip, words)
        if hidden := len(span) - len(shown):
            parts.append(muted(say("batching.more_sentences", lang, sentences=hidden)))
        cell = chips(parts) if span else muted(say("batching.empty_row", lang))
        rows.append([row_label(run, position), cell])
    return table([say("batching.head_row", lang), say("batching.head_words", lang)], rows)


def differences_table(run: Run, lang: str) -> Markup:
    check = run.check
    summary = note(" · ".join(each.text(lang) for each in check.messages()), check_tone(run))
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
    if all(each.cause == "draft" for each in worst_first):
        head, rows = head[:2], [row[:2] for row in rows]
    hidden = len(worst_first) - len(rows)
    more = muted(say("batching.more_differences", lang, sentences=hidden)) if hidden else None
    return stack(summary, table(head, rows), more)


def _tone(difference: Difference) -> str:
    if difference.cause == "draft":
        return "near"
    return "bad" if difference.verdict == "differs" else "warn"


def _both_ways(difference: Difference, lang: str) -> Markup:
    ours, theirs, whole = difference.words, difference.cut_words, content(difference.sentence)
    lines = []
    for name, own, other in ((say("batching.this_run", lang), ours, theirs), ("cut", theirs, ours)):
        kept, marked = content("".join(own)), differing(own, other)
        lost = whole.removeprefix(kept) if whole.startswith(kept) else ""
        parts = excerpt(own, marked, [len(own)] if lost or not marked else [])
        if lost:
            parts.append(chip(lost, say("batching.lost", lang), cls="sl-lost"))
        lines.append(named_line(name, parts))
    return join(lines)
