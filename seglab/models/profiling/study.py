"""Which calls are made of a user's function, and all that they show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

import torch

from seglab.engine.devices import is_cuda
from seglab.models.profiled import Obstacle, Remark
from seglab.models.profiling.caches import Stores
from seglab.models.profiling.recorder import Function
from seglab.models.profiling.recordings import Entry, NoProfile, Recording, Step
from seglab.models.profiling.references import Reference
from seglab.models.profiling.safeguards import RunningStatistics
from seglab.models.profiling.solving import SIZES, Call, peak, solve, solve_like
from seglab.models.profiling.token_counts import Counts, TokenCounter, assumed_counts
from seglab.models.profiling.watching import inspect_call, record_call
from seglab.probes.device_probes import available_ram
from seglab.progress import Progress, Steps
from seglab.simulation.profile import Path, Profile
from seglab.wording import Message

_WATCHING = Progress(Message("model.watching"))
_PROOF_SIZE = 5
_LEAST_WIDTH = 4  # one that equals a batch's size, or 1, can lead torch to other operations


@dataclass(eq=False)
class Study:
    """What the watched calls of a function showed.

    Attributes:
        first: A call on the two shortest texts, after one that let the function set itself up.
        counts: None if the function's own tokens could not be counted.
        obstacle: Why there is no `profile`.
        error: The function's own, if that is why.
    """

    texts: frozenset[str]
    first: Recording
    counts: Counts | None = None
    inner_batch_size: int | None = None
    profile: Profile | None = None
    obstacle: Obstacle | None = None
    error: Message | None = None

    @property
    def remarks(self) -> tuple[Remark, ...]:
        profile = self.profile
        found: dict[Remark, object] = {
            "gradients": self.first.keeps_gradients,
            "keeps_tensors": profile and profile.keeps_tensors,
            "cudnn": profile and any(each.kind == "convolution" for each in profile.operations),
            "compiled": profile and self.first.is_compiled,
        }
        remarks = tuple(remark for remark, applies in found.items() if applies)
        return (self.obstacle, *remarks) if self.obstacle else remarks

    @property
    def arithmetic_types(self) -> set[str]:
        """The types of its matrix multiplications. TF32 has the digits of float16."""
        steps = self._arithmetic
        entry, types = self.first.entry, {step.dtype for step in steps}
        if entry and _has_tf32(entry.device):
            has_convolution = any(step.kind == "convolution" for step in steps)
            uses_cudnn = has_convolution or self.first.obstacle == "recurrent"
            if uses_cudnn or torch.backends.cuda.matmul.fp32_precision == "tf32":
                types.add("float16")
        return types

    def computes_in(self, dtype: str) -> bool:
        """Whether a matrix multiplication or, if it has none, any operation ran in that type."""
        return any(step.dtype == dtype for step in self._arithmetic or self.first.steps)

    @property
    def _arithmetic(self) -> list[Step]:
        kinds = "matmul", "convolution"
        return [e for e in self.first.steps if e.kind in kinds or "attention" in e.name]

    @property
    def why_no_profile(self) -> Message:
        if self.error and self.obstacle == "raises":
            return Message("model.raises_this", error=self.error)
        return Message(f"model.{self.obstacle}")

    def pads_as_before(self, function: Function) -> bool:
        """Whether the function still gives the same weights as many tokens for the longest text."""
        if not (self.counts and self.first.entry and self.first.can_stop):
            return False
        longest = max(reversed(self.counts.lengths), key=self.counts.lengths.__getitem__)
        with suppress(NoProfile):
            width = TokenCounter(function, self.first.entry).width_of(longest)
            return width == self.counts.widths.widths[-1]
        return False


def studying(
    function: Function,
    texts: Sequence[str],
    lengths: Mapping[str, int] | None,
    reached: list[Reference],
) -> Steps[Study]:
    """Watches the function, counts its tokens and, if it can, makes its profile.

    `lengths` are the texts' tokens, where known. `reached` is what the function refers to.
    """
    distinct = sorted(dict.fromkeys(texts), key=lambda text: (lengths and lengths[text], len(text)))
    first, remembers = yield from _first_calls(function, distinct, reached)
    study = Study(frozenset(distinct), first)
    if remembers or first.obstacle == "other_thread" or not first.entry:
        study.obstacle = "remembers" if remembers else first.obstacle or "not_torch"
        return study
    if len(first.passes) > 1 and all(shape[0] == 1 for shape in first.passes):
        study.inner_batch_size = 1 if first.obstacle != "generates" else None
    try:
        if first.can_stop:
            counter = TokenCounter(function, first.entry)
            many = [*distinct, *texts][: len(texts)]  # as many as a batch can have, shortest first
            study.inner_batch_size = study.inner_batch_size or counter.inner_batch_size(many)
            study.counts = counts = yield from counter.counting(distinct, lengths)
        else:
            counts = assumed_counts(lengths or {text: len(text) for text in distinct}, first.entry)
        if not (study.inner_batch_size or first.obstacle):
            study.profile = yield from _Profiler(function, counts, first).profiling()
    except NoProfile as found:
        is_miscounted = found.obstacle == "mispredicts" and not (first.can_stop or lengths)
        study.obstacle = "cannot_stop" if is_miscounted else found.obstacle
        study.error = found.error
    study.obstacle = "own_batches" if study.inner_batch_size else first.obstacle or study.obstacle
    return study


def _first_calls(
    function: Function, texts: list[str], reached: list[Reference]
) -> Steps[tuple[Recording, bool]]:
    """A call of the function once it is set up, and whether it remembers its results."""
    pair, others = (texts * 2)[:2], texts[2:4]
    statistics, stores = RunningStatistics(each.value for each in reached), Stores(reached)
    yield _WATCHING
    new = inspect_call(function, pair)
    stores.note_call()
    if new.obstacle == "other_thread":
        statistics.refuse_if_trained()
    yield _WATCHING
    again = inspect_call(function, pair)
    stores.note_call()
    stores.find_caches(pair)
    if _entry_of(new) != _entry_of(again) and others:  # the first may only have loaded the model
        yield _WATCHING
        new = inspect_call(function, others)
    again.can_stop &= new.can_stop
    remembers = _entry_of(new) != _entry_of(again)
    return new if remembers else again, remembers


def _has_tf32(device: torch.device) -> bool:
    return is_cuda(device) and torch.cuda.get_device_capability(device)[0] >= 8


def _entry_of(recording: Recording) -> int | None:
    return recording.entry.address if recording.entry else None


def _require_same_peaks(path: Path, calls: list[Call]) -> None:
    """Raises unless the path gives the peaks of calls whose steps were not quite its own."""
    for call in calls:
        if not 0.9 <= call.recording.peak / peak(path, call.size, call.width) <= 1.03:
            raise NoProfile("mispredicts")


class _Series(NamedTuple):
    """The batches that one path is solved from."""

    length_of_width: dict[int, int]  # of a batch's longest text, narrowest first
    is_padded: bool

    @property
    def short(self) -> list[int]:
        """Up to three widths that are quick to run."""
        widths = list(self.length_of_width)
        short = [width for width in widths if width >= _LEAST_WIDTH][:3]
        return short if len(short) == 3 else widths[-3:]


class _Profiler:
    """Solves a path for batches with padding, and one for those without."""

    def __init__(self, function: Function, counts: Counts, first: Recording) -> None:
        self._function, self._first = function, first
        self._lengths, self._widths = counts.lengths, counts.widths
        self._texts = defaultdict[int, list[str]](list)  # by length
        for text, length in counts.lengths.items():
            self._texts[length].append(text)
        width = int(self._widths.of(sorted(self._lengths.values())[:2][-1]))
        self._peaks = [(2, width, first.peak)]  # each call's size, width and bytes

    def profiling(self) -> Steps[Profile]:
        lengths = self._widths.lengths
        full = [length for length in lengths if self._widths.is_full(length)]
        padded = [length for length in lengths if length > lengths[0] or length not in full]
        if not padded:
            path = yield from self._solving(self._series(full, is_padded=False))
            return Profile(self._first.weights, self._widths, path, path)
        path = yield from self._solving(self._series(padded, is_padded=True))
        unpadded = yield from self._solving_like(path, self._series(full, is_padded=False))
        return Profile(self._first.weights, self._widths, path, unpadded)

    def _solving(self, series: _Series) -> Steps[Path]:
        """Tries twice, since a model that fills a table for each new length does more at first."""
        calls, proofs = yield from self._watching(series)
        with suppress(NoProfile):
            return solve(calls, proofs)
        path = solve(*(yield from self._watching(series)))
        _require_same_peaks(path, calls + proofs)
        return path

    def _solving_like(self, other: Path, series: _Series) -> Steps[Path]:
        """Two calls are enough where the other path has all the formulas."""
        narrowest = series.short[0]
        widest = max(narrowest, self._widest_with_room(series))
        call = yield from self._calling(series, SIZES[1], narrowest)
        proof = yield from self._calling(series, SIZES[0], widest)
        with suppress(NoProfile):
            return solve_like(other, call, proof)
        with suppress(NoProfile):
            return (yield from self._solving(series))
        # A sliding window needs its mask only for long texts, and it is those that fill a GPU.
        wide = max((width for width in series.length_of_width if width < widest), default=widest)
        path = solve_like(other, (yield from self._calling(series, SIZES[1], wide)), proof)
        _require_same_peaks(path, [call])
        return path

    def _watching(self, series: _Series) -> Steps[tuple[list[Call], list[Call]]]:
        """Calls at three short widths to solve from, and a larger and a wider one as proofs."""
        calls = []
        for width in series.short:
            for size in SIZES:
                calls.append((yield from self._calling(series, size, width)))
        proofs = [(yield from self._calling(series, _PROOF_SIZE, series.short[0]))]
        reached = series.short[-1]
        while (widest := self._widest_with_room(series)) > reached:
            try:
                proofs.append((yield from self._calling(series, 2, reached := widest)))
            except NoProfile as found:
                if found.obstacle != "no_room":
                    raise
                break
        return calls, proofs

    def _series(self, lengths: list[int], *, is_padded: bool) -> _Series:
        return _Series({int(self._widths.of(length)): length for length in lengths}, is_padded)

    def _calling(self, series: _Series, size: int, width: int) -> Steps[Call]:
        texts = list(islice(cycle(self._texts[series.length_of_width[width]]), size))
        if series.is_padded:
            texts[-1] = self._texts[self._widths.lengths[0]][0]
        yield _WATCHING
        if self._bound(size, width) >= available_ram() / 2:
            raise NoProfile("no_room")
        recording = record_call(self._function, texts)
        if recording.obstacle or not recording.entry:
            raise NoProfile(recording.obstacle or "mispredicts")
        tokens = sum(int(self._widths.of(self._lengths[text])) for text in texts)
        if not self._took_the_batch(recording.entry, size, width, tokens):
            raise NoProfile("mispredicts")
        self._peaks.append((size, width, recording.peak))
        return Call(size, width, tokens, recording)

    def _took_the_batch(self, entry: Entry, size: int, width: int, tokens: int) -> bool:
        """Whether the model got these texts as they were counted, with none left out."""
        # An entry with no dimension for the first call's two texts takes positions, and not IDs.
        is_of_positions = self._first.entry and 2 not in self._first.entry.shape
        return entry.size in (size * width, tokens) or bool(is_of_positions and entry.size == width)

    def _bound(self, size: int, width: int) -> float:
        """The most that a call can need, if memory grows with the squares of size and width."""
        return min(
            needed * (max(1, size / its_size) * max(1, width / its_width)) ** 2
            for its_size, its_width, needed in self._peaks
        )

    def _widest_with_room(self, series: _Series) -> int:
        """The largest width at which a batch of two has room, or 0."""
        room, widths = available_ram() / 2, series.length_of_width
        return max((width for width in widths if self._bound(2, width) < room), default=0)
