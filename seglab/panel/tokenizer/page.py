"""The Tokenizer page: a tokenizer, a sentence, and a tab for each thing to do with them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from traitlets import Bool, Instance, Unicode, default

from seglab.errors import SeglabError
from seglab.files.writing.writer import distinct_names
from seglab.panel.host import show, verbatim
from seglab.panel.notebook import new_file, typed_path
from seglab.panel.section import Section
from seglab.panel.sentence_field import SentenceField
from seglab.panel.state import MATCHING, ROWS, RULES, PageState, result
from seglab.panel.traits import FileVersion, optional
from seglab.reports import Result, present
from seglab.tokens.pipeline import EXAMPLE, stages
from seglab.tokens.racing import DEFAULT_OTHER_VERSION, Race, racing
from seglab.tokens.records import Speed, history
from seglab.tokens.snapshots import IdCheck, Snapshot, load_snapshot, snapshotting, verifying
from seglab.tokens.timing import DEFAULT_REPEATS, timing
from seglab.tokens.tokenizer import LIBRARY_VERSION, Tokenizer, load, loading
from seglab.tokens.training import DEFAULT_VOCAB_SIZE, training
from seglab.tokens.words import Coverage, align, covering
from seglab.views.data import first_rows_warning
from seglab.views.html import muted, tag
from seglab.views.tokens.speeds import versions_charts
from seglab.wording import Message, say

_BERT, _GPT2 = "google-bert/bert-base-chinese", "openai-community/gpt2"


class TokenizerState(PageState):
    tokenizer = Instance(Tokenizer)
    training_scope = optional(Message, cleared_by=["tokenizer"])  # if it saw part of the data
    sentence = Unicode(EXAMPLE)
    tab = Unicode("stages")
    coverages: Result[list[Coverage]] | None = result(*ROWS, *MATCHING)
    speed: Result[Speed] | None = result(*ROWS, "tokenizer", "device")
    race: Result[Race] | None = result(*ROWS, "tokenizer", "other_version")
    other_version = Unicode(DEFAULT_OTHER_VERSION)
    shows_history = Bool(False)
    tokenizer_file = optional(FileVersion, file=True)  # if it was opened from one
    snapshot_file = optional(FileVersion, file=True)
    id_check: Result[IdCheck] | None = result("tokenizer", "snapshot_file")

    @default("tokenizer")
    def _starter(self) -> Tokenizer:
        return load()

    def doubt_the_check(self) -> None:
        """Marks it as outdated, lest it be read as the verdict on a file that fails to open."""
        self.id_check = self.id_check and replace(self.id_check, inputs=None)


class TokenizerPage(Section[TokenizerState]):
    def build(self) -> Any:
        tabs: dict[str, type[Section[TokenizerState]]] = {
            "stages": PipelineTab,
            "words": BesideMonpaTab,
            "speed": SpeedTab,
            "snapshot": SnapshotTab,
        }
        names = self.tabs({name: f"token_page.{name}" for name in tabs}, "tab")
        return self.column(
            self.part(TokenizerStep),
            self.step(3, "panel.sentence", SentenceField(self, "sentence"), self.notice),
            self.row(names, cls="sl-tab-row"),
            self.switch("tab", tabs),
        )


class TokenizerStep(Section[TokenizerState]):
    """Step 2: training or opening a tokenizer."""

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
            self._use(tokenizer)
            state.training_scope = self.lab.selection.scope if on_data else None
            if tokenizer.vocab_size < size:
                self.tell(Message("token_page.ran_out", size=tokenizer.vocab_size))

        texts = self.lab.selection.texts if on_data else None
        on_words = on_data and self._on_words.value
        self.start(training(texts, size, on_words, **self.lab.monpa if on_words else {}), trained)

    def _load(self) -> None:
        if not (name := typed_path(self._name.value)):
            raise SeglabError("token_page.no_name")
        self.state.doubt_the_check()
        self.start(loading(name), lambda tokenizer: self._use(tokenizer, name))

    def _upload(self, path: str) -> None:
        self.state.doubt_the_check()
        self._use(load(Path(path)), path)

    def _use(self, tokenizer: Tokenizer, path: str | None = None) -> None:
        """It gets a number if another has had its name."""
        if tokenizer not in self._names:
            self._names[tokenizer] = distinct_names([*self._names.values(), tokenizer.name])[-1]
        self.state.tokenizer = replace(tokenizer, name=self._names[tokenizer])
        inside = FileVersion.of(path and f"{path}/tokenizer.json")
        files = (each for each in (inside, FileVersion.of(path)) if each and each.stamp)
        self._read = self.state.tokenizer_file = next(files, None)

    def _save(self) -> None:
        self.offer(self.state.tokenizer.save(new_file("tokenizer.json")))


class PipelineTab(Section[TokenizerState]):
    def build(self) -> Any:
        return self.column(self.notice, self.view(self._stages, "tokenizer", "sentence"))

    def _stages(self, lang: str) -> object:
        return present(stages(self.state.tokenizer, self.state.sentence), lang).html


class BesideMonpaTab(Section[TokenizerState]):
    def build(self) -> Any:
        self._by_tokenizer: dict[str, Coverage] = {}
        self.clear_notice_on("tokenizer", *ROWS, *RULES)
        cover = self.button("token_page.cover", self._cover)
        return self.column(
            self.view(self._alignment, "tokenizer", "sentence", *RULES),
            self.row(cover, self.hint("token_page.about_cover"), self.progress),
            self.notice,
            self.result("coverages"),
        )

    def _alignment(self, lang: str) -> object:
        aligned = align(self.state.tokenizer, self.state.sentence, **self.lab.monpa)
        return present(aligned, lang).html

    def _cover(self) -> None:
        state, lab = self.state, self.lab

        def covered(coverage: Coverage) -> None:
            earlier = self._by_tokenizer if state.current("coverages") else {}
            self._by_tokenizer = earlier | {state.tokenizer.fingerprint: coverage}
            state.keep("coverages", list(self._by_tokenizer.values()))

        texts = lab.selection.texts
        self.start(covering(state.tokenizer, texts, **lab.monpa), covered)


class SpeedTab(Section[TokenizerState]):
    """The installed version's speed, a race against another, and what each version has done."""

    def build(self) -> Any:
        self.clear_notice_on("tokenizer", *ROWS)
        label = Message("token_page.rival", version=LIBRARY_VERSION)
        version = self.text(label, "other_version", on_enter=self._race).add_class("sl-short")
        race = self.button("token_page.start_race", self._race)
        history_button, kept = self.folded_part("token_page.history", HistoryPart, "shows_history")
        start = self.button("token_page.time", self._time, primary=True)
        return self.column(
            self.row(start, version, race, self.progress, history_button),
            self.hint("token_page.about_speed"),
            self.notice,
            kept,
            self.result("speed"),
            self.result("race"),
        )

    def _time(self) -> None:
        tokenizer, texts = self.state.tokenizer, self.lab.selection.texts
        steps = timing(tokenizer, texts, DEFAULT_REPEATS, self.lab.device_name)
        self.measure("speed", steps, verbatim(tokenizer.name))

    def _race(self) -> None:
        tokenizer, texts = self.state.tokenizer, self.lab.selection.texts
        steps = racing(tokenizer, texts, self.state.other_version, DEFAULT_REPEATS)
        self.measure("race", steps, verbatim(tokenizer.name))


class HistoryPart(Section[TokenizerState]):
    def build(self) -> Any:
        self.clear_notice_on("tokenizer")
        self._saving = self.row(*self.chart_buttons(self._charts))
        # It is on disk, where any notebook can add to it, so it is read at each visit.
        visits = "page", "tab", "shows_history", "tokenizer", "results"
        return self.column(self.view(self._history, *visits), self._saving, self.notice)

    def _history(self, lang: str) -> object:
        part = present(history(self.state.tokenizer), lang)
        show(self._saving, part.charts)
        return part.html

    def _charts(self, lang: str) -> dict[str, Figure]:
        return versions_charts(history(self.state.tokenizer).speeds, lang)


class SnapshotTab(Section[TokenizerState]):
    def build(self) -> Any:
        self.clear_notice_on("tokenizer", *ROWS)
        verify = self.button("token_page.verify", self._verify)
        self.only_if(verify, lambda: self.state.snapshot_file, "snapshot_file")
        path = self.path("token_page.open_snapshot", self._open, "token_page.snapshot_hint")
        upload = self.upload("token_page.upload_snapshot", self._open)
        take = self.button("token_page.take", self._take, primary=True)
        about = self.view(self._about, "snapshot_file")
        controls = self.row(take, verify, about, self.progress)
        return self.column(controls, self.row(path, upload), self.notice, self.result("id_check"))

    def _about(self, lang: str) -> object:
        if not (file := self.state.snapshot_file):
            return muted(say("token_page.about_snapshot", lang))
        return muted(say("token_page.held", lang, name=Path(file.path).name))

    def _take(self) -> None:
        def taken(snapshot: Snapshot) -> None:
            path = snapshot.save(new_file("ids_snapshot.json"))
            self.state.snapshot_file = FileVersion.of(str(path))
            self.offer(path, remark=self.lab.selection.scope)

        self.start(snapshotting(self.state.tokenizer, self.lab.selection.texts), taken)

    def _open(self, path: str) -> None:
        if path:
            self.state.doubt_the_check()
            load_snapshot(path)  # so that one that fails to open does not replace the held one
            self.state.snapshot_file = FileVersion.of(path)
            self._verify()

    def _verify(self) -> None:
        """Against the file as it is now."""
        tokenizer, file = self.state.tokenizer, self.state.snapshot_file
        assert file
        sources = map(verbatim, (tokenizer.name, Path(file.path).name))
        self.measure("id_check", verifying(tokenizer, load_snapshot(file.path)), *sources)
