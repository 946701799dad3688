"""Step 2: training or opening a tokenizer."""

from collections.abc import Callable

from seglab.errors import SeglabError
from seglab.panel.downloads import keep_upload, new_file, typed_path
from seglab.panel.screen import Label, show, verbatim
from seglab.panel.section import Section
from seglab.panel.tokenizer.tab import Subject
from seglab.tokens.loading import load, loading
from seglab.tokens.tokenizer import LIBRARY_VERSION, Tokenizer
from seglab.tokens.training import DEFAULT_VOCAB_SIZE, training
from seglab.views.html import muted, tag
from seglab.wording import Message, say

_BERT, _GPT2 = "google-bert/bert-base-chinese", "openai-community/gpt2"


class SourceStep(Section):
    def __init__(self, subject: Subject, on_change: Callable[[], object]) -> None:
        super().__init__(subject.desk.screen)
        self._subject, self._on_change = subject, on_change
        self._way = self.choice(
            {"train": "token_page.train_one", "open": "token_page.open_one"}, self._arrange
        )
        corpora: dict[bool, Label] = {False: "token_page.english", True: "token_page.data"}
        self._on_data = self.menu("token_page.corpus", corpora, self._arrange)
        self._size = self.slider(
            "token_page.vocab_size", value=DEFAULT_VOCAB_SIZE, min=300, max=8000, step=100
        )
        self._on_words = self.checkbox("token_page.on_words")
        self._name = self.text("token_page.name", hint=verbatim(_GPT2), value=_BERT, grow=True)
        train = self.button("token_page.train", self._train, primary=True)
        self._training = [self._on_data.widget, self._size, self._on_words, train]
        self._opening = [
            self._name,
            self.button("token_page.load", self._load, primary=True),
            self.upload("token_page.upload", self._upload),
        ]
        self._summary = self.view(self._summarise)
        save = self.button("token_page.save", self._save).add_class("sl-link")
        self.widget = self.step(
            2,
            "token_page.tokenizer",
            self.row(self._way, *self._training, *self._opening),
            self.row(self._summary, save, self.progress),
            self.notice,
        )
        self._arrange()

    def _arrange(self, _: object = None) -> None:
        trains = self._way.value == "train"
        for widget in self._training + self._opening:
            show(widget, trains == (widget in self._training))
        show(self._on_words, trains and self._on_data.value)

    def _summarise(self, lang: str) -> object:
        tokenizer = self._subject.tokenizer
        facts = say("token_page.summary", lang, size=tokenizer.vocab_size, version=LIBRARY_VERSION)
        return muted(tag("b", tokenizer.name), facts)

    def _train(self) -> None:
        desk, size, on_data = self._subject.desk, self._size.value, self._on_data.value

        def trained(tokenizer: Tokenizer) -> None:
            self._use(tokenizer)
            if tokenizer.vocab_size < size:
                self.tell(Message("token_page.ran_out", size=tokenizer.vocab_size))

        texts = desk.data.texts if on_data else None
        on_words = on_data and self._on_words.value
        self.start(training(texts, size, on_words, str(desk.bench.device)), trained)

    def _load(self) -> None:
        if not (name := typed_path(self._name.value)):
            raise SeglabError("token_page.no_name")
        self.start(loading(name), self._use)

    def _upload(self, name: str, content: bytes) -> None:
        self._use(load(keep_upload(name, content)))

    def _save(self) -> None:
        self.offer(self._subject.tokenizer.save(new_file("tokenizer.json")))

    def _use(self, tokenizer: Tokenizer) -> None:
        self._subject.tokenizer = tokenizer
        self._summary.refresh()
        self._on_change()
