"""Choosing a model in place of monpa, for the Batching and Tune pages."""

from typing import Any

from seglab.models.choosing import as_model
from seglab.panel import notebook
from seglab.panel.controls import Menu
from seglab.panel.host import Label, show, verbatim
from seglab.panel.section import Section
from seglab.panel.state import MODEL, ROWS, LabState
from seglab.progress import Progress, Steps
from seglab.tuning import Tuning
from seglab.views.html import note, tag
from seglab.wording import Message, say


class ModelStep(Section[LabState]):
    def build(self) -> Any:
        state = self.state
        self._menu: Menu[str | None] = self.menu("model.variable", {}, self._pick)
        self._name = self.path("model.name", self._open, "model.name_hint")
        self.follow(self._draw_menu, "own_model", "model_variable", "cells_run")
        self.follow(self._draw_name, "own_model")
        self._warning = self.view(self._in_use, "own_model", "is_opening")
        change = self.view(self._change_made, *MODEL)
        self.only_if(change, lambda: state.model.is_changed, *MODEL)
        rows = self.row(self._menu, self._name, change), self.progress, self.notice, self._warning
        self.only_if(self.progress, lambda: state.is_opening, "is_opening")
        self.follow_when_idle(self._watch_model, *ROWS, *MODEL, "device", "page", "is_displayed")
        return self.step(0, "model.step", *rows)

    def _watch_model(self) -> None:
        state = self.state
        # The Tune page needs only the model's version, to know whether an earlier tuning is its.
        was_tuned = any(isinstance(each.value, Tuning) for each in state.results)
        lacks_version = state.page == "tune" and was_tuned and not state.model_key.version
        is_needed = state.is_displayed and (state.page == "batching" or lacks_version)
        if is_needed and state.awaits_model and not state.was_watched:
            self.start(self._watching())

    def _watching(self) -> Steps[None]:
        self.state.is_opening = True
        try:
            yield from self.state.preparing_model()
        finally:
            self.state.is_opening = False

    def _pick(self, variable: str | None) -> None:
        self.state.model_variable, self.state.own_model = variable, None
        self.state.check_files()
        self._draw_name()

    def _open(self, name: str) -> None:
        if name and not (self.state.own_model and self.state.own_model.source == name):
            self.start(self._opening(name))
        else:
            self._draw_name()
            self._warning.refresh()

    def _opening(self, name: str) -> Steps[None]:
        self.state.is_opening = True
        try:
            yield Progress(Message("model.opening", name=name))
            self.state.own_model, self.state.model_variable = as_model(name), None
        finally:
            self.state.is_opening = False

    def _in_use(self, lang: str) -> object:
        """A warning that the earlier model is still in use, while a name has failed to open."""
        model, typed = self.state.own_model, notebook.typed_path(self._name.value)
        if not model or self.state.is_opening or typed in ("", model.source):
            return None
        return note(say("own.still_in_use", lang, name=model.name), "warn")

    def _change_made(self, lang: str) -> object:
        """Any type and limit, whose controls may be folded away or on another page."""
        change = self.state.model.key.change
        return tag("b", change.text(lang), cls="sl-nowrap") if change else None

    def _draw_name(self) -> None:
        model = self.state.own_model
        self.set(self._name, value=(model and model.source) or "")

    def _draw_menu(self) -> None:
        model, chosen = self.state.own_model, self.state.model_variable
        if model and not (chosen or model.source):  # given to `Lab`, and in no variable
            labels: dict[str | None, Label] = {None: verbatim(model.name)}
        else:
            labels = {None: "own.choose"}
        labels |= {name: verbatim(name) for name in (*notebook.likely_models(), chosen) if name}
        self._menu.set(chosen, labels)
        show(self._menu.widget, len(labels) > 1 or (model and not model.source))
