"""Step 2 of the Batching page: a strategy and its options, with the batches that they make."""

from functools import partial
from typing import Any

from seglab.engine.tagger import can_draft
from seglab.models.choosing import DTYPES
from seglab.panel.batching.state import MEMORY, BatchingState
from seglab.panel.batching.strategy_state import (
    BATCHING,
    FUNCTION,
    LARGEST_BATCH,
    LARGEST_BUDGET,
    SETTINGS,
)
from seglab.panel.controls import Choice, Menu
from seglab.panel.host import Label, show, verbatim
from seglab.panel.section import Section
from seglab.panel.state import DICTIONARY, DICTIONARY_SWITCHES, MODEL, ROWS
from seglab.runs.comparing import ignoring_dictionary
from seglab.runs.options import SWITCHES
from seglab.runs.strategies import CHUNKED, OWN, strategy_choices
from seglab.simulation.footprints import CannotSimulate
from seglab.views.html import join, muted, note
from seglab.views.runs.plan import forecast_line, plan_view
from seglab.wording import Message, say

# Closest where the speed bends. Any other size can be typed.
_SLIDER_STOPS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 128, 200, 256, 512
COPIES = (1, 2, 4, 8, 16)
MOST_REPEATS = 20
_LIMITS = {name: f"batching.{name}" for name in ("batch_size", "max_tokens")}
_LIMITS["both"] = "batching.both_limits"
_CHECKS = {"auto": "batching.check_auto", "all": "batching.check_every", 0: "batching.check_none"}


class StrategyStep(Section[BatchingState]):
    def build(self) -> Any:
        names = *strategy_choices(), OWN.name
        strategy = self.choice({name: f"run.{name}" for name in names}, self._pick)
        self.follow(partial(self._offer, strategy), "strategy", *MODEL)
        for name, button in strategy.buttons.items():
            button.add_class(f"sl-strategy-{name}")
        plan = *ROWS, *SETTINGS, "copies", "device"
        plan_map = self.view(self._map, *plan)  # made first, so it is drawn before the slower line
        forecast = self.view(self._forecast, *plan, *MEMORY, grow=True)
        largest = self.link("simulation.largest", lambda: self.tell(self.state.use_largest()))
        self.only_if(largest, self._can_find_largest, *plan, *MEMORY)
        self.clear_notice_on(*ROWS, *BATCHING, *MODEL, *MEMORY, "copies", "cap", "device")
        more_button, more = self.fold("batching.more", *self._more())
        return self.step(
            2,
            "batching.strategy",
            self.row(strategy, self._chunk_options(), self._function_menu()),
            plan_map,
            self.row(forecast, largest, more_button, cls="sl-unwrapped"),
            more,
            self.view(self._about_draft, "strategy", "device"),
            self.view(self._about_dictionary, "strategy", *DICTIONARY, *MODEL),
            self.view(self._about_model, *plan),
            self.notice,
        )

    def _pick(self, strategy: str) -> None:
        self.state.strategy = strategy
        if self.state.is_own:
            self.state.call_again()

    def _offer(self, choice: Choice[str]) -> None:
        choice.set(self.state.strategy)
        for name, button in choice.buttons.items():
            show(button, name in (*self.state.offered, OWN.name))

    def _chunk_options(self) -> Any:
        state = self.state
        limits = self.menu("batching.limit_by", _LIMITS, "limits")
        size = self.live_slider("batching.batch_size", "batch_size", _SLIDER_STOPS, LARGEST_BATCH)
        budget = self.number("batching.max_tokens", "max_tokens", min=1, max=LARGEST_BUDGET)
        switches = [self.checkbox(f"batching.{name}", name) for name in SWITCHES]
        shown = {
            "batch_size": size,
            "max_tokens": budget,
            **dict(zip(SWITCHES, switches, strict=True)),
        }
        for name, control in shown.items():
            self.only_if(control, partial(self._applies, name), "strategy", "limits")
        self.only_if(limits, lambda: "max_tokens" in state.kind.options, "strategy")
        limits.widget.add_class("sl-unlabelled")

        def label() -> None:  # the menu is the label of a field that is alone
            for field in *size.widget.children[:1], budget:
                if state.limits != "both" and "max_tokens" in state.kind.options:
                    field.add_class("sl-unlabelled")
                else:
                    field.remove_class("sl-unlabelled")

        self.follow(label, "limits", "strategy")
        options = self.row(limits, size, budget, *switches, cls="sl-close")
        return self.only_if(options, lambda: state.kind.options, "strategy")

    def _applies(self, option: str) -> bool:
        """Whether the strategy takes it, and the menu of limits has not set it aside."""
        taken, limits = self.state.kind.options, self.state.limits
        if option in _LIMITS and "max_tokens" in taken:
            return limits in (option, "both")
        return option in taken

    def _function_menu(self) -> Any:
        state = self.state
        menu: Menu[str | None] = self.menu("own.function", {}, partial(state.set, "function"))

        def draw() -> None:
            names = [*state.functions, *filter(None, [state.function])]
            labels: dict[str | None, Label] = {
                name: verbatim(name) if name else "own.choose" for name in (None, *names)
            }
            menu.set(state.function, labels)
            show(menu.widget, state.is_own and names)

        self.follow(draw, "strategy", *FUNCTION, "cells_run")
        return menu

    def _more(self) -> list[Any]:
        copies = {count: Message("batching.copies_of", copies=count) for count in COPIES}
        checks: dict[object, Label] = {**_CHECKS}
        checks.setdefault(count := self.state.check_rows, Message("common.rows", rows=count))
        options = self.row(
            self.text("batching.cap", "cap", hint="batching.no_cap").add_class("sl-short"),
            self.menu("batching.copies", copies, "copies"),
            self.number("batching.repeats", "repeats", min=1, max=MOST_REPEATS),
            self.menu("batching.check_rows", checks, "check_rows"),
        )
        userdict = self.file_field(
            "userdict", "batching.userdict", "batching.upload_userdict", "batching.userdict_hint"
        )
        flags = self.row(*(self.checkbox(f"options.{name}", name) for name in DICTIONARY_SWITCHES))
        self.only_if(flags, lambda: self.lab.userdict, "userdict")
        dictionary = self.row(*userdict, flags)
        self.only_if(dictionary, lambda: self.lab.model.reference.uses_dictionary, *MODEL)
        return [options, dictionary, self._change_options(), self.view(self._about_cap, "device")]

    def _change_options(self) -> Any:
        """The type and the limit of a user's model."""
        lab = self.lab
        types: dict[str | None, Label] = {None: "change.head_given"}
        dtype = self.menu("change.dtype", types | {e: verbatim(e) for e in DTYPES}, "dtype")
        limit = self.text("change.max_length", "max_length", hint="change.in_tokens")
        self.only_if(limit, lambda: lab.model.reference.takes_max_length, *MODEL)
        row = self.row(dtype, limit.add_class("sl-short"))
        return self.only_if(row, lambda: lab.model.reference.takes_dtype, *MODEL)

    def _about_draft(self, lang: str) -> object:
        device = self.lab.device.device
        if self.state.running_model.is_exact:
            return None
        if not can_draft(device):
            return note(say("engine.no_fast_int8", lang), "warn")
        return muted(say("batching.about_draft", lang, numbers=self.lab.device.kind.draft_numbers))

    def _about_dictionary(self, lang: str) -> object:
        """The dictionary's warnings, or its error if it cannot be read."""
        if not self.lab.model.reference.uses_dictionary:
            return None
        ignored = ignoring_dictionary([self.state.running_model], self.lab.context)
        told = *self.lab.dictionary.warnings, *ignored
        return join(note(each.text(lang), "warn") for each in told)

    def _map(self, lang: str) -> object:
        state = self.state
        if state.is_own and not state.function:
            return note(say("own.how", lang))
        if not self.lab.has_model:
            return note(say("model.none_chosen", lang))
        if self.lab.awaits_model:
            key = "model.map_follows" if self.lab.is_watching else "model.not_watched"
            return note(say(key, lang))
        return plan_view(state.workload.rows, state.uncapped, lang)

    def _forecast(self, lang: str) -> object:
        state = self.state
        if not (state.has_batches and state.workload.rows.sentences):
            return None
        try:
            estimate = state.simulation.estimate if state.is_simulated else None
            return forecast_line(*state.forecasts, lang, estimate=estimate, copies=state.copies)
        except CannotSimulate as error:
            return muted(error.message.text(lang))

    def _about_model(self, lang: str) -> object:
        if not self.state.has_batches:
            return None
        told = *self.lab.ready_model.warnings, *self.lab.ready_model.caveats
        return join(note(each.text(lang), "warn") for each in told)

    def _can_find_largest(self) -> bool:
        state = self.state
        is_sized = state.kind is CHUNKED and state.limits == "batch_size"
        return state.shows_a_gpu and is_sized and state.has_batches

    def _about_cap(self, lang: str) -> object:
        return muted(say(f"batching.cap_on_{self.lab.device.kind.capped_figure}", lang))
