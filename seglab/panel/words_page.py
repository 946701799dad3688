"""The Words page: a sentence and its tags, other segmenters, gold words and the dictionary."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from seglab.engine.dictionary import Dictionary
from seglab.engine.rules import MATCHES, Rules
from seglab.engine.userdict import writable_entry
from seglab.errors import SeglabError
from seglab.files.destination import write_whole
from seglab.panel.controls import Menu
from seglab.panel.host import Label, show, verbatim
from seglab.panel.notebook import new_file
from seglab.panel.section import Section
from seglab.panel.sentence_field import SentenceField
from seglab.panel.state import DICTIONARY, ROWS, RULES, LabState
from seglab.runs.settings import require_text
from seglab.text.characters import visible
from seglab.text.rows import Rows
from seglab.views.data import first_rows_warning
from seglab.views.formatting import shorten
from seglab.views.html import chip, chips, join, muted, tag
from seglab.views.words import entries, scores, sentence
from seglab.wording import say
from seglab.words.entries import places, suggesting
from seglab.words.gold import read_gold
from seglab.words.records import Score, Word, scores_frame
from seglab.words.scoring import scoring
from seglab.words.segmenters import CutBatch, available, find_segmenters, missing, require_same_text
from seglab.words.sentence import AMBIGUOUS, explain

_SHOWN_ENTRIES = 12


def _explained(state: LabState) -> list[Word]:
    return explain(state.words_sentence, Rules(state.dictionary, state.match), state.device_name)


def _segmenters(state: LabState) -> dict[str, CutBatch]:
    chosen = {name: name for name in available(state.device_name)} | state.own_segmenters
    return find_segmenters(chosen, state.device_name, userdict=state.dictionary, match=state.match)


class WordsPage(Section):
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
        self._sentence = SentenceField(self, "words_sentence", self._examples)
        words = self.view(
            lambda lang: sentence.sentence_view(_explained(self.state), lang),
            "words_sentence",
            *RULES,
        )
        names = self.tabs({name: f"words.tab_{name}" for name in tabs}, "words_tab")
        return self.column(
            self.step(2, "panel.sentence", self._sentence, self.notice, words),
            self.row(names, cls="sl-tab-row"),
            self.switch("words_tab", tabs),
        )

    def _take_example(self, example: str) -> None:
        self._examples.set("")
        self._sentence.write(example)


class TagsTab(Section):
    def build(self) -> Any:
        return self.column(self.view(self._table, "words_sentence", *RULES), self.notice)

    def _table(self, lang: str) -> object:
        return sentence.tags_table(_explained(self.state), lang)


class _PagedTab(Section):
    def pager(self, *traits: str) -> Any:
        """The number of the page that `page` draws. It goes back to 1 when a trait changes."""
        self._page = self.number("batching.page", lambda _: self._paged.refresh(), value=1, min=1)
        self.follow(lambda: self.set(self._page, value=1), *traits)
        self._paged = self.view(self.page, *traits)
        return self._page

    def page_of(self, count: int, size: int) -> int:
        """The page to draw, counted from 0."""
        self.set(self._page, max=max(1, -(-count // size)))
        show(self._page, count > size)
        return int(self._page.value) - 1

    def page(self, lang: str) -> object:
        raise NotImplementedError


class _ScoresTab(_PagedTab):
    """A tab whose result is a score for each segmenter."""

    @property
    def _scores(self) -> Mapping[str, Score]:
        return getattr(self.state, self.result_traits[0]) or {}

    def results(self, *, is_gold: bool) -> Any:
        [trait], self._is_gold = self.result_traits, is_gold
        self.clear_notice_on(*ROWS, *RULES)
        self._whose: Menu[str] = self.menu("words.showing", {}, self._pick)

        def list_names() -> None:
            names = list(self._scores)[0 if is_gold else 1 :]
            last = None if is_gold or not names else names[-1]
            self._whose.set(last, {name: verbatim(name) for name in names})
            show(browser, names)

        self._kinds = self.view()
        browser = self.column()
        self.follow(list_names, trait)
        browser.children = self.row(self._whose, self.pager(trait), self._kinds), self._paged.widget
        return self.column(self.view(self._figures, trait), browser)

    def _pick(self, _: str) -> None:
        self.set(self._page, value=1)
        self._paged.refresh()

    def _figures(self, lang: str) -> object:
        if not self._scores:
            return None
        remarks = [scores.counted(next(iter(self._scores.values())), lang)]
        remarks += [say("words.conventions", lang)] * self._is_gold
        return scores.scores_view(scores_frame(self._scores), lang, *remarks, is_gold=self._is_gold)

    def page(self, lang: str) -> object:
        if len(self._scores) < (1 if self._is_gold else 2):  # with no gold, one is the reference
            return None
        name = self._whose.value
        kinds = len(self._scores[name].disagreements)
        self._kinds.draw(lambda lang: muted(say("words.kinds", lang, kinds=kinds)))
        names = say("words.head_gold", lang) if self._is_gold else next(iter(self._scores)), name
        page = self.page_of(kinds, scores.PAGE)
        return kinds and scores.disagreements_table(self._scores[name], names, page, lang)


class CompareTab(_ScoresTab):
    result_traits = ("agreement",)

    def build(self) -> Any:
        start = self.button("words.compare", self._compare, primary=True)
        return self.column(
            self.view(self._aligned, "words_sentence", *RULES),
            self.row(start, self.hint("words.about_compare"), self.progress),
            self.notice,
            self.scope_of("agreement"),
            self.results(is_gold=False),
        )

    def _aligned(self, lang: str) -> object:
        text = self.state.words_sentence
        found = {name: cut([text])[0] for name, cut in _segmenters(self.state).items()}
        for name, words in found.items():
            require_same_text(name, None, text, words)
        absent = (muted(each.text(lang)) for each in missing(self.state.device_name).values())
        return join([sentence.side_by_side_view(found), *absent])

    def _compare(self) -> None:
        require_text(rows := self.state.selection.rows)
        labels = rows.index[rows.row_of_sentence].tolist()
        self.compute("agreement", scoring(_segmenters(self.state), rows.sentences, None, labels))


class ScoreTab(_ScoresTab):
    result_traits = ("scores",)

    def build(self) -> Any:
        file = self.file_field(
            "gold_file", "words.gold", "words.upload_gold", hint="words.gold_hint", grow=True
        )
        self._column: Menu[int | None] = self.menu("words.gold_column", {}, "gold_column")
        self.follow(self._list_columns, "data")
        saving = self.row(*self.chart_buttons(self._charts))
        self.follow(lambda: show(saving, self.state.scores), "scores")
        start = self.button("words.score", self._score, primary=True)
        about = self.view(
            lambda lang: not self._scores and muted(say("words.about_score", lang)), "scores"
        )
        return self.column(
            self.row(*file),
            self.row(start, self._column, saving, self.progress),
            self.notice,
            about,
            self.results(is_gold=True),
        )

    def _list_columns(self) -> None:
        columns: dict[int | None, Label] = {None: "words.no_column"}
        columns.update(enumerate(map(verbatim, self.state.data.df.columns)))
        self._column.set(self.state.gold_column, columns)

    def _score(self) -> None:
        state, df = self.state, self.state.data.df
        if state.gold_column is not None:
            gold = read_gold(df, df.columns[state.gold_column])
        elif state.gold_file:
            gold = read_gold(state.gold_file.path)
        else:
            raise SeglabError("words.no_gold")
        self.compute("scores", scoring(_segmenters(state), *gold))

    def _charts(self, lang: str) -> dict[str, Figure]:
        return {"scores": scores.scores_chart(scores_frame(self._scores), lang)}


class DictionaryTab(_PagedTab):
    def build(self) -> Any:
        self._typed = self.text(
            "words.entry", self._draw, hint="words.entry_hint", on_enter=self._look_up
        )
        find = self.button("words.find", self._look_up)
        self._tag = self.text("words.tag", hint=verbatim("NER"), live=True).add_class("sl-short")
        self._toggle = self.button("words.add", self._add_or_remove, primary=True)
        match = self.choice({name: f"words.{name}" for name in MATCHES}, "match")
        self._suggested: Menu[str] = self.menu("words.suggestions", {}, self._try)
        self._save = self.button("words.save", self._offer).add_class("sl-link")
        suggest = self.button("words.suggest", self._suggest)
        self.follow(self._draw, "lang", "entry", "suggestions", *DICTIONARY)
        about = self.view(
            lambda lang: muted(say(f"words.about_{self.state.match}", lang)), "match", grow=True
        )
        self.follow_when_idle(self._find, *ROWS, *RULES)
        return self.column(
            self.row(
                self._typed, find, self._tag, self._toggle, suggest, self._suggested, self.progress
            ),
            self.row(match, about),
            self.row(self.view(self._entries, *DICTIONARY), self._save),
            self.notice,
            self.row(self.pager("places", "suggestions", "entry"), self.scope_of("places")),
            self._paged,
        )

    @property
    def _word(self) -> str:
        return visible(self._typed.value).strip()

    def _draw(self, _: object = None) -> None:
        state = self.state
        found = {each.word: verbatim(each.word) for each in state.suggestions or ()}
        self._suggested.set(state.entry, {"": "words.every_suggestion", **found})
        show(self._suggested.widget, found)
        show(self._save, state.userdict)
        key = "words.remove" if self._word in state.dictionary.tags else "words.add"
        self._toggle.description = say(key, state.lang)

    def _entries(self, lang: str) -> object:
        words = list((dictionary := self.state.dictionary).tags)
        if not words:
            return muted(say("words.no_entries", lang))
        name = muted(say("words.entries", lang, name=dictionary.name, entries=len(words)))
        shown = [chip(shorten(word, 12)) for word in words[:_SHOWN_ENTRIES]]
        return chips([name, *shown, *[tag("span", "…")] * (len(words) > _SHOWN_ENTRIES)])

    def page(self, lang: str) -> object:
        state = self.state
        page = self.page_of(len(state.places or ()), entries.PAGE)
        if state.places is not None:
            labels, is_entry = state.selection.rows.index, state.entry in state.dictionary.tags
            return entries.places_view(state.entry, state.places, labels, is_entry, page, lang)
        if state.entry or state.suggestions is None:
            return None
        scope = first_rows_warning(state.selection.scope, lang)
        return join([scope and muted(scope), entries.suggestions_table(state.suggestions, lang)])

    def _look_up(self) -> None:
        self.state.entry = self._word
        self._find()

    def _find(self) -> None:
        if self.state.entry and self.state.places is None:
            self.compute("places", places(self.state.entry, *self._given))

    def _suggest(self) -> None:
        self.state.entry = ""
        self.compute("suggestions", suggesting(*self._given))

    @property
    def _given(self) -> tuple[Rows, Dictionary, str, str]:
        state = self.state
        return state.selection.rows, state.dictionary, state.match, state.device_name

    def _try(self, word: str) -> None:
        self.set(self._typed, value=word)
        self._look_up()

    def _add_or_remove(self) -> None:
        word, dictionary = self._word, self.state.read_dictionary()  # with its own frequencies
        if word in dictionary.tags:
            self.state.use_entries(dictionary.without(word))
        elif word:
            self.state.use_entries(dictionary.with_word(*writable_entry(word, self._tag.value)))
        else:
            raise SeglabError("words.no_word")
        self._look_up()

    def _offer(self) -> None:
        self.offer(write_whole(new_file("userdict.txt"), self.state.dictionary.as_text().encode()))
