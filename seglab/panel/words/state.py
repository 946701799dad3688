"""What the Words page and its tabs share."""

from traitlets import Dict, Unicode

from seglab.engine.rules import Rules
from seglab.panel.data import Selection
from seglab.panel.page_state import PageState, result
from seglab.panel.state import ROWS, RULES
from seglab.panel.traits import FileVersion, optional
from seglab.reports import Result
from seglab.words.records import Place, Scores, Suggestion, Word
from seglab.words.segmenters import CutBatch, available, find_segmenters
from seglab.words.sentence import AMBIGUOUS, explain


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
    suggestions: Result[list[Suggestion]] | None = result(*ROWS, *RULES)

    def explained(self) -> list[Word]:
        lab = self.lab
        return explain(self.sentence, Rules(lab.dictionary, lab.match), lab.device_name)

    def all_segmenters(self) -> dict[str, CutBatch]:
        chosen = {name: name for name in available(self.lab.device_name)} | self.segmenters
        return find_segmenters(chosen, **self.lab.monpa)
