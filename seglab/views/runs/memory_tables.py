"""A run's memory in figures, and how the article's way of measuring compares."""

from collections.abc import Sequence

from markupsafe import Markup

from seglab.experiment.article import PUBLISHED, PUBLISHED_CARD, Contrast
from seglab.experiment.records import Reading, Run
from seglab.sizes import MIB, format_size
from seglab.views.formatting import MISSING, seconds
from seglab.views.html import join, muted, side_by_side, table, tag
from seglab.views.runs.figures import peak_place, row_label
from seglab.views.runs.labels import dotted_name, memory_name, memory_place
from seglab.wording import say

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


def article_table(contrasts: Sequence[Contrast], lang: str) -> Markup:
    kind = contrasts[0].run.memory.kind
    pair = " / ".join(memory_name(name, kind, lang) for name in ("reserved", "allocated"))
    gpu_pair = " / ".join(memory_name(name, "cuda", lang) for name in ("reserved", "allocated"))

    def heading(key: str, below: str) -> Markup:
        return join([say(f"batching.{key}", lang, place=memory_place(kind)), muted(below)])

    head = [
        say("batching.head_strategy", lang),
        heading("head_true_peaks", pair),
        heading("head_as_article", pair),
        heading("head_published", f"{gpu_pair} · {say('batching.head_time', lang)}"),
    ]
    rows = []
    for run, afterwards in contrasts:
        time, published = PUBLISHED[run.strategy]
        # A CPU's peak leaves out what was there before the run, which a later reading counts.
        weights = afterwards.allocated if afterwards and kind == "cpu" else 0
        peaks = Reading(run.memory.peak_reserved, run.memory.peak_allocated + weights)
        failed = run.failure and say(f"batching.failed_{run.failure.kind}", lang)
        rows.append(
            [
                dotted_name(run.settings, lang),
                failed or tag("b", _in_mib(peaks)),
                _in_mib(afterwards) if afterwards else MISSING,
                f"{_in_mib(published)} · {seconds(time, lang)}",
            ]
        )
    cold = seconds(contrasts[0].run.cold_seconds, lang)
    return tag(
        "div",
        table(head, rows, numeric=(1, 2, 3)),
        tag("div", say("batching.article_why", lang, cold=cold)),
        muted(say("batching.article_credit", lang, card=PUBLISHED_CARD // MIB)),
        cls="sl-stack",
    )


def _sizes(reading: Reading) -> list[str]:
    return [format_size(size) for size in reading]


def _in_mib(reading: Reading) -> str:
    figures = (f"{size / MIB:,.{1 if size < 10 * MIB else 0}f}" for size in reading)
    return " / ".join(figures) + " MiB"
