"""The Batching page: a strategy and its options, the buttons that run it, and what it showed."""

from functools import partial
from typing import Any

from seglab.engine.devices import colab_lacks_a_gpu
from seglab.engine.tagger import can_draft
from seglab.memory_usage.cards import CARDS, Card, find_card
from seglab.panel import batching_tabs
from seglab.panel.controls import Menu
from seglab.panel.export_tab import ExportTab
from seglab.panel.host import Label, show, verbatim
from seglab.panel.section import Section
from seglab.panel.state import DICTIONARY, LARGEST_BATCH, ROWS, SETTINGS, SHOWN_RUN
from seglab.runs.settings import Settings
from seglab.runs.strategies import CHUNKED, STRATEGIES, strategy_choices
from seglab.views.html import join, muted, note, tag
from seglab.views.runs.labels import settings_name
from seglab.views.runs.plan import forecast_line, plan_view
from seglab.views.runs.summary import run_summary
from seglab.wording import Message, say

TABS: dict[str, type[Section]] = {
    "runs": batching_tabs.RunsTab,
    "words": batching_tabs.WordsTab,
    "differences": batching_tabs.DifferencesTab,
    "memory": batching_tabs.MemoryTab,
    "simulation": batching_tabs.SimulationTab,
    "stages": batching_tabs.StagesTab,
    "code": batching_tabs.CodeTab,
    "export": ExportTab,
    "save": batching_tabs.SaveTab,
}
_SLIDER_MOST = 200  # a larger size can be typed
_CARD_SIZES = ("8 GiB", "4 GiB", "2 GiB", "1 GiB", "512 MiB", "256 MiB", "128 MiB")
COPIES = (1, 2, 4, 8, 16)
MOST_REPEATS = 20
_CHECKS = {"auto": "batching.check_auto", "all": "batching.check_every", 0: "batching.check_none"}


class BatchingPage(Section):
    def build(self) -> Any:
        state = self.state
        run = self.button(
            "batching.run", lambda: self.start(state.comparing([state.strategy])), primary=True
        )
        compare = self.button("batching.compare", lambda: self.start(state.comparing()))
        hints = [self.hint("batching.get_a_gpu")] if colab_lacks_a_gpu() else []
        self._shown: Menu[int] = self.menu("batching.showing", {}, "shown")
        self.follow(self._list_runs, "runs")
        self.clear_notice_on(*ROWS, *DICTIONARY, "cap")
        tabs = self.tabs({name: f"batching.tab_{name}" for name in TABS}, "batching_tab")
        to_words = self.button("batching.are_they_right", partial(setattr, state, "page", "words"))
        self.follow(lambda: show(to_words, state.last_finished), "runs")
        return self.column(
            self.part(StrategyStep),
            self.step(
                3,
                "batching.measure",
                self.row(
                    run, compare, to_words.add_class("sl-link"), self.progress, self._switch()
                ),
                *hints,
                *self.timing_warning(),
            ),
            self.notice,
            self.column(
                self.view(self._summary, *SHOWN_RUN, "card", "shows_card", "tuning_is_current"),
                self.row(tabs, self._shown, cls="sl-tab-row"),
                self.switch("batching_tab", TABS),
                cls="sl-ruled",
            ),
        )

    def _switch(self) -> Any:
        """Whose memory the page shows. On CUDA that is always the GPU's own."""
        state = self.state
        choice = self.choice({True: "batching.card", False: verbatim("")}, "shows_card")
        cards: Menu[Card] = self.menu("simulation.which", {}, "card")
        switch = self.row(self.hint("simulation.memory_of"), choice, cls="sl-switch")

        def draw() -> None:
            own, place = state.device.probe.card, state.device.kind.place
            offered = [own, *CARDS.values(), *map(find_card, _CARD_SIZES), state.card]
            cards.set(state.card, {card: verbatim(card.name) for card in offered if card})
            choice.buttons[False].description = say("simulation.real", state.lang, place=place)
            show(switch, not own)
            show(cards.widget, state.shows_card)

        self.follow(draw, "lang", "card", "shows_card", "device")
        return self.row(switch, cards)

    def _list_runs(self) -> None:
        names: dict[int, Label] = {
            at: Message("batching.numbered", number=at + 1, name=settings_name(run.settings))
            for at, run in enumerate(self.state.records)
        }
        self._shown.set(self.state.shown, names)
        show(self._shown.widget, len(names) > 1)

    def _summary(self, lang: str) -> object:
        state = self.state
        if not state.runs:
            return tag("div", say("batching.no_runs", lang), cls="sl-empty")
        return run_summary(state.shown_records, state.shown, lang, state.tuned_size)


class StrategyStep(Section):
    """Step 2: the strategy and its options, with the batches that they would make."""

    def build(self) -> Any:
        strategy = self.choice({name: f"run.{name}" for name in strategy_choices()}, "strategy")
        for name, button in strategy.buttons.items():
            button.add_class(f"sl-strategy-{name}")
        resize = partial(self._set_for_chunks, "batch_size")
        self._size = self.slider(
            "batching.batch_size", resize, 1, LARGEST_BATCH, reach=_SLIDER_MOST
        )
        self._sort = self.checkbox("batching.sort", partial(self._set_for_chunks, "sort"))
        self.follow(self._draw_size, "batch_size", "sort")
        plan = *ROWS, *SETTINGS, "copies"
        plan_map = self.view(self._map, *plan)  # made first, so it is drawn before the slower line
        forecast = self.view(self._forecast, *plan, "card", "shows_card", "device", grow=True)
        more_button, more = self.fold("batching.more", *self._more())
        return self.step(
            2,
            "batching.strategy",
            self.row(strategy, self._size, self._sort),
            plan_map,
            self.row(forecast, more_button, cls="sl-unwrapped"),
            more,
            self.view(self._about_draft, "strategy", "device"),
            self.view(self._about_dictionary, *DICTIONARY),
            self.notice,
        )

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
            "userdict",
            "batching.userdict",
            "batching.upload_userdict",
            hint="batching.userdict_hint",
            grow=True,
        )
        flags = self.row(*(self.checkbox(f"batching.{name}", name) for name in DICTIONARY[1:]))
        self.follow(lambda: show(flags, self.state.userdict), "userdict")
        return [options, self.row(*userdict, flags), self.view(self._about_cap, "device")]

    def _about_draft(self, lang: str) -> object:
        device = self.state.device.device
        if STRATEGIES[self.state.strategy].model.is_exact:
            return None
        if not can_draft(device):
            return note(say("engine.no_fast_int8", lang), "warn")
        return muted(
            say("batching.about_draft", lang, numbers=self.state.device.kind.draft_numbers)
        )

    def _about_dictionary(self, lang: str) -> object:
        """Its warnings or, since reading it can fail, its error."""
        return join(note(each.text(lang), "warn") for each in self.state.dictionary.warnings)

    def _set_for_chunks(self, trait: str, value: object) -> None:
        """Touching the size or the sort picks a strategy that they apply to."""
        if not STRATEGIES[self.state.strategy].takes_batch_size:
            self.state.strategy = CHUNKED.name
        setattr(self.state, trait, value)

    def _draw_size(self) -> None:
        self._size.set(self.state.batch_size)
        self.set(self._sort, value=self.state.sort)

    def _map(self, lang: str) -> object:
        state = self.state
        settings = Settings.of(state.strategy, state.batch_size, state.sort, None)
        return plan_view(settings.padding(state.workload.rows), settings, lang)

    def _forecast(self, lang: str) -> object:
        state = self.state
        if not state.workload.rows.sentences:
            return None
        return forecast_line(*state.forecasts, lang, copies=state.copies)

    def _about_cap(self, lang: str) -> object:
        return muted(say(f"batching.cap_on_{self.state.device.kind.capped_figure}", lang))
