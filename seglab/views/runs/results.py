"""The results of a user's model, and where batching changed them."""

import reprlib
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from seglab.models.check import Difference
from seglab.runs.records import Run
from seglab.views.formatting import legible
from seglab.views.html import join, muted, note, stack, table, tag
from seglab.views.runs.labels import check_tone, row_label
from seglab.wording import say

_MOST_DIFFERENCES = 5


class _Brief(reprlib.Repr):
    def __init__(self, lang: str) -> None:
        super().__init__()
        self._lang = lang

    def repr_float(self, value: float, level: int) -> str:
        return f"{value:.4g}"

    def repr_ndarray(self, value: Any, level: int) -> str:
        first = self.repr1(value.reshape(-1)[:7].tolist(), level)
        return say("batching.array", self._lang, first=first, shape=str([*value.shape]))

    repr_Tensor, repr_float32 = repr_ndarray, repr_float


def results_table(run: Run, positions: Sequence[int], lang: str) -> Markup:
    if not run.sentence_outputs:
        return muted(say("model.no_outputs", lang))
    brief = _Brief(lang)
    rows = [
        [
            row_label(run, row),
            legible(run.rows.sentences[at], 30),
            brief.repr(run.sentence_outputs[at]),
        ]
        for row in positions
        for at in run.rows.spans[row]
    ]
    keys = "batching.head_row", "model.head_text", "model.head_result"
    return table([say(key, lang) for key in keys], rows)


def changed_results(run: Run, lang: str) -> Markup | None:
    """For each row that differs, its first label that does, and its furthest number."""
    if not (largest := run.check.largest) or run.check.doubt:
        return None
    if not (differences := run.check.differences):
        key = "verdict.within" if largest.share is None else "verdict.within_rounding"
        within = say(key, lang, tolerance=largest.tolerance, share=largest.share)
        return note(within, check_tone(run)) if largest.difference else None
    rows = [
        [
            row_label(run, each.position),
            legible(_sentence_of(each, run), 30),
            *(join(tag("div", value) for value in side) for side in (each.words, each.cut_words)),
        ]
        for each in differences[:_MOST_DIFFERENCES]
    ]
    keys = "batching.head_row", "model.head_text", "model.head_batched", "any_model.cut"
    head = [say(key, lang) for key in keys]
    if change := run.model.key.change:
        head[-2:] = change.text(lang), say("change.head_given", lang)
    hidden = len(differences) - len(rows)
    more = muted(say("batching.more_differences", lang, sentences=hidden)) if hidden else None
    return stack(table(head, rows), more)


def _sentence_of(difference: Difference, run: Run) -> str:
    """The run's own, if the row has only one. A difference keeps no pair, and only a beginning."""
    span = run.rows.spans[difference.position]
    return run.rows.sentences[span[0]] if len(span) == 1 else difference.sentence
