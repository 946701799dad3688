"""Why batched results differ, found by running the user's own texts again in other company."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch

from seglab.errors import SeglabError
from seglab.models.check import ResultCause
from seglab.models.result_check.gaps import FLOAT32, Gap, Scale
from seglab.models.result_check.observing import Observation, observe
from seglab.models.result_check.results import Incomparable, Parts
from seglab.progress import Progress, Steps
from seglab.text.rows import Rows
from seglab.wording import Message

Call = Callable[..., list[Any]]  # from texts to their results

_REPEATED = 5  # texts
_MOST_REORDERED = 16
_LENGTHS_TRIED = 7
_CHARACTERS_RATIO = 1.25  # characters only hint at tokens
EXPLAINING = Progress(Message("run.explaining"))


class _Padded(NamedTuple):
    """A call on two texts, in which only the shorter one's result changed."""

    together: Observation
    short: Observation  # alone
    long: Observation


class Experiments:
    """Sentences are given by number. `failed` are those that differ, and `batch` is the first's."""

    def __init__(
        self, rows: Rows, failed: list[int], batch: list[int], call: Call, scale: Scale
    ) -> None:
        self._rows, self._failed, self._batch = rows, failed, batch
        self._call, self._scale = call, scale
        self._observed: dict[int, Observation] = {}

    def explaining(self, gaps: Sequence[Gap], is_finite: bool) -> Steps[list[ResultCause]]:
        """The likeliest cause, and another if the evidence leaves two."""
        try:
            causes = yield from self._trying(gaps, is_finite)
        except (SeglabError, Incomparable):  # the run stands, even if an experiment fails
            return ["unknown"]
        return causes[:2]

    def padding_that_moves_states(self) -> _Padded | None:
        """A call in which padding changed the first text's own tokens, far beyond rounding."""
        short, long = self._failed[0], self._longest_in_batch
        try:
            padded = _Padded(self._observe(short, long), self._alone(short), self._alone(long))
        except SeglabError:
            return None
        is_moved = _change(padded.short, padded.together) > self._scale.rounding.of_distance
        return padded if is_moved else None

    def _trying(self, gaps: Sequence[Gap], is_finite: bool) -> Steps[list[ResultCause]]:
        yield EXPLAINING
        if not is_finite:
            companions = self._failed[0], self._longest_in_batch
            return ["overflow" if self._observe(*companions, overflow=True).overflows else "nan"]
        if causes := (yield from self._looking_for_randomness()):
            return causes
        if all(each.is_rounding for each in gaps):
            return ["rounding"]
        if (yield from self._looking_for_another_order()):
            return ["order"]
        is_unpadded_changed, padded = yield from self._pairing()
        padded = padded or self.padding_that_moves_states()
        in_padding = _PaddingEvidence(padded, self._scale).causes() if padded else []
        if self._alone(self._failed[0]).is_quantised:  # which makes every state differ a little
            certain = [each for each in in_padding if each in ("no_mask", "mean", "wrong_position")]
            return [*certain[:1], "quantisation"]
        if is_unpadded_changed:
            return ["other_texts", *(each for each in in_padding if each in ("no_mask", "mean"))]
        if in_padding:
            return in_padding
        has_only_labels = all(each.size is None for each in gaps)
        return ["rounding" if has_only_labels and self._scale.rounding > FLOAT32 else "unknown"]

    def _looking_for_randomness(self) -> Steps[list[ResultCause]]:
        seen = self._alone(self._failed[0])
        causes: list[ResultCause] = []
        if seen.drops_out:
            causes.append("dropout")
        if seen.samples:
            causes.append("sampling")
        if causes:
            return causes
        for at in self._failed[:_REPEATED] * 2:
            yield EXPLAINING
            if self._gap(self._observe(at).results[0], at).fails:
                return ["random"]
        return []

    def _looking_for_another_order(self) -> Steps[bool]:
        """Whether a batch, forwards and backwards, gives the right results in the wrong places."""
        first = self._batch.index(self._failed[0])
        members = self._batch[max(0, first + 1 - _MOST_REORDERED) :][:_MOST_REORDERED]
        for at in members:
            yield EXPLAINING
            self._alone(at)
        is_moved = False
        for order in members, members[::-1]:
            yield EXPLAINING
            unclaimed = list(order)
            for at, result in zip(order, self._call(*self._texts(*order)), strict=True):
                is_moved |= self._is_changed(result, at)
                owner = next((e for e in unclaimed if not self._is_changed(result, e)), None)
                if owner is None:
                    return False
                unclaimed.remove(owner)
        return is_moved

    def _pairing(self) -> Steps[tuple[bool, _Padded | None]]:
        """Whether a text changes even with no padding, and a call in which a padded one did."""
        is_unpadded_changed, padded = False, None
        for turn, (short, long) in enumerate(self._pairs()):
            yield EXPLAINING
            order = (long, short) if turn % 2 else (short, long)
            together = self._observe(*order)
            for at, result in zip(order, together.results, strict=True):
                if self._is_changed(result, at):
                    other = long if at == short else short
                    is_padded = self._is_padded(at, other, together)
                    if is_padded:
                        padded = padded or _Padded(together, self._alone(at), self._alone(other))
                    is_unpadded_changed |= is_padded is False
            if is_unpadded_changed and padded:
                break
        return is_unpadded_changed, padded

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """The worst text beside its batch's longest, and then neighbours in length."""
        lengths = self._rows.model_lengths
        places = np.linspace(0, len(lengths) - 1, _LENGTHS_TRIED).astype(int)
        spread = list(dict.fromkeys(np.argsort(lengths, kind="stable")[places].tolist()))
        worst, longest = self._failed[0], self._longest_in_batch
        if worst != longest:
            yield worst, longest
        elif others := [at for at in self._batch if at != worst]:
            yield others[0], worst
        yield from pairwise(spread)
        yield from zip(spread[:2], spread[-2:], strict=True)

    def _is_padded(self, at: int, other: int, together: Observation) -> bool | None:
        """Whether a text had more padding beside another than alone. None if that is not known."""
        alone = self._alone(at).ids
        if alone is not None and together.ids is not None:
            return together.ids.shape[1] > alone.shape[1]
        own, others = self._rows.model_lengths[[at, other]].tolist()
        if self._rows.unit == "tokens" or others > own:
            return bool(others > own)
        return False if own >= _CHARACTERS_RATIO * others else None

    @property
    def _longest_in_batch(self) -> int:
        return max(self._batch, key=self._rows.model_lengths.__getitem__)

    def _is_changed(self, result: Any, at: int) -> bool:
        gap = self._gap(result, at)
        return gap.fails and not gap.is_rounding

    def _gap(self, result: Any, at: int) -> Gap:
        return self._scale.gap(Parts.of(result), Parts.of(self._alone(at).results[0]))

    def _alone(self, at: int) -> Observation:
        if at not in self._observed:
            self._observed[at] = self._observe(at)
        return self._observed[at]

    def _observe(self, *numbers: int, overflow: bool = False) -> Observation:
        texts = self._texts(*numbers)
        return observe(lambda: self._call(*texts), len(texts), looks_for_overflow=overflow)

    def _texts(self, *numbers: int) -> list[str]:
        return [self._rows.sentences[at] for at in numbers]


class _PaddingEvidence:
    """Tells where padding entered a result: in the model, or after it."""

    def __init__(self, padded: _Padded, scale: Scale) -> None:
        self._together, self._short, self._long = padded
        self._scale = scale
        self._place = _place_of(self._short, self._together)

    def causes(self) -> list[ResultCause]:
        together = self._together
        if self._place is None:
            return ["padding"]
        if together.generates:
            if together.continues_text and not self._is_on_left:
                return ["right_padding"]
            if not self._has_mask:
                return ["no_mask"]
            return ["rounding" if self._scale.rounding > FLOAT32 else "ignored_mask"]
        if found := self._in_the_model() + self._after_the_model():
            return found
        # The mask's effect may be too small to see, or be only in a recurrent layer's last state.
        if (together.takes_mask or together.is_recurrent) and not self._has_mask:
            return ["no_mask", "pooling"]
        return ["pooling" if together.states is not None else "padding"]

    def _in_the_model(self) -> list[ResultCause]:
        if not self._states_differ():
            return []
        found: list[ResultCause] = [] if self._has_mask else ["no_mask"]
        if self._is_on_left and not self._has_its_positions:
            found.append("positions")
        return found or ["ignored_mask"]

    def _after_the_model(self) -> list[ResultCause]:
        if self._together.averages_positions:
            return ["mean"]
        is_text, width = self._is_text, len(self._is_text)
        if any(-width <= at < width and not is_text[at] for at in self._together.read_positions):
            return ["wrong_position"]
        return []

    def _states_differ(self) -> bool:
        """Whether the padded text's own tokens changed, by more than the other text's did."""
        noise = max(self._scale.rounding.of_number, 4 * _change(self._long, self._together))
        return _change(self._short, self._together) > noise

    @property
    def _is_on_left(self) -> bool:
        return not self._is_text[0]

    @property
    def _is_text(self) -> torch.Tensor:
        """For each position in the padded text's row."""
        assert self._place and self._together.ids is not None
        is_text = torch.zeros(self._together.ids.shape[1], dtype=torch.bool)
        is_text[self._place[1]] = True
        return is_text

    @property
    def _has_its_positions(self) -> bool:
        """Whether the padded text's tokens were given the `position_ids` that they have alone."""
        assert self._place and self._together.ids is not None
        together, alone = self._together.positions, self._short.positions
        if together is None or alone is None:
            return False
        if together.ndim != 2 or together.shape[1] != self._together.ids.shape[1]:
            return True  # they are in a form of the model's own
        return together.expand_as(self._together.ids)[self._place].equal(alone[0])

    @property
    def _has_mask(self) -> bool:
        """Whether a module was told which positions are padding, in either of the usual ways."""
        assert self._place
        if self._together.has_mask and not self._together.generates:  # which makes one of all 1s
            return True
        rows = (mask[self._place[0]] for mask in self._together.masks)
        return any(each.equal(self._is_text) or each.equal(~self._is_text) for each in rows)


def _place_of(alone: Observation, together: Observation) -> tuple[int, slice] | None:
    """The row and the positions of a text's IDs in a batch."""
    if alone.ids is None or together.ids is None:
        return None
    length, width = alone.ids.shape[1], together.ids.shape[1]
    for positions in slice(0, length), slice(width - length, width):
        for row, ids in enumerate(together.ids):
            if ids[positions].equal(alone.ids[0]):
                return row, positions
    return None


def _change(alone: Observation, together: Observation) -> float:
    """How far a text's states moved in a batch, as a share of their size."""
    place = _place_of(alone, together)
    if place is None or alone.states is None or together.states is None:
        return 0
    before, after = alone.states[0].float(), together.states[place].float()
    if before.shape != after.shape:
        return 0
    return float((after - before).norm() / before.norm())
