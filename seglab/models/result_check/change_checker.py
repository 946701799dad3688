"""The check of a run with another type or limit, against the model as it was given."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from seglab.errors import SeglabError
from seglab.models.check import Check, Effect, ResultCause
from seglab.models.profiled import ProfiledModel
from seglab.models.result_check.causes import EXPLAINING, Call
from seglab.models.result_check.checker import Compared, ResultChecker
from seglab.models.result_check.gaps import FloatTypes, Gap, Scale
from seglab.models.result_check.results import Floats, Incomparable, Parts
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.text.batches import Plan
from seglab.text.rows import Rows

_MOST_ADDED = 16  # sentences of each kind that a change touches most
_MOST_RERUN = 6  # of those that were truncated, and of the others
_LEAST_VECTOR = 16  # numbers. Fewer are scores, whose cosine says nothing
_RANDOM = "dropout", "sampling", "random"  # with these, the model as given differs from itself


class ChangeChecker(ResultChecker):
    """`alone` has the results of the model as given, and `types` are those of both.

    Attributes:
        limited: With both a type and a limit: the model with the limit alone, and its types.
    """

    limited: tuple[ProfiledModel, FloatTypes] | None = None

    def checking(
        self, rows: Rows, results: Sequence[Any], plan: Plan, sample: list[int], context: RunContext
    ) -> Steps[tuple[Check, float | None]]:
        if sample:
            touched = _highest(rows.limited_to(None).model_lengths)  # which lose the most tokens
            if self._model.key.dtype:
                touched += _most_rounded(results)
            sample = sorted({*sample, *(rows.row_of_sentence[at] for at in touched)})
            given = self._model.reference
            self._caller(given, context)(*given.warm_up_texts[0])  # it is about to be timed
        check, speed = yield from super().checking(rows, results, plan, sample, context)
        effect = Effect(self._model.facts.dtype, self._model.facts.max_length).with_tokens_of(rows)
        if check.checked_rows and not check.doubt:
            checked = (at for row in sample for at in rows.spans[row])
            pairs = {
                at: (Parts.of(results[at]), Parts.of(self._alone[text][0]))
                for at in checked
                if (text := rows.sentences[at]) in self._alone
            }
            effect = _with_results(effect, rows, pairs)
        return replace(check, effect=effect), speed

    def _judged_more_strictly(
        self, rows: Rows, gaps: dict[int, Gap], others: list[Parts], context: RunContext
    ) -> Steps[dict[int, Gap]]:
        """A small type's rounding could hide what truncation does, so that is tried without it."""
        if not self.limited:
            return {}
        model, types = self.limited
        call, scale = self._caller(model, context), Scale(others, types, self._tolerance)
        passing = [at for at, gap in gaps.items() if rows.dropped_tokens[at] and not gap.fails]
        found = {}
        for at in sorted(passing, key=lambda at: -(gaps[at].size or 0))[:_MOST_ADDED]:
            yield EXPLAINING
            text = rows.sentences[at]
            found[at] = scale.gap(Parts.of(call(text)[0]), Parts.of(self._alone[text][0]))
        return {at: gap for at, gap in found.items() if gap.fails}

    def _explaining(self, compared: Compared, call: Call) -> Steps[list[ResultCause]]:
        """Runs some texts alone with the change, which tells its part from that of batching."""
        rows, scale, dropped = compared.rows, compared.scale, compared.rows.dropped_tokens
        truncated = [at for at in compared.failed if dropped[at]][:_MOST_RERUN]
        whole = [at for at in compared.failed if not dropped[at]][:_MOST_RERUN]
        of_change, in_batches = list[ResultCause](), {}
        for at in (each for each in compared.failed if each in (*truncated, *whole)):
            yield EXPLAINING
            try:
                alone = Parts.of(call(rows.sentences[at])[0])
            except (SeglabError, Incomparable):
                continue
            batched, as_given = compared.parts(at)
            if self._model.key.dtype and as_given.is_finite and not batched.is_finite:
                of_change.insert(0, "dtype_overflow")
                continue
            if (gap := scale.gap(batched, alone)).fails and not gap.is_rounding:
                in_batches[at] = gap
            if at not in in_batches or scale.gap(alone, as_given).fails:
                of_change.append(self._cause_alone(at in truncated, scale.gap(alone, as_given)))
        of_batching = []
        if in_batches:
            batching = compared._replace(gaps=in_batches, failed=list(in_batches))
            of_batching = yield from super()._explaining(batching, call)
        if set(of_batching) & set(_RANDOM):
            return of_batching
        # Whatever else is wrong, the change is named if it has a part.
        causes = [*of_change[:1], *of_batching, *of_change]
        return list(dict.fromkeys(causes))[:2] or ["unknown"]

    def _cause_alone(self, is_truncated: bool, gap: Gap) -> ResultCause:
        """Why a text alone has that gap to the model as given."""
        if self._model.key.dtype and not is_truncated:
            return "dtype"
        return "max_length" if is_truncated or gap.is_large else "rounding"

    def _cause_at(self, rows: Rows, at: int, causes: list[ResultCause]) -> ResultCause:
        if rows.dropped_tokens[at]:
            return "max_length" if "max_length" in causes else causes[0]
        return next((each for each in causes if each != "max_length"), causes[0])


def _most_rounded(results: Sequence[Any]) -> list[int]:
    """The sentences whose results are not finite, and those with the least sure labels."""
    not_finite, doubts = [], np.full(len(results), -np.inf)
    for at, result in enumerate(results):
        with suppress(Incomparable):
            parts = Parts.of(result)
            if not parts.is_finite:
                not_finite.append(at)
            elif _labels(parts) and (scores := [e for e in parts.numbers.values() if not e.ndim]):
                doubts[at] = -max(map(float, scores))
    unsure = [at for at in _highest(doubts) if np.isfinite(doubts[at])]
    return [*not_finite[:_MOST_ADDED], *unsure]


def _highest(values: Any) -> list[int]:
    found: list[int] = np.argsort(-values, kind="stable")[:_MOST_ADDED].tolist()
    return found


def _with_results(effect: Effect, rows: Rows, pairs: dict[int, tuple[Parts, Parts]]) -> Effect:
    """`pairs` has each checked sentence's result with the change, and as given."""

    def rows_where(holds: Callable[[Parts, Parts], bool]) -> int:
        return len({rows.row_of_sentence[at] for at, pair in pairs.items() if holds(*pair)})

    cosines = [found for pair in pairs.values() if (found := _cosine(*pair)) is not None]
    has_labels = any(_labels(parts) for pair in pairs.values() for parts in pair)
    flipped = rows_where(lambda ours, given: ours.is_finite and _labels(ours) != _labels(given))
    return replace(
        effect,
        worst_cosine=min(cosines, default=None),
        flipped_rows=flipped if has_labels else None,
        not_finite_rows=rows_where(lambda ours, given: given.is_finite and not ours.is_finite),
    )


def _labels(parts: Parts) -> list[object]:
    """Without the lengths of its lists."""
    return [value for path, value in parts.labels.items() if path[-1:] != (" length",)]


def _cosine(ours: Parts, given: Parts) -> float | None:
    """None unless each result is one finite vector."""
    one, other = _vector(ours), _vector(given)
    if one is None or other is None or one.shape != other.shape or not other.any():
        return None
    lengths = np.linalg.norm(one) * np.linalg.norm(other)
    return float(np.clip(one @ other / lengths, -1, 1)) if lengths else 0.0


def _vector(parts: Parts) -> Floats | None:
    vectors = [e for e in parts.numbers.values() if e.ndim == 1 and len(e) >= _LEAST_VECTOR]
    return vectors[0] if len(vectors) == 1 and parts.is_finite else None
