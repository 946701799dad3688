"""The Vocabulary page: where the words come from, a vocabulary's limits, and a padded batch."""

from functools import partial
from typing import Any

from matplotlib.figure import Figure
from traitlets import Int

from seglab.engine.rules import Rules
from seglab.engine.segmenter import Segmenter
from seglab.errors import SeglabError
from seglab.panel.host import Label, show, verbatim
from seglab.panel.notebook import first_version, new_file
from seglab.panel.section import Section
from seglab.panel.state import COLUMN, MATCHING, ROWS, LabState, PageState, result
from seglab.panel.traits import FileVersion, optional
from seglab.reports import Result
from seglab.text.columns import texts_of
from seglab.views.data import first_rows_warning
from seglab.views.html import muted, note
from seglab.views.images import chart_row
from seglab.views.runs.labels import source_names
from seglab.views.vocab.charts import padding_maps
from seglab.views.vocab.grids import batch_grids
from seglab.views.vocab.summary import (
    held_out_rows,
    look_up,
    vocabulary_charts,
    vocabulary_overview,
)
from seglab.vocab import Field, Vocab
from seglab.vocab.buckets import plain_and_bucketed
from seglab.vocab.corpus import (
    EOS,
    HELD_OUT_SHARE,
    INIT,
    SAMPLE_PAIR,
    Corpus,
    WordCoverage,
    WordRows,
    as_given,
    needs_segmenting,
    parallel_words,
    segmented,
)
from seglab.vocab.field import without_blanks
from seglab.wording import Message, in_a_row, say

CORPUS = ("words", "held_out")
VOCAB = (*CORPUS, "min_freq", "max_size")
_FILES = ("source_file", "target_file")
_SIDES = ("source", "target")
_WAYS = ("data_by_monpa", "source_by_monpa", "target_by_monpa")
_HELD_OUT_SHARES = (0.1, HELD_OUT_SHARE, 0.3, 0.5)
_MAPS = ("padding-plain", "padding-bucketed")
_SMALL_CORPUS = 25  # rows
_MOST_ROWS = 256
_MOST_LENGTH = 1024


class VocabularyState(PageState):
    words_from = optional(str)  # None until the user picks
    source_file = optional(FileVersion, file=True)
    target_file = optional(FileVersion, file=True)
    side = Int(0)
    data_by_monpa = optional(bool)  # None leaves it to a guess
    source_by_monpa = optional(bool)
    target_by_monpa = optional(bool)
    held_out = optional(float)  # None, here and in `min_freq`, suits the number of rows
    min_freq = optional(int)
    max_size = optional(int)
    rows_a_batch = Int(4)

    # The words of each source, and those of them that are in view.
    run_words = optional(WordRows, cleared_by=["runs"])
    data_words: Result[list[WordRows]] | None = result(*ROWS, *MATCHING, "data_by_monpa")
    files_words: Result[list[WordRows]] | None = result(*_FILES, *MATCHING, *_WAYS[1:])
    words = optional(WordRows)
    vocabulary: Result[tuple[WordCoverage, Vocab]] | None = result("words")
    _vocab = optional(Vocab, cleared_by=VOCAB)

    def __init__(self, lab: LabState) -> None:
        super().__init__(lab)
        self._whose = self._sources()
        self.watch(self._forget_ways, (*COLUMN, *_FILES))

    def _sources(self) -> list[object]:
        """What each of `_WAYS` is chosen for. A file stays the same when it is read again."""
        lab, files = self.lab, (self.source_file, self.target_file)
        names = [first_version(str(each)) for each in lab.data.identity]
        column = (*names, str(lab.data.df.columns[lab.column]))
        return [column, *(file and first_version(file.path) for file in files)]

    def _forget_ways(self, _: object) -> None:
        before, self._whose = self._whose, self._sources()
        for way, one, other in zip(_WAYS, before, self._whose, strict=True):
            if one != other:
                self.set(way, None)

    @property
    def held_out_share(self) -> float:
        if self.held_out is not None:
            return self.held_out
        return 0.0 if self._is_small else HELD_OUT_SHARE

    @property
    def least_count(self) -> int:
        """At 2, the training rows have unknown words to show too."""
        return self.min_freq or (1 if self._is_small else 2)

    @property
    def limits(self) -> list[Message]:
        """What a vocabulary's label says of how it was limited."""
        found = [verbatim(f"min_freq={self.least_count}")]
        if self.max_size is not None:
            found.append(verbatim(f"max_size={self.max_size}"))
        if self.held_out_share:
            found.append(Message("vocab_page.share_held_out", share=self.held_out_share))
        return found

    @property
    def corpus(self) -> Corpus:
        assert self.words
        return self.words.corpus(self.held_out_share)

    @property
    def vocab(self) -> Vocab:
        """Of the corpus in view, within the limits."""
        if self._vocab is None:
            self._vocab = self.corpus.vocab(min_freq=self.least_count, max_size=self.max_size)
        return self._vocab

    @property
    def _is_small(self) -> bool:
        """Whether leaving out rows or rare words would only puzzle."""
        return len(self.words.rows if self.words else ()) < _SMALL_CORPUS


class VocabularyPage(Section[VocabularyState]):
    """Step 2. Words that are at hand show at once, and those that take work wait for a click."""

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
        guess = self.view(self._guess, "words", "words_from", "side", *COLUMN, *_WAYS)
        self._splitting = self.row(self.hint("vocab_page.split_by"), self._way, guess)
        self._labels = {name: self.made_from(f"{name}_words") for name in ("data", "files")}
        inputs = "words_from", "side", "runs", "run_words", "data_words", "files_words"
        self.follow(self._choose_words, *inputs, *ROWS, *MATCHING, *_FILES, *_WAYS)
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
        """The user's pick or, before one, the last run if it segmented what needs segmenting."""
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
        return f"{_SIDES[self.state.side] if self._source == 'files' else 'data'}_by_monpa"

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
            words = found and found.value[state.side if source == "files" else 0]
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
            self._words()  # says why there are none

    def _summary(self, lang: str) -> object:
        state, source = self.state, self._source
        if not state.words:
            return None
        training, held_out = len(state.corpus.training), len(state.corpus.held_out)
        key = "vocab_page.split" if held_out else "vocab_page.not_split"
        last = self.lab.last_finished
        selection = {"data": self.lab.selection, "run": last and last.selection}.get(source)
        return muted(
            say("vocab_page.sample", lang) if source == "files" and not self._paths else None,
            state.words.origin.text(lang),
            say(key, lang, training=training, held_out=held_out),
            first_rows_warning(selection.scope, lang) if selection and self._is_current else None,
        )


class LimitsStep(Section[VocabularyState]):
    """Steps 3 and 4, which are in view only while there are words."""

    def build(self) -> Any:
        state = self.state
        shares: dict[float, Label] = {0.0: "vocab_page.none_held_out"}
        shares |= {share: verbatim(f"{share:.0%}") for share in _HELD_OUT_SHARES}
        self._held_out = self.menu(
            "vocab_page.hold_out", shares, partial(setattr, state, "held_out")
        )
        self._min_freq = self.number(
            "vocab_page.min_freq", partial(setattr, state, "min_freq"), min=1, max=10**9
        )
        self._max_size = self.slider("vocab_page.max_size", self._limit, 0, 1)
        rows = self.view(lambda lang: held_out_rows(state.corpus.held_out, lang), *CORPUS)
        self._rows_button, self._rows_box = self.fold("vocab_page.held_out_rows", rows)
        self.follow(self._draw_limits, *VOCAB)
        query = self.text(
            "vocab_page.look_up",
            lambda _: answer.refresh(),
            hint="vocab_page.look_up_hint",
            live=True,
        )
        answer = self.view(
            lambda lang: look_up(query.value, state.vocab, lang, state.corpus), *VOCAB
        )
        overview = self.view(
            lambda lang: vocabulary_overview(state.corpus.coverage, state.vocab, lang), *VOCAB
        )
        save = self.button("vocab_page.save_vocabulary", self._save)
        self.clear_notice_on("words")
        return self.column(
            self.step(
                3,
                "vocab_page.step_vocabulary",
                self.row(self._min_freq, self._max_size, self._held_out, self._rows_button),
                self._rows_box,
                self.row(query, answer),
            ),
            overview,
            self._batch_step(),
            self.row(save, *self.chart_buttons(self._figures)),
        )

    def _batch_step(self) -> Any:
        def repad(_: object) -> None:
            grids.refresh()

        size = self.number("vocab_page.batch_size", "rows_a_batch", min=1, max=_MOST_ROWS)
        orders = {False: "vocab_page.plain", True: "vocab_page.bucketed"}
        self._bucketed = self.choice(orders, repad)
        self._number = self.number("vocab_page.batch", repad, value=1, min=1, max=1)
        self._fix_length = self.number("vocab_page.fix_length", repad, min=0, max=_MOST_LENGTH)
        self._marks = self.checkbox("vocab_page.marks", repad)
        self._pad_first = self.checkbox("vocab_page.pad_first", repad)
        grids = self.view(self._grids, *VOCAB, "rows_a_batch")
        maps = self.view(lambda lang: chart_row(self._maps(lang)), *CORPUS, "rows_a_batch")
        controls = self.row(
            size, self._bucketed, self._number, self._fix_length, self._marks, self._pad_first
        )
        step = self.step(4, "vocab_page.step_batch", controls)
        return self.column(step, grids, maps, cls="sl-ruled")

    def _limit(self, size: int) -> None:
        self.state.max_size = None if size == self._max_size.most else size

    def _draw_limits(self) -> None:
        state, size = self.state, self.state.max_size
        distinct = len(state.corpus.coverage.words)
        self._max_size.set(distinct if size is None else size, distinct)
        self.set(self._min_freq, value=state.least_count)
        self._held_out.set(state.held_out_share)
        held = (each for each in (state.data_words, state.files_words) if each)
        sources = next((each.made_from for each in held if state.words in each.value), [])
        assert state.words
        made_from = state.words.origin, *sources, *state.limits
        state.keep("vocabulary", (state.corpus.coverage, state.vocab), *made_from)
        show(self._rows_button, state.corpus.held_out)
        if not state.corpus.held_out:
            show(self._rows_box, False)

    def _maps(self, lang: str) -> list[Figure]:
        return padding_maps(self.state.corpus.lengths, self.state.rows_a_batch, lang)

    def _grids(self, lang: str) -> object:
        corpus = self.state.corpus
        plan = plain_and_bucketed(corpus.lengths, self.state.rows_a_batch)[self._bucketed.value]
        self.set(self._number, max=len(plan))
        field = Field(
            init_token=INIT if self._marks.value else None,
            eos_token=EOS if self._marks.value else None,
            fix_length=self._fix_length.value or None,
            pad_first=self._pad_first.value,
            batch_first=True,
        )
        field.vocab = self.state.vocab
        rows = [corpus.training[at] for at in plan[self._number.value - 1]]
        return batch_grids(field, rows, lang)

    def _save(self) -> None:
        vocab, path = self.state.vocab, new_file("vocabulary.json")
        vocab.save(path)
        self.offer(path)

    def _figures(self, lang: str) -> dict[str, Figure]:
        charts = vocabulary_charts(self.state.corpus.coverage, self.state.vocab, lang)
        return charts | dict(zip(_MAPS, self._maps(lang), strict=True))
