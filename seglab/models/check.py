"""The record of a check: which outputs differ from the reference's, and why."""

from dataclasses import dataclass
from typing import Literal, get_args

from seglab.files.index_labels import Label
from seglab.files.stored import Amount, Count
from seglab.text.characters import content_spans
from seglab.wording import Message

SentenceWords = tuple[str, ...]
Verdict = Literal["differs", "cut_lost", "cut_repeated", "both_lost"]
WordCause = Literal["dictionary", "dropped", "repeated", "near_tie", "draft", "unknown"]
# Each of these is a key in `verdict.toml`, after "cause_" and "doubt_".
ResultCause = Literal[
    "dropout",
    "ignored_mask",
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
class Check:
    """A row is equal when its output is the reference's, even if both lost the same text."""

    total_rows: Count
    checked_rows: Count
    differences: tuple[Difference, ...] = ()
    cut_word_count: Count | None = None  # in the checked rows, if the run may differ from cut
    largest: LargestDifference | None = None  # for a user's model
    doubt: Doubt | None = None  # why equal results prove nothing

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
            found = [Message(key, equal=self.equal_rows, checked=self.checked_rows)]
        if (largest := self.largest) and largest.difference:
            found.append(Message("verdict.largest", size=largest.difference, row=largest.row))
        if self.checked_rows < self.total_rows:
            found.append(Message("run.sampled", total=self.total_rows))
        is_counted = is_draft or self.largest
        for verdict in get_args(Verdict):
            if (rows := self.rows_with(verdict)) and not (is_counted and verdict == "differs"):
                found.append(Message(f"run.verdict_{verdict}", rows=rows))
        return found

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
        cause = Message(f"verdict.cause_{self.largest.cause}")
        if other := self.largest.other_cause:
            cause = Message("verdict.also", first=cause, second=Message(f"verdict.cause_{other}"))
        return [Message("verdict.differs", rows=self.rows_with("differs"), cause=cause)]

    def __repr__(self) -> str:
        return f"<{'; '.join(map(str, self.messages() + self.diagnosis))}>"
