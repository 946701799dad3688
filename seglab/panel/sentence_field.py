"""A sentence to type, or to take from the data."""

from itertools import count
from typing import Any

from seglab.errors import SeglabError
from seglab.panel.section import Section
from seglab.text.characters import encodable
from seglab.wording import Message

_MOST_CHARACTERS = 200  # each is redrawn at every key
_EXCERPT = 40  # of a sentence from the data, so that it fits the screen


class SentenceField:
    """A text field and a "next sentence" button, which set a trait. `widget` is their row."""

    def __init__(self, section: Section[Any], trait: str, *others: Any) -> None:
        self._section, self._trait, self._turns = section, trait, count()
        first = section.state.get(trait)
        self._field = section.text("panel.type_here", self._type, value=first, live=True, grow=True)
        another = section.button("panel.next_sentence", self._take)
        self.widget = section.row(self._field, *others, another)

    def write(self, sentence: str) -> None:
        self._field.value = sentence

    def _type(self, sentence: str) -> None:
        self._section.state.set(self._trait, sentence[:_MOST_CHARACTERS])
        if len(sentence) > _MOST_CHARACTERS:
            self._section.tell(Message("panel.shortened", most=_MOST_CHARACTERS), "warn")

    def _take(self) -> None:
        if not (sentences := self._section.lab.selection.rows.sentences):
            raise SeglabError("tokens.no_text")
        sentence = sentences[next(self._turns) % len(sentences)]
        self.write(encodable(" ".join(sentence[:_EXCERPT].splitlines())))
