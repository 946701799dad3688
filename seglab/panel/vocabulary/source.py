"""Where the words come from: the last run, the lab's data, or a pair of parallel files."""

from collections.abc import Callable
from functools import partial
from typing import Any

from seglab.engine.segmenter import Segmenter
from seglab.errors import SeglabError
from seglab.experiment.records import Run
from seglab.panel.data import Data
from seglab.panel.desk import Desk
from seglab.panel.downloads import keep_upload, typed_path
from seglab.panel.screen import show
from seglab.panel.section import Section
from seglab.text.cells import texts_of
from seglab.views.html import muted
from seglab.vocab.corpus import SAMPLE_PAIR, Corpus, parallel_corpora, segmented
from seglab.vocab.segmenting import without_blanks
from seglab.wording import Message, say

_SIDES = ("source", "target")


class SourceStep:
    """Words that are at hand show at once. Those that take work wait for a click."""

    def __init__(self, desk: Desk, ui: Section, on_corpus: Callable[[Corpus | None], None]) -> None:
        self._desk, self._ui, self._on_corpus = desk, ui, on_corpus
        self._corpora: list[Corpus] = []
        self._made_from: tuple[object, ...] = ()
        self._picked = False
        kinds = {kind: f"vocab_page.from_{kind}" for kind in ("run", "data", "files")}
        self._kind = ui.choice(kinds, self._pick)
        self._build_button = ui.button("vocab_page.build", self._build, primary=True)
        self._paths = [
            ui.text(f"vocab_page.file_{side}", self._path_changed, hint="vocab_page.path_hint")
            for side in _SIDES
        ]
        fields: list[Any] = []
        for path in self._paths:
            fields += [path, ui.upload("vocab_page.upload", partial(self._upload, path))]
        sides = {number: f"vocab_page.show_{side}" for number, side in enumerate(_SIDES)}
        self._side = ui.choice(sides, lambda _: self._show(self._corpora))
        self._files = ui.row(*fields, self._side)
        self._summary = ui.view(self._describe)
        first = ui.row(self._kind, self._build_button, self._summary, ui.progress)
        self.widget = ui.step(2, "vocab_page.step_words", first, self._files)

    def refresh(self) -> None:
        run = self._desk.last_finished
        self._ui.screen.enable(self._kind.buttons["run"], run is not None)
        if not self._picked or (self._kind.value == "run" and run is None):
            up_to_date = run and self._data_of(run) in (None, self._desk.workload)
            self._kind.set("run" if up_to_date else "data")
        show(self._files, self._kind.value == "files")
        if self._inputs() != self._made_from:
            self._show([])
            if self._kind.value == "run":
                self._ui.attempt(self._build)

    def _pick(self, kind: str) -> None:
        self._picked = True
        self.refresh()
        if not self._corpora and kind != "run":
            self._build()

    def _inputs(self) -> tuple[object, ...]:
        """Whatever the words depend on."""
        desk = self._desk
        if self._kind.value == "run":
            return (desk.last_finished,)
        texts = desk.data if self._kind.value == "data" else self._typed_paths()
        return texts, desk.bench.dictionary

    def _typed_paths(self) -> list[str]:
        return [typed_path(path.value) for path in self._paths]

    def _data_of(self, run: Run) -> Data | None:
        return next(entry.data for entry in self._desk.entries if entry.run is run)

    def _build(self) -> None:
        desk, inputs = self._desk, self._inputs()

        def done(corpora: list[Corpus]) -> None:
            self._show(corpora)
            self._made_from = inputs

        def segmenter() -> Segmenter:
            return Segmenter(device=str(desk.bench.device), userdict=desk.bench.dictionary)

        if self._kind.value == "files":
            paths = self._typed_paths()
            if any(paths) and not all(paths):
                raise SeglabError("vocab_page.one_file")
            self._ui.start(parallel_corpora(paths if all(paths) else SAMPLE_PAIR, segmenter), done)
        elif self._kind.value == "run" and desk.last_finished:
            done([self._corpus_of(desk.last_finished)])
        else:
            texts = ["\n".join(texts_of(cell)) for cell in desk.data.texts]
            steps = segmented(texts, str(desk.data.column), segmenter)
            self._ui.start(steps, lambda corpus: done([corpus]))

    def _corpus_of(self, run: Run) -> Corpus:
        # A run may repeat its rows, and their copies would leave nothing unknown when held out.
        data = self._data_of(run)
        rows = run.words.iloc[: len(run.rows) // (data.copies if data else 1)]
        return Corpus.of(map(without_blanks, rows), Message("vocab_page.of_the_run"))

    def _upload(self, path: Any, name: str, content: bytes) -> None:
        self._ui.set(path, value=str(keep_upload(name, content)))
        self._path_changed(name)

    def _path_changed(self, _: str) -> None:
        self.refresh()
        if len(set(map(bool, self._typed_paths()))) == 1:
            self._build()

    def _show(self, corpora: list[Corpus]) -> None:
        self._corpora = corpora
        if not corpora:
            self._made_from = ()
        show(self._build_button, not corpora)
        show(self._side.widget, corpora)
        self._summary.refresh()
        self._on_corpus(self._corpus)

    @property
    def _corpus(self) -> Corpus | None:
        return self._corpora[self._side.value % len(self._corpora)] if self._corpora else None

    def _describe(self, lang: str) -> object:
        if not (corpus := self._corpus):
            return None
        rows = {"training": len(corpus.training), "held_out": corpus.held_out_rows}
        is_sample = self._kind.value == "files" and not any(self._typed_paths())
        sample = say("vocab_page.sample", lang) if is_sample else None
        return muted(sample, corpus.origin.text(lang), say("vocab_page.split", lang, **rows))
