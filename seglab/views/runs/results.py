"""The results of a user's model, and where batching changed them."""

import reprlib
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from seglab.runs.records import Run
from seglab.views.formatting import legible
from seglab.views.html import muted, note, stack, table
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
    """For each row that differs, the value that is furthest from the one that it has alone."""
    if not (largest := run.check.largest):
        return None
    if not (differences := run.check.differences):
        within = say("model.within", lang, tolerance=largest.tolerance)
        return note(within, check_tone(run)) if largest.difference else None
    worst_first = sorted(differences, key=lambda each: each.row != largest.row)
    rows = [
        [row_label(run, each.position), legible(each.sentence, 30), *each.words, *each.cut_words]
        for each in worst_first[:_MOST_DIFFERENCES]
    ]
    keys = "batching.head_row", "model.head_text", "model.head_batched", "any_model.cut"
    hidden = len(differences) - len(rows)
    more = muted(say("batching.more_differences", lang, sentences=hidden)) if hidden else None
    return stack(table([say(key, lang) for key in keys], rows), more)
