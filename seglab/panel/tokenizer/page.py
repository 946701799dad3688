"""Step 3, the sentence, and the tabs under it."""

from itertools import count

from seglab.errors import SeglabError
from seglab.panel.desk import Desk, Page
from seglab.panel.section import Section
from seglab.panel.tokenizer.data_tabs import HistoryTab, RaceTab, SnapshotTab, SpeedTab
from seglab.panel.tokenizer.sentence_tabs import StagesTab, WordsTab
from seglab.panel.tokenizer.source_step import SourceStep
from seglab.panel.tokenizer.tab import Subject
from seglab.tokens.loading import load
from seglab.tokens.pipeline import EXAMPLE
from seglab.tokens.texts import encodable
from seglab.wording import Message

_MOST_CHARACTERS = 200  # each is redrawn at every key
_EXCERPT = 40  # of a sentence from the data, so that its tokens fit the screen


class TokenizerPage(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.screen)
        self._subject = subject = Subject(desk, load(), EXAMPLE)
        self._turns = count()
        self._tabs: dict[str, Page] = {
            "token_page.stages": StagesTab(subject),
            "token_page.words": WordsTab(subject),
            "token_page.speed": SpeedTab(subject),
            "token_page.snapshot": SnapshotTab(subject),
            "token_page.race": RaceTab(subject),
            "token_page.history": HistoryTab(subject),
        }
        self._tab, tabs = self.tabs(self._tabs, lambda key: self._tabs[key].refresh())
        self._sentence = self.text(
            "token_page.type_here", self._follow, value=EXAMPLE, live=True, grow=True
        )
        another = self.button("token_page.next_sentence", self._take_sentence)
        self.widget = self.column(
            SourceStep(subject, self.refresh),
            self.step(3, "token_page.sentence", self.row(self._sentence, another), self.notice),
            tabs,
        )

    def refresh(self) -> None:
        self._tabs[self._tab.value].refresh()

    def _follow(self, sentence: str) -> None:
        self._subject.sentence = sentence[:_MOST_CHARACTERS]
        if len(sentence) > _MOST_CHARACTERS:
            self.tell(Message("token_page.shortened", most=_MOST_CHARACTERS), "warn")
        self.refresh()

    def _take_sentence(self) -> None:
        if not (sentences := self._subject.desk.data.rows.sentences):
            raise SeglabError("tokens.no_text")
        sentence = sentences[next(self._turns) % len(sentences)]
        self._sentence.value = encodable(" ".join(sentence[:_EXCERPT].splitlines()))
