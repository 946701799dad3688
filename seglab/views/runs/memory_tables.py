"""A run's memory in figures, and how the article's way of measuring compares."""

from collections.abc import Sequence
from heapq import nlargest

from markupsafe import Markup

from seglab.memory_usage.trace import Reading
from seglab.runs.article import PUBLISHED, PUBLISHED_CARD, Contrast
from seglab.runs.records import Run
from seglab.sizes import MIB, format_size
from seglab.views.formatting import seconds
from seglab.views.html import join, muted, side_by_side, stack, table, tag
from seglab.views.runs.figures import row_label
from seglab.views.runs.labels import dotted_name, memory_name
from seglab.wording import say

_LARGEST_BATCHES = 5


def memory_tables(run: Run, lang: str) -> Markup:
    memory = run.shown_memory
    if not memory.peaks:
        return muted(memory.message.text(lang))
    names = [memory_name(name, memory, lang) for name in ("reserved", "allocated")]
    numbered = zip(memory.positions, memory.batches, strict=True)
    largest = nlargest(_LARGEST_BATCHES, numbered, key=lambda each: each[1].peak.allocated)
    moments = {"before": memory.before, "at_peak": memory.peaks, "after": memory.after}
    rows = [[say(f"batching.{name}", lang), *_sizes(reading)] for name, reading in moments.items()]
    batch_rows = [
        [
            position + 1,
            batch.sentences,
            row_label(run, batch.longest_row),
            batch.longest,
            *_sizes(batch.peak),
        ]
        for position, batch in largest
    ]
    keys = "largest_batches", "sentences", "longest_row", "length"
    batch_head = [*(say(f"batching.head_{key}", lang) for key in keys), *names]
    return side_by_side(
        table([memory.origin.text(lang), *names], rows, numeric=(1, 2)),
        table(batch_head, batch_rows, numeric=range(1, 6)),
    )


def article_table(contrasts: Sequence[Contrast], lang: str) -> Markup:
    first = contrasts[0].memory
    pair = " / ".join(memory_name(name, first, lang) for name in ("reserved", "allocated"))

    def heading(key: str, *below: str) -> Markup:
        return join([say(f"batching.{key}", lang, place=first.origin), muted(*below)])

    head = [
        say("batching.head_strategy", lang),
        heading("head_true_peaks", pair),
        heading("head_as_article", pair),
        heading("head_published", pair, say("batching.head_time", lang)),
    ]
    rows, failed = [], say("batching.failed_out_of_memory", lang)
    for settings, memory, afterwards in contrasts:
        time, published = PUBLISHED[settings.strategy]
        rows.append(
            [
                dotted_name(settings, lang),
                tag("b", _in_mib(memory.peaks)) if memory.peaks and memory.fits else failed,
                _in_mib(afterwards) if afterwards else failed,
                f"{_in_mib(published)} · {seconds(time, lang)}",
            ]
        )
    return stack(
        table(head, rows, numeric=(1, 2, 3)),
        tag("div", say("batching.article_why", lang)),
        muted(say("batching.article_credit", lang, card=PUBLISHED_CARD // MIB)),
    )


def _sizes(reading: Reading) -> list[str]:
    return [format_size(size) for size in reading]


def _in_mib(reading: Reading) -> str:
    reserved, allocated = (size / MIB for size in reading)
    return f"{reserved:,.0f} / {allocated:,.{1 if allocated < 100 else 0}f} MiB"
