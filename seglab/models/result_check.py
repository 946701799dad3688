"""A user's model's batched results against one text at a time, and why they differ."""

import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch

from seglab.engine.devices import CatchOutOfMemory, out_of_memory_error
from seglab.models.base import BaseModel
from seglab.models.check import Check, Difference, LargestDifference, ResultCause
from seglab.models.profiled import ModelFacts
from seglab.models.ram_guard import is_ram_short
from seglab.probes.context import RunContext
from seglab.probes.turns import MEASURING
from seglab.progress import Progress, Steps
from seglab.text.rows import Rows
from seglab.wording import Message

# The share of a result's largest number, or of 1 if that is more, that rounding can account for.
_ROUNDING = {"float64": 1e-9, "float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}


class Gap(NamedTuple):
    """How far apart two results are."""

    fails: bool
    is_large: bool  # more than rounding
    size: float | None  # of the largest difference in a number
    tolerance: float
    shown: tuple[str, str]  # the two values, and where they are in the results
    is_label: bool = False


def rounding_of(dtype: object) -> float:
    return _ROUNDING.get(str(dtype).removeprefix("torch."), _ROUNDING["float32"])


class ResultChecker:
    """For one version of a model. It remembers each text's result alone, with its seconds."""

    def __init__(self, facts: ModelFacts) -> None:
        self._facts = facts
        self._alone: dict[str, tuple[Any, float]] = {}

    def checking(
        self,
        rows: Rows,
        results: Sequence[Any],
        sample: list[int],
        context: RunContext,
        model: BaseModel,
    ) -> Steps[tuple[Check, float | None]]:
        """The check of the rows in `sample`, and the characters a second of one text at a time."""

        def call(*texts: str) -> list[Any]:
            with MEASURING, CatchOutOfMemory():
                return [result for _, result in next(model.run_batch(texts, context))]
            raise out_of_memory_error(context.device)

        checked = yield from self._running_alone(rows, sample, context, call)
        texts = {at: rows.sentences[at] for row in checked for at in rows.spans[row]}
        gaps = {at: gap(results[at], self._alone[texts[at]][0], self._facts) for at in texts}
        if not gaps:
            return Check(len(rows), len(checked)), None

        worst = max(gaps, key=lambda at: _order(gaps[at]))
        failed = [at for at in gaps if gaps[at].fails]
        cause: ResultCause = "rounding"
        if failed:
            yield Progress(Message("run.explaining"))
            worst_first = [worst, *(at for at in failed if at != worst)]
            cause = _cause(worst_first, gaps[worst].is_large, rows, call, self._facts)
        differences = []
        for at in failed:
            row, (ours, alone) = rows.row_of_sentence[at], gaps[at].shown
            label, text = rows.label(row), texts[at][:80]
            differences.append(Difference(label, row, text, (ours,), (alone,), "differs", cause))
        label = rows.label(rows.row_of_sentence[worst])
        largest = LargestDifference(gaps[worst].size, gaps[worst].tolerance, label, cause)
        seconds = sum(self._alone[text][1] for text in texts.values())
        speed = sum(map(len, texts.values())) / seconds if seconds else None
        return Check(len(rows), len(checked), tuple(differences), largest=largest), speed

    def _running_alone(
        self, rows: Rows, sample: list[int], context: RunContext, call: Callable[..., list[Any]]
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


def gap(ours: Any, alone: Any, facts: ModelFacts) -> Gap:
    """The worst difference between two results, however they are nested."""
    found = [*_gaps(ours, alone, "", facts), Gap(False, False, None, 0, ("", ""))]
    worst, closest = max(found, key=_order), max(found, key=lambda each: each.size or 0)
    if worst.is_label and closest.size:  # its scores say whether it was a near tie
        return closest._replace(fails=True, shown=worst.shown)
    return worst


def _order(each: Gap) -> tuple[bool, bool, float]:
    return each.fails, each.is_large, -1 if each.size is None else each.size


def _gaps(ours: Any, alone: Any, path: str, facts: ModelFacts) -> Iterator[Gap]:
    def unequal(one: object, other: object) -> Gap:
        return Gap(True, True, None, 0, (f"{path} {one}".strip(), f"{path} {other}".strip()))

    rounding = max(facts.rounding, rounding_of(getattr(alone, "dtype", None)))
    ours, alone = _plain(ours), _plain(alone)
    if isinstance(ours, Mapping) and isinstance(alone, Mapping) and ours.keys() == alone.keys():
        for key in ours:
            yield from _gaps(ours[key], alone[key], f"{path}[{key!r}]", facts)
    elif isinstance(ours, list) and isinstance(alone, list):
        if len(ours) != len(alone):
            yield unequal(f"len {len(ours)}", f"len {len(alone)}")
        for at, pair in enumerate(zip(ours, alone, strict=False)):
            yield from _gaps(*pair, f"{path}[{at}]", facts)
    elif not (isinstance(ours, np.ndarray) and isinstance(alone, np.ndarray)):
        if type(ours) is not type(alone) or ours != alone:
            yield unequal(reprlib.repr(ours), reprlib.repr(alone))._replace(is_label=True)
    elif ours.shape != alone.shape:
        yield unequal(f"shape {ours.shape}", f"shape {alone.shape}")
    elif ours.size:
        is_same = (ours == alone) | (np.isnan(ours) & np.isnan(alone))
        with np.errstate(invalid="ignore"):
            sizes = np.where(is_same, 0, np.nan_to_num(abs(ours - alone), nan=np.inf))
        place = np.unravel_index(sizes.argmax(), sizes.shape)
        usual = rounding * float(np.max(abs(alone), where=np.isfinite(alone), initial=1))
        size, tolerance = float(sizes[place]), usual if facts.tolerance is None else facts.tolerance
        path += str(list(map(int, place))) if place else ""
        shown = unequal(f"{ours[place]:.7g}", f"{alone[place]:.7g}").shown
        yield Gap(size > tolerance, size > usual, min(size, 1e18), tolerance, shown)


def _plain(value: Any) -> Any:
    """Floats as one array, and all else as Python's own values."""
    if isinstance(value, torch.Tensor):
        value = (value.double() if value.is_floating_point() else value).numpy()
    if hasattr(value, "toarray"):  # sparse
        value = value.toarray()
    if isinstance(value, list | tuple) and value and all(type(each) is float for each in value):
        value = np.array(value)
    if isinstance(value, float) or hasattr(value, "__array__"):
        array = np.asarray(value)
        return array.astype(np.float64) if array.dtype.kind == "f" else array.tolist()
    has_no_equality = not any("__eq__" in vars(each) for each in type(value).__mro__[:-1])
    if is_dataclass(value) or has_no_equality:
        return getattr(value, "__dict__", value)
    return list(value) if isinstance(value, tuple) else value


def _cause(
    failed: list[int], is_large: bool, rows: Rows, call: Callable[..., list[Any]], facts: ModelFacts
) -> ResultCause:
    """Runs texts again: those that `failed` alone, and then pairs of a shorter and a longer one."""
    texts, lengths = rows.sentences, rows.model_lengths

    @cache
    def alone(at: int) -> Any:
        return call(texts[at])[0]

    if any(gap(call(texts[at])[0], alone(at), facts).fails for at in failed[:10] * 2):
        return "random"
    if not is_large:
        return "rounding"
    spread = np.argsort(lengths)[np.linspace(0, len(lengths) - 1, 10).astype(int)].tolist()
    ratio = 1 if rows.unit == "tokens" else 1.25  # characters only hint at tokens
    pairs = [(failed[0], spread[-1])]
    for short in spread:
        longer = [at for at in spread if at != short and lengths[at] >= ratio * lengths[short]]
        pairs += [(short, at) for at in longer[:1]]
    cause: ResultCause = "unknown"
    for turn, (short, long) in enumerate(pairs):
        pair = (short, long) if turn % 2 else (long, short)
        for at, result in zip(pair, call(*(texts[at] for at in pair)), strict=True):
            if gap(result, alone(at), facts).is_large:
                if lengths[at] >= ratio * lengths[short] and lengths[at] == lengths[long]:
                    return "other_texts"  # since it was not padded
                cause = "padding"
    return cause
