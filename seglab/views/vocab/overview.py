"""The page's parts for a `Field` or a `BucketIterator` of the user's own."""

from markupsafe import Markup

from seglab.views.html import join, side_by_side, tag
from seglab.views.images import inline
from seglab.views.vocab.charts import coverage_chart, padding_maps, rank_chart, top_words_chart
from seglab.views.vocab.grids import batch_grids
from seglab.views.vocab.summary import vocabulary_tiles
from seglab.vocab import BucketIterator, Field
from seglab.vocab.buckets import lengths_of
from seglab.vocab.coverage import Coverage


def vocabulary_overview(field: Field, lang: str) -> Markup:
    coverage = Coverage.of(field.vocab.freqs, [], specials=field.specials)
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
