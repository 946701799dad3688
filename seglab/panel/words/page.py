"""The Words page: a sentence and its tags, other segmenters, and gold words."""

from dataclasses import replace
from typing import Any

from seglab.errors import SeglabError
from seglab.panel.controls import Menu
from seglab.panel.host import Label, show, verbatim
from seglab.panel.section import PagedSection, Section
from seglab.panel.sentence_field import SentenceField
from seglab.panel.state import ROWS, RULES
from seglab.panel.words.dictionary_tab import DictionaryTab
from seglab.panel.words.state import WordsState
from seglab.progress import Steps
from seglab.reports import Result
from seglab.views.html import join, muted
from seglab.views.runs.labels import source_names
from seglab.views.words import scores, sentence
from seglab.wording import Message, say
from seglab.words.gold import read_gold
from seglab.words.records import Score, Scores
from seglab.words.scoring import scoring
from seglab.words.segmenters import missing, require_same_text
from seglab.words.sentence import AMBIGUOUS


class WordsPage(Section[WordsState]):
    def build(self) -> Any:
        tabs = {
            "tags": TagsTab,
            "compare": CompareTab,
            "score": ScoreTab,
            "dictionary": DictionaryTab,
        }
        examples: dict[str, Label] = {"": "words.pick_one"} | {
            each: verbatim(each) for each in AMBIGUOUS
        }
        self._examples = self.menu("words.examples", examples, self._take_example)
        self._sentence = SentenceField(self, "sentence", self._examples)
        words = self.view(
            lambda lang: sentence.sentence_view(self.state.explained(), lang),
            "sentence",
            *RULES,
        )
        names = self.tabs({name: f"words.tab_{name}" for name in tabs}, "tab")
        return self.column(
            self.step(2, "panel.sentence", self._sentence, self.notice, words),
            self.row(names, cls="sl-tab-row"),
            self.switch("tab", tabs),
        )

    def _take_example(self, example: str) -> None:
        self._examples.set("")
        self._sentence.write(example)


class TagsTab(Section[WordsState]):
    def build(self) -> Any:
        return self.column(self.view(self._table, "sentence", *RULES), self.notice)

    def _table(self, lang: str) -> object:
        return sentence.tags_table(self.state.explained(), lang)


class _ScoresTab(PagedSection[WordsState]):
    """A tab whose result is a score for each segmenter."""

    name: str  # of that result

    @property
    def _scores(self) -> Scores:
        found: Result[Scores] | None = self.state.get(self.name)
        return found.value if found else Scores({}, True)

    def results(self) -> Any:
        self.clear_notice_on(*ROWS, *RULES)
        self._whose: Menu[str] = self.menu("words.showing", {}, self._pick)

        def list_names() -> None:
            by_name, is_gold = self._scores
            names = list(by_name)[0 if is_gold else 1 :]
            last = None if is_gold or not names else names[-1]
            self._whose.set(last, {name: verbatim(name) for name in names})
            show(browser, names)

        self._kinds = self.view()
        browser = self.column()
        self.follow(list_names, self.name)
        browser.children = (
            self.row(self._whose, self.pager(self.name), self._kinds),
            self._paged.widget,
        )
        return self.column(self.result(self.name), browser)

    def score(self, steps: Steps[dict[str, Score]], *gold: Message) -> None:
        self.start(
            steps, lambda found: self.state.keep(self.name, Scores(found, bool(gold)), *gold)
        )

    def _pick(self, _: str) -> None:
        self.set(self._page, value=1)
        self._paged.refresh()

    def page(self, lang: str) -> object:
        by_name, is_gold = self._scores
        if len(by_name) < (1 if is_gold else 2):  # with no gold, one is the reference
            return None
        name = self._whose.value
        kinds = len(by_name[name].disagreements)
        self._kinds.draw(lambda lang: muted(say("words.kinds", lang, kinds=kinds)))
        reference = say("words.head_gold", lang) if is_gold else next(iter(by_name))
        page = self.page_of(kinds, scores.PAGE)
        if not kinds:
            return None
        return scores.disagreements_table(by_name[name], (reference, name), page, lang)


class CompareTab(_ScoresTab):
    name = "agreement"

    def build(self) -> Any:
        start = self.button("words.compare", self._compare, primary=True)
        return self.column(
            self.view(self._aligned, "sentence", *RULES),
            self.row(start, self.hint("words.about_compare"), self.progress),
            self.notice,
            self.results(),
        )

    def _aligned(self, lang: str) -> object:
        text = self.state.sentence
        found = {name: cut([text])[0] for name, cut in self.state.all_segmenters().items()}
        for name, words in found.items():
            require_same_text(name, None, text, words)
        absent = (muted(each.text(lang)) for each in missing(self.lab.device_name).values())
        return join([sentence.side_by_side_view(found), *absent])

    def _compare(self) -> None:
        rows = self.lab.selection.rows
        rows.require_text()
        labels = rows.index[rows.row_of_sentence].tolist()
        self.score(scoring(self.state.all_segmenters(), rows.sentences, None, labels))


class ScoreTab(_ScoresTab):
    name = "scores"

    def build(self) -> Any:
        file = self.file_field("gold_file", "words.gold", "words.upload_gold", "words.gold_hint")
        self._column: Menu[int | None] = self.menu("words.gold_column", {}, self._pick_column)
        self.follow(self._list_columns, "data", "gold_column")
        start = self.button("words.score", self._score, primary=True)
        about = self.only_if(
            self.hint("words.about_score"), lambda: not self.state.scores, "scores"
        )
        controls = self.row(start, self._column, self.progress)
        return self.column(self.row(*file), controls, self.notice, about, self.results())

    def _list_columns(self) -> None:
        columns: dict[int | None, Label] = {None: "words.no_column"}
        columns.update(enumerate(map(verbatim, self.lab.data.df.columns)))
        self._column.set(getattr(self.state.gold_column, "position", None), columns)

    def _pick_column(self, position: int | None) -> None:
        whole = self.lab.selection.whole
        self.state.gold_column = None if position is None else replace(whole, position=position)

    def _score(self) -> None:
        state = self.state
        if column := state.gold_column:
            gold = read_gold(column.data.df, column.column)
            sources = source_names(column.data.name, column.column, None)
        elif state.gold_file:
            gold, sources = read_gold(state.gold_file.path), [verbatim(state.gold_file.path)]
        else:
            raise SeglabError("words.no_gold")
        self.score(scoring(state.all_segmenters(), *gold), *sources)
