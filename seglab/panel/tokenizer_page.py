"""The Tokenizer page: a tokenizer, a sentence, and a tab for each thing to do with them."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from seglab.errors import SeglabError
from seglab.panel.controls import View
from seglab.panel.host import show, verbatim
from seglab.panel.notebook import new_file, typed_path
from seglab.panel.section import Section
from seglab.panel.sentence_field import SentenceField
from seglab.panel.state import MONPA, ROWS
from seglab.tokens.pipeline import stages
from seglab.tokens.racing import DEFAULT_OTHER_VERSION, racing
from seglab.tokens.records import OPERATIONS, history
from seglab.tokens.snapshots import Snapshot, load_snapshot, snapshotting, verifying
from seglab.tokens.timing import DEFAULT_REPEATS, timing
from seglab.tokens.tokenizer import LIBRARY_VERSION, Tokenizer, load, loading
from seglab.tokens.training import DEFAULT_VOCAB_SIZE, training
from seglab.tokens.words import Coverage, align, covering
from seglab.views.data import first_rows_warning
from seglab.views.html import muted, tag
from seglab.views.tokens import as_html
from seglab.views.tokens.speeds import versions_chart
from seglab.wording import Message, say

_BERT, _GPT2 = "google-bert/bert-base-chinese", "openai-community/gpt2"


class TokenizerPage(Section):
    def build(self) -> Any:
        tabs: dict[str, type[Section]] = {
            "stages": PipelineTab,
            "words": BesideMonpaTab,
            "speed": SpeedTab,
            "snapshot": SnapshotTab,
            "race": RaceTab,
            "history": HistoryTab,
        }
        names = self.tabs({name: f"token_page.{name}" for name in tabs}, "tokenizer_tab")
        return self.column(
            self.part(TokenizerStep),
            self.step(3, "panel.sentence", SentenceField(self, "sentence"), self.notice),
            self.row(names, cls="sl-tab-row"),
            self.switch("tokenizer_tab", tabs),
        )


class TokenizerStep(Section):
    """Step 2: training or opening a tokenizer."""

    result_traits = ("id_check", "race")

    def build(self) -> Any:
        ways = {"train": "token_page.train_one", "open": "token_page.open_one"}
        self._way = self.choice(ways, self._arrange)
        corpora = {False: "token_page.english", True: "token_page.data"}
        self._on_data = self.menu("token_page.corpus", corpora, self._arrange)
        self._size = self.slider("token_page.vocab_size", lambda _: None, 300, 8000, step=100)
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
        save = self.button("token_page.save", self._save).add_class("sl-link")
        return self.step(
            2,
            "token_page.tokenizer",
            self.row(self._way, *self._training, *self._opening),
            self.row(self.view(self._summary, "tokenizer", "training_scope"), save, self.progress),
            self.notice,
        )

    def _arrange(self, _: object = None) -> None:
        trains = self._way.value == "train"
        for widget in self._training + self._opening:
            show(widget, trains == (widget in self._training))
        show(self._on_words, trains and self._on_data.value)

    def _summary(self, lang: str) -> object:
        tokenizer = self.state.tokenizer
        facts = say("token_page.summary", lang, size=tokenizer.vocab_size, version=LIBRARY_VERSION)
        scope = first_rows_warning(self.state.training_scope, lang)
        return muted(tag("b", tokenizer.name), facts, scope)

    def _train(self) -> None:
        state, size, on_data = self.state, self._size.value, self._on_data.value

        def trained(tokenizer: Tokenizer) -> None:
            state.tokenizer = tokenizer
            state.training_scope = state.selection.scope if on_data else None
            if tokenizer.vocab_size < size:
                self.tell(Message("token_page.ran_out", size=tokenizer.vocab_size))

        texts = state.selection.texts if on_data else None
        on_words = on_data and self._on_words.value
        userdict = state.dictionary if on_words else None
        self.start(training(texts, size, on_words, state.device_name, userdict), trained)

    def _load(self) -> None:
        if not (name := typed_path(self._name.value)):
            raise SeglabError("token_page.no_name")
        self.compute("tokenizer", loading(name))

    def _upload(self, path: str) -> None:
        self.state.tokenizer = load(Path(path))

    def _save(self) -> None:
        self.offer(self.state.tokenizer.save(new_file("tokenizer.json")))


class _ResultTab(Section):
    def result(self) -> View:
        """The result that its one verdict holds. A notice goes when the tokenizer or data does."""
        self.clear_notice_on("tokenizer", *ROWS)
        [trait] = self.result_traits
        return self.view(
            lambda lang: (found := getattr(self.state, trait)) and as_html(found, lang), trait
        )


class PipelineTab(Section):
    def build(self) -> Any:
        return self.column(self.notice, self.view(self._stages, "tokenizer", "sentence"))

    def _stages(self, lang: str) -> object:
        return as_html(stages(self.state.tokenizer, self.state.sentence), lang)


class BesideMonpaTab(Section):
    def build(self) -> Any:
        self.clear_notice_on("tokenizer", *ROWS, *MONPA)
        cover = self.button("token_page.cover", self._cover)
        return self.column(
            self.view(self._alignment, "tokenizer", "sentence", *MONPA),
            self.row(cover, self.hint("token_page.about_cover"), self.progress),
            self.notice,
            self.scope_of("coverages"),
            self.view(self._coverages, "coverages"),
        )

    def _alignment(self, lang: str) -> object:
        state = self.state
        aligned = align(
            state.tokenizer, state.sentence, device=state.device_name, userdict=state.dictionary
        )
        return as_html(aligned, lang)

    def _coverages(self, lang: str) -> object:
        return self.state.coverages and as_html(list(self.state.coverages.values()), lang)

    def _cover(self) -> None:
        state, tokenizer = self.state, self.state.tokenizer

        def covered(coverage: Coverage) -> None:
            state.coverages = {**(state.coverages or {}), tokenizer.fingerprint: coverage}

        texts = state.selection.texts
        self.start(covering(tokenizer, texts, state.device_name, state.dictionary), covered)


class SpeedTab(_ResultTab):
    result_traits = ("speed",)

    def build(self) -> Any:
        start = self.button("token_page.time", self._time, primary=True)
        controls = self.row(start, self.hint("token_page.about_speed"), self.progress)
        return self.column(controls, self.notice, self.scope_of("speed"), self.result())

    def _time(self) -> None:
        state, texts = self.state, self.state.selection.texts
        self.compute("speed", timing(state.tokenizer, texts, DEFAULT_REPEATS, state.device_name))


class SnapshotTab(_ResultTab):
    result_traits = ("id_check",)

    def build(self) -> Any:
        verify = self.button("token_page.verify", self._verify)
        self.follow(lambda: self.host.enable(verify, bool(self.state.snapshot)), "snapshot")
        self._path = self.text(
            "token_page.open_snapshot", self._open, hint="token_page.snapshot_hint", grow=True
        )
        upload = self.upload("token_page.upload_snapshot", self._open)
        controls = self.row(
            self.button("token_page.take", self._take, primary=True),
            verify,
            self.view(self._about, "snapshot"),
            self.progress,
        )
        return self.column(controls, self.row(self._path, upload), self.notice, self.result())

    def _about(self, lang: str) -> object:
        if not self.state.snapshot:
            return muted(say("token_page.about_snapshot", lang))
        path, snapshot = self.state.snapshot
        return muted(say("token_page.held", lang, name=path.name, texts=len(snapshot.ids)))

    def _take(self) -> None:
        def taken(snapshot: Snapshot) -> None:
            path = snapshot.save(new_file("ids_snapshot.json"))
            self.state.snapshot = path, snapshot
            self.offer(path, remark=self.state.selection.scope)

        self.start(snapshotting(self.state.tokenizer, self.state.selection.texts), taken)

    def _open(self, typed: str) -> None:
        if path := typed_path(typed):
            self.set(self._path, value="")  # a field reports only a change, so this allows a retry
            self.state.snapshot = Path(path), load_snapshot(path)
            self._verify()

    def _verify(self) -> None:
        _, snapshot = self.state.snapshot
        self.compute("id_check", verifying(self.state.tokenizer, snapshot))


class RaceTab(_ResultTab):
    result_traits = ("race",)

    def build(self) -> Any:
        label = Message("token_page.rival", version=LIBRARY_VERSION)
        self._version = self.text(label, value=DEFAULT_OTHER_VERSION, on_enter=self._race)
        self._version.add_class("sl-short")
        start = self.button("token_page.start_race", self._race, primary=True)
        controls = self.row(self._version, start, self.hint("token_page.about_race"), self.progress)
        return self.column(controls, self.notice, self.scope_of("race"), self.result())

    def _race(self) -> None:
        tokenizer, texts = self.state.tokenizer, self.state.selection.texts
        self.compute("race", racing(tokenizer, texts, self._version.value, DEFAULT_REPEATS))


class HistoryTab(Section):
    def build(self) -> Any:
        self.clear_notice_on("tokenizer")
        self._buttons = self.row(*self.chart_buttons(self._charts))
        # It is on disk, where any notebook can add to it, so it is read at each visit.
        visits = "page", "tokenizer_tab", "tokenizer", "speed", "id_check", "race"
        return self.column(self.view(self._history, *visits), self._buttons, self.notice)

    def _history(self, lang: str) -> object:
        kept = history(self.state.tokenizer)
        show(self._buttons, kept.speeds)
        return as_html(kept, lang)

    def _charts(self, lang: str) -> dict[str, Figure]:
        speeds = history(self.state.tokenizer).speeds
        return {name: versions_chart(name, speeds, lang) for name in OPERATIONS}
