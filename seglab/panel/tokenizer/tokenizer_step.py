"""Step 2 of the Tokenizer page: training or opening a tokenizer."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from seglab.errors import SeglabError
from seglab.files.writing.writer import distinct_names
from seglab.panel.host import show, verbatim
from seglab.panel.notebook import new_file, typed_path
from seglab.panel.section import Section
from seglab.panel.tokenizer.state import TokenizerState
from seglab.panel.traits import FileVersion
from seglab.tokens.tokenizer import LIBRARY_VERSION, Tokenizer, load, loading
from seglab.tokens.training import DEFAULT_VOCAB_SIZE, training
from seglab.views.data import first_rows_warning
from seglab.views.html import muted, tag
from seglab.wording import Message, say

_BERT, _GPT2 = "google-bert/bert-base-chinese", "openai-community/gpt2"


class TokenizerStep(Section[TokenizerState]):
    def build(self) -> Any:
        ways = {"train": "token_page.train_one", "open": "token_page.open_one"}
        self._way = self.choice(ways, self._arrange)
        corpora = {False: "token_page.english", True: "token_page.data"}
        self._on_data = self.menu("token_page.corpus", corpora, self._arrange)
        # Any size can be typed, since training explains a wrong one and the box would not.
        self._size = self.slider(
            "token_page.vocab_size", lambda _: None, 0, 10**9, reach=8000, step=100
        )
        self._size.set(DEFAULT_VOCAB_SIZE)
        self._on_words = self.checkbox("token_page.on_words")
        self._name = self.text(
            "token_page.name", hint=verbatim(_GPT2), value=_BERT, grow=True, on_enter=self._load
        )
        train = self.button("token_page.train", self._train, primary=True)
        self._training = [self._on_data.widget, self._size.widget, self._on_words, train]
        self._opening = [
            self._name,
            self.button("token_page.load", self._load, primary=True),
            self.upload("token_page.upload", self._upload),
        ]
        self._arrange()
        self._read: FileVersion | None = None
        self._names = {self.state.tokenizer: self.state.tokenizer.name}
        self.when_edited("tokenizer_file", lambda: self._read, self._upload)
        save = self.link("token_page.save", self._save)
        return self.step(
            2,
            "token_page.tokenizer",
            self.row(self._way, *self._training, *self._opening),
            self.row(self.view(self._summary, "tokenizer", "training_scope"), save, self.progress),
            self.notice,
        )

    def _arrange(self, _: object = None) -> None:
        trains = self._way.value == "train"
        for widget in self._training:
            show(widget, trains)
        for widget in self._opening:
            show(widget, not trains)
        show(self._on_words, trains and self._on_data.value)

    def _summary(self, lang: str) -> object:
        tokenizer = self.state.tokenizer
        facts = say("token_page.summary", lang, size=tokenizer.vocab_size, version=LIBRARY_VERSION)
        scope = first_rows_warning(self.state.training_scope, lang)
        return muted(tag("b", tokenizer.name), facts, scope)

    def _train(self) -> None:
        state, size, on_data = self.state, self._size.value, self._on_data.value

        def trained(tokenizer: Tokenizer) -> None:
            self._use(tokenizer)
            state.training_scope = self.lab.selection.scope if on_data else None
            if tokenizer.vocab_size < size:
                self.tell(Message("token_page.ran_out", size=tokenizer.vocab_size))

        texts = self.lab.selection.texts if on_data else None
        on_words = on_data and self._on_words.value
        monpa = self.lab.monpa if on_words else {}
        self.start(training(texts, size, on_words, **monpa), trained)

    def _load(self) -> None:
        if not (name := typed_path(self._name.value)):
            raise SeglabError("token_page.no_name")
        self.state.outdate_check()
        self.start(loading(name), lambda tokenizer: self._use(tokenizer, name))

    def _upload(self, path: str) -> None:
        self.state.outdate_check()
        self._use(load(Path(path)), path)

    def _use(self, tokenizer: Tokenizer, path: str | None = None) -> None:
        """Makes it the page's tokenizer, with a number after its name if that is taken."""
        if tokenizer not in self._names:
            self._names[tokenizer] = distinct_names([*self._names.values(), tokenizer.name])[-1]
        self.state.tokenizer = replace(tokenizer, name=self._names[tokenizer])
        inside = FileVersion.of(f"{path}/tokenizer.json") if path else None  # if it is a folder
        files = (each for each in (inside, FileVersion.of(path)) if each and each.stamp)
        self._read = self.state.tokenizer_file = next(files, None)

    def _save(self) -> None:
        self.offer(self.state.tokenizer.save(new_file("tokenizer.json")))
