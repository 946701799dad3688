"""The Vocabulary page, and its step 2: where the words come from."""

from typing import Any

from seglab.engine.rules import Rules
from seglab.engine.segmenter import Segmenter
from seglab.errors import SeglabError
from seglab.panel.host import show, verbatim
from seglab.panel.section import Section
from seglab.panel.state import COLUMN, MATCHING, ROWS
from seglab.panel.vocabulary.limits_step import LimitsStep
from seglab.panel.vocabulary.state import CORPUS, FILES, WAYS, VocabularyState
from seglab.text.cells import texts_of
from seglab.views.data import first_rows_warning
from seglab.views.html import muted, note
from seglab.views.runs.labels import source_names
from seglab.vocab.corpus import (
    SAMPLE_PAIR,
    WordRows,
    as_given,
    needs_segmenting,
    parallel_words,
    segmented,
)
from seglab.vocab.field import without_blanks
from seglab.wording import Message, in_a_row, say

_SIDES = ("source", "target")


class VocabularyPage(Section[VocabularyState]):
    """Words that need no segmenting show at once. The others wait for a click."""

    def build(self) -> Any:
        state = self.state
        kinds = {kind: f"vocab_page.from_{kind}" for kind in ("run", "data", "files")}
        self._kind = self.choice(kinds, self._pick)
        self._build_button = self.button("vocab_page.build", self._segment, primary=True)
        fields = []
        for side in _SIDES:
            names = f"vocab_page.file_{side}", "vocab_page.upload", "vocab_page.path_hint"
            fields += self.file_field(f"{side}_file", *names, self._file_chosen, grow=False)
        sides = {number: f"vocab_page.show_{side}" for number, side in enumerate(_SIDES)}
        self._side = self.choice(sides, "side")
        self._files = self.row(*fields, self._side)
        ways = {False: "vocab_page.at_spaces", True: "vocab_page.by_monpa"}
        self._way = self.choice(ways, self._pick_way)
        guess = self.view(self._guess, "words", "words_from", "side", *COLUMN, *WAYS)
        self._splitting = self.row(self.hint("vocab_page.split_by"), self._way, guess)
        self._labels = {name: self.made_from(f"{name}_words") for name in ("data", "files")}
        inputs = "words_from", "side", "runs", "run_words", "data_words", "files_words"
        self.follow(self._choose_words, *inputs, *ROWS, *MATCHING, *FILES, *WAYS)
        self._limits = self.part(LimitsStep, lambda: state.words)
        intro = self.view(
            lambda lang: None if state.words else note(say("vocab_page.intro", lang)), "words"
        )
        first = self._kind, self._splitting, self._build_button, self.progress
        summary = self.view(self._summary, *CORPUS, *ROWS)
        return self.column(
            self.step(2, "vocab_page.step_words", self.row(*first), self._files, summary),
            self.notice,
            *self._labels.values(),
            intro,
            self._limits,
            self._limits.notice,
        )

    @property
    def _source(self) -> str:
        """Where the words come from: "run", "data" or "files".

        Until the user picks, it is the last run if that gives the same words as the data would.
        """
        state, last = self.state, self.lab.last_finished
        if state.words_from:
            return state.words_from
        if not (last and last.selection):
            return "run" if last else "data"
        now = Rules(self.lab.dictionary, self.lab.match)
        same_rules = last.dictionary.tags == now.dictionary.tags and not now.is_gentle
        same_rows = last.selection.same_rows(self.lab.selection)
        return "run" if same_rules and same_rows and self._data_way else "data"

    @property
    def _data_way(self) -> bool:
        """Whether monpa splits the data: as picked, or else as guessed."""
        picked = self.state.data_by_monpa
        return needs_segmenting(self._cells) if picked is None else picked

    @property
    def _way_trait(self) -> str:
        if self._source == "files":
            return f"{_SIDES[self.state.side]}_by_monpa"
        return "data_by_monpa"

    @property
    def _cells(self) -> list[Any]:
        selection = self.lab.selection
        if selection.origin.is_nested:  # its lists hold texts, and not words
            return ["\n".join(texts_of(cell)) for cell in selection.texts]
        return selection.texts.tolist()

    @property
    def _paths(self) -> list[str]:
        return [file.path for file in (self.state.source_file, self.state.target_file) if file]

    @property
    def _is_current(self) -> bool:
        """Whether the source's words are there, and were made from what is set now."""
        return self._source == "run" or bool(self.state.current(f"{self._source}_words"))

    def _words(self) -> WordRows | None:
        state, source = self.state, self._source
        if source == "run" and (last := self.lab.last_finished) and not state.run_words:
            # Copies of the rows would leave nothing unknown when held out.
            rows = last.run.words.iloc[: last.rows_to_export.count]
            number = self.lab.runs.index(last) + 1
            names = source_names(last.run.table, last.run.rows.column, None)
            whose = Message("vocab_page.of_the_run", number=number)
            origin = in_a_row(whose, *names, last.dictionary_label)
            state.run_words = WordRows.of(map(without_blanks, rows), origin, by_monpa=True)
        if source == "data" and not (state.current("data_words") or self._data_way):
            state.hold("data_words", [as_given(self._cells, str(self.lab.selection.column))])
        words = state.run_words
        if source != "run":
            found = state.get(f"{source}_words")
            side = state.side if source == "files" else 0
            words = found.value[side] if found else None
        if words and not words.rows:
            raise SeglabError("vocab.no_words")
        return words

    def _choose_words(self) -> None:
        state = self.state
        if state.words_from == "run" and not self.lab.last_finished:  # its runs were removed
            state.words_from = None
        source, words = self._source, None
        show(self._kind.buttons["run"], self.lab.last_finished)
        self._kind.set(source)
        show(self._files, source == "files")
        try:
            words = self._words()
        finally:
            state.words = words
            self._way.set(words.by_monpa if words and source == "files" else self._data_way)
            show(self._splitting, source == "data" or (source == "files" and words))
            show(self._build_button, not (words and self._is_current))
            for name, label in self._labels.items():
                show(label.widget, name == source and not self._is_current)
            show(self._side.widget, words)
            show(self._limits.widget, words)

    def _guess(self, lang: str) -> object:
        is_picked = getattr(self.state, self._way_trait) is not None
        return None if is_picked else muted(say("vocab_page.guessed", lang))

    def _pick(self, kind: str) -> None:
        self.state.words_from = kind
        if not (self._words() and self._is_current):
            self._segment()

    def _pick_way(self, by_monpa: bool) -> None:
        source = self._source
        setattr(self.state, self._way_trait, by_monpa)
        self._pick(source)

    def _file_chosen(self) -> None:
        if len(self._paths) != 1:
            self._segment()

    def _segment(self) -> None:
        state, source = self.state, self._source

        def segmenter() -> Segmenter:
            return Segmenter(**self.lab.monpa)

        if source == "files":
            if len(self._paths) == 1:
                raise SeglabError("vocab_page.one_file")
            ways, names = (state.source_by_monpa, state.target_by_monpa), map(verbatim, self._paths)
            steps = parallel_words(self._paths or SAMPLE_PAIR, segmenter, ways)
            self.start(steps, lambda sides: state.hold("files_words", sides, *names))
        elif source == "data" and self._data_way:
            work = segmented(self._cells, str(self.lab.selection.column), segmenter)
            self.start(work, lambda words: state.hold("data_words", [words]))
        else:
            self._words()  # raises the reason that there are none

    def _summary(self, lang: str) -> object:
        state, source = self.state, self._source
        if not state.words:
            return None
        training, held_out = len(state.corpus.training), len(state.corpus.held_out)
        key = "vocab_page.split" if held_out else "vocab_page.not_split"
        last = self.lab.last_finished
        selection = None
        if source == "data":
            selection = self.lab.selection
        elif source == "run" and last:
            selection = last.selection
        return muted(
            say("vocab_page.sample", lang) if source == "files" and not self._paths else None,
            state.words.origin.text(lang),
            say(key, lang, training=training, held_out=held_out),
            first_rows_warning(selection.scope, lang) if selection and self._is_current else None,
        )
