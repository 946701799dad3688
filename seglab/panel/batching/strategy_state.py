"""What the Batching page would run: its controls' values, and the user's own functions."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from traitlets import Bool, Enum, Int, Unicode, Union

from seglab.errors import SeglabError, one_of, whole_number
from seglab.models.base import BaseModel
from seglab.models.user_code import name_of
from seglab.panel import notebook
from seglab.panel.data import Selection
from seglab.panel.page_state import PageState
from seglab.panel.state import MODEL, ROWS, WATCHED, LabState
from seglab.panel.traits import optional
from seglab.runs.comparing import with_original
from seglab.runs.options import SWITCHES
from seglab.runs.own_strategy import Batcher, OwnBatches
from seglab.runs.settings import Settings
from seglab.runs.strategies import (
    CHUNKED,
    OWN,
    Strategy,
    compared_by_default,
    find_strategy,
    own_strategy,
    strategy_choices,
)
from seglab.sizes import exact_size, parse_memory_limit
from seglab.wording import Message

BATCHING = ("strategy", "limits", "batch_size", "max_tokens", *SWITCHES)
FUNCTION = ("function", "definition", "calls")
SETTINGS = (*BATCHING, *FUNCTION, *MODEL, *WATCHED, "cap")

LARGEST_BATCH, LARGEST_BUDGET = 10**6, 10**9
_PATIENCE = 10  # seconds, for a user's function to give its batches


class StrategyState(PageState):
    strategy = Unicode(CHUNKED.name)
    limits = Enum(["batch_size", "max_tokens", "both"], default_value="batch_size")
    batch_size = Int()
    max_tokens = Int(2000)
    cap = Unicode()  # as typed, so that nothing runs while it is not a size
    copies = Int(1)
    repeats = Int(1)
    check_rows = Union([Enum(["auto", "all"]), Int()], default_value="auto")

    function = optional(str)  # the name of the user's strategy
    definition = optional(object)  # what that name stood for at the last click
    calls = Int()  # raised to call it again, since it may read a variable that has changed

    _batches = optional(object, cleared_by=[*ROWS, "copies", *FUNCTION, *MODEL])  # or an error
    _workload = optional(Selection, cleared_by=[*ROWS, *MODEL, "prepared_model", "copies"])

    def __init__(self, lab: LabState, **traits: Any) -> None:
        self.add_traits(**{name: Bool(False) for name in SWITCHES})
        super().__init__(lab, batch_size=lab.device.kind.batch_size, **traits)
        self._given: dict[str, Batcher] = {}
        self._compared: list[str] = []
        self.watch(self._keep_strategy_offered, MODEL)
        self.watch(self._look_up, ["function"])

    @property
    def workload(self) -> Selection:
        """The rows as this page runs them, `copies` times over."""
        if self.copies == 1:
            return self.lab.model_selection
        self._workload = self._workload or replace(self.lab.model_selection, copies=self.copies)
        return self._workload

    @property
    def offered(self) -> list[str]:
        """The strategies that the chosen model can run."""
        return [
            name for name in strategy_choices() if find_strategy(name).model_for(self.lab.model)
        ]

    @property
    def settings(self) -> Settings:
        return self._capped(self.uncapped)

    @property
    def uncapped(self) -> Settings:
        """The settings without the cap, so that the batches can be drawn while it is half typed."""
        return self._settings(own_strategy(self.own_batches) if self.is_own else self.strategy)

    @property
    def kind(self) -> Strategy:
        return OWN if self.is_own else find_strategy(self.strategy)

    @property
    def running_model(self) -> BaseModel:
        """The chosen model, or the one that the strategy puts in its place."""
        return self.kind.model_for(self.lab.model) or self.lab.model

    @property
    def is_own(self) -> bool:
        return self.strategy == OWN.name

    @property
    def functions(self) -> dict[str, Batcher]:
        """The user's strategies by name, each as its variable now holds it."""
        variables = notebook.variables()
        followed = [name for name in (*self._given, self.function) if name and name in variables]
        return self._given | notebook.functions() | {name: variables[name] for name in followed}

    @property
    def has_batches(self) -> bool:
        """Whether batches can be made now. If not, the reason is shown in the map's place."""
        with suppress(SeglabError):
            return bool(self.uncapped)
        return False

    @property
    def own_batches(self) -> OwnBatches:
        if self._batches is None:
            try:
                self._batches = self._call(self.function)
            except SeglabError as error:
                self._batches = error.message
        if isinstance(self._batches, Message):
            raise SeglabError.of(self._batches)
        return cast(OwnBatches, self._batches)

    def check_files(self) -> None:
        super().check_files()
        self._look_up()

    def call_again(self) -> None:
        self.calls += 1

    def to_run(self, compares: bool) -> list[Settings]:
        """The present settings, or those of Compare all. The user's functions are called afresh."""
        self.call_again()
        is_explained = self.function if self.is_own else self.lab.model_error  # in the map's place
        if is_explained and not self.has_batches:
            raise SeglabError("own.not_run")
        if not compares:
            return [self.settings]
        others = (name for name in self._given if not (self.is_own and name == self.function))
        chosen = [*map(self._settings, self._compared or compared_by_default(self.lab.model))]
        chosen += [self._settings(own_strategy(self._call(name))) for name in others]
        if self.is_own and self.function:
            chosen.append(self.uncapped)
        return with_original([*map(self._capped, chosen)])

    def offer(self, strategies: list[Any]) -> None:
        """Add functions to Compare all and the menu. Names replace the ones that it compares."""
        self._compared = [find_strategy(each).name for each in strategies if not callable(each)]
        for each in strategies:
            if callable(each):
                self._name(each)

    def use_settings(
        self, before: Settings | None, strategy: str | Batcher | None, given: Mapping[str, Any]
    ) -> None:
        """Set the controls to the `given` options, and the others as they were `before`."""
        self._use_strategy(before, strategy, given)
        options = before.chosen if before else {}
        if given.keys() & {"batch_size", "max_tokens"}:  # they are one choice
            options |= {"batch_size": None, "max_tokens": None}
        self.set_options(options | dict(given))

    def set_options(self, options: Mapping[str, Any]) -> None:
        """Set the controls to these options. A switch or a cap that is left out is turned off."""
        self.limits = "batch_size"
        if size := options.get("batch_size"):
            self.batch_size = whole_number("batch_size", size, most=LARGEST_BATCH)
        if budget := options.get("max_tokens"):
            self.max_tokens = whole_number("max_tokens", budget, most=LARGEST_BUDGET)
            self.limits = "both" if size else "max_tokens"
        for name in SWITCHES:
            self.set(name, options.get(name, False))
        limit = options.get("memory_limit")
        self.cap = str(exact_size(limit)) if limit else ""

    def _use_strategy(
        self, before: Settings | None, strategy: str | Batcher | None, given: Mapping[str, Any]
    ) -> None:
        if callable(strategy):
            self.function, self.strategy = self._name(strategy), OWN.name
            return
        self.function = next(iter(self._given), None)
        if strategy is not None:
            self.strategy = one_of("strategy", strategy, self.offered)
        elif any(given.get(name) for name in CHUNKED.options):
            self.strategy = CHUNKED.name
        elif self.function:
            self.strategy = OWN.name
        elif before and before.strategy.name in self.offered:
            self.strategy = before.strategy.name

    def _settings(self, strategy: str | Strategy) -> Settings:
        return Settings.of(
            strategy,
            self.lab.ready_model,
            usual_batch_size=self.batch_size,
            batch_size=None if self.limits == "max_tokens" else self.batch_size,
            max_tokens=None if self.limits == "batch_size" else self.max_tokens,
            **{name: self.get(name) for name in SWITCHES},
        )

    def _capped(self, settings: Settings) -> Settings:
        limit = self.cap.strip()
        return replace(settings, memory_limit=parse_memory_limit(limit) if limit else None)

    def _name(self, function: Batcher) -> str:
        """Offers a function, under its variable's name or else one that no other has."""
        known, name = self._given | notebook.variables(), name_of(function)
        while name in known:
            name += "′"
        name = next((key for key, each in known.items() if each is function), name)
        self._given[name] = function
        return name

    def _keep_strategy_offered(self, _: object) -> None:
        if not self.is_own and self.strategy not in self.offered:
            self.strategy = CHUNKED.name

    def _look_up(self, _: object = None) -> None:
        self.definition = self.functions.get(self.function) if self.function else None

    def _call(self, name: str | None) -> OwnBatches:
        if not name or name not in self.functions:
            raise SeglabError("own.gone" if name else "own.none_chosen", name=name)
        rows = self.workload.rows
        rows.require_text()
        return OwnBatches.of(self.functions[name], rows.sentences, name, _PATIENCE)
