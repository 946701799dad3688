"""The Words page's Dictionary tab: trying, editing and suggesting entries."""

from contextlib import suppress
from typing import Any

from seglab.engine.dictionary import Dictionary, Entry
from seglab.engine.rules import MATCHES
from seglab.engine.userdict import typed_entry
from seglab.errors import SeglabError
from seglab.files.destination import write_whole
from seglab.panel.controls import Menu
from seglab.panel.host import Label, show, verbatim
from seglab.panel.notebook import new_file
from seglab.panel.section import PagedSection
from seglab.panel.state import DICTIONARY, MATCHING, ROWS, RULES
from seglab.panel.traits import FileVersion
from seglab.panel.words import dictionary_files
from seglab.panel.words.state import WordsState
from seglab.text.characters import visible
from seglab.text.rows import Rows
from seglab.views.data import first_rows_warning
from seglab.views.formatting import shorten
from seglab.views.html import chip, chips, muted, note, stack, tag
from seglab.views.words import entries
from seglab.wording import Message, say
from seglab.words.entries import place_in, places, rivals, suggesting, why_no_match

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
        self._earlier: Menu[str] = self.menu("words.earlier", {}, self._use_earlier)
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
            self.row(*file, self._earlier),
            self.row(self.view(self._entries, *MATCHING, grow=True), self._save),
            self.notice,
            self.pager("places", "sentence"),
            self._paged,
            self.only_if(
                self.column(self.result("suggestions")), lambda: not self.state.entry, "entry"
            ),
        )

    @property
    def _entry(self) -> Entry:
        """The typed entry, whose tag may be empty. Raises if it is not a valid one."""
        text = visible(self._typed.value).strip()
        if not text:
            return Entry("", None, "")
        is_entry = text in self.lab.dictionary.tags  # so it is one word, however it looks
        return typed_entry(f'"{text}"' if is_entry else text, self._tag.value)

    @property
    def _action(self) -> str:
        with suppress(SeglabError):  # it may be half typed
            word, frequency, new = self._entry
            if old := self.lab.dictionary.tags.get(word):
                if new not in ("", old):
                    return "retag"
                if (
                    frequency is None
                    or (word, frequency, old) in self.lab.read_dictionary().entries
                ):
                    return "remove"
                return "recount"
        return "add"

    def _show_tag(self, typed: str) -> None:
        """Fills in the typed word's tag if it is an entry, and clears one filled in before."""
        own = self.lab.dictionary.tags.get(typed.strip())
        if own or self._tag.value == self._shown_tag:
            self.set(self._tag, value=own or "")
        self._shown_tag = own
        self._draw()

    def _update_tag(self) -> None:
        """Shows the entry's new tag after an edit, unless the user has typed another."""
        typed = self._typed.value
        if self._tag.value == self._shown_tag and typed.strip() in self.lab.dictionary.tags:
            self._show_tag(typed)

    def _use_earlier(self, path: str) -> None:
        if path:
            self.lab.userdict = FileVersion.of(path)

    def _draw(self, _: object = None) -> None:
        state = self.state
        suggestions = state.suggestions.value if state.suggestions else []
        found = {each.word: verbatim(each.word) for each in suggestions}
        self._suggested.set(state.entry, {"": "words.every_suggestion", **found})
        show(self._suggested.widget, found)
        show(self._save, self.lab.userdict)
        in_use = self.lab.userdict.path if self.lab.userdict else None
        earlier: dict[str, Label] = {
            str(path): verbatim(path.name) for path in dictionary_files.earlier(besides=in_use)
        }
        self._earlier.set("", {"": "words.pick_a_file", **earlier})
        show(self._earlier.widget, earlier)
        self._offered = self._action
        self._toggle.description = say(f"words.{self._offered}", self.lab.lang)

    def _entries(self, lang: str) -> object:
        words = list((dictionary := self.lab.dictionary).tags)
        if not words:
            return muted(say("words.no_entries", lang))
        count = say("words.entry_count", lang, entries=len(words))
        name = muted(say("common.two", lang, first=dictionary.name, second=count))
        shown = [chip(shorten(word, 12), dictionary.tags[word]) for word in words[:_SHOWN_ENTRIES]]
        if len(words) > _SHOWN_ENTRIES:
            shown.append(tag("span", "…"))
        told = dictionary.warnings_for(self.lab.match)
        return stack(name, chips(shown), *(note(each.text(lang), "warn") for each in told))

    def page(self, lang: str) -> object:
        state, lab = self.state, self.lab
        if state.places is None:
            self.page_of(0, entries.PAGE)
            return None
        word, selection = state.entry, lab.selection
        typed = place_in(state.sentence, word, lab.dictionary, lab.match, lab.device_name)
        found = [typed, *state.places] if typed else state.places
        page, is_entry = self.page_of(len(found), entries.PAGE), word in lab.dictionary.tags
        why = rivals(word, found, lab.dictionary)
        if not state.places:
            why += why_no_match(word, selection.rows, selection.whole.texts)
        return stack(
            muted(first_rows_warning(selection.scope, lang)),
            *(note(each.text(lang), "warn") for each in why),
            entries.places_view(word, found, selection.rows.index, is_entry, page, lang),
        )

    def _look_up(self) -> None:
        self.state.entry = self._entry.word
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
        lab, (word, frequency, own_tag) = self.lab, self._entry
        if not word:
            raise SeglabError("words.no_word")
        if not lab.userdict and (earlier := dictionary_files.to_continue()):
            lab.userdict = FileVersion.of(str(earlier))
            self.tell(Message("words.continued", name=earlier.name))
        entries = lab.read_dictionary()  # with its frequencies
        if self._offered == "remove":  # as the button said, though the file may have changed since
            entries = entries.without(word)
        else:
            entries = entries.with_word(word, own_tag, frequency)
        in_use = lab.userdict.path if lab.userdict else None
        lab.userdict = FileVersion.of(dictionary_files.write(entries, in_use))
        self._shown_tag = self._tag.value
        self._look_up()

    def _offer(self) -> None:
        self.offer(write_whole(new_file("userdict.txt"), self.lab.dictionary.as_text().encode()))
