"""What the pages of one lab share."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, cast

from traitlets import Bool, Instance, Int, Tuple, Unicode

from seglab.engine.dictionary import Dictionary, contents_label, dictionary_label
from seglab.engine.userdict import read_dictionary
from seglab.errors import SeglabError
from seglab.models.base import BaseModel, ModelKey
from seglab.models.choosing import as_model, changed, checked_change
from seglab.models.monpa import MONPA
from seglab.models.profiled import NO_MODEL
from seglab.panel import notebook
from seglab.panel.data import Data, Selection
from seglab.panel.lab_run import LabRun, sharing_words, with_words
from seglab.panel.traits import FileVersion, State, optional
from seglab.probes.context import RunContext
from seglab.progress import Steps
from seglab.reports import Result
from seglab.runs.records import Run
from seglab.runs.saved_runs import load_runs
from seglab.runs.side_by_side import labelled, model_labels, share_cut
from seglab.text.columns import (
    find_column,
    find_columns,
    no_such_column,
    not_text,
    positions_of,
    refuse_not_text,
)
from seglab.text.rows import Rows
from seglab.views.code import variable_for
from seglab.views.runs.labels import source_names
from seglab.wording import Message

# Groups of traits, to follow or to depend on.
COLUMN = ("data", "column")
ROWS = (*COLUMN, "rows")
CHANGE = ("dtype", "max_length")
MODEL = ("model", "pair", "change_error")
WATCHED = ("prepared_model", "model_error", "is_watching")
MODEL_PAGES = ("batching", "tune")
DICTIONARY_SWITCHES = ("skip_bad_lines", "longest_first")
DICTIONARY = ("userdict", *DICTIONARY_SWITCHES)
MATCHING = (*DICTIONARY, "match")
RULES = ("device", *MATCHING)


class LabState(State):
    lang = Unicode("en")
    page = Unicode("batching")
    device = Instance(RunContext)  # with no dictionary; `context` adds it
    dark_charts = Bool(False)

    # `load` and `select` change these, so that unusable data changes nothing.
    data = Instance(Data, read_only=True)
    data_file = optional(FileVersion, file=True)  # as it is now, and `data.version` as it was read
    column = Int(read_only=True)  # its position
    is_column_guessed = Bool()
    chosen_pair = optional(int)  # the position of a second column
    rows = optional(int)  # the first so many, or None for all

    userdict = optional(FileVersion, file=True)
    skip_bad_lines = Bool(False)
    longest_first = Bool(False)
    match = Unicode("gentle")  # not for runs, whose check is against monpa's own way

    # For the Batching and Tune pages.
    model = Instance(BaseModel, read_only=True)  # it follows from the next four
    uses_own_model = Bool(False)
    own_model = optional(BaseModel)  # the user's last choice, as `as_model` gave it
    dtype = optional(str)
    max_length = Unicode()  # as typed, so that nothing runs while it is not a number
    change_error = optional(Message)  # why the model cannot have those two
    pair = optional(int)  # `chosen_pair`, while the model takes pairs
    model_key = Instance(ModelKey)  # preparing `model` can change it
    model_variable = optional(str)  # if it comes from one, whose edits it then follows
    cells_run = Int()  # each may have defined a function, so the menus follow it
    is_opening = Bool(False)
    # What `preparing_model` found. No model runs until the lab is on the screen, with its Cancel.
    is_displayed = Bool(False)
    is_watching = Bool(False)
    was_watched = optional(bool, cleared_by=[*ROWS, *MODEL, "device"])  # even if that was stopped
    prepared_model = optional(BaseModel, cleared_by=[*ROWS, *MODEL, "device"])
    model_error = optional(Message, cleared_by=[*ROWS, *MODEL, "device"])

    runs = cast(tuple[LabRun, ...], Tuple())
    results = cast(tuple[Result[Any], ...], Tuple())  # all else that was measured, oldest first

    # What the properties of the same names have worked out.
    _selection = optional(Selection, cleared_by=ROWS)
    _model_selection = optional(Selection, cleared_by=[*ROWS, *MODEL, "prepared_model"])
    _changed = optional(dict, cleared_by=["own_model"])  # by type and limit, with their profiles
    _dictionary = optional(Dictionary, cleared_by=DICTIONARY)
    _records = cast(list[Run] | None, optional(list, cleared_by=["runs"]))

    def __init__(
        self, data: Data, column: Hashable | None = None, rows: int | None = None, **traits: Any
    ) -> None:
        super().__init__(runs=(), **traits)
        self._variable_was: object = None
        self._choose_model()
        self.watch(self._choose_model, ["uses_own_model", "own_model", *CHANGE])
        self._use_new(data, rows or self.device.kind.rows, column)

    def load(self, data: Data) -> None:
        """Use other data. The same table, read again or corrected, keeps its columns and rows."""
        old, same_name = self.data, positions_of(data.df, self.selection.column)
        is_chosen = not self.is_column_guessed or data.df.columns.equals(old.df.columns)
        if data.identity != old.identity and not (
            data.file and old.file and same_name and is_chosen
        ):
            self._use_new(data, self.device.kind.rows)
        elif same_name and self.column not in same_name:
            self._use(data, same_name[0], self.rows, self._pair_in(data, same_name[0]))
        elif same_name or data.df.shape[1] == old.df.shape[1]:  # a new header renames them
            self._use(data, self.column, self.rows, self._pair_in(data, self.column))
        else:
            self._use_new(data, self.rows)

    def select(self, column: int, rows: int | None) -> None:
        """Choosing the column of the second texts makes the two change places."""
        was_guessed = self.is_column_guessed and column == self.column
        pair = self.column if column == self.chosen_pair else self._pair_in(self.data, column)
        self._use(self.data, column, rows, pair)
        self.is_column_guessed = was_guessed

    def select_pair(self, pair: int | None) -> None:
        self._use(self.data, self.column, self.rows, pair)

    @property
    def warnings(self) -> list[Message]:
        """What was left out or guessed in reading the data, and what is amiss in its column."""
        found = [*self.data.file.warnings] if self.data.file else []
        if self.is_column_in_doubt:
            found.append(Message("data.not_plain", choices=self.data.guess.choices))
        for cells in self.page_selection.whole.columns:
            found += not_text(cells)
        return found

    @property
    def is_column_in_doubt(self) -> bool:
        """Whether the user is still to say which column is the text."""
        return bool(self.is_column_guessed and not self.data.guess.is_plain)

    @property
    def selection(self) -> Selection:
        """The rows in use."""
        self._selection = self._selection or _select(self.data, self.column, self.rows)
        return self._selection

    @property
    def model_selection(self) -> Selection:
        """The rows in use, as the chosen model takes them."""
        if self.model is self.selection.model:
            return self.selection
        if not self._model_selection:
            self._model_selection = replace(self.selection, model=self.model, pair=self.pair)
        return self._model_selection

    @property
    def page_selection(self) -> Selection:
        """The rows in use, as the open page takes them."""
        return self.model_selection if self.page in MODEL_PAGES else self.selection

    @property
    def offers_pairs(self) -> bool:
        """Whether a second column would do anything on the open page."""
        takes_pairs = self.has_model and self.page_selection.model.takes_pairs
        return takes_pairs and self.data.df.shape[1] > 1

    @property
    def has_model(self) -> bool:
        """False between pressing "your model" and choosing one."""
        return self.model is not NO_MODEL

    @property
    def awaits_model(self) -> bool:
        """Whether the model is still to be prepared for these rows, and has not failed at that."""
        return not (self.model.is_prepared or self.prepared_model or self.model_error)

    @property
    def ready_model(self) -> BaseModel:
        """The model as it would run on the rows in use. Raises while it cannot."""
        if not self.has_model:
            raise SeglabError("model.none_chosen")
        if self.model.is_prepared:
            return self.model
        if not self.prepared_model:
            error = self.model_error or Message("model.not_watched")
            raise SeglabError.of(error)
        return self.prepared_model

    @property
    def model_argument(self) -> str | None:
        """What generated code gives as `model`."""
        if not self.uses_own_model:
            return None
        return self.model.source or variable_for(self.model_variable)

    def preparing_model(self) -> Steps[None]:
        """Prepares the model for the rows in use, and sets `prepared_model` or `model_error`."""
        if self.model.is_prepared:
            return
        self.was_watched, self.is_watching, self.model_error = True, True, None
        try:
            _, self.prepared_model = yield from self.preparing_for(self.model_selection)
        except SeglabError as error:
            self.prepared_model, self.model_error = None, error.message
        finally:
            self.is_watching = False

    def preparing_for(self, selection: Selection) -> Steps[tuple[Rows, BaseModel]]:
        """A selection's rows, and the model ready to run on them."""
        if error := self.change_error:
            raise SeglabError.of(error)
        model = selection.model
        rows = selection.rows if model.is_prepared else selection.read_rows()
        prepared = yield from model.preparing(rows, self.device.device)
        self.model_key = self.model.key
        return prepared

    def check_files(self) -> None:
        """Notices edited files, and a model's variable that was redefined."""
        super().check_files()
        now = notebook.models().get(self.model_variable or "")
        if now is None and self.model_variable:  # deleted, or no longer a model
            self.own_model = None
        if now is not None and (now is not self._variable_was or not self.own_model):
            self._variable_was = now
            self.own_model = as_model(now, self.model_variable or "")

    @property
    def dictionary(self) -> Dictionary:
        """The user dictionary. Raises while it cannot be read, so nothing runs with another."""
        self._dictionary = self._dictionary or self.read_dictionary(self.longest_first)
        return self._dictionary

    def read_dictionary(self, longest_first: bool = False) -> Dictionary:
        path = self.userdict.path if self.userdict else None
        return read_dictionary(path, None, self.skip_bad_lines, longest_first)

    @property
    def context(self) -> RunContext:
        return replace(self.device, dictionary=self.dictionary)

    @property
    def monpa(self) -> dict[str, Any]:
        """The options for a `Segmenter` that gives every page the same words."""
        return {"device": self.device_name, "userdict": self.dictionary, "match": self.match}

    @property
    def device_name(self) -> str:
        return str(self.device.device)

    @property
    def records(self) -> list[Run]:
        self._records = self._records or share_cut([each.run for each in self.runs])
        return self._records

    @property
    def named_records(self) -> list[Run]:
        """The records, with their models named if there is another among them or chosen now."""
        keys = [run.model.key for run in self.records]
        # Until a model has been watched, it may be the very one that an earlier run names.
        if self.model_key.version or all(key.name != self.model.name for key in keys):
            keys.append(self.model_key)
        labels = model_labels(keys)
        if len(labels) == 1:
            return self.records
        return [replace(run, settings=labelled(run.settings, labels)) for run in self.records]

    @property
    def runs_with_words(self) -> list[LabRun]:
        return with_words(self.runs)

    @property
    def last_finished(self) -> LabRun | None:
        """The latest run that has words."""
        return next(reversed(self.runs_with_words), None)

    def add_runs(self, added: Iterable[LabRun]) -> None:
        runs = list(self.runs)
        for new in added:
            runs.append(sharing_words(new, runs))
        self.runs = tuple(runs)

    def open_runs(self, path: str) -> Message:
        """Add a file's runs, apart from those already here, and say what was done."""
        new = [run for run in load_runs(path) if not any(map(run.is_same_as, self.records))]
        self.add_runs(map(LabRun, new))
        return Message("batching.opened" if new else "batching.already_open", runs=len(new))

    def sources(self, inputs: Sequence[str]) -> list[Message]:
        """A result's label: the present model, data, dictionary and device, if among `inputs`."""
        selection, found = self.selection, []
        if "model_key" in inputs:
            found.append(Message("model.named", name=self.model.name))
            found += filter(None, [self.model.key.change])
        if "column" in inputs:
            pair = self.model_selection.pair_name if "pair" in inputs else None
            found += source_names(self.data.name, selection.column, None, pair)
            key = "export.part" if "rows" in inputs and selection.is_partial else "common.rows"
            count = selection.count if "rows" in inputs else selection.total
            found.append(Message(key, rows=count, total=selection.total))
        if "userdict" in inputs:
            found.append(dictionary_label(self.dictionary.name, self.match))
            if self.dictionary.tags:
                found.append(contents_label(len(self.dictionary.tags), self.dictionary.checksum))
        if "device" in inputs:
            found.append(Message("panel.on_device", device=self.device_name))
        return found

    def _choose_model(self, _: object = None) -> None:
        model: BaseModel = NO_MODEL if self.uses_own_model else MONPA
        error = None
        if self.uses_own_model and self.own_model:
            try:
                model = self._with_change(self.own_model)
            except SeglabError as refusal:
                model, error = self.own_model, refusal.message
        self.set_trait("model", model)
        self.change_error = error
        self.model_key = model.key
        self.pair = self.chosen_pair if model.takes_pairs else None

    def _with_change(self, model: BaseModel) -> BaseModel:
        """With the type and, if it can take one and so has the control, the limit."""
        typed = self.max_length.strip() if model.takes_max_length else ""
        limit = int(typed) if typed.isdecimal() and len(typed) < 20 else typed or None
        change = checked_change(self.dtype, limit, is_monpa=False)
        self._changed = known = self._changed or {}
        if change not in known:
            known[change] = changed(model, *change)
        found: BaseModel = known[change]
        return found

    def _pair_in(self, data: Data, column: int) -> int | None:
        """Where the second column is in that table, if it can still go with that text column."""
        if self.chosen_pair is None:
            return None
        old, new = self.data.df, data.df
        found = positions_of(new, old.columns[self.chosen_pair])
        are_renamed = new.shape[1] == old.shape[1] and not positions_of(new, self.selection.column)
        if are_renamed and not found:  # by a new header
            found = [self.chosen_pair]
        is_named_once = positions_of(new, new.columns[column]) == [column]
        return found[0] if len(found) == 1 and found[0] != column and is_named_once else None

    def _use_new(self, data: Data, rows: int | None, column: Hashable | None = None) -> None:
        if column is not None:
            name = find_column(data.df, column).name
            if not (positions := positions_of(data.df, name)):  # a dotted name that holds no text
                raise no_such_column(data.df, column)
        self._use(data, data.likeliest_column if column is None else positions[0], rows)
        self.is_column_guessed = column is None

    def _use(self, data: Data, column: int, rows: int | None, pair: int | None = None) -> None:
        selection = _select(data, column, rows)
        selection.rows  # noqa: B018  a column that is not text fails here, before it is taken on
        refuse_not_text(selection.whole.texts)
        if pair is not None:
            _, second = find_columns(data.df, selection.column, data.df.columns[pair])
            _select(data, pair, rows).rows  # noqa: B018
            refuse_not_text(second)
        is_new = not self.trait_has_value("data") or data is not self.data
        with self.hold_trait_notifications():
            self.set_trait("data", data)
            self.set_trait("column", column)
            self.rows, self.chosen_pair = rows, pair
            self.pair = pair if self.model.takes_pairs else None
            self.data_file = data.version if is_new else self.data_file
        self._selection = selection


def _select(data: Data, column: int, rows: int | None) -> Selection:
    return Selection(data, column, min(rows or len(data.df), len(data.df)))
