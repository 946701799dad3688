"""The check of a run: same, different, or cannot tell."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

from seglab.engine.devices import CatchOutOfMemory, out_of_memory_error
from seglab.errors import SeglabError
from seglab.models.check import Check, Difference, Doubt, LargestDifference, ResultCause
from seglab.models.profiled import ProfiledModel
from seglab.models.ram_guard import is_ram_short
from seglab.models.result_check.causes import EXPLAINING, Call, Experiments
from seglab.models.result_check.gaps import FLOAT32, FloatTypes, Gap, Scale, are_alike
from seglab.models.result_check.observing import observe
from seglab.models.result_check.results import Incomparable, Parts
from seglab.probes.context import RunContext
from seglab.probes.turns import MEASURING
from seglab.progress import Progress, Steps
from seglab.text.batches import Plan
from seglab.text.pairs import Pair
from seglab.text.rows import Rows
from seglab.wording import Message

_FEWEST_COMPARED, _MOST_COMPARED = 8, 16  # different texts, whose results set the scale


class Compared(NamedTuple):
    """Sentences are given by number. `failed` has the worst first."""

    rows: Rows
    plan: Plan
    scale: Scale
    parts: Callable[[int], tuple[Parts, Parts]]  # a result in its batch, and the reference's
    gaps: dict[int, Gap]
    failed: list[int]


class ResultChecker:
    """Compares a run's results with those of one text at a time.

    Args:
        is_cached: Whether the model answered these texts from a cache.
        alone: Each text's result alone, with its seconds. The check adds those that it lacks.
    """

    def __init__(
        self,
        model: ProfiledModel,
        types: FloatTypes,
        is_cached: Callable[[Sequence[str]], bool],
        alone: dict[str, tuple[Any, float]],
    ) -> None:
        self._model, self._types, self._tolerance = model, types, model.facts.tolerance
        self._is_cached, self._alone = is_cached, alone

    def checking(
        self, rows: Rows, results: Sequence[Any], plan: Plan, sample: list[int], context: RunContext
    ) -> Steps[tuple[Check, float | None]]:
        """The check of the rows in `sample`, and the characters a second of one text at a time."""
        reference = self._caller(self._model.reference, context)
        checked = yield from self._running_alone(rows, sample, context, reference)
        texts = {at: rows.sentences[at] for row in checked for at in rows.spans[row]}
        check = Check(len(rows), len(checked))
        if not texts:
            return replace(check, checked_rows=0), None
        try:
            check = yield from self._comparing(check, rows, results, texts, plan, context)
        except Incomparable:
            check = replace(check, doubt="incomparable")
        seconds = sum(self._alone[text][1] for text in texts.values())
        if not seconds or check.doubt == "cache":
            return check, None
        return check, sum(map(len, texts.values())) / seconds

    @staticmethod
    def _caller(model: ProfiledModel, context: RunContext) -> Call:
        def call(*texts: str) -> list[Any]:
            with MEASURING, CatchOutOfMemory():
                return [result for _, result in next(model.run_batch(texts, context))]
            raise out_of_memory_error(context.device)

        return call

    def _running_alone(
        self, rows: Rows, sample: list[int], context: RunContext, call: Call
    ) -> Steps[list[int]]:
        """Runs the sample's texts one at a time. Returns the rows that there was the RAM for."""
        texts = {row: [rows.sentences[at] for at in rows.spans[row]] for row in sample}
        distinct = dict.fromkeys(text for row in sample for text in texts[row])
        due, spent = [text for text in distinct if text not in self._alone], 0.0
        for done, text in enumerate(due):
            yield Progress(Message("any_model.checking"), done, len(due), spent)
            if is_ram_short(context.probe):  # each result is kept a second time
                break
            started = context.clock()
            self._alone[text] = call(text)[0], context.clock() - started
            spent += self._alone[text][1]
        return [row for row in sample if all(text in self._alone for text in texts[row])]

    def _comparing(
        self,
        check: Check,
        rows: Rows,
        results: Sequence[Any],
        texts: dict[int, str],
        plan: Plan,
        context: RunContext,
    ) -> Steps[Check]:
        """`texts` are the sentences to compare, by number."""
        call, reference = (self._caller(e, context) for e in (self._model, self._model.reference))

        def both(at: int) -> tuple[Parts, Parts]:
            return Parts.of(results[at]), Parts.of(self._alone[texts[at]][0])

        others = self._different_results(rows, results)
        scale = Scale(list(others.values()), self._types, self._tolerance)
        gaps = {at: scale.gap(*both(at)) for at in texts}
        gaps |= yield from self._judged_more_strictly(rows, gaps, list(others.values()), context)
        is_lenient = self._tolerance is None and scale.rounding > FLOAT32
        if is_lenient and not any(each.fails for each in gaps.values()):
            gaps |= yield from _hidden_by_rounding(rows, gaps, plan, call, scale)
        by_size = sorted(gaps, key=lambda at: _severity(gaps[at]), reverse=True)
        failed, worst = [at for at in by_size if gaps[at].fails], by_size[0]
        causes: list[ResultCause] = ["rounding"]
        if failed:
            compared = Compared(rows, plan, scale, both, gaps, failed)
            causes = yield from self._explaining(compared, call)
        else:
            check = replace(check, doubt=self._doubt(list(texts.values()), others, reference))
        largest = LargestDifference(
            difference=gaps[worst].size,
            tolerance=scale.rounding.of_distance if self._tolerance is None else self._tolerance,
            row=rows.label(rows.row_of_sentence[worst]),
            cause=causes[0],
            other_cause=causes[1] if len(causes) > 1 else None,
            share=scale.share(*both(worst)) if self._tolerance is None else None,
        )
        labels_first = sorted(failed, key=lambda at: not gaps[at].label)
        differences = (
            _difference(rows, at, gaps[at], self._cause_at(rows, at, causes)) for at in labels_first
        )
        return replace(check, differences=tuple(differences), largest=largest)

    def _judged_more_strictly(
        self, rows: Rows, gaps: dict[int, Gap], others: list[Parts], context: RunContext
    ) -> Steps[dict[int, Gap]]:
        """The failing gaps of sentences that the usual allowance for rounding let pass."""
        yield from ()
        return {}

    def _explaining(self, compared: Compared, call: Call) -> Steps[list[ResultCause]]:
        """The likeliest cause, and another if the evidence leaves two."""
        rows, plan, scale, parts, gaps, failed = compared
        batch = next(each for each in plan if failed[0] in each).tolist()
        experiments, (ours, alone) = Experiments(rows, failed, batch, call, scale), parts(failed[0])
        is_finite = ours.is_finite or not alone.is_finite
        return experiments.explaining([gaps[at] for at in failed], is_finite)

    def _cause_at(self, rows: Rows, at: int, causes: list[ResultCause]) -> ResultCause:
        """Which of the run's causes is that of one sentence."""
        return causes[0]

    def _different_results(self, rows: Rows, results: Sequence[Any]) -> dict[str, Parts]:
        """Those of some different texts alone. If few were checked, batched ones make up for it."""
        found = {text: self._alone[text][0] for text in rows.sentences if text in self._alone}
        for text, result in zip(rows.sentences, results, strict=True):
            if len(found) >= _FEWEST_COMPARED:
                break
            found.setdefault(text, result)
        stride = ceil(len(found) / _MOST_COMPARED)
        return {text: Parts.of(found[text]) for text in list(found)[::stride]}

    def _doubt(self, texts: list[str], others: dict[str, Parts], call: Call) -> Doubt | None:
        """Why equal results prove nothing, if they do not."""
        (first_text, first), *rest = others.items()

        def is_like_the_first(text: str, parts: Parts) -> bool:
            return are_alike(first, parts, {*_sides(first_text), *_sides(text)})

        has_floats, missing = any(each.size for each in first.numbers.values()), None
        is_constant = bool(has_floats and rest) and all(is_like_the_first(*each) for each in rest)
        for text in dict.fromkeys(texts):
            parts = Parts.of(self._alone[text][0])
            if not parts.is_finite:
                return "overflow" if _overflows(text, call) else "not_finite"
            missing = parts.missing if missing is None else missing & parts.missing
            is_constant = is_constant and is_like_the_first(text, parts)
        if missing:  # a whole column of NaN
            return "not_finite"
        if self._is_cached(texts):
            return "cache"
        return "constant" if is_constant else None


def _hidden_by_rounding(
    rows: Rows, gaps: dict[int, Gap], plan: Plan, call: Call, scale: Scale
) -> Steps[dict[int, Gap]]:
    """The gaps that look like rounding, but come from padding that reaches the model's states.

    A confident classifier's results lie in clusters, far apart, and so leave much room for that.
    """
    lengths = rows.model_lengths
    batch_of = {
        at: batch
        for batch in plan
        for at in batch[lengths[batch] < lengths[batch].max()].tolist()
        if at in gaps and gaps[at].size
    }
    if not batch_of:
        return {}
    sizes = {at: gaps[at].size or 0 for at in batch_of}
    worst = max(sizes, key=sizes.__getitem__)
    yield EXPLAINING
    experiments = Experiments(rows, [worst], batch_of[worst].tolist(), call, scale)
    if not experiments.padding_that_moves_states():
        return {}
    large = (at for at in sizes if sizes[at] >= sizes[worst] / 10)
    return {at: gaps[at]._replace(is_large=True, is_too_large=True) for at in large}


def _sides(text: str) -> tuple[str, ...]:
    return text.texts if isinstance(text, Pair) else (text,)


def _overflows(text: str, call: Call) -> bool:
    with suppress(SeglabError):
        return observe(lambda: call(text), 1, looks_for_overflow=True).overflows
    return False


def _severity(gap: Gap) -> tuple[bool, bool, float]:
    if gap.size is None:
        return gap.fails, gap.is_large, float("inf") if gap.is_large else -1
    return gap.fails, gap.is_large, gap.size


def _difference(rows: Rows, at: int, gap: Gap, cause: ResultCause) -> Difference:
    row, (ours, alone) = rows.row_of_sentence[at], zip(*gap.shown, strict=True)
    return Difference(rows.label(row), row, rows.sentences[at][:80], ours, alone, "differs", cause)
