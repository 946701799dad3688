"""A vocabulary in figures, and one word or ID looked up."""

from markupsafe import Markup

from seglab.views.html import join, tag, tile, tiles
from seglab.views.units import percent, shorten
from seglab.vocab.coverage import Coverage
from seglab.vocab.vocabulary import Vocab
from seglab.wording import say


def vocabulary_tiles(coverage: Coverage, vocab: Vocab, lang: str) -> Markup:
    kept, training, held_out = coverage.kept_by(vocab), coverage.training, coverage.held_out

    def figure(label: str, value: str, detail: str, **fields: object) -> Markup:
        return tile(say(label, lang), value, say(detail, lang, **fields))

    unknown = []
    if held_out:
        never_seen = percent(1 - held_out.share(len(coverage.words)))
        share = percent(1 - held_out.share(kept))
        unknown = [
            figure("vocab_page.unknown", share, "vocab_page.unknown_detail", share=never_seen)
        ]
    once = int((training.counts == 1).sum())
    figures = tiles(
        figure(
            "vocab_page.distinct",
            f"{len(coverage.words):,}",
            "vocab_page.distinct_detail",
            once=once,
        ),
        figure(
            "vocab_page.size",
            f"{len(vocab):,}",
            "vocab_page.size_detail",
            words=kept,
            specials=len(vocab) - kept,
        ),
        figure(
            "vocab_page.covered",
            percent(training.share(kept)),
            "vocab_page.covered_detail",
            words=training.total,
        ),
        *unknown,
    )
    return tag("div", figures, cls="sl-vocab-tiles")


def look_up(query: str, vocab: Vocab, lang: str) -> Markup:
    """A word's ID. A number is read as an ID first, and as a word too where the text has it."""
    query = query.strip()
    is_id = query.isascii() and query.isdecimal() and len(query) < 19
    answers = []
    if is_id and int(query) < len(vocab):
        word = legible(vocab.itos[int(query)], 20)
        answers.append(say("vocab_page.id_is", lang, id=int(query), word=word))
    elif is_id:
        answers.append(say("vocab_page.no_such_id", lang, id=int(query), last=len(vocab) - 1))
    count = vocab.freqs[query]
    if count or (query and not is_id):
        key = "vocab_page.word_is" if query in vocab else "vocab_page.word_is_unknown"
        fields = {"id": vocab[query], "count": count, "token": vocab.unk_token}
        answers.append(say(key, lang, word=legible(query, 20), **fields))
    return tag("div", join(answers, " · "), cls="sl-vocab-answer", role="status")


def legible(word: str, most: int) -> str:
    """Short, and with a code for whatever would not show.

    >>> legible("a\\u200bb", 20)
    'a[U+200B]b'
    """
    return shorten("".join(c if c.isprintable() else f"[U+{ord(c):X}]" for c in word[:99]), most)
