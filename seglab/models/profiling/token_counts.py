"""How many tokens a function makes of each text, from calls that stop before its model runs."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import NamedTuple

from torch import Tensor

from seglab.models.profiling.recorder import Function
from seglab.models.profiling.recordings import Entry, NoProfile
from seglab.models.profiling.watching import input_of
from seglab.progress import Progress, Steps
from seglab.simulation.profile import Widths
from seglab.text.batches import filled
from seglab.wording import Message

_MOST_CHARACTERS, _MOST_TEXTS = 2**15, 256  # in a call
_OVER_ANY_DEFAULT = 513  # texts, which is more than a function's own batches usually have


class Counts(NamedTuple):
    lengths: dict[str, int]  # by text
    widths: Widths
    in_tokens: bool = True  # or else in characters
    are_as_given: bool = False  # by a tokenizer
    limit: int | None = None  # where the function truncates those


class _Padding(NamedTuple):
    token: int
    is_on_left: bool

    def lengths(self, ids: Tensor) -> Tensor:
        is_text = ids != self.token
        return ((is_text if self.is_on_left else is_text.flip(1)).cumsum(1) > 0).sum(1)


class TokenCounter:
    def __init__(self, function: Function, entry: Entry) -> None:
        self._function, self._entry = function, entry
        self._widths: dict[str, int] = {}
        self._padding_found: _Padding | None = None
        self._lengths_alone: dict[str, int] = {}  # without that padding

    def width_of(self, text: str) -> int:
        """The numbers that the model is given for this text alone."""
        if text not in self._widths:
            self._widths[text] = (given := self._input([text])).numel()
            if self._padding_found:
                self._lengths_alone[text] = int(self._padding_found.lengths(given.reshape(1, -1)))
        return self._widths[text]

    def inner_batch_size(self, texts: Sequence[str]) -> int | None:
        """The size of the function's own batches, if it splits these texts into several."""
        texts, first = texts[:_OVER_ANY_DEFAULT], self._entry.shape  # of a call on two texts
        if len(first) != 2 or 2 not in first:
            return None
        if (given := self._input_of_many(texts)) is None:
            return None
        shape = given.shape
        if len(shape) != 2 or len(texts) in shape or shape[first.index(2)] > len(texts):
            return None
        return shape[first.index(2)]

    def counting(self, texts: Sequence[str], known: Mapping[str, int] | None) -> Steps[Counts]:
        """Counts distinct texts, shortest first. `known` are their lengths, from a tokenizer."""
        if known:
            counts = yield from self._with_widths(dict(known))
            counts = counts and _as_truncated(counts._replace(are_as_given=True))
        elif self._entry.takes_ids:
            counts = yield from self._counting_in_batches(texts)
        else:  # its input is features, so characters are the only length there is
            counts = yield from self._with_widths({text: len(text) for text in texts})
            counts = counts and counts._replace(in_tokens=False)
        if counts:
            return counts
        yield from self._measuring(texts)
        return _as_wide_as_long({text: max(1, self._widths[text]) for text in texts})

    def _with_widths(self, lengths: dict[str, int]) -> Steps[Counts | None]:
        """Tries one text of each length. None if a longer one is ever narrower."""
        text_of_length = dict(sorted({length: text for text, length in lengths.items()}.items()))
        yield from self._measuring(list(text_of_length.values()))
        widths = [self._widths[text] for text in text_of_length.values()]
        if widths != sorted(widths):
            return None
        return Counts(lengths, Widths(tuple(text_of_length), tuple(widths)))

    def _counting_in_batches(self, texts: Sequence[str]) -> Steps[Counts | None]:
        """Counts each text's IDs but for padding. None unless they are a row a text, in order."""
        if (padding := self._padding(texts[0], texts[-1])) is None:
            return None
        lengths, widest = dict[str, int](), dict[str, int]()
        costs = (max(len(text), _MOST_CHARACTERS // _MOST_TEXTS) for text in texts)
        for part in filled(costs, _MOST_CHARACTERS):
            yield Progress(Message("model.counting"), part.start, len(texts))
            if (ids := self._rows(texts[part])) is None:
                return None
            found = padding.lengths(ids)
            if not found.all():
                return None
            lengths.update(zip(texts[part], found.tolist(), strict=True))
            widest[texts[part][int(found.argmax())]] = ids.shape[1]
        self._padding_found = padding
        if not (counts := (yield from self._with_widths(lengths))):
            return None
        if any(counts.widths.of(lengths[text]) != width for text, width in widest.items()):
            return None
        if any(lengths[text] != length for text, length in self._lengths_alone.items()):
            return None
        added = {width - length for length, width in zip(*astuple(counts.widths), strict=True)}
        if added == {1}:  # its end-of-text token was taken for padding
            return _as_wide_as_long({text: length + 1 for text, length in lengths.items()})
        return counts

    def _padding(self, short: str, long: str) -> _Padding | None:
        """How the function pads, from the short text's IDs alone and beside the long one."""
        rows, alone = self._rows([short, long]), self._input([short]).flatten()
        if rows is None or not 0 < len(alone) <= rows.shape[1]:
            return None
        row = rows[0]
        is_on_right, is_on_left = row[: len(alone)].equal(alone), row[-len(alone) :].equal(alone)
        if is_on_right and is_on_left and len(row) > 1:  # as with padding to a fixed length
            is_on_right = bool(row[-1] == row[-2] or row[0] != row[1])
        if is_on_right:
            return _Padding(int(row[-1]), is_on_left=False)
        return _Padding(int(row[0]), is_on_left=True) if is_on_left else None

    def _measuring(self, texts: Sequence[str]) -> Steps[None]:
        for done, text in enumerate(texts):
            yield Progress(Message("model.counting"), done, len(texts))
            self.width_of(text)

    def _rows(self, texts: Sequence[str]) -> Tensor | None:
        ids = self._input_of_many(texts)
        if ids is None or ids.ndim != 2 or len(texts) not in ids.shape or not ids.numel():
            return None
        return ids if len(ids) == len(texts) else ids.T

    def _input_of_many(self, texts: Sequence[str]) -> Tensor | None:
        """None if the function refuses so many at once."""
        try:
            return self._input(texts)
        except NoProfile as found:
            if found.obstacle not in ("raises", "no_room"):
                raise
            return None

    def _input(self, texts: Sequence[str]) -> Tensor:
        return input_of(self._function, list(texts), self._entry).cpu()


def assumed_counts(lengths: Mapping[str, int], entry: Entry) -> Counts:
    """The counts for a function that cannot be stopped.

    `entry` is from a call on the two shortest texts. Each text is taken to gain as many tokens as
    those did, and every later call has to bear that out.
    """
    distinct = sorted(set(lengths.values()))
    added = entry.size // 2 - sorted(lengths.values())[:2][-1]
    widths = Widths(tuple(distinct), tuple(max(1, each + added) for each in distinct))
    return Counts(dict(lengths), widths, are_as_given=True)


def _as_wide_as_long(lengths: dict[str, int]) -> Counts:
    distinct = tuple(sorted(set(lengths.values())))
    return Counts(lengths, Widths(distinct, distinct))


def _as_truncated(counts: Counts) -> Counts:
    """The counts cut to the limit that the function sets, if that is lower than its tokenizer's."""
    lengths, widths = astuple(counts.widths)
    if lengths[-1] <= (limit := widths[-1]):
        return counts
    table = {min(length, limit): width for length, width in zip(lengths, widths, strict=True)}
    cut = {text: min(length, limit) for text, length in counts.lengths.items()}
    found = Widths(tuple(table), tuple(table.values()))
    return counts._replace(lengths=cut, widths=found, limit=limit)
