"""A run's memory in figures, and how the article's way of measuring compares."""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.experiment.article import PUBLISHED, PUBLISHED_CARD, Contrast
from seglab.experiment.records import Reading, Run
from seglab.sizes import MIB, format_size
from seglab.views.formatting import seconds
from seglab.views.html import join, muted, side_by_side, stack, table, tag
from seglab.views.runs.figures import peak_place, row_label
from seglab.views.runs.labels import dotted_name, memory_name, memory_place
from seglab.wording import Message, say

_LARGEST_BATCHES = 5


def memory_tables(run: Run, lang: str) -> Markup:
    memory, kind = run.memory, run.memory.kind
    names = [memory_name(name, kind, lang) for name in ("reserved", "allocated", "free")]
    moments = [(say("batching.before", lang), memory.before)]
    if memory.batches:
        peak = say("batching.at_peak", lang, place=peak_place(run, lang))
        moments += [
            (peak, memory.batches[memory.peak_batch].peak),
            (say("batching.after", lang), memory.after),
        ]
    total = say(
        "batching.memory_total", lang, place=memory_place(kind), total=format_size(memory.total)
    )
    rows = [[name, *_sizes(reading), format_size(reading.free)] for name, reading in moments]
    largest = sorted(enumerate(memory.batches, 1), key=lambda each: -each[1].peak.allocated)
    batch_rows = [
        [
            number,
            batch.sentences,
            row_label(run, batch.longest_row),
            batch.longest,
            *_sizes(batch.peak),
        ]
        for number, batch in largest[:_LARGEST_BATCHES]
    ]
    keys = "largest_batches", "sentences", "longest_row", "length"
    batch_head = [*(say(f"batching.head_{key}", lang) for key in keys), *names[:2]]
    return side_by_side(
        table([total, *names], rows, numeric=(1, 2, 3)),
        table(batch_head, batch_rows, numeric=range(1, 6)),
    )


def article_table(contrasts: Sequence[Contrast], where: Message, lang: str) -> Markup:
    """`where` names the card, and says if it is simulated."""
    pair = " / ".join(memory_name(name, "cuda", lang) for name in ("reserved", "allocated"))

    def heading(key: str, *below: str) -> Markup:
        return join([say(f"batching.{key}", lang, place=where), muted(*below)])

    head = [
        say("batching.head_strategy", lang),
        heading("head_true_peaks", pair),
        heading("head_as_article", pair),
        heading("head_published", pair, say("batching.head_time", lang)),
    ]
    rows, failed = [], say("batching.failed_out_of_memory", lang)
    for settings, peaks, afterwards in contrasts:
        time, published = PUBLISHED[settings.strategy]
        rows.append(
            [
                dotted_name(settings, lang),
                tag("b", _in_mib(peaks)) if peaks else failed,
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
