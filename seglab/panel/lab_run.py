"""A run as the panel keeps it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from seglab.engine.dictionary import Dictionary, dictionary_label
from seglab.files.origin import Origin
from seglab.job.cells import AddedColumns, TaggedWords
from seglab.panel.data import Data, Selection
from seglab.probes.context import RunContext
from seglab.runs.records import Run
from seglab.simulation.allocator import Pools
from seglab.text.columns import free_names
from seglab.wording import Message


@dataclass(frozen=True, eq=False)
class LabRun:
    """A run, with its context and its rows. An opened run has neither of those."""

    run: Run
    context: RunContext | None = None
    selection: Selection | None = None
    pools: Pools | None = None  # once pictured on a GPU

    @property
    def rows_to_export(self) -> Selection:
        """What it ran on or, for an opened run, one copy of the sentences saved with it."""
        if self.selection:
            return self.selection
        rows, copies = self.run.rows, self.run.table.copies if self.run.table else 1
        sentences = list(map(list, rows.by_row(rows.sentences)))
        df = pd.DataFrame({"sentences": sentences}, rows.index).head(len(rows) // copies)
        return Selection(Data(df, Origin(variable="opened-run")), 0, len(df))

    @property
    def dictionary(self) -> Dictionary:
        """The dictionary that the run's words follow. A saved run does not carry it."""
        is_used = self.run.model.uses_dictionary
        return self.context.dictionary if self.context and is_used else Dictionary()

    @property
    def dictionary_label(self) -> Message:
        if self.run.userdict and not self.run.model.uses_dictionary:
            return Message("export.ignored", name=self.run.userdict)
        return dictionary_label(self.run.userdict)

    def with_outputs(self) -> pd.DataFrame:
        """A copy of the rows, with a new column of the outputs. It replaces none of theirs."""
        outputs = self.run.outputs
        if self.selection is None:
            return outputs.to_frame()
        frame = self.selection.data.own_columns(self.selection.frame)
        if self.run.has_words:
            added = AddedColumns.beside(frame.columns, pos=False)
            return added.add_to(frame, [TaggedWords(each, []) for each in outputs])
        [name] = free_names(["outputs"], frame.columns)
        return frame.assign(**{name: outputs.set_axis(frame.index)})


def with_words(runs: Iterable[LabRun]) -> list[LabRun]:
    return [each for each in runs if each.run.has_words]


def sharing_words(new: LabRun, earlier: Iterable[LabRun]) -> LabRun:
    """The run with an earlier one's copy of its words, so a long lesson's memory stays flat."""
    if new.run.has_words:
        for each in with_words(earlier):
            if (words := each.run.sentence_outputs) == new.run.sentence_outputs:
                return replace(new, run=replace(new.run, sentence_outputs=words))
    return new
