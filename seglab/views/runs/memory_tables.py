"""A run's memory in figures, and how the article's way of measuring compares."""

from collections.abc import Sequence
from heapq import nlargest

from markupsafe import Markup

from seglab.runs.article import PUBLISHED, PUBLISHED_CARD, Contrast
from seglab.runs.records import Run
from seglab.simulation.memory_trace import FIGURES, Reading
from seglab.sizes import MIB, format_size
from seglab.views.formatting import MISSING, seconds
from seglab.views.html import join, muted, stack, table, tag
from seglab.views.runs.labels import dotted_name, memory_name, peak_text, row_label
from seglab.wording import say

_LARGEST_BATCHES = 5


def batches_table(run: Run, lang: str) -> Markup:
    """Its largest batches, and the memory that is left after them all."""
    memory = run.shown_memory
    if not memory.peaks:
        return muted(memory.message.text(lang))
    numbered = zip(memory.positions, memory.batches, strict=True)
    largest = nlargest(_LARGEST_BATCHES, numbered, key=lambda each: each[1].peak.allocated)
    rows = [
        [at + 1, each.sentences, row_label(run, each.longest_row), each.longest, *_sizes(each.peak)]
        for at, each in largest
    ]
    rows += [
        [say(f"batching.{moment}", lang), "", "", "", *_sizes(getattr(memory, moment))]
        for moment in ("before", "after")
    ]
    keys = "largest_batches", "sentences", "longest_row", "length"
    head = [say(f"batching.head_{key}", lang) for key in keys]
    return table(
        [*head, *(memory_name(name, lang, memory) for name in FIGURES)], rows, numeric=range(1, 6)
    )


def article_table(contrasts: Sequence[Contrast], lang: str) -> Markup:
    first = contrasts[0].memory
    pair = " / ".join(memory_name(name, lang, first) for name in FIGURES)

    def heading(key: str, *below: str) -> Markup:
        return join([say(f"batching.{key}", lang, place=first.origin), muted(*below)])

    head = [
        say("batching.head_strategy", lang),
        heading("head_true_peaks", pair),
        heading("head_as_article", pair),
        heading("head_published", pair, say("batching.head_time", lang)),
    ]
    rows = []
    for settings, memory, afterwards in contrasts:
        time, published = PUBLISHED[settings.strategy.name]
        failed = say("batching.failed_out_of_memory", lang) if first.is_measured else MISSING
        rows.append(
            [
                dotted_name(settings, lang),
                tag("b", peak_text(memory, lang, *FIGURES)),
                " / ".join(_sizes(afterwards)) if afterwards else failed,
                f"{' / '.join(_sizes(published))} · {seconds(time, lang)}",
            ]
        )
    return stack(
        table(head, rows, numeric=(1, 2, 3)),
        tag("div", say("batching.article_why", lang)),
        muted(say("batching.article_credit", lang, card=PUBLISHED_CARD // MIB)),
    )


def _sizes(reading: Reading) -> list[str]:
    return [format_size(size) for size in reading]
