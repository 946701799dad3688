"""What the tabs share."""

from dataclasses import dataclass

from seglab.panel.controls import View
from seglab.panel.desk import Desk
from seglab.panel.section import Section
from seglab.tokens.tokenizer import Tokenizer
from seglab.views.html import muted
from seglab.views.tokens import Result, as_html
from seglab.wording import say


@dataclass
class Subject:
    """What the page is looking at."""

    desk: Desk
    tokenizer: Tokenizer
    sentence: str


class Tab(Section):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject.desk.screen)
        self.subject = subject
        self.result = self.view()
        self._about: object = None

    def refresh(self) -> None:
        """A result goes once its tokenizer or its data has changed."""
        about = self.subject.tokenizer, self.subject.desk.data
        if about != self._about:
            self._about = about
            self.result.draw(None)
            self.notice.draw(None)

    def present(self, result: Result) -> None:
        self.result.draw(lambda lang: as_html(result, lang))

    def hint(self, key: str) -> View:
        return self.view(lambda lang: muted(say(key, lang)))
