"""A vocabulary in figures, one word or ID looked up, and the reports of a field and its batches."""

from markupsafe import Markup

from seglab.views.formatting import legible, percent
from seglab.views.html import join, side_by_side, tag, tile, tiles
from seglab.views.images import inline
from seglab.views.vocab.charts import coverage_chart, padding_maps, rank_chart, top_words_chart
from seglab.views.vocab.grids import batch_grids
from seglab.vocab import BucketIterator, Field
from seglab.vocab.buckets import lengths_of
from seglab.vocab.corpus import WordCoverage
from seglab.vocab.vocabulary import Vocab
from seglab.wording import say


def vocabulary_tiles(coverage: WordCoverage, vocab: Vocab, lang: str) -> Markup:
    kept, training, held_out = coverage.kept_by(vocab), coverage.training, coverage.held_out

    figures = []

    def add(label: str, value: str, detail: str, **fields: object) -> None:
        figures.append(tile(say(label, lang), value, say(detail, lang, **fields)))

    distinct, once = len(coverage.words), int((training.counts == 1).sum())
    add("vocab_page.distinct", f"{distinct:,}", "vocab_page.distinct_detail", once=once)
    size, specials = f"{len(vocab):,}", len(vocab) - kept
    add("vocab_page.size", size, "vocab_page.size_detail", words=kept, specials=specials)
    covered = percent(training.share(kept))
    add("vocab_page.covered", covered, "vocab_page.covered_detail", words=training.total)
    if held_out:
        unknown, unseen = percent(1 - held_out.share(kept)), percent(1 - held_out.share(distinct))
        add("vocab_page.unknown", unknown, "vocab_page.unknown_detail", share=unseen)
    return tag("div", tiles(*figures), cls="sl-vocab-tiles")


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


def vocabulary_overview(field: Field, lang: str) -> Markup:
    coverage = WordCoverage.of(field.vocab.freqs, [], specials=field.specials)
    kept = coverage.kept_by(field.vocab)
    figures = (
        top_words_chart(coverage, lang),
        rank_chart(coverage, kept, lang),
        coverage_chart(coverage, kept, lang),
    )
    charts = tag("div", *map(inline, figures), cls="sl-vocab-charts")
    return join([vocabulary_tiles(coverage, field.vocab, lang), charts])


def batches_overview(batches: BucketIterator, lang: str) -> Markup:
    """For each field of words: the next batch as grids, and the padding of all the batches."""
    first, parts = next(batches.examples_by_batch(), []), []
    for name, field in batches.dataset.fields.items():
        if field.sequential:
            lengths = lengths_of(getattr(batches.dataset, name))
            grids = batch_grids(field, [getattr(example, name) for example in first], lang)
            maps = padding_maps(lengths, batches.batch_size, lang)
            parts += [grids, side_by_side(*map(inline, maps))]
    return join(parts)
