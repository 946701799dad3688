"""The page's three parts for a `Field` of your own. Show one with `IPython.display.HTML`."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from seglab.experiment.settings import whole_number
from seglab.views.html import side_by_side, static, tag
from seglab.views.images import inline
from seglab.views.vocab.charts import coverage_chart, padding_maps, rank_chart, top_words_chart
from seglab.views.vocab.grids import batch_grids
from seglab.views.vocab.summary import vocabulary_tiles
from seglab.vocab.buckets import lengths_of
from seglab.vocab.coverage import Coverage
from seglab.vocab.field import Field, word_lists

Rows = Iterable[Sequence[str]]


def vocabulary_report(field: Field, *, held_out: Rows = (), lang: str = "en") -> Markup:
    """Size, coverage, top words and rank against frequency."""
    coverage = Coverage.of(field.vocab.freqs, word_lists(held_out), specials=field.specials)
    kept = coverage.kept_by(field.vocab)
    figures = (
        top_words_chart(coverage, lang),
        rank_chart(coverage, kept, lang),
        coverage_chart(coverage, kept, lang),
    )
    charts = tag("div", *map(inline, figures), cls="sl-vocab-charts")
    return static(vocabulary_tiles(coverage, field.vocab, lang), charts, lang=lang)


def batch_report(field: Field, rows: Rows, *, lang: str = "en") -> Markup:
    """These rows as padded words, as IDs, and as the words read back."""
    return static(batch_grids(field, word_lists(rows), lang), lang=lang)


def padding_report(rows: Rows, *, batch_size: int, lang: str = "en") -> Markup:
    """The padding of plain batches beside that of bucketed ones."""
    lengths = lengths_of(word_lists(rows))
    maps = padding_maps(lengths, whole_number("batch_size", batch_size), lang)
    return static(side_by_side(*map(inline, maps)), lang=lang)
