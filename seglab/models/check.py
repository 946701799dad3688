"""The record of a check: which outputs differ from the reference's, and why."""

from dataclasses import dataclass, replace
from math import floor
from typing import Annotated, Literal, get_args

from pydantic import Field

from seglab.files.index_labels import Label
from seglab.files.stored import Amount, Count
from seglab.text.characters import content_spans
from seglab.text.rows import Rows
from seglab.wording import Message

SentenceWords = tuple[str, ...]
FloatType = Literal["float32", "float16", "bfloat16"]
Verdict = Literal["differs", "cut_lost", "cut_repeated", "both_lost"]
WordCause = Literal["dictionary", "dropped", "repeated", "near_tie", "draft", "unknown"]
# Each of these is a key in `verdict.toml`, after "cause_" and "doubt_".
ResultCause = Literal[
    "dropout",
    "dtype",
    "dtype_overflow",
    "ignored_mask",
    "max_length",
    "mean",
    "nan",
    "no_mask",
    "order",
    "other_texts",
    "overflow",
    "padding",
    "pooling",
    "positions",
    "quantisation",
    "random",
    "right_padding",
    "rounding",
    "sampling",
    "unknown",
    "wrong_position",
]
Doubt = Literal["cache", "constant", "incomparable", "not_finite", "overflow"]
Outcome = Literal["same", "different", "cannot_tell"]

OF_A_CHANGE = "dtype", "dtype_overflow", "max_length"


@dataclass(frozen=True)
class Difference:
    """One sentence whose words are not `monpa.cut`'s, or that lost text.

    For a user's model, `words` and `cut_words` describe the label and the number that differ.
    """

    row: Label  # its index label
    position: Count
    sentence: str
    words: SentenceWords
    cut_words: SentenceWords
    verdict: Verdict
    cause: Literal[WordCause, ResultCause]

    @property
    def missed_words(self) -> int:
        """How many of `monpa.cut`'s words the run does not have."""
        ours = set(content_spans(self.words))
        return sum(span not in ours for span in content_spans(self.cut_words) if span[0] < span[1])


@dataclass(frozen=True)
class LargestDifference:
    """The result of a user's model that is furthest from its result alone.

    Attributes:
        difference: In any one number. None if the results hold no finite floats.
        tolerance: The user's or, with a `share`, the most that rounding accounts for of that.
        other_cause: If the evidence leaves two.
        share: Of the distance to other texts' results.
    """

    difference: Amount | None
    tolerance: Amount
    row: Label
    cause: ResultCause
    other_cause: ResultCause | None = None
    share: Amount | None = None


@dataclass(frozen=True)
class Effect:
    """What a `dtype` or a `max_length` changed, against the model as given.

    Attributes:
        dropped_tokens, truncated_texts: In all rows. The rest are of the rows that were checked.
        dropped_share: Of the tokens that the model as given reads.
        worst_cosine: None unless each result is a vector.
        flipped_rows: Those with another label. None if the results have no labels.
    """

    dtype: FloatType | None
    max_length: Count | None
    dropped_tokens: Count = 0
    dropped_share: Amount = 0
    truncated_texts: Count = 0
    worst_cosine: Annotated[float, Field(ge=-1, le=1)] | None = None
    flipped_rows: Count | None = None
    not_finite_rows: Count = 0

    def with_tokens_of(self, rows: Rows) -> "Effect":
        """With the tokens that its `max_length` drops from these rows."""
        dropped = int(rows.dropped_tokens.sum())
        return replace(
            self,
            dropped_tokens=dropped,
            dropped_share=dropped / (dropped + int(rows.model_lengths.sum())),
            truncated_texts=int((rows.dropped_tokens > 0).sum()),
        )

    def on_results(self) -> list[Message]:
        found = []
        if self.not_finite_rows:
            found.append(Message("change.not_finite", rows=self.not_finite_rows))
        if self.worst_cosine is not None:
            found.append(Message("change.worst_cosine", cosine=_cosine_text(self.worst_cosine)))
        if self.flipped_rows:
            found.append(Message("change.flipped", rows=self.flipped_rows))
        elif self.flipped_rows == 0 and not self.not_finite_rows:
            found.append(Message("change.none_flipped"))
        return found

    def on_tokens(self) -> list[Message]:
        if not self.dropped_tokens:
            return [Message("change.none_dropped")] if self.max_length else []
        share = f"{self.dropped_share:.0%}" if self.dropped_share >= 0.01 else "<1%"
        counts = {"tokens": self.dropped_tokens, "texts": self.truncated_texts}
        return [Message("change.dropped", **counts, share=share)]


def _cosine_text(cosine: float) -> str:
    """Rounded down, with as many digits as show its distance from 1.

    >>> [_cosine_text(each) for each in (0.4172, 0.99957, 0.99999996, 1.0)]
    ['0.41', '0.9995', '0.999999', '1']
    """
    if cosine > 1 - 1e-12:
        return "1"
    digits = next((each for each in range(2, 6) if 1 - cosine > 10**-each), 6)
    return f"{floor(cosine * 10**digits) / 10**digits:.{digits}f}"


@dataclass(frozen=True)
class Check:
    """A row is equal when its output is the reference's, even if both lost the same text."""

    total_rows: Count
    checked_rows: Count
    differences: tuple[Difference, ...] = ()
    cut_word_count: Count | None = None  # in the checked rows, if the run may differ from cut
    largest: LargestDifference | None = None  # for a user's model
    doubt: Doubt | None = None  # why equal results prove nothing
    effect: Effect | None = None  # of a `dtype` or a `max_length`

    @property
    def agreement(self) -> float | None:
        """For a draft, the share of `monpa.cut`'s words that it has too."""
        return self.agreeing_words / self.cut_word_count if self.cut_word_count else None

    @property
    def agreeing_words(self) -> int:
        return (self.cut_word_count or 0) - sum(each.missed_words for each in self.differences)

    @property
    def equal_rows(self) -> int:
        """0 where it cannot tell."""
        if self.doubt:
            return 0
        return self.checked_rows - self.rows_with("differs", "cut_lost", "cut_repeated")

    @property
    def outcome(self) -> Outcome:
        if self.rows_with("differs"):
            return "different"
        return "cannot_tell" if self.doubt or not self.checked_rows else "same"

    @property
    def passed(self) -> bool:
        return self.outcome == "same"

    @property
    def found_a_fault(self) -> bool:
        """Whether the results differ, or are equal only in being NaN or infinite."""
        return self.outcome == "different" or self.doubt in ("not_finite", "overflow")

    @property
    def cause(self) -> str | None:
        """Why it failed, or why it cannot tell. None if it passed."""
        if self.passed:
            return None
        causes = (each.cause for each in self.differences if each.verdict == "differs")
        return next(causes, self.doubt or "unchecked")

    def rows_with(self, *verdicts: str) -> int:
        return len({each.position for each in self.differences if each.verdict in verdicts})

    def messages(self) -> list[Message]:
        """The verdict, then whatever qualifies it."""
        if not self.checked_rows:
            return [Message("run.unchecked")]
        if self.doubt:
            return [Message("verdict.cannot_tell"), Message(f"verdict.doubt_{self.doubt}")]
        is_draft = self.cut_word_count is not None
        if is_draft:
            found = [Message("run.agree", agreeing=self.agreeing_words, words=self.cut_word_count)]
        else:
            key = "any_model.equal" if self.largest else "run.equal"
            key = "change.equal" if self.effect else key
            found = [Message(key, equal=self.equal_rows, checked=self.checked_rows)]
        found += self.changes()
        if self.checked_rows < self.total_rows:
            found.append(Message("run.sampled", total=self.total_rows))
        is_counted = is_draft or self.largest
        for verdict in get_args(Verdict):
            if (rows := self.rows_with(verdict)) and not (is_counted and verdict == "differs"):
                found.append(Message(f"run.verdict_{verdict}", rows=rows))
        return found

    def changes(self) -> list[Message]:
        """How far the results of a user's model moved, and what its limit dropped."""
        effect, largest = self.effect, self.largest
        found = effect.on_results() if effect else []
        says_more = effect and (effect.worst_cosine is not None or effect.flipped_rows)
        if largest and largest.difference and not says_more:
            found.append(Message("verdict.largest", size=largest.difference, row=largest.row))
        return found + (effect.on_tokens() if effect else [])

    def captions(self) -> list[Message]:
        """What to write under its figure. A largest difference says more than the verdict does."""
        verdict, *remarks = self.messages()
        return remarks if (self.largest or self.doubt) and remarks else [verdict, *remarks]

    @property
    def diagnosis(self) -> list[Message]:
        """Why a user's model did not pass, and the remedy."""
        if self.doubt:
            return [
                Message("verdict.cannot_tell_because", why=Message(f"verdict.why_{self.doubt}"))
            ]
        if self.outcome != "different" or not self.largest:
            return []
        topic, fields = ("change", vars(self.effect)) if self.effect else ("verdict", {})
        cause = Message(f"verdict.cause_{self.largest.cause}", **fields)
        if other := self.largest.other_cause:
            second = Message(f"verdict.cause_{other}", **fields)
            is_certain = self.largest.cause in OF_A_CHANGE
            key = "change.also" if is_certain else "verdict.also"
            cause = Message(key, first=cause, second=second)
        return [Message(f"{topic}.differs", rows=self.rows_with("differs"), cause=cause)]

    def __repr__(self) -> str:
        return f"<{'; '.join(map(str, self.messages() + self.diagnosis))}>"
