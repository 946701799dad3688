"""The Words page's Dictionary tab: trying, editing and suggesting entries."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from seglab.engine.dictionary import Dictionary
from seglab.engine.rules import MATCHES
from seglab.engine.userdict import typed_entry
from seglab.errors import SeglabError
from seglab.files.destination import write_whole
from seglab.panel.controls import Menu
from seglab.panel.host import show, verbatim
from seglab.panel.notebook import FOLDER, new_file
from seglab.panel.section import PagedSection
from seglab.panel.state import DICTIONARY, ROWS, RULES
from seglab.panel.traits import FileVersion
from seglab.panel.words_state import WordsState
from seglab.text.characters import visible
from seglab.text.rows import Rows
from seglab.views.data import first_rows_warning
from seglab.views.formatting import shorten
from seglab.views.html import chip, chips, muted, note, stack, tag
from seglab.views.words import entries
from seglab.wording import say
from seglab.words.entries import places, rivals, suggesting, why_no_match

_SHOWN_ENTRIES = 12


class DictionaryTab(PagedSection[WordsState]):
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
        self.follow(self._update_tag, *DICTIONARY)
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

    def _update_tag(self) -> None:
        """Follows an edit of the entry, unless another tag has been typed."""
        typed = self._typed.value
        if self._tag.value == self._shown_tag and typed.strip() in self.lab.dictionary.tags:
            self._show_tag(typed)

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
        count = say("words.entry_count", lang, entries=len(words))
        name = muted(say("common.two", lang, first=dictionary.name, second=count))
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
        self._use_entries(entries.without(word) if removes else entries.with_word(word, own_tag))
        self._shown_tag = self._tag.value
        self._look_up()

    def _use_entries(self, entries: Dictionary) -> None:
        """Writes them to the panel's own file, and uses that. The user's is never changed."""
        lab, own = self.lab, self.lab.own_dictionary
        own = own if lab.userdict and own == Path(lab.userdict.path) else None
        if entries.tags:
            lab.own_dictionary = own = own or new_file("dictionary.txt")
            lab.userdict = FileVersion.of(str(write_whole(own, entries.as_text().encode())))
            return
        if own:  # or it would be offered again
            own.unlink(missing_ok=True)
        lab.userdict = None

    def _offer(self) -> None:
        self.offer(write_whole(new_file("userdict.txt"), self.lab.dictionary.as_text().encode()))


def _earlier_dictionary() -> Path | None:
    """The last that a panel wrote, before a restart."""
    found = *FOLDER.glob("dictionary.txt"), *FOLDER.glob("dictionary-[0-9]*.txt")
    return max(found, key=os.path.getmtime, default=None)
