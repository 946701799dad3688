"""A vocabulary in figures, one word or ID looked up, and the reports of a field and its batches."""

from markupsafe import Markup
from matplotlib.figure import Figure

from seglab.views.formatting import legible, percent
from seglab.views.html import join, stack, table, tag, tile, tiles
from seglab.views.images import chart_row, inline
from seglab.views.vocab.charts import coverage_chart, padding_maps, rank_chart, top_words_chart
from seglab.views.vocab.grids import batch_grids
from seglab.vocab import BucketIterator
from seglab.vocab.buckets import lengths_of
from seglab.vocab.corpus import Corpus, WordCoverage
from seglab.vocab.vocabulary import Vocab
from seglab.wording import Message, say

_MOST_ROWS = 200


def vocabulary_tiles(coverage: WordCoverage, vocab: Vocab, lang: str) -> Markup:
    kept, training, held_out = coverage.kept_by(vocab), coverage.training, coverage.held_out

    figures = []

    def add(label: str, value: str, detail: str, **fields: object) -> None:
        figures.append(tile(say(label, lang), value, say(detail, lang, **fields)))

    distinct, once = len(coverage.words), int((training.counts == 1).sum())
    among = "_in_training" if held_out else ""
    add(f"vocab_page.distinct{among}", f"{distinct:,}", "vocab_page.distinct_detail", once=once)
    size, specials = f"{len(vocab):,}", len(vocab) - kept
    add("vocab_page.size", size, "vocab_page.size_detail", words=kept, specials=specials)
    covered = percent(training.share(kept))
    add("vocab_page.covered", covered, "vocab_page.covered_detail", words=training.total)
    if held_out:
        unknown, unseen = percent(1 - held_out.share(kept)), percent(1 - held_out.share(distinct))
        add("vocab_page.unknown", unknown, "vocab_page.unknown_detail", share=unseen)
    return tag("div", tiles(*figures), cls="sl-vocab-tiles")


def look_up(query: str, vocab: Vocab, lang: str, corpus: Corpus | None = None) -> Markup:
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
    held_out = corpus.times_held_out(query) if corpus and corpus.held_out and query else None
    if count or held_out or (query and not is_id):
        key = "vocab_page.word_is" if query in vocab else "vocab_page.word_is_unknown"
        fields = {"id": vocab[query], "count": count, "token": vocab.unk_token}
        answer = Message(key, word=legible(query, 20), **fields)
        if held_out is not None:
            answer = Message("vocab_page.and_held_out", answer=answer, count=held_out)
        answers.append(answer.text(lang))
    return tag("div", join(answers, " · "), cls="sl-vocab-answer", role="status")


def held_out_rows(rows: list[list[str]], lang: str) -> Markup:
    shown = [[legible(" ".join(row), 90)] for row in rows[:_MOST_ROWS]]
    key = "vocab_page.first_rows" if len(shown) < len(rows) else "common.rows"
    return table([say(key, lang, shown=len(shown), rows=len(rows))], shown)


def vocabulary_charts(coverage: WordCoverage, vocab: Vocab, lang: str) -> dict[str, Figure]:
    kept = coverage.kept_by(vocab)
    return {
        "top-words": top_words_chart(coverage, lang),
        "rank-frequency": rank_chart(coverage, kept, lang),
        "coverage": coverage_chart(coverage, kept, lang),
    }


def vocabulary_overview(coverage: WordCoverage, vocab: Vocab, lang: str) -> Markup:
    charts = map(inline, vocabulary_charts(coverage, vocab, lang).values())
    return stack(
        vocabulary_tiles(coverage, vocab, lang), tag("div", *charts, cls="sl-vocab-charts")
    )


def batches_charts(batches: BucketIterator, lang: str) -> dict[str, Figure]:
    """The padding of all the batches, for each field of words."""
    names = (name for name, field in batches.dataset.fields.items() if field.sequential)
    lengths = (lengths_of(getattr(batches.dataset, name)) for name in names)
    maps = (chart for each in lengths for chart in padding_maps(each, batches.batch_size, lang))
    return {f"padding-{number}": chart for number, chart in enumerate(maps, 1)}


def batches_overview(batches: BucketIterator, lang: str) -> Markup:
    """The next batch as grids, over `batches_charts`."""
    first = next(batches.examples_by_batch(), [])
    grids = (
        batch_grids(field, [getattr(example, name) for example in first], lang)
        for name, field in batches.dataset.fields.items()
        if field.sequential
    )
    return join([*grids, chart_row(batches_charts(batches, lang).values())])
