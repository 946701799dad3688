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
ResultCause = Literal["rounding", "padding", "random", "other_texts", "unknown"]


@dataclass(frozen=True)
class Difference:
    """One sentence whose words are not `monpa.cut`'s, or that lost text.

    For a user's model, `words` and `cut_words` each hold a description of the value that differs.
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
    """The result of a user's model that is furthest from its result alone."""

    difference: Amount | None  # None if the results hold no floats
    tolerance: Amount
    row: Label
    cause: ResultCause


@dataclass(frozen=True)
class Check:
    """A row is equal when its output is the reference's, even if both lost the same text."""

    total_rows: Count
    checked_rows: Count
    differences: tuple[Difference, ...] = ()
    cut_word_count: Count | None = None  # in the checked rows, if the run may differ from cut
    largest: LargestDifference | None = None  # for a user's model

    @property
    def agreement(self) -> float | None:
        """For a draft, the share of `monpa.cut`'s words that it has too."""
        return self.agreeing_words / self.cut_word_count if self.cut_word_count else None

    @property
    def agreeing_words(self) -> int:
        return (self.cut_word_count or 0) - sum(each.missed_words for each in self.differences)

    @property
    def equal_rows(self) -> int:
        return self.checked_rows - self.rows_with("differs", "cut_lost", "cut_repeated")

    @property
    def passed(self) -> bool:
        return not self.rows_with("differs")

    def rows_with(self, *verdicts: str) -> int:
        return len({each.position for each in self.differences if each.verdict in verdicts})

    def messages(self) -> list[Message]:
        """The verdict, then whatever qualifies it."""
        if not self.checked_rows:
            return [Message("run.unchecked")]
        is_draft = self.cut_word_count is not None
        if is_draft:
            found = [Message("run.agree", agreeing=self.agreeing_words, words=self.cut_word_count)]
        else:
            key = "any_model.equal" if self.largest else "run.equal"
            found = [Message(key, equal=self.equal_rows, checked=self.checked_rows)]
        if (largest := self.largest) and largest.difference:
            found.append(Message("model.largest", size=largest.difference, row=largest.row))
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
        return remarks if self.largest and remarks else [verdict, *remarks]

    @property
    def diagnosis(self) -> list[Message]:
        """The likely cause, if a user's model failed it."""
        if self.passed or not self.largest:
            return []
        cause = Message(f"model.cause_{self.largest.cause}")
        return [Message("model.differs", rows=self.rows_with("differs"), cause=cause)]

    def __repr__(self) -> str:
        return f"<{'; '.join(map(str, self.messages() + self.diagnosis))}>"
