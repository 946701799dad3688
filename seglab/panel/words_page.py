"""The Words page: a sentence and its tags, other segmenters, gold words and the dictionary."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from traitlets import Dict, Unicode

from seglab.engine.dictionary import Dictionary
from seglab.engine.rules import MATCHES, Rules
from seglab.engine.userdict import typed_entry
from seglab.errors import SeglabError
from seglab.files.destination import write_whole
from seglab.panel.controls import Menu
from seglab.panel.data import Selection
from seglab.panel.host import Label, show, verbatim
from seglab.panel.notebook import FOLDER, new_file
from seglab.panel.section import Section
from seglab.panel.sentence_field import SentenceField
from seglab.panel.state import DICTIONARY, ROWS, RULES, PageState, result
from seglab.panel.traits import FileVersion, optional
from seglab.progress import Steps
from seglab.reports import Result
from seglab.runs.settings import require_text
from seglab.text.characters import visible
from seglab.text.rows import Rows
from seglab.views.data import first_rows_warning
from seglab.views.formatting import shorten
from seglab.views.html import chip, chips, join, muted, note, stack, tag
from seglab.views.runs.labels import source_names
from seglab.views.words import entries, scores, sentence
from seglab.wording import Message, say
from seglab.words.entries import places, rivals, suggesting, why_no_match
from seglab.words.gold import read_gold
from seglab.words.records import Place, Score, Scores, Suggestion, Word
from seglab.words.scoring import scoring
from seglab.words.segmenters import CutBatch, available, find_segmenters, missing, require_same_text
from seglab.words.sentence import AMBIGUOUS, explain

_SHOWN_ENTRIES = 12


class WordsState(PageState):
    segmenters = Dict()  # the user's own
    sentence = Unicode(AMBIGUOUS[0])
    tab = Unicode("tags")
    agreement: Result[Scores] | None = result(*ROWS, *RULES)
    gold_file = optional(FileVersion, file=True)
    gold_column = optional(Selection, cleared_by=["data", "gold_file"])  # in place of the file
    scores: Result[Scores] | None = result("gold_file", "gold_column", *RULES)
    entry = Unicode()  # as typed
    places: list[Place] | None = optional(list, cleared_by=[*ROWS, *RULES, "entry"])
    suggestions: Result[list[Suggestion]] | None = result(*ROWS)

    def explained(self) -> list[Word]:
        lab = self.lab
        return explain(self.sentence, Rules(lab.dictionary, lab.match), lab.device_name)

    def all_segmenters(self) -> dict[str, CutBatch]:
        chosen = {name: name for name in available(self.lab.device_name)} | self.segmenters
        return find_segmenters(chosen, **self.lab.monpa)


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


class _PagedTab(Section[WordsState]):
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
        names = say("words.head_gold", lang) if is_gold else next(iter(by_name)), name
        page = self.page_of(kinds, scores.PAGE)
        return kinds and scores.disagreements_table(by_name[name], names, page, lang)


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
        require_text(rows := self.lab.selection.rows)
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


class DictionaryTab(_PagedTab):
    def build(self) -> Any:
        self._shown_tag: str | None = None
        self._offered = "add"
        self._typed = self.text(
            "words.entry", self._show_tag, hint="words.entry_hint", on_enter=self._look_up
        )
        find = self.button("words.find", self._look_up)
        self._tag = self.text("words.tag", self._draw, hint=verbatim("NER"), live=True)
        self._tag.add_class("sl-short")
        self._toggle = self.button("words.add", self._add_or_remove, primary=True)
        match = self.choice({name: f"words.{name}" for name in MATCHES}, "match")
        self._suggested: Menu[str] = self.menu("words.suggestions", {}, self._try)
        self._earlier = self.link(verbatim(""), self._use_earlier)
        file = self.file_field(
            "userdict", "batching.userdict", "batching.upload_userdict", "batching.userdict_hint"
        )
        self._save = self.link("words.save", self._offer)
        suggest = self.button("words.suggest", self._suggest)
        self.follow(self._draw, "lang", "entry", "suggestions", *DICTIONARY)
        about = self.view(
            lambda lang: muted(say(f"words.about_{self.lab.match}", lang)), "match", grow=True
        )
        self.follow_when_idle(self._find, *ROWS, *RULES)
        return self.column(
            self.row(
                self._typed, find, self._tag, self._toggle, suggest, self._suggested, self.progress
            ),
            self.row(match, about),
            self.row(*file, self._save),
            self.row(self.view(self._entries, *DICTIONARY), self._earlier),
            self.notice,
            self.pager("places"),
            self._paged,
            self.only_if(
                self.column(self.result("suggestions")), lambda: not self.state.entry, "entry"
            ),
        )

    @property
    def _entry(self) -> tuple[str, str]:
        """The word and tag as typed. Raises if they can be no entry."""
        text = visible(self._typed.value).strip()
        is_entry = text in self.lab.dictionary.tags  # so it is one word, however it looks
        return typed_entry(f'"{text}"' if is_entry else text, self._tag.value) if text else ("", "")

    @property
    def _action(self) -> str:
        with suppress(SeglabError):  # it may be half typed
            word, new = self._entry
            if old := self.lab.dictionary.tags.get(word):
                return "remove" if new in ("", old) else "retag"
        return "add"

    def _show_tag(self, typed: str) -> None:
        """An entry shows its own tag, which does not stay for the next word."""
        own = self.lab.dictionary.tags.get(typed.strip())
        if own or self._tag.value == self._shown_tag:
            self.set(self._tag, value=own or "")
        self._shown_tag = own
        self._draw()

    def _use_earlier(self) -> None:
        if earlier := _earlier_dictionary():
            self.lab.userdict = FileVersion.of(str(earlier))
            if earlier.read_bytes() == self.lab.read_dictionary().as_text().encode():  # no upload
                self.lab.own_dictionary = earlier

    def _draw(self, _: object = None) -> None:
        state = self.state
        suggestions = state.suggestions.value if state.suggestions else []
        found = {each.word: verbatim(each.word) for each in suggestions}
        self._suggested.set(state.entry, {"": "words.every_suggestion", **found})
        show(self._suggested.widget, found)
        show(self._save, self.lab.userdict)
        show(self._earlier, earlier := not self.lab.userdict and _earlier_dictionary())
        self._earlier.description = say("words.use_earlier", self.lab.lang, name=earlier)
        self._offered = self._action
        self._toggle.description = say(f"words.{self._offered}", self.lab.lang)

    def _entries(self, lang: str) -> object:
        words = list((dictionary := self.lab.dictionary).tags)
        if not words:
            return muted(say("words.no_entries", lang))
        name = muted(say("words.entries", lang, name=dictionary.name, entries=len(words)))
        shown = [chip(shorten(word, 12), dictionary.tags[word]) for word in words[:_SHOWN_ENTRIES]]
        listed = chips([*shown, *[tag("span", "…")] * (len(words) > _SHOWN_ENTRIES)])
        return stack(name, listed, *(note(each.text(lang), "warn") for each in dictionary.warnings))

    def page(self, lang: str) -> object:
        state = self.state
        page = self.page_of(len(state.places or ()), entries.PAGE)
        if state.places is None:
            return None
        selection, is_entry = self.lab.selection, state.entry in self.lab.dictionary.tags
        found = entries.places_view(
            state.entry, state.places, selection.rows.index, is_entry, page, lang
        )
        if state.places:
            why = rivals(state.entry, state.places, self.lab.dictionary)
        else:
            why = why_no_match(state.entry, selection.rows, selection.whole.texts)
        notes = (note(each.text(lang), "warn") for each in why)
        return stack(muted(first_rows_warning(selection.scope, lang)), *notes, found)

    def _look_up(self) -> None:
        self.state.entry, _ = self._entry
        self._find()

    def _find(self) -> None:
        if self.state.entry and self.state.places is None:
            self.compute("places", places(self.state.entry, *self._given))

    def _suggest(self) -> None:
        self.state.entry = ""
        self.measure("suggestions", suggesting(*self._given))

    @property
    def _given(self) -> tuple[Rows, Dictionary, str, str]:
        return self.lab.selection.rows, self.lab.dictionary, self.lab.match, self.lab.device_name

    def _try(self, word: str) -> None:
        self.set(self._typed, value=word)
        self._show_tag(word)
        self._look_up()

    def _add_or_remove(self) -> None:
        (word, own_tag), entries = self._entry, self.lab.read_dictionary()  # with its frequencies
        if not word:
            raise SeglabError("words.no_word")
        removes = self._offered == "remove"  # the file may have changed since
        self.lab.use_entries(entries.without(word) if removes else entries.with_word(word, own_tag))
        self._shown_tag = self._tag.value
        self._look_up()

    def _offer(self) -> None:
        self.offer(write_whole(new_file("userdict.txt"), self.lab.dictionary.as_text().encode()))


def _earlier_dictionary() -> Path | None:
    """The last that a panel wrote, before a restart."""
    found = *FOLDER.glob("dictionary.txt"), *FOLDER.glob("dictionary-[0-9]*.txt")
    return max(found, key=os.path.getmtime, default=None)
