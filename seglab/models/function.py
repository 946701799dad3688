"""A user's function from a list of texts to a result for each."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from copy import copy
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
import torch

from seglab.engine.devices import CatchOutOfMemory, is_cuda, is_out_of_memory, is_same_device
from seglab.errors import SeglabError
from seglab.models.base import BatchOutputs, ModelKey
from seglab.models.check import Check
from seglab.models.profiled import ModelFacts, ProfiledModel
from seglab.models.profiling.caches import has_cache
from seglab.models.profiling.recordings import Entry, NoProfile
from seglab.models.profiling.references import references_from
from seglab.models.profiling.study import Study, studying
from seglab.models.profiling.token_counts import Counts, TokenCounter
from seglab.models.profiling.versions import learn_state, snapshot, torch_settings, version_of
from seglab.models.ram_guard import RamGuard
from seglab.models.result_check.checker import ResultChecker
from seglab.models.result_check.gaps import FloatTypes, Scale
from seglab.models.result_check.results import Parts, by_text, copied, count_of
from seglab.models.user_code import interruptible, name_of, showing_the_line
from seglab.probes.context import RunContext
from seglab.progress import Progress, Steps, finish
from seglab.simulation.footprints import UnknownFootprint
from seglab.simulation.profiled_footprint import ProfiledFootprint
from seglab.text.batches import Plan
from seglab.text.pairs import Input, for_model
from seglab.text.rows import Lengths, Rows
from seglab.wording import Message

_TOKENIZED_AT_ONCE = 1000
_NO_LIMIT = 10**6  # transformers writes a huge number where a model has none


class FunctionModel(ProfiledModel):
    """`preparing` gives a copy, so a run keeps the profile and the version that it was made with.

    The arguments are those of `seglab.Model`.
    """

    is_prepared = False
    takes_dtype = True

    def __init__(
        self, function: Any, *, name: str = "", tokenizer: Any = None, tolerance: Any = None
    ) -> None:
        if tolerance is not None:
            if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < 1e18):
                raise SeglabError("model.bad_tolerance", value=tolerance)
            tolerance = float(tolerance)
        if not (tokenizer is None or callable(tokenizer) or hasattr(tokenizer, "encode_batch")):
            raise SeglabError("model.bad_tokenizer", kind=type(tokenizer).__name__)
        if not callable(function):
            raise SeglabError("model.not_a_model", kind=type(function).__name__)
        super().__init__(ModelFacts(str(name or name_of(function)), tolerance=tolerance))
        self._function: Any = function
        self._tokenizer: Any = tokenizer
        self._study: Study | None = None
        self._torch_settings: tuple[bool, ...] = ()  # during that study
        self._token_counts: dict[str, int] = {}
        self._autocast: tuple[str, torch.dtype] | None = None  # of a variant
        self._version_given = ""  # that a variant was made from

    # From rows to sentences.

    def with_lengths(self, rows: Rows) -> Rows:
        return replace(rows, text_lengths=self._lengths(rows.sentences))

    def _lengths(self, texts: Sequence[str]) -> Lengths:
        """The function's own counts come first, since they are what its profile is in."""
        watched = None
        if self._study and self._study.texts.issuperset(texts):
            watched = self._study.counts
        if watched and not watched.are_as_given:
            return Lengths(tuple(watched.lengths[text] for text in texts), watched.in_tokens)
        if self._tokenizer is None:
            return Lengths(tuple(map(len, texts)))
        return self._tokenized(texts, self._token_counts, watched)

    def with_new_lengths(self, rows: Rows) -> Rows:
        assert self._study
        texts, watched, entry = rows.sentences, self._study.counts, self._study.first.entry
        lengths = Lengths(tuple(map(len, texts)))
        if watched and entry and watched.in_tokens and not watched.are_as_given:
            with suppress(NoProfile):  # it raises on one of them, as it will in the run
                counter = TokenCounter(self._results, entry)
                found = finish(counter.counting(sorted(dict.fromkeys(texts), key=len), None))
                lengths = Lengths(tuple(found.lengths[text] for text in texts), found.in_tokens)
        elif self._tokenizer is not None:
            lengths = self._tokenized(texts, {}, watched)
        return replace(rows, text_lengths=lengths)

    def _tokenized(
        self, texts: Sequence[str], known: dict[str, int], watched: Counts | None
    ) -> Lengths:
        """By its tokenizer. It adds the counts that `known` lacks."""
        due = [text for text in dict.fromkeys(texts) if text not in known]
        with showing_the_line("tokenizer"):
            for at in range(0, len(due), _TOKENIZED_AT_ONCE):
                some = due[at : at + _TOKENIZED_AT_ONCE]
                known.update(zip(some, self._count_tokens([*map(for_model, some)]), strict=True))
        limit = watched.limit if watched and watched.limit else self._token_limit()
        counts = tuple(max(1, known[text]) for text in texts)
        return Lengths(counts, True, limit if limit < _NO_LIMIT else None)

    def _count_tokens(self, texts: list[Input]) -> Iterable[int]:
        if hasattr(self._tokenizer, "encode_batch"):
            return (sum(each.attention_mask) for each in self._tokenizer.encode_batch(texts))
        if hasattr(self._tokenizer, "model_max_length"):
            return map(len, self._tokenizer(texts, verbose=False)["input_ids"])
        parts = ([each] if isinstance(each, str) else each for each in texts)
        return (sum(len(self._tokenizer(text)) for text in each) for each in parts)

    def _token_limit(self) -> int:
        return getattr(self._tokenizer, "model_max_length", _NO_LIMIT)

    # The profile.

    def preparing(self, rows: Rows, device: torch.device | None = None) -> Steps[tuple[Rows, Self]]:
        rows.require_text()
        yield Progress(Message("model.watching"))
        with CatchOutOfMemory() as out_of_memory:
            study = yield from self._studying(rows.sentences)
        if out_of_memory.caught:
            raise SeglabError("model.no_room_for_two", name=self.name)
        if device and study.first.entry:
            self._require_weights_on(device, study.first.entry)
        rows, prepared = self.with_lengths(rows), copy(self)
        prepared._prepare(study, rows)
        return rows, prepared

    def _studying(self, texts: Sequence[str]) -> Steps[Study]:
        """The last study if it still holds, or else a new one."""
        if (study := self._study) and study.profile and study.texts.issuperset(texts):
            now = version_of(self._function, study.first), torch_settings()
            is_unchanged = now == (self.facts.version, self._torch_settings)
            if is_unchanged and study.pads_as_before(self._results):
                return study
        if self._study:  # the tokenizer may be what has changed
            self._study, self._token_counts = None, {}
        lengths = None
        if self._tokenizer is not None:
            counted = self._lengths(texts)
            lengths = dict(zip(texts, counted.truncated.tolist(), strict=True))
        before = snapshot(self._function)
        study = yield from studying(
            self._results, texts, lengths, references_from([self._function])
        )
        learn_state(before, self._function)
        self._study, self._torch_settings = study, torch_settings()
        self._know(replace(self.facts, version=version_of(self._function, study.first)), None)
        return study

    @property
    def lasting_key(self) -> ModelKey:
        assert self._study
        version = version_of(self._function, self._study.first, lasting=True)
        return self.key._replace(version=version)

    def _require_weights_on(self, device: torch.device, entry: Entry) -> None:
        if not is_same_device(entry.device, device):
            places = {"found": str(entry.device), "wanted": str(device)}
            raise SeglabError("model.other_device", name=self.name, **places)

    def _prepare(self, study: Study, rows: Rows) -> None:
        self.float_types = FloatTypes(study.first.float_types, study.arithmetic_types)
        facts = replace(
            self.facts,
            remarks=study.remarks,
            inner_batch_size=study.inner_batch_size,
            rounding=self.float_types.rounding().of_distance,
        )
        self._know(facts, study.profile)
        self.is_prepared = True
        if study.profile and (entry := study.first.entry):
            self.footprint = ProfiledFootprint(study.profile, lambda: _is_on_gpu(entry))
        else:
            self.footprint = UnknownFootprint(study.why_no_profile, study.first.weights)
        self.ram_guard = RamGuard(self.footprint, rows, study.inner_batch_size)
        self.results_alone: dict[str, tuple[Any, float]] = {}  # for every check of this version
        by_length = np.argsort(rows.model_lengths)
        # With no profile, only the shortest texts are known to fit.
        second = len(by_length) // 2 if study.profile else min(1, len(by_length) - 1)
        self._short_texts = [rows.sentences[at] for at in by_length[[0, second]]]

    # Another type or limit.

    @property
    def added_tokens(self) -> int:
        """Those that it was seen to add to every text, such as a prompt's."""
        if not (self._study and self._study.counts):
            return 0
        table = self._study.counts.widths
        # Any that are as wide as the widest may have been truncated, or padded to a fixed width.
        pairs = zip(table.lengths, table.widths, strict=True)
        added = {width - length for length, width in pairs if width < table.widths[-1]}
        return max(0, *added) if len(added) == 1 else 0

    def require_limit(self, max_length: int) -> None:
        """Refuses a `max_length` that cannot be set."""
        raise SeglabError("change.no_limit", name=self.name)

    def variant(self, dtype: str | None, max_length: int | None, last: Self | None) -> Self:
        """Of a prepared model: one to prepare that runs with these. `last` is the one before."""
        if last and last._version_given == self.facts.version:
            variant = copy(last)
        else:
            variant = copy(self)
            variant._study, variant._version_given = None, self.facts.version
        variant.is_prepared = False
        variant._take_change(self, dtype, max_length)
        return variant

    def _take_change(self, given: Self, dtype: str | None, max_length: int | None) -> None:
        assert dtype and given._study
        if given._study.obstacle == "remembers":
            raise SeglabError("change.cached", name=self.name, dtype=dtype)
        if not (entry := given._study.first.entry):
            raise SeglabError("change.type_not_taken", name=self.name, dtype=dtype)
        if dtype != "float32":  # autocast only narrows
            self._autocast = entry.device.type, getattr(torch, dtype)

    def require_change_in(self, variant: Self, dtype: str | None, max_length: int | None) -> None:
        """Refuses a prepared variant that was watched to run without its type or its limit."""
        assert self._study and variant._study
        if dtype and not variant._study.computes_in(dtype):
            raise SeglabError("change.type_not_taken", name=self.name, dtype=dtype)
        if max_length and self.profile and variant.profile:
            before, now = (each.widths.widths[-1] for each in (self.profile, variant.profile))
            if max_length < before <= now and self.profile.widths.lengths[-1] > max_length:
                fields = {"name": self.name, "read": now, "value": max_length}
                raise SeglabError("change.limit_not_taken", **fields)

    # Running.

    @property
    def warm_up_texts(self) -> tuple[Sequence[str], Sequence[str]]:
        return self._short_texts[:1], self._short_texts

    def run_batch(
        self, texts: Sequence[str], context: RunContext, memory_limit: int | None = None
    ) -> Iterator[BatchOutputs]:
        yield [(at, copied(each)) for at, each in enumerate(self._results(texts))]

    def _results(self, texts: Sequence[str]) -> Sequence[Any]:
        """Calls the function, and gives what it returned as one result for each text."""
        with showing_the_line(self.name, unless=is_out_of_memory), interruptible():
            found = self._call([for_model(each) for each in texts])
            if isinstance(found, Iterator):
                found = list(found)
        found = by_text(found, len(texts))
        if (count := count_of(found)) != len(texts):
            if len(texts) == 1 and self._study and count != 0:  # whose calls had two
                raise SeglabError("model.fails_for_one", name=self.name)
            key = "model.not_results" if count is None else "model.wrong_count"
            fields = {"kind": type(found).__name__, "count": count, "texts": len(texts)}
            raise SeglabError(key, name=self.name, **fields)
        results: Sequence[Any] = found
        return results

    def _call(self, texts: list[Input]) -> Any:
        """A function with batches of its own is told to make one of all that it is given."""
        options = {}
        with suppress(TypeError, ValueError):  # it has no signature
            taken = inspect.signature(self._function).parameters
            wanted = {"batch_size": len(texts), "show_progress_bar": False}
            options = {name: value for name, value in wanted.items() if name in taken}
        with torch.autocast(*self._autocast) if self._autocast else nullcontext():
            found = self._function(texts, **options)
            return list(found) if isinstance(found, Iterator) else found

    # The check.

    def checking(
        self,
        rows: Rows,
        outputs: Sequence[Any],
        plan: Plan,
        sample: list[int],
        context: RunContext,
        *,
        timed: bool = False,
    ) -> Steps[tuple[Check, float | None]]:
        checker = ResultChecker(self, self.float_types, self.is_cached, self.results_alone)
        return checker.checking(rows, outputs, plan, sample, context)

    def agrees(self, outputs: Sequence[Any], others: Sequence[Any]) -> bool:
        ours, theirs = ([Parts.of(each) for each in found] for found in (outputs, others))
        scale = Scale(theirs, self.float_types, self.facts.tolerance)
        return not any(scale.gap(*both).fails for both in zip(ours, theirs, strict=True))

    def is_cached(self, texts: Sequence[str]) -> bool:
        assert self._study
        if self._study.obstacle == "not_torch":  # it has no weights, or its cache was full already
            return has_cache(references_from([self._function]), texts)
        return self._study.obstacle == "remembers"


def _is_on_gpu(entry: Entry) -> bool:
    weight = entry.weight()  # it may have been moved since it was watched
    return is_cuda(entry.device if weight is None else weight.device)
