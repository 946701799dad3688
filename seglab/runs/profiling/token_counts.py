"""How many tokens a function makes of each text, from calls that stop before its model runs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from torch import Tensor

from seglab.memory_usage.profile import Widths
from seglab.progress import Progress, Steps
from seglab.runs.profiling.recordings import Entry, NoProfile
from seglab.runs.profiling.watching import Function, input_of
from seglab.text.batches import filled
from seglab.wording import Message

_MOST_CHARACTERS, _MOST_TEXTS = 2**15, 256  # in a call
_OVER_ANY_DEFAULT = 65  # texts. Libraries split a list into batches of up to 64


class Counts(NamedTuple):
    lengths: dict[str, int]  # by text
    widths: Widths
    in_tokens: bool = True  # or else in characters
    are_as_given: bool = False  # by a tokenizer


class TokenCounter:
    def __init__(self, function: Function, entry: Entry) -> None:
        self._function, self._entry = function, entry
        self._widths: dict[str, int] = {}

    def width_of(self, text: str) -> int:
        """The numbers that the model is given for this text alone."""
        if text not in self._widths:
            self._widths[text] = self._input([text]).numel()
        return self._widths[text]

    def inner_batch_size(self, texts: Sequence[str]) -> int | None:
        """The size of the function's own batches, if it splits these texts into several."""
        texts, first = texts[:_OVER_ANY_DEFAULT], self._entry.shape  # of a call on two texts
        if len(first) != 2 or 2 not in first:
            return None
        if (given := self._input_of_many(texts)) is None:
            return None
        shape = given.shape
        return None if len(texts) in shape or len(shape) != 2 else shape[first.index(2)]

    def counting(self, texts: Sequence[str], known: Mapping[str, int] | None) -> Steps[Counts]:
        """`texts` are distinct, shortest first. `known` are their lengths, from a tokenizer."""
        lengths, widest = dict(known or {}), dict[str, int]()
        if not known and self._entry.takes_ids:
            lengths, widest = yield from self._counting_in_batches(texts)
        elif not known:  # its input is features, so characters are the only length there is
            lengths = {text: len(text) for text in texts}
        if lengths:
            text_of_length = {lengths[text]: text for text in texts}
            yield from self._measuring(list(text_of_length.values()))
            table = {length: self._widths[text] for length, text in text_of_length.items()}
            widths = [table[length] for length in sorted(table)]
            agrees = all(table[lengths[text]] == width for text, width in widest.items())
            if agrees and widths == sorted(widths):
                found = Widths(tuple(sorted(table)), tuple(widths))
                return Counts(lengths, found, self._entry.takes_ids, are_as_given=bool(known))
        yield from self._measuring(texts)
        lengths = {text: max(1, self._widths[text]) for text in texts}
        distinct = tuple(sorted(set(lengths.values())))
        return Counts(lengths, Widths(distinct, distinct))

    def _counting_in_batches(
        self, texts: Sequence[str]
    ) -> Steps[tuple[dict[str, int], dict[str, int]]]:
        """Each text's IDs without the padding, and each batch's width under its longest text.

        Both are empty if the IDs are not one padded row for each text.
        """
        ends = self._rows([texts[0], texts[-1]])
        if ends is None:
            return {}, {}
        alone = self._input(texts[:1]).flatten()
        is_padded_on_left = not ends[0, : len(alone)].equal(alone) or (
            len(alone) > 1 and alone[0] == alone[1] and alone[-1] != alone[-2]
        )
        pad = int(ends[0, 0 if is_padded_on_left else -1])
        lengths, widest = dict[str, int](), dict[str, int]()
        costs = (max(len(text), _MOST_CHARACTERS // _MOST_TEXTS) for text in texts)
        for part in filled(costs, _MOST_CHARACTERS):
            yield Progress(Message("model.counting"), part.start, len(texts))
            if (ids := self._rows(texts[part])) is None:
                return {}, {}
            is_token = ids != pad
            counts = ((is_token if is_padded_on_left else is_token.flip(1)).cumsum(1) > 0).sum(1)
            if not counts.all():
                return {}, {}
            lengths.update(zip(texts[part], counts.tolist(), strict=True))
            widest[texts[part][int(counts.argmax())]] = ids.shape[1]
        return lengths, widest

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
