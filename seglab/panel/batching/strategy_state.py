"""What the Batching page would run: its controls' values, and the user's own functions."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from traitlets import Bool, Enum, Int, Unicode, Union

from seglab.errors import SeglabError, one_of, whole_number
from seglab.panel import notebook
from seglab.panel.data import Selection
from seglab.panel.state import MODEL, ROWS, WATCHED, LabState, PageState
from seglab.panel.traits import optional
from seglab.runs.models import OwnModel
from seglab.runs.own_code import name_of
from seglab.runs.own_strategy import Batcher, OwnBatches
from seglab.runs.settings import Settings, require_text
from seglab.runs.strategies import (
    CHUNKED,
    OWN,
    Strategy,
    compared_by_default,
    find_strategy,
    strategy_choices,
)
from seglab.sizes import exact_size, parse_memory_limit
from seglab.wording import Message

BATCHING = ("strategy", "limits", "batch_size", "max_tokens", "sort")
FUNCTION = ("function", "definition", "calls")
SETTINGS = (*BATCHING, *FUNCTION, *MODEL, *WATCHED, "cap")

LARGEST_BATCH, LARGEST_BUDGET = 10**6, 10**9
_PATIENCE = 10  # seconds, for a user's function to give its batches


class StrategyState(PageState):
    strategy = Unicode(CHUNKED.name)
    limits = Enum(["batch_size", "max_tokens", "both"], default_value="batch_size")
    batch_size = Int()
    max_tokens = Int(2000)
    sort = Bool(False)
    cap = Unicode()  # as typed, so that nothing runs while it is not a size
    copies = Int(1)
    repeats = Int(1)
    check_rows = Union([Enum(["auto", "all"]), Int()], default_value="auto")

    function = optional(str)  # the name of the user's strategy
    definition = optional(object)  # what that name stood for at the last click
    calls = Int()  # raised to call it again, since it may read a variable that has changed

    _batches = optional(object, cleared_by=[*ROWS, "copies", *FUNCTION, *MODEL])  # or an error
    _workload = optional(Selection, cleared_by=[*ROWS, *MODEL, "own_model", "copies"])

    def __init__(self, lab: LabState, **traits: Any) -> None:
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
    def own_model(self) -> OwnModel | None:
        """None for monpa. Raises while the user's is not ready."""
        if not self.workload.model:
            return None
        if not self.lab.own_model:
            error = self.lab.model_error or Message("model.not_watched")
            raise SeglabError(error.key, **error.fields)
        return self.lab.own_model

    @property
    def offered(self) -> list[str]:
        """The strategies that the chosen model can run."""
        names, is_own = strategy_choices(), self.lab.uses_own_model
        return [e for e in names if not (is_own and find_strategy(e).model.chooses_batches)]

    @property
    def settings(self) -> Settings:
        return self._capped(self.uncapped)

    @property
    def uncapped(self) -> Settings:
        """The batches, which can be drawn while the cap is half typed."""
        return self._settings(self.own_batches if self.is_own else self.strategy)

    @property
    def kind(self) -> Strategy:
        return OWN if self.is_own else find_strategy(self.strategy)

    @property
    def is_own(self) -> bool:
        return self.strategy == OWN.name

    @property
    def functions(self) -> dict[str, Batcher]:
        """By name. One that was given or chosen is whatever its variable now holds."""
        variables = notebook.variables()
        followed = [name for name in (*self._given, self.function) if name and name in variables]
        return self._given | notebook.functions() | {name: variables[name] for name in followed}

    @property
    def has_batches(self) -> bool:
        """False while the user's function gives none. Its error then takes the map's place."""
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
            raise SeglabError(self._batches.key, **self._batches.fields)
        return cast(OwnBatches, self._batches)

    def check_files(self) -> None:
        super().check_files()
        self._look_up()

    def call_again(self) -> None:
        self.calls += 1

    def to_run(self, compares: bool) -> list[Settings]:
        """The present settings, or those of Compare all. The user's functions are called afresh."""
        self.call_again()
        if (self.function if self.is_own else self.workload.model) and not self.has_batches:
            raise SeglabError("own.not_run")
        if not compares:
            return [self.settings]
        others = (name for name in self._given if not (self.is_own and name == self.function))
        chosen = [*map(self._settings, self._compared or compared_by_default(self.own_model))]
        chosen += [self._settings(self._call(name)) for name in others]
        chosen += [self.uncapped] if self.is_own and self.function else []
        return [*map(self._capped, chosen)]

    def offer(self, strategies: list[Any]) -> None:
        """Add functions to Compare all and the menu. Names replace the ones that it compares."""
        self._compared = [find_strategy(each).name for each in strategies if not callable(each)]
        for each in strategies:
            if callable(each):
                self._name(each)

    def use_settings(
        self,
        before: Settings | None,
        strategy: str | Batcher | None,
        batch_size: int | None,
        max_tokens: int | None,
        sort: bool | None,
        limit: int | str | None,
    ) -> None:
        """Set the controls. Where one is None, it takes its value from `before`."""
        before = before or Settings(self.strategy)
        self.function = (
            self._name(strategy) if callable(strategy) else next(iter(self._given), None)
        )
        is_chunked = batch_size or max_tokens or sort
        if callable(strategy) or (self.function and not (strategy or is_chunked)):
            self.strategy = OWN.name
        elif strategy is not None:
            self.strategy = one_of("strategy", strategy, self.offered)
        elif before.strategy in self.offered and not is_chunked:
            self.strategy = before.strategy
        if batch_size is None and max_tokens is None:
            batch_size, max_tokens = before.batch_size, before.max_tokens
        if batch_size is not None:
            self.batch_size = whole_number("batch_size", batch_size, most=LARGEST_BATCH)
        if max_tokens is not None:
            self.max_tokens = whole_number("max_tokens", max_tokens, most=LARGEST_BUDGET)
            self.limits = "both" if batch_size else "max_tokens"
        self.sort = bool(before.sort if sort is None else sort)
        limit = before.memory_limit if limit is None else parse_memory_limit(limit)
        self.cap = str(exact_size(limit)) if limit else ""

    def _settings(self, strategy: str | OwnBatches) -> Settings:
        size = None if self.limits == "max_tokens" else self.batch_size
        budget = None if self.limits == "batch_size" else self.max_tokens
        return Settings.of(strategy, size, self.sort, None, budget, model=self.own_model)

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
        require_text(rows := self.workload.rows)
        return OwnBatches.of(self.functions[name], rows.sentences, name, _PATIENCE)
